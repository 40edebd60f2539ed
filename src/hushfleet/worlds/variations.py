"""The perturbations that users define for an environment of their own: other options, or a hook."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.registry import imported
from hushfleet.errors import InputError
from hushfleet.worlds.distortions import share_of

Hook = Callable[[ParallelEnv], ParallelEnv]


def options_after(original: dict[str, Any], change: Perturbation) -> dict[str, Any]:
    """With `k`, each number goes K thousandths of the way from the scenario's value to the one given."""
    if change.k is None:
        return change.options
    moved, share = {}, share_of(change)
    for key, end in change.options.items():
        start: Any = original.get(key)
        if not (isinstance(start, int | float) and isinstance(end, int | float)) or isinstance(end, bool):
            raise InputError(
                f"options.{key}: `k` scales a change from one number to another;"
                " give a number here and under the scenario's `options`"
            )
        value = start + share * (end - start)
        moved[key] = round(value) if isinstance(start, int) and isinstance(end, int) else value
    return moved


def hook_of(change: Perturbation, random: np.random.Generator) -> Hook:
    """Every copy of the environment gets the same draws."""
    assert change.hook
    function, seed = imported(change.hook, "hook"), int(random.integers(2**62))
    if not callable(function):
        raise InputError(f"hook: `{change.hook}` must be a function of (env, k, random)")

    def hook(env: ParallelEnv) -> ParallelEnv:
        changed = function(env, change.k, np.random.default_rng(seed))
        return env if changed is None else changed

    return hook
