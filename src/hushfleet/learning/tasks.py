"""A world as QMIX sees it: each agent's inputs, the true state, and one reward for the team."""

from pkgutil import resolve_name
from typing import Any

import numpy as np

from hushfleet.config.registry import parts_of
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.learning.episodes import episode_limit
from hushfleet.learning.features import SharedView
from hushfleet.worlds import make_world


class Task:
    """A batch of episodes that start together. It holds nothing from one `reset` to the next."""

    view_type: type[SharedView] = SharedView

    def __init__(self, scenario: Scenario, batch: int) -> None:
        self.world = make_world(scenario, batch)
        self.view = self.view_type(scenario, self.world)
        self.fit: dict[str, Any] = self.view.fit
        self.action_count = self.world.action_count
        self.horizon = episode_limit(scenario)
        self.plan: np.ndarray | None = None
        self.step = 0

    def suit(self, inputs: int) -> None:
        """Give a trained network as many inputs as it was trained on."""
        self.view.suit(inputs)

    def reset(self, seed: int) -> None:
        self.world.seed(seed)
        self.world.reset()
        self.step = 0

    def features(self) -> np.ndarray:
        """float32 [batch, agents, size]"""
        return self.view(self.world.flat_observations(), slice(None), self.step, self.plan)

    def allowed(self) -> np.ndarray:
        """bool [batch, agents, actions]. The last axis is empty in a world that rules no action out."""
        world = self.world
        return world.allowed() if world.senses.mask else np.empty((world.batch, world.agents, 0), np.bool_)

    def state(self) -> np.ndarray:
        """float32 [batch, size], for the mixer alone."""
        return self.world.state()

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The reward per agent, and whether each episode has terminated or been truncated, all [batch]."""
        outcome = self.world.advance(actions)
        self.step += 1
        return outcome.rewards.mean(axis=1), outcome.terminated, outcome.truncated

    def metrics(self) -> dict[str, float]:
        """Figures of the task's own about the episodes since `reset`."""
        return {}


def task_type(scenario: Scenario) -> type[Task]:
    parts = parts_of(scenario.world)
    if scenario.priors and not parts.planner:
        raise InputError(f"priors: {scenario.world} has no blueprint to take them from; set priors=false")
    return resolve_name(parts.task)
