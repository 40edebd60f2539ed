"""The bodies node: simulated bases that offer a real base's topics and nothing more."""

import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from rclpy.qos import QoSProfile

from hushfleet.agents.roles import robot_names
from hushfleet.bags import views
from hushfleet.bags.metrics import write_summary
from hushfleet.bags.writer import run_info
from hushfleet.errors import RunError
from hushfleet.messages import topics as run_topics
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, RunInfo, Step
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.arming import Presence
from hushfleet.robot.geometry import Pose
from hushfleet.robot.limits import base_of
from hushfleet.sim.bases import TICK_S, TICKS_PER_SCAN, SimulatedBases
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import RECORDER_LAG, FleetNode, latest

ARMING_S = 60.0  # long enough for every node to start on a loaded machine
RECORDER_WAIT_S = 3.0  # it may be waiting for a dead robot's broadcast, and writes the rest as it closes


class BodiesNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("bodies")
        self._scenario = scenario = self.scenario()
        self._base = base_of(scenario)
        self._folder = self.setting("out", "", "The folder for summary.json; empty for none")
        recorded = self.setting("recorded", False, "Whether to wait for a recorder node")
        self._written = -1 if recorded else scenario.steps  # steps in the bag; -1 until it is open
        self._bases = bases = SimulatedBases(scenario)
        self._ticks = 0
        self._patience = round(RECORDER_WAIT_S / TICK_S)

        sensors = {
            topics.ODOM: (ros_messages.Odometry, onboard.RELIABLE),
            topics.AMCL_POSE: (ros_messages.AmclPose, latest()),
            topics.SCAN: (ros_messages.LaserScan, onboard.NEWEST),
        }
        if find_spec("tf2_msgs"):
            sensors[topics.TF] = (ros_messages.TFMessage, QoSProfile(depth=100))
        self._sensors = []
        twist = ros_messages.twist_type(self._base.enable_stamped_cmd_vel)
        for index, robot in enumerate(robot_names(scenario)):
            self._sensors.append(
                {name: self.advertise(kind, f"{robot}/{name}", qos) for name, (kind, qos) in sensors.items()}
            )
            self.listen(
                twist, f"{robot}/{topics.CMD_VEL}", partial(self._on_command, index), QoSProfile(depth=1)
            )
            self.listen(Action, f"{robot}/{run_topics.ACTION}", bases.note, latest())
        self._steps = self.advertise(Step, run_topics.STEPS, latest(2 * RECORDER_LAG))
        self._truth = self.advertise(ros_messages.PoseArray, topics.TRUTH, latest(2 * RECORDER_LAG))
        self._markers = self.advertise(views.MarkerArray, run_topics.MARKERS, latest())
        info = run_info(scenario, robot_names(scenario))
        self.advertise(RunInfo, run_topics.RUN, latest()).publish(encode(info))
        walls = self.advertise(views.OccupancyGrid, run_topics.MAP, latest())
        if bases.grid:
            walls.publish(encode(views.occupancy(bases.grid, 0)))
        self.listen(views.Int32, run_topics.RECORDED, self._on_recorded, latest())
        onboard.listen_to_presence(self, topics.PRESENCE, self._on_presence, onboard.CALLS)
        self._arm_by = time.monotonic() + ARMING_S
        self._refusals = {
            f"{self.get_namespace().rstrip('/')}/{robot}/safety": "its safety node is silent"
            for robot in robot_names(scenario)
        }
        self.listen(ros_messages.DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, onboard.CALLS)
        onboard.every(self, TICK_S, self._tick)

    def _on_command(self, robot: int, message: ros_messages.Twist | ros_messages.TwistStamped) -> None:
        self._bases.bodies[robot].obey(ros_messages.velocity_of(message))

    def _on_recorded(self, written: views.Int32) -> None:
        self._written = written.data

    def _on_presence(self, presence: Presence) -> None:
        if presence.stopped:  # an operator is holding the team
            self._arm_by = time.monotonic() + ARMING_S
        if presence.start_ns:
            self._bases.start(time.monotonic() + (presence.start_ns - time.time_ns()) / 1e9)

    def _on_diagnostics(self, report: ros_messages.DiagnosticArray) -> None:
        for status in report.status:
            if status.name in self._refusals:
                told = {pair.key: pair.value for pair in status.values}
                armed = told.get("armed") == "True"
                self._refusals[status.name] = "" if armed else told.get("cannot_arm") or status.message

    def _tick(self) -> None:
        bases = self._bases
        if bases.began is None and time.monotonic() > self._arm_by:
            reasons = "".join(f"\n  {node}: {why}" for node, why in self._refusals.items() if why)
            raise RunError(f"the robots did not all arm in {ARMING_S:g} s{reasons}")
        step = bases.advance(time.monotonic())
        self._ticks += 1
        if self._written >= 0:  # no robot can arm without sensors, so none moves before the bag is open
            stamp = time.time()
            for robot in range(len(bases.bodies)):
                self._sense(robot, stamp)
        if self._ticks % TICKS_PER_SCAN == 0 and (truth := bases.truth()):
            self._truth.publish(encode(truth))
        if step:
            self._steps.publish(encode(step))
            self._markers.publish(encode(views.markers(step, step.step * self._scenario.step_ns)))
        if bases.over:
            self._patience -= 1
            self.finished = self._written >= self._scenario.steps or not self._patience

    def _sense(self, robot: int, stamp: float) -> None:
        body, publishers = self._bases.bodies[robot], self._sensors[robot]
        publishers[topics.ODOM].publish(encode(ros_messages.odometry(body.odometry, body.velocity, stamp)))
        if self._ticks % TICKS_PER_SCAN:
            return
        pose, scan = body.noisy_pose(), self._bases.scan(robot)
        publishers[topics.AMCL_POSE].publish(
            encode(ros_messages.amcl_pose(pose, self._base.faults.pose_noise, stamp))
        )
        publishers[topics.SCAN].publish(encode(ros_messages.laser_scan(scan, TICK_S * TICKS_PER_SCAN, stamp)))
        if tf := publishers.get(topics.TF):
            tf.publish(encode(ros_messages.frames(pose, body.odometry, Pose(*self._base.laser), stamp)))

    def close(self) -> None:
        metrics = self._bases.metrics
        if self._folder and metrics.steps:
            write_summary(Path(self._folder), metrics, metrics.steps * self._base.step_s)
