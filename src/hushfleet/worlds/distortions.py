"""Perturbations that suit any environment. Each is drawn once and then stays, so a team can adapt to it.

With the share s = K / 1,000:

- `actions`: with probability s, an action has the effect of one other action.
- `rewards`: an action costs a share of its reward's size. That is drawn from 0 to 2 s for each.
- `observations`: each entry is blended with one other entry, whose weight is s.
"""

from collections.abc import Sequence

import numpy as np

from hushfleet.config.perturbation import Perturbation
from hushfleet.errors import InputError

KINDS = ("actions", "rewards", "observations")
WHOLE = 1000  # the K at which the share is 1


def share_of(change: Perturbation) -> float:
    assert change.k is not None
    if change.measure != "share":
        raise InputError(f"measure: your own world has no `{change.measure}` distance; leave this key out")
    if change.k > WHOLE:
        raise InputError(f"k: here it counts thousandths, so give at most {WHOLE}, not {change.k:g}")
    return change.k / WHOLE


def _others(count: int, random: np.random.Generator) -> np.ndarray:
    """A permutation that leaves nothing in its place, unless there is only one thing."""
    order, others = random.permutation(count), np.empty(count, np.intp)
    others[order] = np.roll(order, 1)
    return others


class Distortions:
    """Each agent has draws of its own. They are the same in every world of a batch."""

    def __init__(self, action_counts: np.ndarray, observation_sizes: Sequence[int]) -> None:
        self._counts, self._sizes = action_counts, observation_sizes
        self.clear()

    def clear(self) -> None:
        self._swap_share = self._blend_share = 0.0
        self._costs: list[list[float]] = []

    @staticmethod
    def describe(change: Perturbation) -> str:
        what = ", ".join(KINDS) if change.kind == "mixed" else change.kind
        return f"{what} distorted by {100 * share_of(change):g}%"

    def draw(self, change: Perturbation, random: np.random.Generator) -> None:
        """It takes the place of an earlier draw of its kind."""
        share, kinds = share_of(change), KINDS if change.kind == "mixed" else (change.kind,)
        if "actions" in kinds:
            self._swap_share, self._swaps = share, [_others(count, random) for count in self._counts]
        if "rewards" in kinds:
            self._costs = [random.uniform(0, 2 * share, int(count)).tolist() for count in self._counts]
        if "observations" in kinds:
            self._blend_share, self._partners = share, [_others(size, random) for size in self._sizes]

    def action(self, agent: int, action: int, random: np.random.Generator) -> int:
        swapped = self._swap_share and random.random() < self._swap_share
        return int(self._swaps[agent][action]) if swapped else action

    def rewards(self, rewards: list[float], actions: list[int]) -> list[float]:
        if not self._costs:
            return rewards
        by_agent = zip(rewards, self._costs, actions, strict=True)
        return [reward - costs[action] * abs(reward) for reward, costs, action in by_agent]

    def observations(self, seen: np.ndarray) -> np.ndarray:
        """A new array [batch, agents, ...]."""
        if not self._blend_share:
            return seen.copy()
        flat = seen.reshape(*seen.shape[:2], -1).astype(np.float32)
        for agent, partners in enumerate(self._partners):
            own = flat[:, agent, : len(partners)]
            own += np.float32(self._blend_share) * (own[:, partners] - own)
        return (flat.round() if seen.dtype == np.uint8 else flat).astype(seen.dtype).reshape(seen.shape)
