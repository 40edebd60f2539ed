"""The worlds, by name."""

import numpy as np

from hushfleet.config.registry import world_type
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.worlds.base import World

MAX_BATCH = 2**20


def make_world(scenario: Scenario, batch: int = 1) -> World:
    if not isinstance(batch, int | np.integer) or not 1 <= batch <= MAX_BATCH:
        raise InputError(f"batch: give a whole number from 1 to {MAX_BATCH:,}, not {batch!r}")
    return world_type(scenario.world)(scenario, int(batch))
