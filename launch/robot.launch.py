"""One real robot: its driver, safety node, agent and planner. It starts disarmed.

ros2 launch hushfleet_ros robot.launch.py scenario:=turtlebots robot:=robot_0 base:=/tb3_0
"""

import os
import shlex
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable
from launch_ros.actions import SetParameter

from hushfleet.config.loading import load_scenario, parse_assignments
from hushfleet.robot import topics
from hushfleet_ros.bringup import prepare_robot
from hushfleet_ros.graph import REAL_FLEET, robot_graph, robot_number
from hushfleet_ros.launching import node_actions

TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"


def robot(context: LaunchContext) -> list:
    given = context.launch_configurations
    scenario = load_scenario(given["scenario"], parse_assignments(shlex.split(given["set"])))
    index = robot_number(scenario, given["robot"])
    folder = prepare_robot(scenario, Path(given["out"]) if given["out"] else None)
    fleet = ("/" + given["namespace"].strip("/")).rstrip("/")
    prefix = given["base"] and given["base"].rstrip("/") + "/"
    remappings = {name: given[name] or prefix + name for name in topics.BASE_NAMES}
    arm = f'ros2 service call {fleet}/{given["robot"]}/{topics.ARM} std_srvs/srv/SetBool "data: true"'
    return [
        # Over shared memory, a subscriber that freezes can block a publisher for a second.
        SetEnvironmentVariable(TRANSPORTS, os.environ.get(TRANSPORTS, "UDPv4")),
        SetParameter("use_sim_time", given["use_sim_time"].lower() == "true"),
        LogInfo(msg=f"Disarmed. When every robot is up: {arm}"),
        *node_actions(robot_graph(scenario, folder, fleet, index, remappings)),
    ]


def generate_launch_description() -> LaunchDescription:
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("scenario", description="A YAML file or a shipped name, the same on every robot"),
            argument("robot", description="Which of the scenario's robots this is: robot_0, robot_1, ..."),
            argument("set", default_value="", description="KEY=VALUE overrides, with spaces between them"),
            argument("out", default_value="", description="A new folder for the resolved scenario"),
            argument("namespace", default_value=REAL_FLEET, description="The fleet's"),
            argument("base", default_value="", description="The base's namespace; by default, the robot's"),
            argument(
                "use_sim_time",
                default_value="false",
                choices=["true", "false", "True", "False"],
                description="Whether the base stamps its messages by `/clock`, as under Gazebo",
            ),
            *(
                argument(name, default_value="", description=f"The base's `{name}`, if it has another name")
                for name in topics.BASE_NAMES
            ),
            OpaqueFunction(function=robot),
        ]
    )
