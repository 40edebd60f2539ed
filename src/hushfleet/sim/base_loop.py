"""A team of simulated bases in one process, on simulated time and with no ROS."""

from collections.abc import Callable, Iterator
from functools import partial

from hushfleet.agents.agent import Agent
from hushfleet.agents.roles import make_planner, make_robot, uses_planner
from hushfleet.bags.views import stamp_ns
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.belief import Belief, Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Observation
from hushfleet.robot import topics
from hushfleet.robot.driver import BaseDriver
from hushfleet.robot.inbox import Inbox
from hushfleet.robot.limits import base_of
from hushfleet.robot.pose_source import PoseFromTopics
from hushfleet.robot.refusal import Refusal
from hushfleet.robot.safety import Safety
from hushfleet.robot.step_clock import AgreedStart
from hushfleet.sim.bases import TICK_S, TICKS_PER_SCAN, SimulatedBases, clock_offsets
from hushfleet.sim.lockstep_loop import Turn

_EPOCH_S = 1000.0  # a wall clock's zero means "not yet"
ARMING_S = 30.0  # a team that has not started by then never will


class Onboard:
    """What runs on one robot's computer."""

    def __init__(
        self, scenario: Scenario, index: int, clock_offset: float, plan: Callable[[Knowledge], Blueprint]
    ) -> None:
        base = base_of(scenario)
        self.poses, self.clock = PoseFromTopics(base.timeout), AgreedStart(base.step_s)
        self.driver = BaseDriver(scenario, index, self.poses, self.clock)
        self.safety = Safety(scenario, index)
        self.inbox = Inbox(scenario, index, simulated=True)
        self.agent = Agent(make_robot(scenario, index), index, plan)
        self.clock_offset = clock_offset
        self.refusal: Refusal | None = None  # why it last could not arm

    def wall_ns(self, now: float) -> int:
        return round(1e9 * (now + self.clock_offset))


class BaseLoop:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.bases = SimulatedBases(scenario)
        self.onboards = [
            Onboard(scenario, index, offset, partial(self._plan, index))
            for index, offset in enumerate(clock_offsets(scenario))
        ]
        self.robots, self.metrics = [onboard.agent.robot for onboard in self.onboards], self.bases.metrics
        self._planner = make_planner(scenario) if uses_planner(scenario) else None
        self._ticks = 0
        self._sent: list[Broadcast] = []
        self._beliefs: list[tuple[int, Belief]] = []

    @property
    def now(self) -> float:
        return _EPOCH_S + self._ticks * TICK_S

    def turns(self) -> Iterator[Turn]:
        poses = []
        while not self.bases.over:
            turn = self.tick()
            if self.bases.began is None and self._ticks * TICK_S > ARMING_S:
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
        for index, onboard in enumerate(self.onboards):
            self._sense(index, onboard)
            self._arm(onboard)
            command, observation = onboard.driver.tick(self.now)
            if observation:
                self._take_step(onboard, observation)
            if command:
                onboard.safety.on_command(self.now, command)
            onboard.safety.on_heartbeat(self.now)
            self.bases.bodies[index].obey(onboard.safety.output(self.now))
        return turn

    def _why_not_started(self) -> str:
        reasons = [
            f"robot_{index}: {reason}"
            for index, onboard in enumerate(self.onboards)
            if (reason := onboard.driver.refusal(self.now) or onboard.refusal)
        ]
        return (
            f"base: the robots did not all arm in {ARMING_S:g} s ({'; '.join(reasons[:3])}); "
            "raise `base.timeout`, or lower `base.faults`"
        )

    def _sense(self, index: int, onboard: Onboard) -> None:
        now, body = self.now, self.bases.bodies[index]
        onboard.poses.on_odometry(now, now, body.odometry)
        if self._ticks % TICKS_PER_SCAN == 0:
            pose, scan = body.noisy_pose(), self.bases.scan(index)
            onboard.poses.on_pose(now, now, pose)
            onboard.safety.on_pose(now, now, pose)
            onboard.driver.on_scan(now, now, scan)
            onboard.safety.on_scan(now, now, scan)

    def _arm(self, onboard: Onboard) -> None:
        now, arming = self.now, onboard.safety.arming
        if not arming.own.start_ns:
            onboard.refusal = onboard.safety.arm(now, onboard.wall_ns(now)) or onboard.refusal
        if presence := arming.call(now, onboard.wall_ns(now)):
            for other in self.onboards:
                other.safety.arming.hear(now, other.wall_ns(now), presence)
        if arming.own.start_ns:
            self.bases.start(arming.own.start_ns / 1e9)
            onboard.clock.start_at(arming.own.start_ns / 1e9 - onboard.clock_offset)
            onboard.driver.on_clearance(onboard.safety.armed)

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
            for other in self.onboards:
                if other is not onboard:
                    other.inbox.receive(encode(broadcast))
