"""The targets that QMIX and A3C learn towards."""

import numpy as np


def lambda_returns(
    rewards: np.ndarray,
    next_values: np.ndarray,
    terminated: np.ndarray,
    running: np.ndarray,
    gamma: float,
    td_lambda: float,
) -> np.ndarray:
    """Steps are the last axis. `running` is False in the padding after an episode's end.

    A truncated episode bootstraps at its end; a terminated one does not.
    """
    carried = np.zeros_like(next_values)
    carried[..., :-1] = td_lambda * running[..., 1:]
    returns = rewards + gamma * (1 - carried) * next_values * ~terminated
    for step in reversed(range(returns.shape[-1] - 1)):
        returns[..., step] += gamma * carried[..., step] * returns[..., step + 1]
    return returns.astype(np.float32)
