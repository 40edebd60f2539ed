"""A robot that never speaks: it follows its blueprint, or a policy that may take priors from it."""

import math
from collections.abc import Callable

import numpy as np

from hushfleet.agents.roles import Decision, Robot, uses_planner
from hushfleet.config.extras import require_learn
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import masked
from hushfleet.learning.policy import MEMORYLESS, Policy
from hushfleet.learning.tasks import task_type
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Observation
from hushfleet.worlds.base import World


def _actor(policy: Policy) -> Callable[[np.ndarray], np.ndarray]:
    if policy.algorithm in MEMORYLESS:
        return policy.values
    require_learn("a recurrent policy", "torch")
    from hushfleet.learning.actors import GruActor

    return GruActor(policy)


class SilentRobot(Robot):
    def __init__(self, scenario: Scenario, index: int, world: World, policy: Policy | None) -> None:
        self._index = index
        self._plans = uses_planner(scenario)
        self._view = task_type(scenario).view_type(scenario, world)
        if policy:
            self._view.fit = policy.fit
            self._view.suit(policy.inputs)
        self._dtype, self._sensed = world.senses.dtype, math.prod(world.senses.shape)
        # Another library's network has learned from observations as `parallel_env` gives them.
        self._reads_raw = bool(policy and policy.algorithm == "exported" and not scenario.priors)
        self._policy = policy.of_robot(index) if policy else None
        self._blueprint: Blueprint | None = None
        self._episode = -1
        self._began = 0

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        self._seen = observation
        if observation.episode != self._episode:
            self._episode, self._blueprint = observation.episode, None
            self._began = observation.step - observation.episode_step
            if self._policy:
                self._values = _actor(self._policy)

    def plan_request(self) -> Knowledge | None:
        return Knowledge(self._began, self._episode) if self._plans and not self._blueprint else None

    def adopt(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint

    def act(self) -> Decision:
        blueprint, index, step = self._blueprint, self._index, self._seen.episode_step
        if self._policy is None:
            assert blueprint is not None
            action = blueprint.actions[step * blueprint.robots + index]
        else:
            plan = blueprint.positions.reshape(1, -1, blueprint.robots, 2) if blueprint else None
            values: np.ndarray = self._seen.values.astype(self._dtype)[np.newaxis, np.newaxis]
            if self._reads_raw:
                scores = self._values(values[..., : self._sensed].astype(np.float32))
            else:
                scores = self._values(self._view(values, slice(index, index + 1), step, plan))
            action = masked(scores, self._view.encode.allowed(values)).argmax()
        return Decision(int(action), blueprint=blueprint.short_id if blueprint else 0)
