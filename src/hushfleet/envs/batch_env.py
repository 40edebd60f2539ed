"""Worlds with their perturbation schedule, for learners: a batch that resets itself."""

import secrets
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.scenario import Scenario
from hushfleet.config.settings import check
from hushfleet.errors import InputError
from hushfleet.perturbations.schedule import Schedule
from hushfleet.worlds import make_world


class ScheduledWorld:
    """A seeded reset starts the run anew, with the original world. An unseeded one goes on with it.

    If the first is unseeded, it takes the scenario's `seed` if that was given, and otherwise a random one.
    """

    def __init__(self, scenario: Scenario, batch: int) -> None:
        self.scenario = scenario
        self.world = make_world(scenario, batch)
        self.world.withdraw_goals()
        self._schedule = Schedule(scenario, self.world)
        self._started = False
        self._steps = self._episodes = 0  # episodes are summed over the batch

    def perturb(self, **keys: Any) -> str:
        """Change the world now and say how, or raise InputError and change nothing."""
        self._need_reset()
        return self._schedule.inject(check(Perturbation, keys, "perturb"))

    def _begin(self, seed: int | None) -> list[str]:
        if seed is not None and (not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63):
            raise InputError(f"seed: give a whole number from 0 to 2**63 - 1, not {seed!r}")
        if seed is None and self._started:
            self._episodes += self.world.batch
        else:
            if seed is None:
                seed = (
                    self.scenario.seed if "seed" in self.scenario.model_fields_set else secrets.randbits(62)
                )
            seed = int(seed)
            self._schedule.undo()
            self._schedule = Schedule(self.scenario, self.world, seed)
            self.world.seed(seed)
            self._started, self._steps, self._episodes = True, 0, 0
        self.world.reset()
        return self._fire_due()

    def _fire_due(self) -> list[str]:
        return self._schedule.fire_due(self._steps, self._episodes // self.world.batch)

    def _need_reset(self) -> None:
        if not self._started:
            raise InputError("the episode has not begun; call reset() first")


class BatchEnv(ScheduledWorld):
    """World i has the seed `seed + i`. Every array that is returned is new, and safe to keep."""

    def __init__(self, scenario: Scenario, batch: int) -> None:
        super().__init__(scenario, batch)
        self.batch, self.agents = self.world.batch, self.world.agents
        self.senses, self.action_count = self.world.senses, self.world.action_count

    def reset(self, seed: int | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        """Returns observations [batch, agents, ...] and an info."""
        changes = self._begin(seed)
        return self.world.observe(), {"perturbations": changes} | self._mask_info()

    def step(
        self, actions: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Returns observations, rewards [batch, agents], terminated [batch], truncated [batch] and an info.

        A world whose episode has ended shows the start of its next. `info["final_observations"]` has every
        world's observations from before that reset.
        """
        self._need_reset()
        world = self.world
        outcome = world.advance(self._checked(np.asarray(actions)))
        ended = outcome.terminated | outcome.truncated
        final = None
        if count := int(np.count_nonzero(ended)):
            final = world.observe()
            world.reset(ended)
            self._episodes += count
        self._steps += 1
        changes = self._fire_due()
        seen = world.observe()
        info = {
            "final_observations": seen if final is None else final,
            "utility": outcome.utility,
            "collisions": outcome.collisions,
            "perturbations": changes,
        }
        return seen, outcome.rewards, outcome.terminated, outcome.truncated, info | self._mask_info()

    def state(self) -> np.ndarray:
        return self.world.state()

    def _mask_info(self) -> dict[str, np.ndarray]:
        return {"action_mask": self.world.allowed()} if self.senses.mask else {}

    def _checked(self, actions: np.ndarray) -> np.ndarray:
        if actions.shape != (self.batch, self.agents) or actions.dtype.kind not in "iu":
            raise InputError(
                f"actions: expected integers of shape (batch, agents) = {(self.batch, self.agents)}, "
                f"not {actions.dtype} of shape {actions.shape}"
            )
        actions = np.ascontiguousarray(actions, np.int64)
        wrapped = actions.view(np.uint64)  # negative numbers become huge, so one pass finds both faults
        if wrapped.max() >= self.action_count:
            worst = actions.flat[wrapped.argmax()]
            raise InputError(f"actions: each must be from 0 to {self.action_count - 1}, not {worst}")
        return actions
