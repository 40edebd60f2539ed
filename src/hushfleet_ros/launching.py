"""A node graph as `ros2 launch` actions."""

import signal
from collections.abc import Callable
from itertools import count

from launch import LaunchContext
from launch.actions import Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hushfleet.errors import RunError
from hushfleet_ros.graph import MAX_RESTARTS, RESTART_DELAY_S, Process


def node_actions(graph: list[Process], finished: Callable[[], bool] = lambda: False) -> list[Node]:
    """`finished` says whether the run has taken all its steps, so that a vital node may end."""
    return [
        Node(
            package="hushfleet_ros",
            executable=spec.executable,
            name=spec.name,
            namespace=spec.namespace,
            # Left to itself, launch would read a path as YAML.
            parameters=[
                {
                    key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
                    for key, value in spec.parameters.items()
                }
            ],
            remappings=list(spec.remappings),
            respawn=spec.restarts,
            respawn_delay=RESTART_DELAY_S,
            respawn_max_retries=MAX_RESTARTS,
            output="screen",
            on_exit=_exit_handler(spec, finished),
        )
        for spec in graph
    ]


def _exit_handler(
    spec: Process, finished: Callable[[], bool]
) -> Callable[[ProcessExited, LaunchContext], Shutdown | None]:
    """An exception is the only thing that gives `ros2 launch` a non-zero status. It also stops the rest."""
    restarted = count()

    def on_exit(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
        status = event.returncode
        if context.is_shutdown:
            if spec.name == "recorder" and status not in (0, -signal.SIGINT):
                raise RunError(f"{spec.fate(status)} before it closed the bag")
        elif spec.vital and status == 0 and finished():
            return Shutdown(reason=f"{spec.label} ended")
        else:
            spec.check_exit(status, next(restarted))
        return None

    return on_exit
