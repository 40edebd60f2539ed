"""Any world as a PettingZoo `ParallelEnv`: a batch of one."""

from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from hushfleet.config.scenario import Scenario
from hushfleet.envs.batch_env import ScheduledWorld
from hushfleet.errors import InputError
from hushfleet.worlds.base import Senses, World

ByAgent = dict[str, Any]


def agent_names(world: World) -> list[str]:
    return [f"agent_{number}" for number in range(world.agents)]


def _space_of(senses: Senses) -> spaces.Box:
    dtype: Any = senses.dtype
    if senses.categories:
        return spaces.Box(
            np.zeros(senses.shape, dtype), (np.array(senses.categories) - 1).astype(dtype), dtype=dtype
        )
    if np.issubdtype(dtype, np.integer):
        return spaces.Box(np.iinfo(dtype).min, np.iinfo(dtype).max, senses.shape, dtype)
    return spaces.Box(-np.inf, np.inf, senses.shape, dtype)


class WorldEnv(ScheduledWorld, ParallelEnv):
    """An info's `perturbations` counts the changes to the world in that step, and `changes` describes them.

    Infos hold only numbers, under the same keys at every step, as TorchRL requires.
    """

    def __init__(self, scenario: Scenario, render_mode: str | None = None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: give `rgb_array` or None, not {render_mode!r}")
        super().__init__(scenario, 1)
        world = self.world
        self.metadata = {"name": scenario.world, "render_modes": ["rgb_array"], "is_parallelizable": True}
        self.render_mode = render_mode
        self.possible_agents = agent_names(world)
        self.changes: list[str] = []
        self.agents: list[str] = []
        self.observation_spaces = {name: _space_of(world.senses) for name in self.possible_agents}
        self.action_spaces = {name: spaces.Discrete(world.action_count) for name in self.possible_agents}
        world.seed(scenario.seed)
        world.reset()
        self.state_space = spaces.Box(-np.inf, np.inf, world.state().shape[1:], np.float32)
        self._actions = np.zeros((1, world.agents), np.int64)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[ByAgent, ByAgent]:
        self.changes = self._begin(seed)
        self.agents = self.possible_agents[:]
        seen = self.world.observe()[0]
        infos = {name: {"perturbations": len(self.changes)} for name in self.agents}
        return dict(zip(self.agents, seen, strict=True)), self._with_masks(infos)

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        world, names = self.world, self.agents
        self._read(actions)
        outcome = world.advance(self._actions)
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        self._steps += 1
        if terminated or truncated:
            self.agents, self.changes = [], []
        else:
            self.changes = self._fire_due()
        seen, earned = world.observe(), outcome.rewards.tolist()[0]
        # One loop for all five: at these sizes it is twice as fast as five comprehensions.
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        for number, name in enumerate(names):
            observations[name], rewards[name] = seen[0, number], earned[number]
            terminations[name], truncations[name] = terminated, truncated
            infos[name] = {"perturbations": len(self.changes)}
        return observations, rewards, terminations, truncations, self._with_masks(infos)

    def state(self) -> np.ndarray:
        return self.world.state()[0]

    def render(self) -> np.ndarray:
        from hushfleet.worlds.render import bounds_round, render

        layout = getattr(self.world, "layout", None)
        bounds = bounds_round(layout.roadmap.xy) if layout else None
        return render(self.world.scene(), self.world.grid(), bounds=bounds)

    def _with_masks(self, infos: ByAgent) -> ByAgent:
        if self.world.senses.mask:
            for info, allowed in zip(infos.values(), self.world.allowed()[0], strict=True):
                info["action_mask"] = allowed.astype(np.int8)
        return infos

    def _read(self, actions: ByAgent) -> None:
        if not self.agents:
            raise InputError("no episode is running; call reset() first")
        count = self.world.action_count
        for number, name in enumerate(self.agents):
            try:
                action = index(actions[name])
            except KeyError, TypeError, IndexError:
                action = -1
            if not 0 <= action < count:
                raise InputError(
                    f"actions: `{name}` needs a whole number from 0 to {count - 1}; got {actions!r:.200}"
                )
            self._actions[0, number] = action
        if len(actions) > len(self.agents):
            stranger = next(name for name in actions if name not in self.agents)
            raise InputError(f"actions: there is no agent {stranger!r}; the last is `{self.agents[-1]}`")
