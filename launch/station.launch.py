"""The operator's station, which offers the fleet's `arm`, `estop` and `release_estop` and relays them.

ros2 launch hushfleet_ros station.launch.py scenario:=turtlebots key:=fleet.key
"""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from hushfleet_ros.deployment import station_deployment
from hushfleet_ros.launching import deployment_actions, member_arguments, member_settings


def station(context: LaunchContext) -> list:
    return deployment_actions(station_deployment(*member_settings(context.launch_configurations)))


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*member_arguments(), OpaqueFunction(function=station)])
