"""When robots speak and when they replan. It follows from the scenario and the pace that they agree on."""

import math
from functools import lru_cache
from typing import NamedTuple

from hushfleet.radio.air_time import Slots
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

REFRESH_STEPS = 12  # a lifelong blueprint is followed for no longer
LOOKAHEAD = 12  # steps that a blueprint reaches past its last use
PERIOD = 6
PERIODIC_PERIOD = 12
LARGE_FLEET = 300  # above it, replans cost so much that they are made only every REFRESH_STEPS
LEAST_LEAD = 2  # a step for a report to arrive, and one to signal the new blueprint's first move
ECHOES_IN_STEP = 4


class Pace(NamedTuple):
    """What the fleet has measured of its radio."""

    echoes: int = 0  # how many robots repeat a checkpoint's news
    delay: int = 0  # steps by which broadcasts are late
    steady: int = 0  # checkpoints with news since `echoes` last changed


class Checkpoints(NamedTuple):
    """News takes effect only at *checkpoints*, every `period` steps.

    `lead` steps before one, robots have a round of slots to report in. Then come the steps for echoes.
    """

    period: int
    lead: int
    round_steps: int
    echo_steps: int
    delay: int

    @classmethod
    def of(cls, scenario: WarehouseScenario) -> Checkpoints:
        """On a radio that loses and delays nothing, which is what a fleet first assumes."""
        usual = REFRESH_STEPS if scenario.agents > LARGE_FLEET else PERIOD
        period = {"full": 1, "none": usual, "periodic": scenario.period or PERIODIC_PERIOD}.get(
            scenario.protocol
        )
        return _checkpoints(period or scenario.period or usual, Slots(scenario).round_steps, 0, 0)

    def at(self, pace: Pace) -> Checkpoints:
        return _checkpoints(self.period, self.round_steps, pace.echoes, pace.delay)

    @property
    def refresh(self) -> int:
        return REFRESH_STEPS

    @property
    def horizon(self) -> int:
        return REFRESH_STEPS + LOOKAHEAD

    @property
    def hop(self) -> int:
        """The most steps from having something to say to being heard."""
        return self.round_steps + self.delay

    def served_by(self, step: int) -> int:
        """The checkpoint that a broadcast at this step is for."""
        return step + LEAST_LEAD + (-step - LEAST_LEAD) % self.period

    def is_for_reports(self, step: int) -> bool:
        return 0 <= self.lead - (self.served_by(step) - step) < self.round_steps

    def is_for_echoes(self, step: int) -> bool:
        return 0 <= self.served_by(step) - step - LEAST_LEAD - self.delay < self.echo_steps

    def may_renew(self, step: int) -> bool:
        """Blueprints are renewed at checkpoints, and between those that are far apart."""
        return step % self.period % REFRESH_STEPS == 0

    def next_renewal(self, step: int) -> int:
        return step + min(REFRESH_STEPS, self.period - step % self.period)


@lru_cache(maxsize=1024)
def _checkpoints(period: int, round_steps: int, echoes: int, delay: int) -> Checkpoints:
    echo_steps = math.ceil(echoes / ECHOES_IN_STEP)
    lead = LEAST_LEAD + round_steps - 1 + delay + (echo_steps + delay if echoes else 0)
    # A forecast holds only if no news changes the blueprint between the report and its checkpoint.
    return Checkpoints(max(period, lead - 1), lead, round_steps, echo_steps, delay)
