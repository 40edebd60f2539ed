"""A team of simulated bases in one process, on simulated time and with no ROS."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import cast

from hushfleet.agents.agent import Agent
from hushfleet.agents.roles import make_planner, make_robot, uses_planner
from hushfleet.bags.views import stamp_ns
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.orders.robot import OrderRobot
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief, Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Observation
from hushfleet.radio.link_profile import DDS
from hushfleet.robot.driver import BaseDriver
from hushfleet.robot.inbox import Inbox
from hushfleet.robot.limits import base_of
from hushfleet.robot.pose_source import PoseFromTopics
from hushfleet.robot.refusal import Refusal
from hushfleet.robot.robot_radio import RobotRadio
from hushfleet.robot.safety import Safety
from hushfleet.robot.step_clock import AgreedStart
from hushfleet.sim.bases import SIMULATED_KEY, TICK_S, TICKS_PER_POSE, SimulatedBases
from hushfleet.sim.clocks import SkewedClock, simulated_clocks
from hushfleet.sim.lockstep_loop import Turn
from hushfleet.sim.station import SimulatedStation, simulated_station, stand_in_for_payloads

ARMING_S = 30.0  # a team that has not started by then never will


class Onboard:
    """What runs on one robot's computer."""

    def __init__(
        self, scenario: Scenario, index: int, steady: SkewedClock, plan: Callable[[Knowledge], Blueprint]
    ) -> None:
        base = base_of(scenario)
        self.poses, self.clock = PoseFromTopics(base.timeout), AgreedStart(base.step_s)
        self.driver = BaseDriver(scenario, index, self.poses, self.clock)
        self.safety = Safety(scenario, index)
        random = Random(f"{scenario.seed} {index}")
        self.radio = RobotRadio(scenario, index, SIMULATED_KEY, DDS, steady.reading(0), random)
        self.inbox = Inbox(scenario, index, simulated=True)
        self.agent = Agent(make_robot(scenario, index), index, plan)
        self.steady = steady
        self.refusal: Refusal | None = None  # why it last could not arm


class BaseLoop:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.bases = SimulatedBases(scenario)
        self.onboards = [
            Onboard(scenario, index, steady, partial(self._plan, index))
            for index, steady in enumerate(simulated_clocks(scenario))
        ]
        self.robots, self.metrics = [onboard.agent.robot for onboard in self.onboards], self.bases.metrics
        self._planner = make_planner(scenario) if uses_planner(scenario) else None
        self.station = simulated_station(scenario)
        if self.station:
            self._stations_inbox = Inbox(scenario, scenario.agents, simulated=True)
            self.bases.add_stations_share = self.station.add_to
        self._ticks = 0
        self._arming_s = round(ARMING_S + 10 * self.onboards[0].radio.timing.round)
        self._sent: list[Broadcast] = []
        self._beliefs: list[tuple[int, Belief]] = []
        self._dispatch()

    @property
    def now(self) -> float:
        return self._ticks * TICK_S

    def turns(self) -> Iterator[Turn]:
        poses = []
        while not self.bases.over:
            turn = self.tick()
            if self.bases.began is None and self.now > self._arming_s:
                raise InputError(self._why_not_started())
            if truth := self.bases.truth():
                poses.append((topics.TRUTH, stamp_ns(truth.header), truth))
            if turn:
                yield turn._replace(between_steps=poses)
                poses = []

    def tick(self) -> Turn | None:
        """Let `TICK_S` pass. Returns all that happened in a step, if one has ended."""
        self._ticks += 1
        step = self.bases.advance(self.now)
        turn = None
        if step:
            turn = Turn(step, self._sent, self._beliefs, None if step.step else self.bases.grid)
            self._sent, self._beliefs = [], []
            self._dispatch()
        for index, onboard in enumerate(self.onboards):
            now = onboard.steady.reading(self.now)
            self._sense(now, index, onboard)
            self._arm(now, onboard)
            command, observation = onboard.driver.tick(now)
            if observation:
                self._take_step(onboard, observation)
            if command:
                onboard.safety.on_command(now, command)
            onboard.safety.on_heartbeat(now)
            self.bases.bodies[index].obey(onboard.safety.output(now))
            self._transmit(now, onboard)
        if (
            self.station
            and self.bases.began is not None
            and self.now >= self.bases.began
            and self.station.step < self.metrics.steps
        ):
            self._take_stations_turn(self.station, self.metrics.steps)
        return turn

    def _dispatch(self) -> None:
        for onboard, told in zip(self.onboards, self.bases.dispatches(), strict=False):
            onboard.driver.on_dispatch(told)

    def _take_stations_turn(self, station: SimulatedStation, step: int) -> None:
        stand_in_for_payloads(self.robots)
        for robot, body in zip(self.robots, self.bases.bodies, strict=True):
            cast(OrderRobot, robot).note_battery(body.charge)
        if broadcast := station.turn(step, self._stations_inbox.due(step)):
            self._sent.append(broadcast)
            self._stations_inbox.note_sent(data := encode(broadcast))
            for onboard in self.onboards:
                onboard.inbox.receive(data)

    def _why_not_started(self) -> str:
        reasons = [
            f"robot_{index}: {reason}"
            for index, onboard in enumerate(self.onboards)
            if (reason := onboard.driver.refusal(onboard.steady.reading(self.now)) or onboard.refusal)
        ]
        return (
            f"base: the robots did not all arm in {self._arming_s} s ({'; '.join(reasons[:3])}); "
            "raise `base.timeout`, or lower `base.faults`"
        )

    def _sense(self, now: float, index: int, onboard: Onboard) -> None:
        body = self.bases.bodies[index]
        onboard.poses.on_odometry(now, now, body.odometry)
        onboard.safety.on_odometry(now, now, body.odometry)
        if self._ticks % TICKS_PER_POSE == 0:
            pose = body.noisy_pose()
            onboard.poses.on_pose(now, now, pose)
            onboard.safety.on_pose(now, now, pose)
        if (age := body.laser.take_age()) is not None:
            scan = self.bases.scan(index)
            onboard.driver.on_scan(now, now - age, scan)
            onboard.safety.on_scan(now, now - age, scan)

    def _arm(self, now: float, onboard: Onboard) -> None:
        onboard.safety.on_team(now, team := onboard.radio.team(now))
        if team.start is None:
            onboard.refusal = onboard.safety.arm(now) or onboard.refusal
        else:
            self.bases.start(onboard.steady.true_time(team.start, self.now))
        onboard.clock.start_at(team.start)
        onboard.driver.on_clearance(onboard.safety.armed)

    def _transmit(self, now: float, onboard: Onboard) -> None:
        """Every frame arrives. Each inbox applies the channel's loss, delay and jamming to broadcasts."""
        onboard.radio.on_clearance(now, onboard.safety.clearance)
        for frame in onboard.radio.poll(now):
            self.bases.count(frame)
            for other in self.onboards:
                other.radio.receive(other.steady.reading(self.now), frame)
                for broadcast in other.radio.take_broadcasts():
                    other.inbox.receive(encode(broadcast))

    def _plan(self, robot: int, knowledge: Knowledge) -> Blueprint:
        assert self._planner is not None
        belief = Belief(knowledge, self._planner.plan(knowledge))
        self._beliefs.append((robot, belief))
        self.onboards[robot].driver.on_belief(belief)
        return belief.blueprint

    def _take_step(self, onboard: Onboard, observation: Observation) -> None:
        onboard.agent.observe(observation, onboard.inbox.due(observation.step))
        action, broadcast = onboard.agent.act()
        onboard.driver.on_action(action)
        self.bases.note(action)
        if broadcast:
            self._sent.append(broadcast)
            onboard.radio.broadcast(broadcast)
            if self.station:
                self._stations_inbox.receive(encode(broadcast))
