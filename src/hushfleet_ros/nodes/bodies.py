"""The bodies node: simulated bases that offer a real base's topics and nothing more."""

import time
from pathlib import Path

from hushfleet.agents.roles import robot_names
from hushfleet.bags import views
from hushfleet.bags.metrics import write_summary
from hushfleet.bags.writer import run_info
from hushfleet.errors import RunError
from hushfleet.messages import topics as run_topics
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, Observation, RunInfo, Step
from hushfleet.robot import ros_messages, stops, topics
from hushfleet.robot.arming import Clearance
from hushfleet.robot.limits import base_of
from hushfleet.sim.bases import TICK_S, TICKS_PER_POSE, SimulatedBases
from hushfleet_msgs import msg
from hushfleet_ros import onboard
from hushfleet_ros.base_topics import BaseTopics
from hushfleet_ros.fleet_node import RECORDER_LAG, FleetNode, latest
from hushfleet_ros.stalls import StallReporter
from hushfleet_ros.station_tally import StationTally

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
        if scenario.has_orders:
            bases.add_stations_share = StationTally(self, scenario).add_to
        self._ticks = 0
        self._patience = round(RECORDER_WAIT_S / TICK_S)

        self._topics = []
        for index, robot in enumerate(robot_names(scenario)):
            self._topics.append(BaseTopics(self, robot, bases, index))
            self.listen(Action, f"{robot}/{run_topics.ACTION}", bases.note, latest())
            onboard.listen_to_clearance(self, f"{robot}/{topics.CLEARANCE}", self._on_clearance)
        self._dispatches = [
            self.advertise(Observation, f"{robot}/{topics.DISPATCH}", latest())
            for robot in robot_names(scenario)
            if bases.dispatcher
        ]
        self._dispatch()
        self._steps = self.advertise(Step, run_topics.STEPS, latest(2 * RECORDER_LAG))
        self._truth = self.advertise(ros_messages.PoseArray, run_topics.TRUTH, latest(2 * RECORDER_LAG))
        self._markers = self.advertise(views.MarkerArray, run_topics.MARKERS, latest())
        info = run_info(scenario, robot_names(scenario))
        self.advertise(RunInfo, run_topics.RUN, latest()).publish(encode(info))
        walls = self.advertise(views.OccupancyGrid, run_topics.MAP, latest())
        if bases.grid:
            walls.publish(encode(views.occupancy(bases.grid, 0)))
        self.listen(views.Int32, run_topics.RECORDED, self._on_recorded, latest())
        self.create_subscription(
            msg.Frame, topics.FRAMES, lambda frame: bases.count(bytes(frame.data)), onboard.ALL_FRAMES
        )
        self._stalls = StallReporter(self)
        self._arm_by = time.monotonic() + ARMING_S
        self._refusals = {
            f"{self.get_namespace().rstrip('/')}/{robot}/safety": "its safety node is silent"
            for robot in robot_names(scenario)
        }
        self.listen(ros_messages.DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, onboard.CALLS)
        onboard.every(self, TICK_S, self._tick)

    def _dispatch(self) -> None:
        for publisher, told in zip(self._dispatches, self._bases.dispatches(), strict=True):
            publisher.publish(encode(told))

    def _on_recorded(self, written: views.Int32) -> None:
        self._written = written.data

    def _on_clearance(self, clearance: Clearance) -> None:
        if stops.latched(clearance.stops):  # an operator is holding the team
            self._arm_by = time.monotonic() + ARMING_S
        if clearance.start is not None:
            self._bases.start(clearance.start)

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
            for base in self._topics:
                base.sense(self._ticks, stamp)
        if self._ticks % TICKS_PER_POSE == 0 and (truth := bases.truth()):
            self._truth.publish(encode(truth))
        if step:
            self._dispatch()
            self._stalls.check(bases.metrics.progress)
            self._steps.publish(encode(step))
            self._markers.publish(encode(views.markers(step, step.step * self._scenario.step_ns)))
        if bases.over:
            self._patience -= 1
            self.finished = self._written >= self._scenario.steps or not self._patience

    def close(self) -> None:
        metrics = self._bases.metrics
        if self._folder and metrics.steps:
            write_summary(Path(self._folder), metrics, metrics.steps * self._base.step_s)
