"""The simulator node: hosts a world, in lockstep with the robots or paced by the wall clock."""

import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.task import Future

from hushfleet.agents.roles import robot_names
from hushfleet.bags import views
from hushfleet.bags.metrics import Metrics, write_summary
from hushfleet.bags.writer import run_info
from hushfleet.config.perturbation import Perturbation
from hushfleet.errors import InputError
from hushfleet.messages import topics
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, RunInfo, Step
from hushfleet.robot.inbox import Inbox
from hushfleet.sim.simulation import Simulation
from hushfleet.sim.station import SimulatedStation, simulated_station
from hushfleet.worlds.base import IDLE
from hushfleet_msgs.srv import Perturb
from hushfleet_ros.fleet_node import EVERYTHING, RECORDER_LAG, FleetNode, latest
from hushfleet_ros.perturbation_request import perturbation_from
from hushfleet_ros.robot_topics import connect_robots
from hushfleet_ros.stalls import StallReporter

if TYPE_CHECKING:
    from hushfleet.station.simulated_fleet import SimulatedFleet

PATIENCE_S = 10.0
FRAME_S = 0.05  # lockstep outruns any screen, so tools get at most one frame in this time


class SimulatorNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._scenario = scenario = self.scenario()
        self._folder = self.setting("out", "", "The folder for summary.json; empty for none")
        recorded = self.setting("recorded", False, "Whether to keep pace with a recorder node")
        self._station = simulated_station(scenario)
        self._simulation = Simulation(scenario, self._station)
        self._robots = robot_names(scenario)
        self._metrics = Metrics(scenario.has_orders)
        self._stalls = StallReporter(self)
        self._actions: dict[int, Action] = {}
        self._injections: list[tuple[Perturbation, Future]] = []
        self._written = -1 if recorded else scenario.steps  # steps in the bag; -1 until it is open
        self._started = self._ended = self._drawn = 0.0
        self._step_when_checked = -1

        hosts = self.setting("hosts", 0, "How many processes the robots are packed into; 0 if they are not")
        self._send_observations = connect_robots(self, self._robots, hosts, self._on_actions)
        self._steps = self.advertise(Step, topics.STEPS, latest(2 * RECORDER_LAG))
        self._map = self.advertise(views.OccupancyGrid, topics.MAP, latest(2 * RECORDER_LAG))
        self._markers = self.advertise(views.MarkerArray, topics.MARKERS, latest())
        best_effort = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._time = self.advertise(views.Clock, "/clock", best_effort)
        self.advertise(RunInfo, topics.RUN, latest()).publish(encode(run_info(scenario, self._robots)))
        if roadmap := views.lane_graph(scenario):
            self.advertise(views.MarkerArray, topics.LANES, latest()).publish(encode(views.lanes(roadmap)))
        self.listen(views.Int32, topics.RECORDED, self._on_recorded, latest())
        if self._station:
            self._inbox = Inbox(scenario, scenario.agents)
            self._radio = self.advertise(
                Broadcast, topics.RADIO, latest(scenario.channel.delay + 2 * RECORDER_LAG)
            )
            self.listen_raw(Broadcast, topics.RADIO, self._on_broadcast, EVERYTHING)
        self.create_service(Perturb, "perturb", self._on_perturb, callback_group=ReentrantCallbackGroup())
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(PATIENCE_S, self._report_delay, clock=self._steady)

        self._fleet: SimulatedFleet | None = None
        self._ending = ExitStack()
        self._time.publish(encode(views.clock(0)))
        self._open_step()
        if self._station and scenario.rate:
            self._serve_operator(self._station)

    def _serve_operator(self, station: SimulatedStation) -> None:
        from hushfleet.station.server import new_token
        from hushfleet.station.simulated_fleet import SimulatedFleet
        from hushfleet_ros.nodes.orders import operated

        self._fleet = SimulatedFleet(self._scenario, station, self._metrics)
        self._ending.enter_context(operated(self._fleet, self.get_namespace(), new_token()))

    def _stepping(self) -> AbstractContextManager[None]:
        return self._fleet.stepping() if self._fleet else nullcontext()

    def _is_stopped(self) -> bool:
        return self._fleet is not None and not self._fleet.released.is_set()

    def _on_actions(self, actions: list[Action]) -> None:
        robots, step, choices = len(self._robots), self._simulation.step, self._simulation.world.action_count
        for action in actions:
            if action.robot < robots and IDLE <= action.action < choices and action.step == step:
                self._actions[action.robot] = action
        self._advance_if_ready()

    def _on_broadcast(self, data: bytes) -> None:
        if self._inbox.receive(data):
            self._take_stations_turn()
            self._advance_if_ready()

    def _take_stations_turn(self) -> None:
        """Once all that the station is to hear in this step has come."""
        station, step = self._station, self._simulation.step
        if station is None or station.step == step or step == self._scenario.steps:
            return
        senders, steps = station.arrivals
        heard = self._inbox.announced(step, list(zip(steps.tolist(), senders.tolist(), strict=True)))
        with self._stepping():
            broadcast = None if heard is None else station.turn(step, heard)
        if broadcast:
            self._inbox.note_sent(data := encode(broadcast))
            self._radio.publish(data)

    def _on_recorded(self, written: views.Int32) -> None:
        self._written = written.data
        self._advance_if_ready()

    async def _on_perturb(self, request: Perturb.Request, response: Perturb.Response) -> Perturb.Response:
        # The robots have already sensed this step, so the change waits for the next.
        outcome: Future[tuple[bool, str]] = Future(executor=self.executor)
        try:
            self._injections.append((perturbation_from(request), outcome))
        except InputError as error:
            outcome.set_result((False, str(error)))
        response.accepted, response.message = await outcome  # type: ignore[misc]
        return response

    def _advance_if_ready(self) -> None:
        step, paced = self._simulation.step, self._scenario.rate > 0
        if step == self._scenario.steps:
            self.finished = self._written >= step
        elif self._station and self._station.step < step:
            return
        elif len(self._actions) == len(self._robots) and self._written >= max(0, step - RECORDER_LAG):
            if not self._started:
                self._started = time.perf_counter()
                if paced:
                    self.create_timer(1 / self._scenario.rate, self._advance, clock=self._steady)
            if step == 0 or not paced:
                self._advance()

    def _advance(self) -> None:
        if self._simulation.step == self._scenario.steps or self._is_stopped():
            return
        with self._stepping():
            step = self._simulation.advance([self._actions.get(robot) for robot in range(len(self._robots))])
        self._actions = {}
        self._ended = time.perf_counter()
        if self._simulation.step < self._scenario.steps:
            self._open_step()
        self._steps.publish(encode(step))
        self._metrics.add(step)
        self._stalls.check(self._metrics.progress)
        if self._ended - self._drawn > FRAME_S or self._scenario.rate:
            self._drawn = self._ended
            now = step.step * self._scenario.step_ns
            self._time.publish(encode(views.clock(now)))
            self._markers.publish(encode(views.markers(step, now)))
        self._advance_if_ready()

    def _open_step(self) -> None:
        simulation = self._simulation
        for perturbation, outcome in self._injections:
            try:
                outcome.set_result((True, simulation.inject(perturbation)))
            except InputError as error:
                outcome.set_result((False, str(error)))
        self._injections = []
        self._send_observations(simulation.observe())
        self._take_stations_turn()
        if grid := simulation.new_grid():
            self._map.publish(encode(views.occupancy(grid, simulation.step * self._scenario.step_ns)))

    def _report_delay(self) -> None:
        step = self._simulation.step
        if step == self._step_when_checked and not self._is_stopped():
            late = [name for robot, name in enumerate(self._robots) if robot not in self._actions]
            waited_for = ", ".join(late[:8]) if late and step < self._scenario.steps else "the recorder"
            self.get_logger().warning(f"step {step} is waiting for {waited_for}")
        self._step_when_checked = step

    def close(self) -> None:
        self._ending.close()
        if self._folder and self._metrics.steps:
            write_summary(Path(self._folder), self._metrics, self._ended - self._started)
