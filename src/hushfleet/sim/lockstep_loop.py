"""A whole team in one process, with no ROS."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hushfleet.agents.roles import make_planner, make_robot, uses_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.bags.metrics import Metrics
from hushfleet.config.scenario import Scenario
from hushfleet.maps import Grid
from hushfleet.messages.belief import Belief
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Step
from hushfleet.sim.simulation import Simulation


class Turn(NamedTuple):
    """All that happened in one step."""

    step: Step
    broadcasts: list[Broadcast]
    beliefs: list[tuple[int, Belief]]  # each new one, with the first robot that had it
    grid: Grid | None  # the walls, if they are new
    between_steps: Sequence[tuple[str, int, Any]] = ()  # more for the bag: topic, nanoseconds and message


class LockstepLoop:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.simulation = Simulation(scenario)
        self.robots = [make_robot(scenario, index) for index in range(scenario.agents)]
        self.planner = SharedPlanner(make_planner(scenario)) if uses_planner(scenario) else None
        self.metrics = Metrics()
        self._on_air: dict[int, dict[int, Broadcast]] = {}

    def turns(self) -> Iterator[Turn]:
        while self.simulation.step < self.scenario.steps:
            yield self.turn()

    def turn(self) -> Turn:
        self.look()
        return self.act()

    def look(self) -> None:
        """Every robot senses, hears and gets the blueprint that it needs."""
        self._beliefs: list[tuple[int, Belief]] = []
        for index, (robot, seen) in enumerate(zip(self.robots, self.simulation.observe(), strict=True)):
            heard = zip(seen.heard_steps.tolist(), seen.heard_senders.tolist(), strict=True)
            robot.observe(seen, [self._on_air[when][sender] for when, sender in heard])
            while self.planner and (knowledge := robot.plan_request()):
                blueprint = self.planner.plan(knowledge)
                if not any(blueprint is belief.blueprint for _, belief in self._beliefs):
                    self._beliefs.append((index, Belief(knowledge, blueprint)))
                robot.adopt(blueprint)

    def act(self) -> Turn:
        simulation, step = self.simulation, self.simulation.step
        decisions = [robot.act() for robot in self.robots]
        self._on_air[step] = sent = {
            index: decision.broadcast
            for index, decision in enumerate(decisions)
            if decision.broadcast and not simulation.world.broken[index]
        }
        self._on_air.pop(step - 1 - self.scenario.channel.delay, None)
        grid = simulation.new_grid()
        record = simulation.advance(
            [decision.as_action(step, index) for index, decision in enumerate(decisions)]
        )
        self.metrics.add(record)
        return Turn(record, list(sent.values()), self._beliefs, grid)
