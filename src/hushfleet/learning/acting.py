"""Choosing actions from their values, and what else changes from one round of training to the next."""

import numpy as np

from hushfleet.config.scenario import Learning

EXPLORING_SHARE = 0.3  # of training, over which exploration falls from 1 to its final level
FINAL_RATE_SHARE = 0.05
RULED_OUT = -1e30  # the value of a masked action; finite, so that zero times it is zero


def masked(values: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    return values if allowed is None else np.where(allowed, values, np.float32(RULED_OUT))


def epsilon_greedy(
    values: np.ndarray, epsilon: float, random: np.random.Generator, allowed: np.ndarray | None = None
) -> np.ndarray:
    actions = masked(values, allowed).argmax(axis=-1)
    if not epsilon:
        return actions
    draws = random.random(actions.shape) / epsilon
    if allowed is None:
        return np.where(draws < 1, (draws * values.shape[-1]).astype(np.int64), actions)
    ranks = allowed.cumsum(axis=-1)
    return np.where(draws < 1, (ranks <= draws[..., None] * ranks[..., -1:]).sum(axis=-1), actions)


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def sample(probabilities: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One index along the last axis, for each of the others."""
    sums = probabilities.cumsum(axis=-1)
    # Scaled to the total, so that rounding cannot pick a last entry whose probability is zero.
    return (sums[..., :-1] <= sums[..., -1:] * random.random((*sums.shape[:-1], 1))).sum(axis=-1)


def round_seed(seed: int, steps: int) -> int:
    """The worlds' seed for a round. It is the same for every protocol, and above all evaluation seeds."""
    return int(np.random.default_rng([seed, steps]).integers(2**32, 2**62))


def schedules(learning: Learning, steps: int) -> tuple[float, float]:
    """Exploration and the learning rate after this many steps of training."""
    if learning.start:
        return learning.exploration, learning.rate
    progress = steps / learning.steps
    epsilon = max(learning.exploration, 1 - progress / EXPLORING_SHARE)
    return epsilon, learning.rate * min(1.0, max(FINAL_RATE_SHARE, 2 * (1 - progress)))
