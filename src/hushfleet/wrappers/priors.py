"""Epistemic priors (Walker et al. 2023) in the observations of a `spread` environment."""

import numpy as np
from gymnasium import spaces
from pettingzoo.utils import BaseParallelWrapper

from hushfleet.envs.parallel_env import ByAgent, WorldEnv
from hushfleet.errors import InputError
from hushfleet.learning.priors import Convention
from hushfleet.learning.spread_task import SpreadView
from hushfleet.worlds.spread import Spread, SpreadScenario


class Priors(BaseParallelWrapper):
    """An observation becomes what QMIX reads with `priors: true`, as `SpreadView` describes it."""

    def __init__(self, env: WorldEnv) -> None:
        if not (isinstance(env, WorldEnv) and isinstance(env.world, Spread)):
            raise InputError(
                "Priors: only `spread` has this blueprint; wrap hushfleet.parallel_env('spread')"
            )
        assert isinstance(env.scenario, SpreadScenario)
        super().__init__(env)
        self.world, self.scenario = env.world, env.scenario.model_copy(update={"priors": True})
        self.view = SpreadView(self.scenario, self.world)
        self._convention = Convention(self.scenario, batch=1)
        space = spaces.Box(-np.inf, np.inf, (self.view.size,), np.float32)
        self.observation_spaces = dict.fromkeys(env.possible_agents, space)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.env.reset(seed, options)
        self._plan = self._convention.roll_out(self.world.positions, self.world.landmarks).positions
        self._step = 0
        return self._with_priors(observations), infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        self._step += 1
        return self._with_priors(observations), rewards, terminations, truncations, infos

    def _with_priors(self, observations: ByAgent) -> ByAgent:
        features = self.view(np.array([list(observations.values())]), slice(None), self._step, self._plan)
        return dict(zip(observations, features[0], strict=True))
