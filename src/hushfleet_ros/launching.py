"""A node graph as `ros2 launch` actions."""

import shlex
import signal
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, LogInfo, SetEnvironmentVariable, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hushfleet.config.loading import load_scenario, parse_assignments
from hushfleet.config.scenario import Scenario
from hushfleet.errors import RunError
from hushfleet.radio.link_urls import DEFAULT_URL
from hushfleet_ros.deployment import Deployment, Options
from hushfleet_ros.graph import MAX_RESTARTS, REAL_FLEET, RESTART_DELAY_S, Process


def member_arguments() -> list[DeclareLaunchArgument]:
    """Those that a robot and the station share."""
    argument = DeclareLaunchArgument
    return [
        argument("scenario", description="A YAML file or a shipped name, the same on every robot"),
        argument("key", default_value="", description="The fleet's key, from `hushfleet key`"),
        argument(
            "radio", default_value=DEFAULT_URL, description="udp://GROUP:PORT, serial://DEVICE?baud=N or ros"
        ),
        argument("set", default_value="", description="KEY=VALUE overrides, with spaces between them"),
        argument("state", default_value="", description="The folder where emergency stops are kept"),
        argument("out", default_value="", description="A new folder for the resolved scenario and logs"),
        argument("namespace", default_value=REAL_FLEET, description="The fleet's"),
        argument(
            "discovery",
            default_value="",
            choices=["", "LOCALHOST", "SUBNET"],
            description="How far DDS reaches; by default LOCALHOST, unless the radio is ros",
        ),
        argument(
            "use_sim_time",
            default_value="false",
            choices=["true", "false", "True", "False"],
            description="Whether to keep the time of `/clock`, as under Gazebo",
        ),
    ]


def member_settings(given: Mapping[str, str]) -> tuple[Scenario, Options]:
    scenario = load_scenario(given["scenario"], parse_assignments(shlex.split(given["set"])))
    options: dict[str, Any] = {name: given[name] for name in Options._fields}
    options["use_sim_time"] = given["use_sim_time"].lower() == "true"
    return scenario, Options(**options)


def deployment_actions(deployment: Deployment) -> list[Action]:
    return [
        *(SetEnvironmentVariable(*variable) for variable in deployment.environment.items()),
        LogInfo(msg=deployment.advice),
        *node_actions(deployment.graph),
    ]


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
