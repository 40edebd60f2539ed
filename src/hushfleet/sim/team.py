"""A trained team that acts in an environment which the caller steps."""

from pathlib import Path
from typing import Any

import numpy as np

from hushfleet.agents.agent import Agent
from hushfleet.agents.roles import make_planner, make_robot, uses_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.comms.protocols import signalling_of
from hushfleet.config.loading import load_scenario
from hushfleet.config.output_folder import SCENARIO
from hushfleet.config.scenario import Scenario
from hushfleet.envs.parallel_env import ByAgent, agent_names
from hushfleet.errors import InputError
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Observation
from hushfleet.worlds import make_world
from hushfleet.worlds.base import IDLE
from hushfleet.worlds.external import External, mask_in


def load_team(source: str | Path, **keys: Any) -> Team:
    """From a training's folder, or from a scenario with a `policy`. Keywords override the scenario's keys."""
    if (Path(source) / SCENARIO).is_file():
        source, keys = Path(source) / SCENARIO, {"policy": Path(source)} | keys
    return Team(load_scenario(source, keys))


class Team:
    """The same robots as in a run. They do not learn, and what they broadcast reaches all of them."""

    _on_air: list[Broadcast]
    _step: int
    _episode: int
    _started: bool

    def __init__(self, scenario: Scenario) -> None:
        if scenario.has_orders:
            raise InputError("orders: only a fleet with a station takes orders; use `hushfleet.run`")
        learning = scenario.learning.model_copy(update={"online": False})
        speaks = scenario.world == "warehouse" or signalling_of(scenario)
        protocol = scenario.protocol if speaks else "none"  # transitions serve only learning
        self.scenario = scenario.model_copy(update={"learning": learning, "protocol": protocol, "base": None})
        self._world = make_world(self.scenario)
        self._begin(scenario.seed)

    def reset(self, seed: int | None = None) -> None:
        """Call it with each `reset` of the environment, and with the same seed.

        Robots that compute a blueprint work out their episode's layout from that seed.
        """
        if seed is not None:
            self._begin(seed)
        elif self._started:
            self._episode, self._began = self._episode + 1, self._step
        self._started = True

    def act(self, observations: ByAgent, infos: ByAgent | None = None) -> ByAgent:
        """An action for each agent that has an observation. `infos` matter if they hold action masks."""
        world = self._world
        native = isinstance(world, External) and observations.keys() <= set(world.names)
        names = world.names if isinstance(world, External) and native else agent_names(world)
        values = self._flat(names, observations, infos or {}, native)
        decided = []
        for index, (agent, own, view) in enumerate(
            zip(self._agents, values, world.views(values), strict=True)
        ):
            seen = Observation(
                self._step, self._episode, own, IDLE, episode_step=self._step - self._began, view=view
            )
            agent.observe(seen, [each for each in self._on_air if each.sender != index])
            decided.append(agent.act())
        self._on_air = [broadcast for _, broadcast in decided if broadcast]
        self._step, self._started = self._step + 1, True
        first = world.first_actions if isinstance(world, External) and native else [0] * len(names)
        chosen = zip(names, decided, first, strict=True)
        return {name: start + done.action for name, (done, _), start in chosen if name in observations}

    def _begin(self, seed: int) -> None:
        scenario = self.scenario.model_copy(update={"seed": seed})
        planner = SharedPlanner(make_planner(scenario)) if uses_planner(scenario) else None
        self._agents = [
            Agent(make_robot(scenario, index), index, planner.plan if planner else lambda _: None)
            for index in range(scenario.agents)
        ]
        self._on_air = []
        self._step = self._episode = self._began = 0
        self._started = False

    def _flat(self, names: list[str], observations: ByAgent, infos: ByAgent, native: bool) -> np.ndarray:
        """`native` observations come from a user's own environment, and others from `parallel_env`."""
        world, senses = self._world, self._world.senses
        if isinstance(world, External) and native:
            world.store(0, observations, infos)
            return world.flat_observations()[0].astype(np.float32)
        values, sensed = np.ones((len(names), senses.entries), np.float32), senses.entries - senses.mask
        if observations.keys() != set(names) or any(np.size(own) != sensed for own in observations.values()):
            raise InputError(f"observations: give {sensed} numbers for each of {names[0]} to {names[-1]}")
        for own, name in zip(values, names, strict=True):
            own[:sensed] = np.ravel(observations[name])
            if senses.mask and (mask := mask_in(None, infos.get(name))) is not None:
                own[sensed:] = mask
        return values
