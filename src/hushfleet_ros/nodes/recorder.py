"""The recorder node: writes a run to a rosbag2 bag, and tells the simulator how far it has come."""

from collections import deque
from functools import partial
from pathlib import Path

from rclpy.clock import Clock, ClockType

from hushfleet.agents.roles import robot_names, uses_planner
from hushfleet.bags import views
from hushfleet.bags.writer import FLUSH_S, BagWriter
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Step, senders_in
from hushfleet_ros.fleet_node import EVERYTHING, RECORDER_LAG, FleetNode, latest
from hushfleet_ros.graph import hosts_of


class RecorderNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._scenario = scenario = self.scenario()
        robots = robot_names(scenario)
        self._bag = BagWriter(
            Path(self.setting("bag", "bag", "The bag's folder, to be created")), scenario, robots
        )
        self._unwritten: deque[Step] = deque()
        self._on_air: dict[int, dict[int, Broadcast]] = {}

        self._progress = self.advertise(views.Int32, topics.RECORDED, latest())
        # Each subscription, with the publishers that it must have met before step 0.
        self._expected = [
            (self.listen(Step, topics.STEPS, self._on_step, EVERYTHING), 1),
            (self.listen(views.OccupancyGrid, topics.MAP, self._bag.write_map, EVERYTHING), 1),
        ]
        if scenario.protocol != "none":
            radio = self.listen(Broadcast, topics.RADIO, self._on_broadcast, EVERYTHING)
            self._expected.append((radio, (hosts_of(scenario) or scenario.agents) + scenario.has_orders))
        for index, robot in enumerate(robots if uses_planner(scenario) else []):
            write = partial(self._bag.write_belief, index)
            self._expected.append((self.listen(Belief, f"{robot}/{topics.BLUEPRINT}", write, EVERYTHING), 1))
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._discovery = self.create_timer(0.05, self._announce_when_connected, clock=steady)
        self.create_timer(FLUSH_S, self._bag.flush, clock=steady)

    def _announce_when_connected(self) -> None:
        if all(subscription.get_publisher_count() >= count for subscription, count in self._expected):
            self._discovery.cancel()
            self._progress.publish(encode(views.Int32(0)))

    def _on_step(self, step: Step) -> None:
        self._unwritten.append(step)
        self._write_whole_steps()

    def _on_broadcast(self, broadcast: Broadcast) -> None:
        self._on_air.setdefault(broadcast.step, {})[broadcast.sender] = broadcast
        self._write_whole_steps()

    def _write_whole_steps(self) -> None:
        while self._unwritten:
            step = self._unwritten[0]
            whole = set(senders_in(step)) <= self._on_air.get(step.step, {}).keys()
            # A paced run goes on without a robot that died before its broadcast left.
            if not whole and not (self._scenario.rate and len(self._unwritten) > self._scenario.rate):
                return
            self._write_oldest()
            written = step.step + 1
            if written % (RECORDER_LAG // 4) == 0 or written == self._scenario.steps:
                self._progress.publish(encode(views.Int32(written)))

    def _write_oldest(self) -> None:
        step = self._unwritten.popleft()
        heard = self._on_air.pop(step.step, {})
        senders = senders_in(step)
        self._bag.write_step(step, [heard[sender] for sender in senders if sender in heard])

    def close(self) -> None:
        with self._bag:
            while self._unwritten:
                self._write_oldest()
