"""A whole team in one process, with no ROS."""

from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from hushfleet.belief import Belief
from hushfleet.knowledge import Blueprint, Broadcast, Knowledge, arrays_of
from hushfleet.maps import Grid
from hushfleet.records import Step
from hushfleet.scenario import Scenario
from hushfleet.team.roles import make_planner, make_robot, uses_planner
from hushfleet.team.simulation import Simulation


class Turn(NamedTuple):
    """All that happened in one step."""

    step: Step
    broadcasts: list[Broadcast]
    beliefs: list[tuple[int, Belief]]  # each new one, with the first robot that had it
    grid: Grid | None  # the walls, if they are new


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
        self._on_air: dict[int, dict[int, Broadcast]] = {}

    def turns(self) -> Iterator[Turn]:
        while self.simulation.step < self.scenario.steps:
            yield self.turn()

    def turn(self) -> Turn:
        step = self.simulation.step
        # Planning is a pure function, so robots that know the same can share one computation.
        planned: dict[tuple, Blueprint] = {}
        beliefs, actions, sent = [], [], {}
        for index, (robot, seen) in enumerate(zip(self.robots, self.simulation.observe(), strict=True)):
            heard = zip(seen.heard_steps.tolist(), seen.heard_senders.tolist(), strict=True)
            robot.observe(seen, [self._on_air[when][sender] for when, sender in heard])
            while self.planner and (knowledge := robot.plan_request()):
                key = _identity(knowledge)
                if key not in planned:
                    planned[key] = self.planner.plan(knowledge)
                    beliefs.append((index, Belief(knowledge, planned[key])))
                robot.adopt(planned[key])
            decision = robot.act()
            actions.append(decision.as_action(step, index))
            if decision.broadcast and not self.simulation.world.broken[index]:
                sent[index] = decision.broadcast
        self._on_air[step] = sent
        self._on_air.pop(step - 1 - self.scenario.channel.delay, None)
        grid = self.simulation.new_grid()
        return Turn(self.simulation.advance(actions), list(sent.values()), beliefs, grid)
