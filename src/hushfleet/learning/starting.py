"""The policy that a training goes on from."""

from typing import Any

from hushfleet.config.scenario import Learning
from hushfleet.errors import InputError
from hushfleet.learning.policy import Policy, load_policy


def starting_policy(learning: Learning, algorithm: str, fit: dict[str, Any]) -> Policy:
    """Load `learning.start`. It brings its own layers and scale, so keys that ask for others are refused."""
    assert learning.start
    start = load_policy(learning.start)
    start.require_fit(fit, learning.start)
    if start.algorithm != algorithm:
        raise InputError(f"learning.start: this is a {start.algorithm} policy, not a {algorithm} one")
    widths = [weights.shape[-1] for weights, _ in start.layers[:-1]]
    fixed: dict[str, Any] = {}
    if algorithm in ("dqn", "qmix"):
        fixed["hidden"] = widths
    elif algorithm == "qmix-gru" and learning.hidden[0] != widths[0]:
        fixed["hidden"] = widths[:1]
    elif algorithm == "a3c":
        fixed["lstm"] = start.layers[-1][0].shape[1]
    if algorithm in ("dqn", "a3c"):  # a QMIX policy does not record its scale
        fixed["reward_scale"] = start.reward_scale
    for key, value in fixed.items():
        if getattr(learning, key) not in (value, Learning.model_fields[key].default):
            raise InputError(
                f"learning.{key}: {learning.start} was trained with {value}, and keeps that;"
                f" set learning.{key}={value}, or leave out learning.start"
            )
    return start
