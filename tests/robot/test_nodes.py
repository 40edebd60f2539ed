"""The nodes over DDS. Timeouts are long and nothing here is timed; benchmarks/stopping.py does that."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from commands import HUSHFLEET
from robot.making import scenario
from robot.rig import ALONE, Rig

from hushfleet.errors import InputError
from hushfleet.messages.broadcast import Broadcast, Report
from hushfleet.messages.cdr import encode
from hushfleet_ros.graph import REAL_FLEET, robot_graph, robot_number
from hushfleet_ros.interfaces import ensure_interfaces

needs_ros = pytest.mark.skipif(find_spec("rclpy") is None, reason="ROS 2 is not installed")
PATIENT = ("base.timeout=2", "starts=[[2, 4]]", "goals=null", "lifelong=true")


def doctor(domain):
    environment = os.environ | {"ROS_DOMAIN_ID": domain}
    done = subprocess.run([HUSHFLEET, "doctor", "--json"], capture_output=True, text=True, env=environment)
    assert "Traceback" not in done.stderr
    findings = json.loads(done.stdout)["findings"]
    faults = {each["subject"].split()[-1]: each["message"] for each in findings if not each["ok"]}
    assert done.returncode == bool(faults)
    return faults


def arm(rig):
    from std_srvs.srv import SetBool

    return rig.call(SetBool, "arm", data=True)


def test_a_real_robot_never_arms_itself(tmp_path):
    graph = robot_graph(scenario(), tmp_path, REAL_FLEET, robot_number(scenario(), "robot_2"))
    assert {spec.namespace for spec in graph} == {"/fleet/robot_2"}
    assert {key for spec in graph for key in spec.parameters} == {
        "scenario",
        "robot",
        "enable_stamped_cmd_vel",
    }
    with pytest.raises(InputError, match="robot_0 to robot_3"):
        robot_number(scenario(), "robot_4")


@needs_ros
def test_a_base_stops_for_each_operator_and_each_death(tmp_path):
    from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
    from std_srvs.srv import Empty, Trigger

    with Rig(tmp_path / "run", *PATIENT, relays=True) as rig:
        # The only pose is a plain PoseStamped, and as from AMCL at rest it comes only on request.
        rig.cut.add("amcl_pose")
        poses, tracker = [], rig.node.create_publisher(PoseStamped, "pose", 1)
        rig.node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", poses.append, 1)

        def update(request, response):
            if poses:
                tracker.publish(PoseStamped(header=poses[-1].header, pose=poses[-1].pose.pose))
            return response

        rig.node.create_service(Empty, "request_nomotion_update", update)
        rig.wait_for_motion()
        publishers = rig.node.get_publishers_info_by_topic(f"{rig.fleet}/robot_0/cmd_vel")
        assert [each.node_name for each in publishers] == ["safety"]

        rig.estop_button()()
        rig.spin_until(lambda: rig.told("safety") == "emergency stop")
        assert "release_estop" in arm(rig).message
        assert rig.commands[-1][1:] == (0, 0)
        assert rig.call(Trigger, "release_estop").success
        rig.spin_until(lambda: arm(rig).success)
        rig.wait_for_motion()

        rig.process("agent").suspend()
        rig.spin_until(lambda: "heartbeat is stale" in rig.told("safety") and not any(rig.commands[-1][1:]))

        rig.process("agent").resume()
        rig.process("safety").kill()
        rig.spin_until(lambda: rig.told("safety", "armed") == "False")
        rig.commands.clear()
        rig.spin_until(lambda: len(rig.commands) > 20 and not rig.told("safety", "cannot_arm"))
        rig.spin_until(lambda: rig.told("safety") == "disarmed")  # it is from the output before
        assert not any(speed or turn for _, speed, turn in rig.commands)

        # No teammate could remind it of this stop.
        rig.estop_button()()
        rig.spin_until(lambda: rig.told("safety") == "emergency stop")
        dead = rig.process("safety")
        dead.kill()
        rig.spin_until(lambda: rig.process("safety") not in (None, dead))
        rig.spin(0.3)
        rig.statuses.clear()
        assert rig.spin_until(lambda: rig.told("safety")) == "emergency stop"
    assert "was killed by SIGKILL; it starts again" in "".join(rig.log)
    assert "Traceback" not in "".join(rig.log)


@needs_ros
def test_bad_broadcasts_are_counted_faults_are_named_and_ctrl_c_leaves_a_zero(tmp_path):
    from geometry_msgs.msg import Twist
    from nav_msgs.msg import Odometry
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from std_srvs.srv import SetBool

    ensure_interfaces()
    with Rig(tmp_path / "run", *PATIENT, "base.enable_stamped_cmd_vel=false") as rig:
        from hushfleet_msgs import msg

        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        radio = rig.node.create_publisher(msg.Broadcast, "heard", latched)
        rig.spin_until(radio.get_subscription_count)
        rig.spin_until(lambda: rig.told("agent"))
        radio.publish(encode(Broadcast(1, 0))[:12])
        radio.publish(encode(Broadcast(9, 0)))
        radio.publish(encode(Broadcast(1, 0, report=Report(cells=np.zeros(10**6, np.uint16)))))
        rig.spin_until(lambda: rig.told("agent") == "3 broadcasts dropped")
        assert [rig.told("agent", fault) for fault in ("malformed", "foreign", "oversized")] == ["1"] * 3

        rig.wait_for_motion()
        assert rig.call(SetBool, "arm", data=False).success
        rivals = (
            rig.node.create_publisher(Twist, "cmd_vel", 1),
            rig.node.create_publisher(Odometry, "odom", 1),
        )
        rig.spin_until(lambda: "rig also publishes" in rig.told("safety", "cannot_arm"))
        assert not arm(rig).success
        rig.spin_until(lambda: {"cmd_vel", "odom", "safety"} <= doctor(rig.domain).keys())
        for rival in rivals:
            rig.node.destroy_publisher(rival)
        rig.spin_until(lambda: arm(rig).success)

        rig.wait_for_motion()
        rig.interrupt()
        rig.spin_until(lambda: rig.run.poll() is not None and not any(rig.commands[-1][1:]))
    assert "Traceback" not in "".join(rig.log)


@needs_ros
def test_a_run_whose_robots_never_arm_ends_with_the_reason(tmp_path):
    # The robot listens for scans on a topic that nothing publishes.
    program = (
        "from functools import partial; from hushfleet.cli import main;"
        "from hushfleet_ros import graph, process;"
        "process.node_type('bodies'); from hushfleet_ros.nodes import bodies; bodies.ARMING_S = 8;"
        "graph.robot_graph = partial(graph.robot_graph, remappings={'scan': 'nowhere'}); main()"
    )
    command = [sys.executable, "-c", program, "run", "turtlebots", "--out", tmp_path / "run"]
    done = subprocess.run(
        [*command, *(f"--set={each}" for each in ALONE)], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "did not all arm" in done.stderr and "robot_0/safety: " in done.stderr


@needs_ros
def test_the_doctor_names_a_domain_that_cannot_work():
    assert "use a number from 0 to 232" in doctor("500")["network"]
