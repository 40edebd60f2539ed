"""A user's own PettingZoo `ParallelEnv` with discrete actions, named as `module:factory`.

- `factory(**options)` is called once for each world of the batch.
- Robot i is `possible_agents[i]`. An agent that has left the episode sees zeros and earns nothing.
- Observations keep their shape if all agents have the same `Box`. Otherwise they are flattened, as
  Gymnasium does it, and padded with zeros.
- An agent that is idle, or picks an action beyond its own space, takes `idle_action`.
- The episode ends when no agent is left. It counts as truncated if one of the last was cut short.
  With `episode_steps`, it is also truncated after that many steps.
- Utility is the mean reward. The state is the environment's if it has a `state_space`, or else all
  observations.
"""

from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pydantic import Field, JsonValue, model_validator

from hushfleet.config.registry import imported
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.records import Scene
from hushfleet.worlds.base import Outcome, Senses, World
from hushfleet.worlds.keys import EpisodeSteps, unused


def _build(path: str, options: Any) -> ParallelEnv:
    factory = imported(path, "world")
    try:
        env = factory(**options)
    except TypeError as error:
        raise InputError(f"options: `{path}` cannot be called with {options}: {error}") from None
    if not isinstance(env, ParallelEnv):
        raise InputError(
            f"world: `{path}` made a {type(env).__name__}; it must make a PettingZoo ParallelEnv"
        )
    return env


class ExternalScenario(Scenario):
    options: dict[str, JsonValue] = Field({})
    idle_action: int = Field(0, ge=0)
    episode_steps: EpisodeSteps | None = None  # for an environment that might never end one

    _no_map = unused("map", "pass an environment's own settings under `options`")
    _no_sensing = unused("sensing", "pass an environment's own settings under `options`")

    @model_validator(mode="before")
    @classmethod
    def _count_agents(cls, values: Any) -> Any:
        if isinstance(values, dict) and "agents" not in values:
            env = _build(values["world"], values.get("options", {}))
            values = values | {"agents": len(env.possible_agents)}
            env.close()
        return values

    @model_validator(mode="after")
    def _no_range(self) -> Self:
        if self.channel.range is not None:
            raise ValueError("channel.range: this world's robots have no positions; leave it out")
        return self


class External(World):
    scenario_type = ExternalScenario

    def __init__(self, scenario: ExternalScenario, batch: int) -> None:
        super().__init__(scenario, batch)
        self.envs = [_build(scenario.world, scenario.options) for _ in range(batch)]
        self._names = list(self.envs[0].possible_agents)
        if len(self._names) != self.agents:
            raise InputError(f"agents: `{scenario.world}` has {len(self._names)}; leave this key out")
        self._actions: list[Any] = [self.envs[0].action_space(name) for name in self._names]
        for name, space in zip(self._names, self._actions, strict=True):
            if not isinstance(space, spaces.Discrete):
                raise InputError(f"world: `{name}` acts in {space}; only Discrete actions are supported")
            if scenario.idle_action >= space.n:
                raise InputError(f"idle_action: `{name}` has the actions 0 to {space.n - 1}")
        self.action_count = max(int(space.n) for space in self._actions)
        self._idle = scenario.idle_action
        self._spaces = [self.envs[0].observation_space(name) for name in self._names]
        self.senses = self._common_senses()
        self._seen: np.ndarray = np.zeros((batch, self.agents, *self.senses.shape), self.senses.dtype)
        self._limit, self._steps = scenario.episode_steps, [0] * batch
        self._seeds: list[int | None] = [None] * batch
        self._terminated, self._truncated = np.zeros(batch, np.bool_), np.ones(batch, np.bool_)

    def seed(self, seed: int) -> None:
        self._seeds = [seed + index for index in range(self.batch)]

    def reset(self, which: np.ndarray | None = None) -> None:
        for index in range(self.batch) if which is None else np.flatnonzero(which).tolist():
            self._store(index, self.envs[index].reset(seed=self._seeds[index])[0])
            self._seeds[index], self._steps[index] = None, 0
            self._terminated[index] = self._truncated[index] = False

    def advance(self, actions: np.ndarray) -> Outcome:
        rewards = np.zeros((self.batch, self.agents), np.float32)
        for index in np.flatnonzero(~(self._terminated | self._truncated)).tolist():
            env = self.envs[index]
            chosen = {
                name: int(space.start) + (action if 0 <= action < space.n and not broken else self._idle)
                for name, space, action, broken in zip(
                    self._names, self._actions, actions[index].tolist(), self.broken, strict=True
                )
                if name in env.agents
            }
            seen, earned, terminations, truncations, _ = env.step(chosen)
            self._store(index, seen)
            rewards[index] = [earned.get(name, 0.0) for name in self._names]
            self._steps[index] += 1
            if all(terminations.get(name) or truncations.get(name) for name in env.agents):
                cut_short = any(cut and not terminations.get(name) for name, cut in truncations.items())
                self._terminated[index], self._truncated[index] = not cut_short, cut_short
            elif self._steps[index] == self._limit:
                self._truncated[index] = True
        ended = self._terminated.copy(), self._truncated.copy()
        return Outcome(
            rewards, *ended, rewards.mean(axis=1, dtype=np.float64), np.zeros(self.batch, np.int64)
        )

    def observe(self) -> np.ndarray:
        return self._seen.copy()

    def state(self) -> np.ndarray:
        states = [env.state() for env in self.envs] if hasattr(self.envs[0], "state_space") else self._seen
        return np.array(states, np.float32).reshape(self.batch, -1)

    def scene(self, index: int = 0) -> Scene:
        return Scene(np.zeros(2 * self.agents, np.float32))

    def _common_senses(self) -> Senses:
        first = self._spaces[0]
        if all(isinstance(space, spaces.Box) and space.shape == first.shape != () for space in self._spaces):
            images = all(space.dtype == np.uint8 for space in self._spaces)
            return Senses(first.shape, np.uint8 if images else np.float32)
        if not all(space.is_np_flattenable for space in self._spaces):
            raise InputError(
                "world: its observations have no fixed size; use Box, Discrete, Dict or Tuple spaces"
            )
        return Senses((max(spaces.flatdim(space) for space in self._spaces),), np.float32)

    def _store(self, index: int, observations: dict[Any, Any]) -> None:
        seen = self._seen[index].reshape(self.agents, -1)
        seen[:] = 0
        for robot, (name, space) in enumerate(zip(self._names, self._spaces, strict=True)):
            if name in observations:
                flat = np.asarray(spaces.flatten(space, observations[name]))
                seen[robot, : len(flat)] = flat
