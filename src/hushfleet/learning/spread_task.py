"""Spread for QMIX, with or without epistemic priors."""

import numpy as np

from hushfleet.learning.priors import Convention, SpreadView
from hushfleet.learning.tasks import Task
from hushfleet.worlds.spread import Spread, SpreadScenario


class SpreadTask(Task):
    view_type = SpreadView
    world: Spread

    def __init__(self, scenario: SpreadScenario, batch: int) -> None:
        super().__init__(scenario, batch)
        self._convention = Convention(scenario, batch) if scenario.priors else None
        self._prior_error = 0.0

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._prior_error = 0.0
        if self._convention:
            self.plan = self._convention.roll_out(self.world.positions, self.world.landmarks).positions

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        result = super().advance(actions)
        if self.plan is not None:
            self._prior_error += np.linalg.norm(
                self.plan[:, self.step] - self.world.positions, axis=-1
            ).mean()
        return result

    def metrics(self) -> dict[str, float]:
        return {} if self.plan is None else {"prior_error": float(self._prior_error) / self.step}
