"""The worlds, by name."""

from pkgutil import resolve_name

import numpy as np

from hushfleet.errors import InputError
from hushfleet.registry import WORLDS
from hushfleet.scenario import Scenario
from hushfleet.settings import suggestion
from hushfleet.worlds.base import World

MAX_BATCH = 2**20


def world_type(name: str) -> type[World]:
    """The class for a world's name, or for the import path `module:factory` of a PettingZoo environment."""
    path = "hushfleet.worlds.external:External" if ":" in name else WORLDS.get(name.lower())
    if path is None:
        raise InputError(f"no world is named `{name}`; {suggestion(name, list(WORLDS))}")
    return resolve_name(path)


def make_world(scenario: Scenario, batch: int = 1) -> World:
    if not isinstance(batch, int | np.integer) or not 1 <= batch <= MAX_BATCH:
        raise InputError(f"batch: give a whole number from 1 to {MAX_BATCH:,}, not {batch!r}")
    return world_type(scenario.world)(scenario, int(batch))


def warm_up() -> None:
    """Compile every world's kernels into the disk cache, so that no run has to wait for them."""
    from hushfleet.worlds.batch_env import BatchEnv

    quirk = {"kind": "reward", "cells": [(0, 0)], "action": 0, "amount": 1}
    for name in WORLDS:
        keys = {
            "world": name,
            "perturbations": [quirk, {"kind": "wall", "k": 50}] if name == "spread" else [],
        }
        envs = BatchEnv(world_type(name).scenario_type.model_validate(keys), 1)
        envs.reset()
        envs.step(np.zeros((1, envs.agents), np.int64))
