"""A whole team in one process, with no ROS."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hushfleet.agents.agent import Agent
from hushfleet.agents.roles import make_planner, make_robot, uses_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.bags.metrics import Metrics
from hushfleet.config.scenario import Scenario
from hushfleet.maps import Grid
from hushfleet.messages.belief import Belief, Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Ints, Step, senders_in
from hushfleet.radio.channel import longest_flight
from hushfleet.sim.simulation import Simulation
from hushfleet.sim.station import simulated_station, stand_in_for_payloads


class Turn(NamedTuple):
    """All that happened in one step."""

    step: Step
    broadcasts: list[Broadcast]
    beliefs: list[tuple[int, Belief]]  # each new one, with the first robot that had it
    grid: Grid | None  # the walls, if they are new
    between_steps: Sequence[tuple[str, int, Any]] = ()  # more for the bag: topic, nanoseconds and message


class LockstepLoop:
    confirm_stops = staticmethod(stand_in_for_payloads)

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.robots = [make_robot(scenario, index) for index in range(scenario.agents)]
        self.agents = [
            Agent(robot, index, partial(self._plan, index)) for index, robot in enumerate(self.robots)
        ]
        self.planner = SharedPlanner(make_planner(scenario)) if uses_planner(scenario) else None
        self.station = simulated_station(scenario, self.planner)
        self.simulation = Simulation(scenario, self.station)
        self.metrics = Metrics(scenario.has_orders)
        self._on_air = np.empty((longest_flight(scenario), scenario.members), object)  # a ring of steps

    def turns(self) -> Iterator[Turn]:
        while self.simulation.step < self.scenario.steps:
            yield self.turn()

    def turn(self) -> Turn:
        self.look()
        return self.act()

    def look(self) -> None:
        """Every robot senses, hears and gets the blueprint that it needs."""
        self._beliefs: list[tuple[int, Belief]] = []
        if self.station:
            self.confirm_stops(self.robots)
        for agent, seen in zip(self.agents, self.simulation.observe(), strict=True):
            agent.observe(seen, self._heard(seen.heard_senders, seen.heard_steps))

    def _heard(self, senders: Ints, steps: Ints) -> list[Broadcast]:
        return self._on_air[steps % len(self._on_air), senders].tolist() if len(senders) else []

    def _plan(self, robot: int, knowledge: Knowledge) -> Blueprint:
        assert self.planner is not None
        blueprint = self.planner.plan(knowledge)
        if not any(blueprint is belief.blueprint for _, belief in self._beliefs):
            self._beliefs.append((robot, Belief(knowledge, blueprint)))
        return blueprint

    def act(self) -> Turn:
        simulation, step = self.simulation, self.simulation.step
        actions, broadcasts = zip(*[agent.act() for agent in self.agents], strict=True)
        if self.station:
            broadcasts += (self.station.turn(step, self._heard(*self.station.arrivals)),)
        grid = simulation.new_grid()
        record = simulation.advance(actions)
        self.metrics.add(record)
        self._on_air[step % len(self._on_air)] = broadcasts
        sent = [broadcasts[sender] for sender in senders_in(record)]
        return Turn(record, sent, self._beliefs, grid)
