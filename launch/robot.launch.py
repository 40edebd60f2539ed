"""One real robot: its radio, safety node, driver, agent and planner. It starts disarmed.

ros2 launch hushfleet_ros robot.launch.py scenario:=turtlebots robot:=robot_0 key:=fleet.key base:=/tb3_0
"""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from hushfleet.robot import topics
from hushfleet_ros.deployment import robot_deployment
from hushfleet_ros.launching import deployment_actions, member_arguments, member_settings


def robot(context: LaunchContext) -> list:
    given = context.launch_configurations
    scenario, options = member_settings(given)
    deployment = robot_deployment(scenario, given["robot"], options, given["base"], given)
    return deployment_actions(deployment)


def generate_launch_description() -> LaunchDescription:
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            *member_arguments(),
            argument("robot", description="Which of the scenario's robots this is: robot_0, robot_1, ..."),
            argument("base", default_value="", description="The base's namespace; by default, the robot's"),
            *(
                argument(name, default_value="", description=f"The base's `{name}`, if it has another name")
                for name in topics.BASE_NAMES
            ),
            OpaqueFunction(function=robot),
        ]
    )
