"""The clocks of simulated robots' computers."""

from typing import NamedTuple

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.robot.limits import base_of

_FAULT_STREAM = 8


class SkewedClock(NamedTuple):
    offset: float = 0.0  # seconds
    drift: float = 0.0  # seconds a second

    def reading(self, true_s: float) -> float:
        return self.offset + (1 + self.drift) * true_s

    def true_time(self, reading: float, now: float) -> float:
        """When it showed, or will show, this reading, as far as the time since can be read off it."""
        return now + reading - self.reading(now)


def simulated_clocks(scenario: Scenario) -> list[SkewedClock]:
    """Two of them are the whole skew apart, and the whole drift."""
    faults = base_of(scenario).faults
    random = np.random.default_rng([scenario.seed, _FAULT_STREAM])
    shares = random.permutation(np.linspace(-0.5, 0.5, scenario.agents)).tolist()
    return [SkewedClock(share * faults.clock_skew, share * faults.clock_drift / 1e6) for share in shares]
