"""The operator's station, which takes orders, relays arming and the stop, and serves the live page.

ros2 launch hushfleet_ros station.launch.py scenario:=turtlebots key:=fleet.key
"""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from hushfleet.errors import InputError
from hushfleet_ros.deployment import station_deployment
from hushfleet_ros.launching import deployment_actions, member_arguments, member_settings


def station(context: LaunchContext) -> list:
    given = context.launch_configurations
    if (port := given["port"]) and not port.isdecimal():
        raise InputError(f"port: give a whole number, not {port[:60]!r}")
    return deployment_actions(station_deployment(*member_settings(given), int(port) if port else None))


def generate_launch_description() -> LaunchDescription:
    port = DeclareLaunchArgument("port", default_value="", description="Of the live page, on localhost")
    return LaunchDescription([*member_arguments(), port, OpaqueFunction(function=station)])
