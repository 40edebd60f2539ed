"""When robots speak and when they replan. It follows from the scenario and the pace that they agree on."""

import math
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from hushfleet.messages.broadcast import MOST_ECHOES
from hushfleet.radio.air_time import Slots
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

REFRESH_STEPS = 12  # a lifelong blueprint is followed for no longer
LOOKAHEAD = 12  # steps that a blueprint reaches past its last use
PERIODIC_PERIOD = 12
SMALL_FLEET = 48
# Up to so many robots, the period and the stride. In a larger fleet news comes faster, and replans cost more.
BY_SIZE = ((SMALL_FLEET, 6, 1), (96, 6, 2), (144, 6, 3), (300, 6, 6), (math.inf, 12, 12))
LEAST_LEAD = 2  # a step for a report to arrive, and one to signal the new blueprint's first move
SLOTS_TO_AN_ECHO = 2  # it is longer than a report
MOST_ECHO_STEPS = 3
CROWDED = 0.05  # robots to a vertex


class Pace(NamedTuple):
    """What the fleet has measured of its radio."""

    echoes: int = 0  # how many robots repeat a checkpoint's news
    delay: int = 0  # steps by which broadcasts are late
    steady: int = 0  # checkpoints with news since `echoes` last changed


class Checkpoints(NamedTuple):
    """News takes effect at *checkpoints*, every `period` steps, and on a good radio between them too.

    `lead` steps before it does, robots have a round of slots to report in. Then come the steps for echoes.
    """

    period: int
    stride: int  # between the steps at which news can take effect; it divides `period`
    lead: int
    round_steps: int
    echo_steps: int
    delay: int
    echoes_in_step: int
    prompt: bool  # whether news is too urgent to wait for a checkpoint, whatever the echoes cost

    @classmethod
    def of(cls, scenario: WarehouseScenario) -> Checkpoints:
        """On a radio that loses and delays nothing, which is what a fleet first assumes."""
        period, stride = next((period, stride) for most, period, stride in BY_SIZE if scenario.agents <= most)
        if scenario.protocol == "full":
            period = stride = 1
        elif scenario.protocol == "periodic" or (scenario.protocol == "surprise" and scenario.period):
            period = stride = scenario.period or PERIODIC_PERIOD
        slots = Slots(scenario)
        in_step = MOST_ECHOES if scenario.channel.link is None else max(slots.per_step // SLOTS_TO_AN_ECHO, 2)
        prompt = scenario.has_orders or scenario.agents > CROWDED * len(floor_of(scenario).roadmap)
        return cls(period, stride, 0, slots.round_steps, 0, 0, in_step, prompt).at(Pace())

    def at(self, pace: Pace) -> Checkpoints:
        return _paced(self, pace.echoes, pace.delay)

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
        """When the news in a broadcast at this step takes effect."""
        return step + LEAST_LEAD + (-step - LEAST_LEAD) % self.stride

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
def _paced(fastest: Checkpoints, echoes: int, delay: int) -> Checkpoints:
    echo_steps = min(math.ceil(echoes / fastest.echoes_in_step), MOST_ECHO_STEPS)
    lead = LEAST_LEAD + fastest.round_steps - 1 + delay + (echo_steps + delay if echoes else 0)
    # A forecast holds only if no news changes the blueprint between the report and its checkpoint. Where
    # slots are scarce, snapshots need one more step to themselves.
    least = max(fastest.stride, lead - 1 + (echoes > 0 and fastest.round_steps > 1))
    period = max(fastest.period, least)
    # Echoes cost the same for one fact as for many, so news waits for a checkpoint if it can.
    stride = period if echoes and not fastest.prompt else next(n for n in count(least) if period % n == 0)
    return fastest._replace(period=period, stride=stride, lead=lead, echo_steps=echo_steps, delay=delay)
