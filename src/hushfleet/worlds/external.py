"""A user's own PettingZoo `ParallelEnv` with discrete actions, named as `module:factory`.

- `factory(**options)` is called once for each world of the batch, and once to look for masks.
- Robot i is `possible_agents[i]`. An agent that has left the episode sees zeros and earns nothing.
- Observations keep their shape if all agents have the same `Box`. Otherwise they are flattened, as
  Gymnasium does it, and padded with zeros.
- An agent may take the actions of its own space, less those that an `action_mask` in its observation or
  its info rules out. If it is idle, or picks another, it takes `idle_action` or else the first that it may.
- The episode ends when no agent is left. It counts as truncated if one of the last was cut short.
  With `episode_steps`, it is also truncated after that many steps.
- Utility is the mean reward. The state is the environment's if it has a `state_space`, or else all
  observations.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pydantic import Field, JsonValue, model_validator

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.registry import imported
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.records import Scene
from hushfleet.worlds.base import Outcome, Senses, World
from hushfleet.worlds.distortions import KINDS, Distortions
from hushfleet.worlds.keys import EpisodeSteps, unused
from hushfleet.worlds.variations import Hook, hook_of, options_after

MASK = "action_mask"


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


def _spaces_of(env: ParallelEnv) -> list[tuple[Any, Any]]:
    return [(env.observation_space(name), env.action_space(name)) for name in env.possible_agents]


def mask_in(observation: Any, info: Any) -> Any:
    """PettingZoo allows it in either. None if there is none."""
    return next(
        (part[MASK] for part in (observation, info) if isinstance(part, Mapping) and MASK in part), None
    )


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
    perturbation_kinds = ("breakdown", "mixed", *KINDS, "options", "hook")
    has_layout = False
    utility_is_reward = True

    def __init__(self, scenario: ExternalScenario, batch: int) -> None:
        super().__init__(scenario, batch)
        self._scenario = scenario
        self.envs = [_build(scenario.world, scenario.options) for _ in range(batch)]
        self.names = list(self.envs[0].possible_agents)
        if len(self.names) != self.agents:
            raise InputError(f"agents: `{scenario.world}` has {len(self.names)}; leave this key out")
        self._both_spaces = both = _spaces_of(self.envs[0])
        self._spaces, self._actions = zip(*both, strict=True)
        for name, space in zip(self.names, self._actions, strict=True):
            if not isinstance(space, spaces.Discrete):
                raise InputError(f"world: `{name}` acts in {space}; only Discrete actions are supported")
            if scenario.idle_action >= space.n:
                raise InputError(f"idle_action: `{name}` has the actions 0 to {space.n - 1}")
        self._counts = np.array([space.n for space in self._actions])
        self.first_actions = [int(space.start) for space in self._actions]
        self.action_count = int(self._counts.max())
        self.kinds = np.array([both.index(own) for own in both])
        self.senses = self._common_senses()._replace(mask=self.action_count if self._has_masks() else 0)
        self._seen: np.ndarray = np.zeros((batch, self.agents, *self.senses.shape), self.senses.dtype)
        self._allowed = np.zeros((batch, self.agents, self.action_count), np.bool_)
        self._limit, self._steps = scenario.episode_steps, [0] * batch
        self._seeds: list[int | None] = [None] * batch
        self._terminated, self._truncated = np.zeros(batch, np.bool_), np.ones(batch, np.bool_)
        self._distortions = Distortions(self._counts, [spaces.flatdim(space) for space in self._spaces])
        self._options: dict[str, Any] = scenario.options
        self._hooks: list[Hook] = []
        self._outdated: set[int] = set()  # the environments to build anew for their next episode
        self.seed(0)

    def seed(self, seed: int) -> None:
        self._seeds = [seed + index for index in range(self.batch)]
        self._randoms = [np.random.default_rng([seed + index, 1]) for index in range(self.batch)]

    def reset(self, which: np.ndarray | None = None) -> None:
        for index in range(self.batch) if which is None else np.flatnonzero(which).tolist():
            if index in self._outdated:
                self._rebuild(index)
            self.store(index, *self.envs[index].reset(seed=self._seeds[index]))
            self._seeds[index], self._steps[index] = None, 0
            self._terminated[index] = self._truncated[index] = False

    def advance(self, actions: np.ndarray) -> Outcome:
        rewards = np.zeros((self.batch, self.agents), np.float32)
        for index in np.flatnonzero(~(self._terminated | self._truncated)).tolist():
            env, taken = self.envs[index], self._taken(index, actions[index])
            chosen = {
                name: first + action
                for name, first, action in zip(self.names, self.first_actions, taken, strict=True)
                if name in env.agents
            }
            seen, earned, terminations, truncations, infos = env.step(chosen)
            self.store(index, seen, infos)
            rewards[index] = self._distortions.rewards([earned.get(name, 0.0) for name in self.names], taken)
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
        return self._distortions.observations(self._seen)

    def allowed(self) -> np.ndarray:
        return self._allowed.copy()

    def state(self) -> np.ndarray:
        states = [env.state() for env in self.envs] if hasattr(self.envs[0], "state_space") else self._seen
        return np.array(states, np.float32).reshape(self.batch, -1)

    def scene(self, index: int = 0) -> Scene:
        return Scene(np.zeros(2 * self.agents, np.float32))

    def describe(self, change: Perturbation) -> str:
        if change.kind == "hook":
            hook_of(change, np.random.default_rng(0))
            return f"{change.hook} at K = {change.k:g}"
        if change.kind == "options":
            options = options_after(self._scenario.options, change)
            self._checked(_build(self._scenario.world, self._options | options), "options").close()
            return f"from the next episode, {', '.join(f'{key} = {value}' for key, value in options.items())}"
        return Distortions.describe(change)

    def vary(self, change: Perturbation, random: np.random.Generator) -> None:
        if change.kind == "hook":
            self._hooks.append(hook := hook_of(change, random))
            self.envs = [self._checked(hook(env), "hook") for env in self.envs]
        elif change.kind == "options":
            self._options = self._options | options_after(self._scenario.options, change)
            self._outdated = set(range(self.batch))
        else:
            self._distortions.draw(change, random)

    def restore(self) -> None:
        if self._hooks or self._options != self._scenario.options:
            self._options, self._hooks, self._outdated = self._scenario.options, [], set(range(self.batch))
        self._distortions.clear()

    def _rebuild(self, index: int) -> None:
        self._outdated.remove(index)
        self.envs[index].close()
        self.envs[index] = _build(self._scenario.world, self._options)
        for hook in self._hooks:
            self.envs[index] = hook(self.envs[index])
        if self._seeds[index] is None:  # a new environment has not been seeded
            self._seeds[index] = int(self._randoms[index].integers(2**31))

    def _checked(self, env: ParallelEnv, key: str) -> ParallelEnv:
        if not isinstance(env, ParallelEnv) or _spaces_of(env) != self._both_spaces:
            raise InputError(f"{key}: the environment must keep its agents and their spaces")
        return env

    def _taken(self, index: int, actions: np.ndarray) -> list[int]:
        taken, idle = [], self._scenario.idle_action
        for robot, (action, allowed) in enumerate(
            zip(actions.tolist(), self._allowed[index].tolist(), strict=True)
        ):
            if self.broken[robot] or not (0 <= action < len(allowed) and allowed[action]):
                action = idle if allowed[idle] else allowed.index(True)
            elif allowed[other := self._distortions.action(robot, action, self._randoms[index])]:
                action = other
            taken.append(action)
        return taken

    def _has_masks(self) -> bool:
        probe = _build(self._scenario.world, self._scenario.options)
        observations, infos = probe.reset(seed=0)
        probe.close()
        given = any(mask_in(observations[name], infos.get(name)) is not None for name in observations)
        return given or self._counts.min() < self.action_count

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

    def store(self, index: int, observations: dict[Any, Any], infos: dict[Any, Any]) -> None:
        """Take in what one of the environments has returned."""
        seen, allowed = self._seen[index].reshape(self.agents, -1), self._allowed[index]
        seen[:], allowed[:] = 0, np.arange(self.action_count) < self._counts[:, None]
        for robot, (name, space) in enumerate(zip(self.names, self._spaces, strict=True)):
            if name not in observations:
                continue
            flat = np.asarray(spaces.flatten(space, observations[name]))
            seen[robot, : len(flat)] = flat
            if (mask := mask_in(observations[name], infos.get(name))) is None:
                continue
            if np.shape(mask) != (self._counts[robot],):
                raise InputError(f"world: the {MASK} of `{name}` needs one entry for each of its actions")
            if np.any(mask):  # one that allows nothing comes with an episode's end
                allowed[robot, : len(mask)] = mask
