"""A whole team in one process, with no ROS."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from hushfleet.belief import Belief
from hushfleet.knowledge import Blueprint, Broadcast, Knowledge, arrays_of
from hushfleet.maps import Grid
from hushfleet.records import Step
from hushfleet.scenario import Scenario
from hushfleet.tally import Tally
from hushfleet.team.roles import make_planner, make_robot, uses_planner
from hushfleet.team.simulation import Simulation


class Turn(NamedTuple):
    """All that happened in one step."""

    step: Step
    broadcasts: list[Broadcast]
    beliefs: list[tuple[int, Belief]]  # each new one, with the first robot that had it
    grid: Grid | None  # the walls, if they are new
    between_steps: Sequence[tuple[str, int, Any]] = ()  # more for the bag: topic, nanoseconds and message


def _identity(knowledge: Knowledge) -> tuple:
    numbers = (getattr(knowledge, member.name) for member in fields(knowledge))
    return (
        *(number for number in numbers if np.isscalar(number)),
        *(array.tobytes() for array in arrays_of(knowledge)),
    )


class Team:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.simulation = Simulation(scenario)
        self.robots = [make_robot(scenario, index) for index in range(scenario.agents)]
        self.planner = make_planner(scenario) if uses_planner(scenario) else None
        self.tally = Tally()
        self._on_air: dict[int, dict[int, Broadcast]] = {}

    def turns(self) -> Iterator[Turn]:
        while self.simulation.step < self.scenario.steps:
            yield self.turn()

    def turn(self) -> Turn:
        self.look()
        return self.act()

    def look(self) -> None:
        """Every robot senses, hears and gets the blueprint that it needs."""
        # Planning is a pure function, so robots that know the same can share one computation.
        planned: dict[tuple, Blueprint] = {}
        self._beliefs: list[tuple[int, Belief]] = []
        for index, (robot, seen) in enumerate(zip(self.robots, self.simulation.observe(), strict=True)):
            heard = zip(seen.heard_steps.tolist(), seen.heard_senders.tolist(), strict=True)
            robot.observe(seen, [self._on_air[when][sender] for when, sender in heard])
            while self.planner and (knowledge := robot.plan_request()):
                key = _identity(knowledge)
                if key not in planned:
                    planned[key] = self.planner.plan(knowledge)
                    self._beliefs.append((index, Belief(knowledge, planned[key])))
                robot.adopt(planned[key])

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
        self.tally.add(record)
        return Turn(record, list(sent.values()), self._beliefs, grid)
