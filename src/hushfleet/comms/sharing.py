"""The protocols that share transitions: which of a window's go on the air."""

from collections.abc import Callable

import numpy as np

from hushfleet.scenario import Scenario

# Each maps confusion levels [window, ...] to ranks of the same shape. The highest are sent.
RANKINGS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "mandatory": lambda levels, random: levels,
    "random": lambda levels, random: random.random(levels.shape),
    "full": lambda levels, random: np.zeros_like(levels),
}


def choose(scenario: Scenario, levels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Indices along the first axis of `levels`, best first. Ties go to the earlier transition."""
    order = np.argsort(-RANKINGS[scenario.protocol](levels, random), axis=0, kind="stable")
    return order if scenario.protocol == "full" else order[: scenario.channel.bandwidth]
