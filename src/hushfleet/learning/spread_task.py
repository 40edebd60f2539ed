"""Spread for QMIX, with or without epistemic priors."""

import numpy as np

from hushfleet.learning.features import SharedView
from hushfleet.learning.priors import Convention
from hushfleet.learning.tasks import Task
from hushfleet.worlds.spread import Spread, SpreadScenario

LOOKAHEAD = (0, 1, 2, 4, 8)  # steps from now of the robot's own planned positions among its inputs
NOBODY_NEAR, SHARPNESS = 3.0, 3.0  # the distance of a teammate that does not exist; one over a clear lead


def _points(pairs: np.ndarray) -> np.ndarray:
    """[..., 2n] real numbers as [..., n] complex ones, which are sorted and moved in one piece."""
    return np.ascontiguousarray(pairs, np.float32).view(np.complex64)


class SpreadView(SharedView):
    """Own motion, landmarks, teammates and their seen flags. With a plan, priors stand in for the unseen.

    One lesson should serve every robot, so the lists start from the nearest. A robot that may not know where
    its teammates are counts on from its own number instead, which tells robots apart without a word. One
    that sees them all also reads who is nearer to each landmark, whatever their order.
    """

    def __init__(self, scenario: SpreadScenario, world: Spread) -> None:
        super().__init__(scenario, world)
        agents = scenario.agents
        self._steps = scenario.episode_steps
        informed = scenario.sensing == "full" or (scenario.priors and not scenario.frozen_priors)
        self.fit["nearest_first"] = informed
        self.fit["prior_parts"] = None if scenario.prior_parts == "both" else scenario.prior_parts
        self._landmarks = (np.arange(agents)[:, None] + np.arange(agents)) % agents
        self._teammates = self._landmarks[:, 1:]
        self._slots = self._teammates - (self._teammates > self._landmarks[:, :1])
        self._compares = scenario.sensing == "full"
        self._listed_size = 6 * agents + 1 + 2 * (len(LOOKAHEAD) + 1) * scenario.priors
        self.size = self._listed_size + 3 * agents * self._compares

    def suit(self, inputs: int) -> None:
        self._compares, self.size = inputs > self._listed_size, inputs

    def __call__(
        self, observations: np.ndarray, robots: slice, step: int, plan: np.ndarray | None
    ) -> np.ndarray:
        points, agents = _points(observations), len(self._landmarks)
        rows, own = np.arange(points.shape[1])[:, None], points[..., 1:2]
        landmarks = points[:, rows, 2 + self._landmarks[robots]]
        teammates = points[:, rows, 2 + agents + self._slots[robots]]
        seen, ahead = teammates != 0, []
        if plan is not None:
            planned = _points(plan)[..., 0]
            if self.fit.get("prior_parts") != "own":
                teammates = np.where(seen, teammates, planned[:, step][:, self._teammates[robots]] - own)
            times = [min(step + later, self._steps) for later in (*LOOKAHEAD, self._steps)]
            ahead = [
                (planned[:, times, robots].swapaxes(1, 2) - own)
                * (self.fit.get("prior_parts") != "teammates")
            ]
        if self.fit["nearest_first"]:
            worlds = np.arange(len(points))[:, None, None]
            landmarks = landmarks[worlds, rows, np.abs(landmarks).argsort(kind="stable")]
            order = worlds, rows, np.abs(teammates).argsort(kind="stable")
            teammates, seen = teammates[order], seen[order]
        listed = np.concatenate([points[..., :2], landmarks, teammates, *ahead], axis=-1)
        return self.completed(
            self.with_identities([np.ascontiguousarray(listed).view(np.float32), seen], robots)
        )

    def completed(self, features: np.ndarray) -> np.ndarray:
        if not self._compares:
            return features
        agents = len(self._landmarks)
        points = _points(features[..., 4 : 4 * agents + 2])
        landmarks, teammates = points[..., :agents], points[..., None, agents:]
        own, nearest = abs(landmarks), abs(landmarks[..., None] - teammates).min(axis=-1, initial=NOBODY_NEAR)
        return np.concatenate([features, own, nearest, np.tanh(SHARPNESS * (nearest - own))], axis=-1)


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
