"""`hushfleet robot` under a simulator that is slow and pauses, on a base whose frames only TF tells."""

import math
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from importlib.util import find_spec

import pytest
from commands import HUSHFLEET
from robot.making import scenario
from robot.rig import ALONE

from hushfleet.robot import ros_messages, topics
from hushfleet.robot.geometry import STOP
from hushfleet.robot.safety import DISARM_AFTER_S
from hushfleet.sim.bases import TICK_S, SimulatedBases
from hushfleet_ros.graph import Slot
from hushfleet_ros.interfaces import ensure_interfaces

pytestmark = pytest.mark.skipif(find_spec("rclpy") is None, reason="ROS 2 is not installed")

TIMEOUT_S = 1.0
SPEED = 0.5  # of real time, at most
TURNED = (-0.04, 0.0, math.pi / 2)  # a TurtleBot 4's laser, of which the robot's scenario says nothing


class Simulator(ExitStack):
    def __init__(self, folder):
        super().__init__()
        ensure_interfaces()
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rosgraph_msgs.msg import Clock

        from hushfleet_ros import onboard
        from hushfleet_ros.base_topics import BaseTopics
        from hushfleet_ros.fleet_node import FleetNode

        slot, context = Slot(), rclpy.Context()
        self.callback(slot.release)
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        self.environment = os.environ | slot.environment()
        context.init(args=[], domain_id=int(slot.domain), initialize_logging=False)
        self.callback(context.shutdown)
        self.node = node = FleetNode("simulator", "/", {}, context)
        self.callback(node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(node)

        alone = {"agents": 1, "starts": [[1, 1]], "goals": [[8, 1]], "perturbations": [], "base__faults": {}}
        self.bases = SimulatedBases(scenario(**alone, base__laser=TURNED))
        self._topics = BaseTopics(node, "/tb4", self.bases, 0)
        self._clock, self._tick = node.create_publisher(Clock, "/clock", 1), Clock()
        self.ticks, self.paused, self.told, self.command = 200, False, {}, None
        node.listen(ros_messages.DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, onboard.CALLS)
        node.listen(ros_messages.TwistStamped, "/tb4/cmd_vel", self._on_command, onboard.NEWEST)
        self._log = folder / "log.txt"

    @property
    def now(self):
        return self.ticks * TICK_S

    def _on_diagnostics(self, report):
        for status in report.status:
            values = {pair.key: pair.value for pair in status.values} | {"message": status.message}
            self.told |= {f"{status.name.rpartition('/')[2]} {key}": value for key, value in values.items()}

    def _on_command(self, message):
        self.command = message

    def launch(self, *words):
        log = self.enter_context(self._log.open("w"))
        self._robot = subprocess.Popen([HUSHFLEET, *map(str, words)], env=self.environment, stderr=log)
        self.callback(self._robot.wait, 60)
        self.callback(self._robot.send_signal, signal.SIGTERM)

    def run_until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            began = time.monotonic()
            assert began < deadline and self._robot.poll() is None, f"{self.told}\n{self._log.read_text()}"
            if not self.paused:
                self.ticks += 1
                self._tick.clock.sec, self._tick.clock.nanosec = divmod(round(1e9 * self.now), 10**9)
                self._clock.publish(self._tick)
                self.bases.advance(self.now)
                self._topics.sense(self.ticks, self.now)
            for _ in range(6):
                self._executor.spin_once(0)
            time.sleep(max(0, began + TICK_S / SPEED - time.monotonic()))


def test_a_robot_keeps_a_simulators_time_and_learns_of_its_turned_laser_from_tf(tmp_path):
    from std_srvs.srv import SetBool

    subprocess.run([HUSHFLEET, "key", tmp_path / "key"], check=True, capture_output=True)
    with Simulator(tmp_path) as world:
        told, body = world.told, world.bases.bodies[0]
        world.launch(
            *("robot", "turtlebots", "--robot=robot_0", "--base=tb4", "--use-sim-time", "--radio=ros"),
            *("--key", tmp_path / "key", "--state", tmp_path / "state", "--out", tmp_path / "run"),
            *(f"--set={each}" for each in (*ALONE, f"base.timeout={TIMEOUT_S}", "base.step_s=3")),
        )
        arm = world.node.create_client(SetBool, "/fleet/robot_0/arm")
        world.run_until(lambda: told.get("safety cannot_arm") == "" and arm.service_is_ready())
        assert (told["safety pose_from"], told["safety laser"]) == ("TF", "[-0.040, 0.000, 1.571]")
        arm.call_async(SetBool.Request(data=True))
        world.run_until(lambda: told.get("driver step") == "0")
        began, start = world.now, body.pose
        world.run_until(lambda: body.pose.x > start.x + 0.1)
        assert abs(ros_messages.stamp_of(world.command.header) - world.now) < TIMEOUT_S

        # Longer than it takes a robot with stale inputs to disarm.
        world.paused, until = True, time.monotonic() + DISARM_AFTER_S + TIMEOUT_S
        world.run_until(lambda: time.monotonic() > until and "/clock stands still" in told["safety message"])
        assert ros_messages.velocity_of(world.command) == STOP
        world.paused = False
        world.run_until(lambda: body.pose.x > start.x + 0.6)
        assert told["safety armed"] == "True"
        assert abs(int(told["driver step"]) - (world.now - began) / 3) < 1.5
        assert abs(body.pose.y - start.y) < 0.1 and not world.bases.physics.engine.contacts
