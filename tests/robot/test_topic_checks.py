import numpy as np
import pytest

from hushfleet.robot.geometry import Scan
from hushfleet.robot.topic_checks import (
    Endpoint,
    Topic,
    clock_fault,
    command_fault,
    flow_fault,
    scan_fault,
    sensor_fault,
)

TWIST, STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"


@pytest.mark.parametrize(
    ("base", "stamped", "mend"),
    [
        (Endpoint("/base", TWIST), True, "set base.enable_stamped_cmd_vel=false"),
        (Endpoint("/base", STAMPED), False, "set base.enable_stamped_cmd_vel=true"),
        (Endpoint("/base", "std_msgs/msg/String"), True, "remap `cmd_vel` to the base's velocity topic"),
        (Endpoint("/base", STAMPED, latched=True), True, "give it the default QoS"),
        (Endpoint("/base", STAMPED, has_deadline=True), True, "give it the default QoS"),
        (Endpoint("/base", TWIST), False, ""),
    ],
)
def test_a_base_that_would_not_hear_its_commands_is_named(base, stamped, mend):
    topic = Topic("/cmd_vel", [Endpoint("/safety", STAMPED if stamped else TWIST)], [base])
    assert str(command_fault(topic, "/safety", stamped) or "").rpartition("; ")[2] == mend


def test_sensor_faults_are_named():
    mocap = Topic("/amcl_pose", [Endpoint("/mocap", "geometry_msgs/msg/PoseStamped")], [])
    assert sensor_fault(mocap, "amcl_pose").message.endswith("give that topic as `pose`")
    assert sensor_fault(mocap, "pose") is None
    assert "nothing publishes /scan" in sensor_fault(Topic("/scan", [], []), "scan").message
    assert "silent" in flow_fault("/scan", [], 0.3).message
    assert "paused for 0.50 s" in flow_fault("/scan", [0, 0.2, 0.7], 0.3).message
    assert flow_fault("/scan", [0, 0.2, 0.4], 0.3) is None
    assert (
        "spans 270 degrees" in scan_fault("/scan", Scan(np.ones(270), -2.356, np.pi / 180, 0.1, 3.0)).message
    )
    assert scan_fault("/scan", Scan(np.ones(270), 0.5, np.pi / 180, 0.16, 8.0)) is None  # an LDS-02 trims


def test_a_stock_bring_up_gets_its_own_advice():
    nav2 = Topic("/cmd_vel", [Endpoint(node, STAMPED) for node in ("/safety", "/collision_monitor")], [])
    assert command_fault(nav2, "/safety", True).message.endswith("localization_launch.py")
    elsewhere = sensor_fault(Topic("/fleet/robot_0/odom", [], []), "odom", ["/tb3_0/odom", "/odom", "/scan"])
    assert elsewhere.message.endswith("as base:=/ or base:=/tb3_0")
    assert clock_fault("/odom", [0.1, 9.0, 0.2], 0.3, False) is None
    assert (
        "2.0 s ahead of this computer's clock; run chrony" in clock_fault("/odom", [-2.0], 0.3, False).message
    )
    assert clock_fault("/odom", [1.8e9], 0.3, True).message.endswith("use_sim_time:=true")
