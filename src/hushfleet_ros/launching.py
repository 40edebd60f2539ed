"""A node graph as `ros2 launch` actions."""

from launch.actions import Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hushfleet_ros.graph import Process


def node_actions(graph: list[Process]) -> list[Node]:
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
            output="screen",
            on_exit=Shutdown(reason=f"{spec.label} ended") if spec.vital else None,
        )
        for spec in graph
    ]
