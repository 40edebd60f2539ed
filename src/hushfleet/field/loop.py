"""A team of simulated bases in one process, on simulated time and with no ROS."""

from collections.abc import Iterator

from hushfleet.bags.codec import encode
from hushfleet.bags.views import stamp_ns
from hushfleet.belief import Belief
from hushfleet.errors import InputError
from hushfleet.field import topics
from hushfleet.field.arena import TICK_S, TICKS_PER_SCAN, Arena, clock_offsets
from hushfleet.field.driver import BaseDriver
from hushfleet.field.inbox import Inbox
from hushfleet.field.safety import Safety
from hushfleet.knowledge import Broadcast
from hushfleet.records import Observation
from hushfleet.scenario import Scenario
from hushfleet.team.loop import Turn
from hushfleet.team.roles import make_planner, make_robot, uses_planner

_EPOCH_S = 1000.0  # a wall clock's zero means "not yet"
ARMING_S = 30.0  # a team that has not started by then never will


class Unit:
    """What runs on one robot's computer."""

    def __init__(self, scenario: Scenario, index: int, clock_offset: float) -> None:
        self.driver = BaseDriver(scenario, index)
        self.safety = Safety(scenario, index)
        self.inbox = Inbox(scenario, index, simulated=True)
        self.robot = make_robot(scenario, index)
        self.clock_offset = clock_offset
        self.refusal = ""  # why it last could not arm

    def wall_ns(self, now: float) -> int:
        return round(1e9 * (now + self.clock_offset))


class FieldTeam:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.arena = Arena(scenario)
        self.units = [Unit(scenario, *clock) for clock in enumerate(clock_offsets(scenario))]
        self.robots, self.tally = [unit.robot for unit in self.units], self.arena.tally
        self._planner = make_planner(scenario) if uses_planner(scenario) else None
        self._ticks = 0
        self._sent: list[Broadcast] = []
        self._beliefs: list[tuple[int, Belief]] = []

    @property
    def now(self) -> float:
        return _EPOCH_S + self._ticks * TICK_S

    def turns(self) -> Iterator[Turn]:
        poses = []
        while not self.arena.over:
            turn = self.tick()
            if self.arena.began is None and self._ticks * TICK_S > ARMING_S:
                raise InputError(self._why_not_started())
            if truth := self.arena.truth():
                poses.append((topics.TRUTH, stamp_ns(truth.header), truth))
            if turn:
                yield turn._replace(between_steps=poses)
                poses = []

    def tick(self) -> Turn | None:
        """Let `TICK_S` pass. Returns all that happened in a step, if one has ended."""
        self._ticks += 1
        step = self.arena.advance(self.now)
        turn = None
        if step:
            turn = Turn(step, self._sent, self._beliefs, None if step.step else self.arena.grid)
            self._sent, self._beliefs = [], []
        for index, unit in enumerate(self.units):
            self._sense(index, unit)
            self._muster(unit)
            command, observation = unit.driver.tick(self.now)
            if observation:
                self._take_step(index, unit, observation)
            if command:
                unit.safety.on_command(self.now, command)
            unit.safety.on_heartbeat(self.now)
            self.arena.bodies[index].obey(unit.safety.output(self.now))
        return turn

    def _why_not_started(self) -> str:
        reasons = [
            f"robot_{index}: {reason}"
            for index, unit in enumerate(self.units)
            if (reason := unit.driver.complaint(self.now) or unit.refusal)
        ]
        return (
            f"base: the robots did not all arm in {ARMING_S:g} s ({'; '.join(reasons[:3])}); "
            "raise `base.timeout`, or lower `base.faults`"
        )

    def _sense(self, index: int, unit: Unit) -> None:
        now, body = self.now, self.arena.bodies[index]
        unit.driver.on_odometry(now, now, body.odometry)
        if self._ticks % TICKS_PER_SCAN == 0:
            pose, scan = body.noisy_pose(), self.arena.scan(index)
            for listener in (unit.driver, unit.safety):
                listener.on_pose(now, now, pose)
                listener.on_scan(now, now, scan)

    def _muster(self, unit: Unit) -> None:
        now, muster = self.now, unit.safety.muster
        if not muster.own.start_ns:
            unit.refusal = unit.safety.arm(now, unit.wall_ns(now)) or unit.refusal
        if presence := muster.call(now, unit.wall_ns(now)):
            for other in self.units:
                other.safety.muster.hear(now, other.wall_ns(now), presence)
        if muster.own.start_ns:
            self.arena.start(muster.own.start_ns / 1e9)
            unit.driver.on_clearance(unit.safety.armed, muster.own.start_ns / 1e9 - unit.clock_offset)

    def _take_step(self, index: int, unit: Unit, observation: Observation) -> None:
        unit.robot.observe(observation, unit.inbox.due(observation.step))
        while self._planner and (knowledge := unit.robot.plan_request()):
            belief = Belief(knowledge, self._planner.plan(knowledge))
            self._beliefs.append((index, belief))
            unit.robot.adopt(belief.blueprint)
            unit.driver.on_belief(belief)
        decision = unit.robot.act()
        action = decision.as_action(observation.step, index)
        unit.driver.on_action(action)
        self.arena.note(action)
        if decision.broadcast:
            self._sent.append(decision.broadcast)
            for other in self.units:
                if other is not unit:
                    other.inbox.receive(encode(decision.broadcast))
