"""Choosing actions from their values, and what else changes from one round of training to the next."""

import numpy as np

from hushfleet.config.scenario import Learning

EXPLORING_SHARE = 0.3  # of training, over which exploration falls from 1 to its final level
FINAL_RATE_SHARE = 0.05


def epsilon_greedy(values: np.ndarray, epsilon: float, random: np.random.Generator) -> np.ndarray:
    actions = values.argmax(axis=-1)
    if epsilon:
        draws = random.random(actions.shape) / epsilon
        actions = np.where(draws < 1, (draws * values.shape[-1]).astype(np.int64), actions)
    return actions


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def sample(probabilities: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One index along the last axis, for each of the others."""
    draws = random.random((*probabilities.shape[:-1], 1))
    return (probabilities[..., :-1].cumsum(axis=-1) <= draws).sum(axis=-1)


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
