"""The numbers that a scenario may hold, but that overflow float32 or ROS time once it is used.

They are checked before a use and not on loading, so that a stored scenario always opens.
"""

from typing import Any

import numpy as np

from hushfleet.config.scenario import ENDLESS, Scenario
from hushfleet.errors import InputError

# For a key that holds several numbers, the range is that of each.
RANGES = {
    "obstacles": (-1e6, 1e6),
    "learning.reward_scale": (1e-12, 1e12),
    "learning.entropy": (0, 1e6),
    "learning.bit_cost": (0, 1e6),
    "base.radius": (0.01, 2),
    "base.max_speed": (0.01, 3),
    "base.max_turn": (0.01, 10),
    "base.acceleration": (0.01, 20),
    "base.turn_acceleration": (0.01, 100),
    "base.laser": (-10, 10),
    "base.arena": (-1e6, 1e6),
}
SLOWEST_RATE = 0.001
LATEST_NS = 2 * 10**18  # a stamp counts seconds in an int32, and plans are stamped past the last step


def require_ranges(scenario: Scenario) -> None:
    source = scenario.name or "scenario"
    for key, (low, high) in RANGES.items():
        value: Any = scenario
        for name in key.split("."):
            value = getattr(value, name, [])  # another world's key, or a section that is left out
        for number in np.ravel(np.array(value, float)):
            if not low <= number <= high:
                raise InputError(f"{source}: {key}: give a number from {low:g} to {high:g}, not {number:g}")
    if 0 < scenario.rate < SLOWEST_RATE:
        raise InputError(
            f"{source}: rate: {scenario.rate:g} steps a second is too slow;"
            f" give {SLOWEST_RATE:g} or more, or 0 for lockstep"
        )
    if ENDLESS > scenario.steps > (most := LATEST_NS // scenario.step_ns):
        raise InputError(
            f"{source}: steps: at {scenario.step_ns / 1e9:g} s a step, ROS time ends after {most:,} steps;"
            f" lower `steps`, or {'`base.step_s`' if scenario.base else 'raise `rate`'}"
        )
