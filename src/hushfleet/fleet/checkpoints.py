"""When robots speak and when they replan. It follows from the scenario, so it is common knowledge."""

from dataclasses import dataclass
from typing import Self

from hushfleet.errors import InputError
from hushfleet.planning.solving import MAX_HORIZON
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

REFRESH_STEPS = 12  # at least this many between the replans that need no news
LOOKAHEAD = 12  # steps that a blueprint reaches past its last use, so that it leads into no trap
ROBOTS_PER_PERIOD_STEP = 8  # news comes faster in a larger fleet, and each replan costs more
MAX_DEFAULT_PERIOD = 12
MISSED_REPORTS = 0.1  # how many of a roll call's deliveries may be expected to fail
MAX_REPEATS = 12


def _rounded_up(step: int, period: int) -> int:
    return -(-step // period) * period


@dataclass(frozen=True, slots=True)
class Checkpoints:
    """Blueprints start only at *checkpoints*, every `period` steps.

    Robots plan one step before a checkpoint, to signal their first move. A report is sent at each of the
    `repeats` steps from which it can still arrive by then: the checkpoint's *window*.
    """

    period: int
    repeats: int
    delay: int

    @classmethod
    def of(cls, scenario: WarehouseScenario) -> Self:
        links, channel = scenario.agents * (scenario.agents - 1), scenario.channel
        enough = (n for n in range(1, MAX_REPEATS) if links * channel.loss**n <= MISSED_REPORTS)
        repeats = next(enough, MAX_REPEATS)
        by_size = min(-(-scenario.agents // ROBOTS_PER_PERIOD_STEP), MAX_DEFAULT_PERIOD)
        wanted = 1 if scenario.protocol == "full" else scenario.period or by_size
        # No blueprint may change between a window's opening and its checkpoint, or forecasts would fail.
        checkpoints = cls(max(wanted, channel.delay + repeats), repeats, channel.delay)
        if checkpoints.horizon > MAX_HORIZON:  # a long delay makes it one period and one lead
            raise InputError(
                f"{scenario.name}: channel.delay: warehouse robots plan at most {MAX_HORIZON:,} steps ahead,"
                f" which must hold two delays; set channel.delay={(MAX_HORIZON - 1) // 2 - repeats} or less"
            )
        return checkpoints

    @property
    def lead(self) -> int:
        """Steps from a window's opening to its checkpoint."""
        return self.delay + self.repeats + 1

    @property
    def refresh(self) -> int:
        return _rounded_up(REFRESH_STEPS, self.period)

    @property
    def horizon(self) -> int:
        return self.refresh + max(self.lead, LOOKAHEAD)

    def first_to_open(self, step: int) -> int:
        """The first checkpoint whose window opens at this step or later."""
        return _rounded_up(step + self.lead, self.period)

    def open_at(self, step: int) -> int | None:
        """The checkpoint whose window holds this step, if any does."""
        checkpoint = _rounded_up(step + self.delay + 2, self.period)
        return checkpoint if step >= checkpoint - self.lead else None
