"""What `hushfleet doctor` checks. This part must run where ROS is missing or broken."""

import os
import platform
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from hushfleet.errors import RunError
from hushfleet.messages.cdr import DEFINITIONS
from hushfleet.robot.topic_checks import Finding
from hushfleet_ros.interfaces import ensure_interfaces

MESSAGE_PACKAGES = (
    "diagnostic_msgs.msg",
    "geometry_msgs.msg",
    "nav_msgs.msg",
    "sensor_msgs.msg",
    "std_msgs.msg",
    "std_srvs.srv",
    "visualization_msgs.msg",
)
MAX_DOMAIN = 232


def examine(seconds: float) -> list[Finding]:
    findings = [Finding("python", True, f"{platform.python_version()}, with numpy {version('numpy')}")]
    for check in (_ros, _messages, _network):
        findings.append(check())
        if not findings[-1].ok:
            return findings
    from hushfleet_ros.live_checks import check_robots

    return [*findings, _launch(), *check_robots(seconds)]


def _ros() -> Finding:
    try:
        ensure_interfaces()
        rmw = import_module("rclpy.utilities").get_rmw_implementation_identifier()
    except RunError as error:
        return Finding("ros", False, str(error))
    except ImportError as error:
        return Finding("ros", False, f"{error}; use the Python that ROS was built for, and source its setup")
    return Finding("ros", True, f"rclpy over {rmw}")


def _messages() -> Finding:
    for module in MESSAGE_PACKAGES:
        try:
            import_module(module)
        except ImportError as error:
            package = module.partition(".")[0].replace("_", "-")
            return Finding(
                "messages", False, f"{error}; install ros-{os.environ.get('ROS_DISTRO', 'kilted')}-{package}"
            )
    built = import_module("hushfleet_msgs.msg")
    if not all(hasattr(built, path.stem) for path in DEFINITIONS.glob("msg/*.msg")):
        return Finding("messages", False, "hushfleet_msgs is out of date; run `colcon build` again")
    return Finding("messages", True, "hushfleet_msgs and the standard packages import")


def _network() -> Finding:
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not (domain.isdecimal() and int(domain) <= MAX_DOMAIN):
        return Finding("network", False, f"ROS_DOMAIN_ID is {domain!r}; use a number from 0 to {MAX_DOMAIN}")
    secured = os.environ.get("ROS_SECURITY_ENABLE") == "true"
    if secured and not Path(os.environ.get("ROS_SECURITY_KEYSTORE", ""), "enclaves").is_dir():
        return Finding("network", False, "security is on; set ROS_SECURITY_KEYSTORE to the fleet's keystore")
    reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") or "SUBNET"
    return Finding(
        "network", True, f"domain {domain}, discovery {reach}, security {'on' if secured else 'off'}"
    )


def _launch() -> Finding:
    if find_spec("launch_ros"):
        return Finding("launch", True, "launch_ros is installed")
    return Finding("launch", True, "no launch_ros: `hushfleet run` and `robot` work, but not `ros2 launch`")
