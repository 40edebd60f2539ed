"""A robot's nodes under a simulator that is slow and pauses, on a base whose frames only TF tells."""

import math
import time
from contextlib import ExitStack
from importlib.util import find_spec

import pytest
from robot.making import scenario

from hushfleet.radio.keys import write_key
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.geometry import STOP
from hushfleet.robot.safety import DISARM_AFTER_S
from hushfleet.sim.bases import TICK_S, SimulatedBases
from hushfleet_ros.deployment import Options, robot_deployment
from hushfleet_ros.graph import Slot
from hushfleet_ros.interfaces import ensure_interfaces
from hushfleet_ros.process import node_type

pytestmark = pytest.mark.skipif(find_spec("rclpy") is None, reason="ROS 2 is not installed")

TIMEOUT_S = 1.0
ALONE = {"agents": 1, "starts": [[1, 1]], "goals": [[8, 1]], "perturbations": [], "base__faults": {}}
CALLBACKS = 30  # more than a tick causes, so that the nodes keep up under any load
SPEED = 0.5  # of real time, at most
TURNED = (-0.04, 0.0, math.pi / 2)  # a TurtleBot 4's laser, of which the robot's scenario says nothing


class Simulator(ExitStack):
    def __init__(self, graph):
        super().__init__()
        ensure_interfaces()
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions
        from rosgraph_msgs.msg import Clock

        from hushfleet_ros import onboard
        from hushfleet_ros.base_topics import BaseTopics
        from hushfleet_ros.fleet_node import FleetNode

        slot = Slot()
        self.callback(slot.release)
        remaps = [f"{name}:={to}" for name, to in (("__ns", graph[0].namespace), *graph[0].remappings)]
        values = [f"{key}:={value}" for spec in graph for key, value in spec.parameters.items()]
        words = [
            word for flag, some in (("-r", remaps), ("-p", values)) for each in some for word in (flag, each)
        ]
        rclpy.init(
            args=["--ros-args", *words],
            domain_id=int(slot.domain),
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.callback(rclpy.shutdown)
        self._executor = SingleThreadedExecutor()
        self.node = node = self.add(FleetNode("simulator", "/", {}))

        self.bases = SimulatedBases(scenario(**ALONE, base__laser=TURNED))
        self._topics = BaseTopics(node, "/tb4", self.bases, 0)
        self._clock, self._tick = node.create_publisher(Clock, "/clock", 1), Clock()
        self.ticks, self.paused, self.told, self.command = 200, False, {}, None
        node.listen(ros_messages.DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, onboard.CALLS)
        node.listen(ros_messages.TwistStamped, "/tb4/cmd_vel", self._on_command, onboard.NEWEST)
        for spec in graph:
            self.add(node_type(spec.executable)())

    def add(self, node):
        self.callback(node.destroy_node)
        self.callback(node.close)
        self._executor.add_node(node)
        return node

    @property
    def now(self):
        return self.ticks * TICK_S

    def _on_diagnostics(self, report):
        for status in report.status:
            values = {pair.key: pair.value for pair in status.values} | {"message": status.message}
            self.told |= {f"{status.name.rpartition('/')[2]} {key}": value for key, value in values.items()}

    def _on_command(self, message):
        self.command = message

    def run_until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            began = time.monotonic()
            assert began < deadline, self.told
            if not self.paused:
                self.ticks += 1
                self._tick.clock.sec, self._tick.clock.nanosec = divmod(round(1e9 * self.now), 10**9)
                self._clock.publish(self._tick)
                self.bases.advance(self.now)
                self._topics.sense(self.ticks, self.now)
            for _ in range(CALLBACKS):
                self._executor.spin_once(0)
            time.sleep(max(0.005, began + TICK_S / SPEED - time.monotonic()))


def test_a_robot_keeps_a_simulators_time_and_learns_of_its_turned_laser_from_tf(tmp_path, monkeypatch):
    from std_srvs.srv import SetBool

    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    write_key(key := tmp_path / "key")
    options = Options("ros", str(key), str(tmp_path / "state"), str(tmp_path / "run"), use_sim_time=True)
    mission = scenario(**ALONE, base__timeout=TIMEOUT_S, base__step_s=3)
    graph = robot_deployment(mission, "robot_0", options, "tb4").graph
    with Simulator([spec for spec in graph if spec.name != "recorder"]) as world:
        from hushfleet_ros.live_checks import LiveChecks

        told, body = world.told, world.bases.bodies[0]
        arm = world.node.create_client(SetBool, "/fleet/robot_0/arm")
        world.run_until(lambda: told.get("safety cannot_arm") == "" and arm.service_is_ready())
        assert (told["safety pose_from"], told["safety laser"]) == ("TF", "[-0.040, 0.000, 1.571]")
        doctor = world.add(LiveChecks())
        world.run_until(doctor.find_robots)
        arm.call_async(SetBool.Request(data=True))
        world.run_until(lambda: told.get("driver step") == "0")
        began, start = world.now, body.pose
        world.run_until(lambda: body.pose.x > start.x + 0.1)
        assert abs(ros_messages.stamp_of(world.command.header) - world.now) < TIMEOUT_S
        findings = {each.subject.split()[-1]: each for each in doctor.findings()}
        assert (
            findings["frames"].message == "the pose is from TF; the laser is at [-0.040, 0.000, 1.571], by TF"
        )
        assert all(each.ok for each in findings.values()), findings

        # Longer than it takes a robot with stale inputs to disarm.
        world.paused, until = True, time.monotonic() + DISARM_AFTER_S + TIMEOUT_S
        world.run_until(lambda: time.monotonic() > until and "/clock stands still" in told["safety message"])
        assert ros_messages.velocity_of(world.command) == STOP
        world.paused = False
        world.run_until(lambda: body.pose.x > start.x + 0.6)
        assert told["safety armed"] == "True"
        assert abs(int(told["driver step"]) - (world.now - began) / 3) < 1.5
        assert abs(body.pose.y - start.y) < 0.1 and not world.bases.physics.engine.contacts
