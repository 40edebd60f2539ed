"""How long frames take on a modem, and when in a step each robot's may start."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.radio.sizes import MODEM_FRAME_BYTES

GRID_STEP_S = 2.5
DUTY_WINDOW_S = 3600  # a duty limit holds for any hour
SLOT_BYTES = 20  # a robot's own report, in its frame, is seldom longer
GUARD_S = 0.01  # between slots, for the error of the shared clock
DUTY_USED = 0.8  # of the limit, by what can wait; the rest is for news
FIRST_CREDIT_S, MOST_CREDIT_S = 1.0, 4.0
MOST_ROUND_STEPS = 4  # a larger fleet shares slots, or its news would be too old
SIK_BITS_PER_S = 64_000
SIK_FRAMING_BYTES = 16


def _lora_seconds(spreading: int, size: int) -> float:
    """At 125 kHz and coding rate 4/5."""
    symbols = 20.25 + 5 * math.ceil((8 * size - 4 * spreading + 44) / (4 * spreading))
    return symbols * 2**spreading / 125_000


class Modem(NamedTuple):
    seconds: Callable[[int], float]  # on the air, for a frame of so many bytes
    duty: float  # the share of the time for which one radio may send

    def seconds_for(self, sent_bytes: int) -> float:
        """For all the frames of a broadcast."""
        whole, rest = divmod(sent_bytes, MODEM_FRAME_BYTES)
        return whole * self.seconds(MODEM_FRAME_BYTES) + (self.seconds(rest) if rest else 0)


MODEMS = {
    "lora-sf7": Modem(partial(_lora_seconds, 7), 0.01),
    "lora-sf9": Modem(partial(_lora_seconds, 9), 0.01),
    "sik": Modem(lambda size: 8 * (size + SIK_FRAMING_BYTES) / SIK_BITS_PER_S, 1.0),
}


def step_seconds(scenario: Scenario) -> float:
    return scenario.base.step_s if scenario.base else GRID_STEP_S


def air_shares(scenario: Scenario, sent_bytes: np.ndarray) -> np.ndarray:
    """Each robot's time on the air, in steps. Empty with no `channel.link`."""
    if scenario.channel.link is None:
        return np.empty(0, np.float32)
    seconds = map(MODEMS[scenario.channel.link].seconds_for, sent_bytes.tolist())
    return (np.fromiter(seconds, float) / step_seconds(scenario)).astype(np.float32)


class Slots:
    """Time shared out by the step clock. Every robot has one slot in a *round* of one or more steps.

    Robots that keep to their own steps, and to short frames, never collide. A long frame runs on into the
    next robots' slots, which are mostly silent.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._step_s, link = step_seconds(scenario), scenario.channel.link
        in_step = self._step_s // (MODEMS[link].seconds(SLOT_BYTES) + GUARD_S) if link else scenario.members
        self.round_steps = min(math.ceil(scenario.members / max(in_step, 1)), MOST_ROUND_STEPS)
        self.per_step = math.ceil(scenario.members / self.round_steps)

    def owns(self, robot: int, step: int) -> bool:
        return (robot - step) % self.round_steps == 0

    def number(self, robot: int) -> int:
        """Of the robot's slot within its step."""
        return robot // self.round_steps

    def start(self, robot: int, seconds: float) -> float:
        """Seconds into the step, for a broadcast that takes so long. If it can, it ends within the step."""
        slot = self.number(robot) * self._step_s / self.per_step
        return max(min(slot, self._step_s - GUARD_S - seconds), 0.0)


class DutyCredit:
    """The time on the air that a radio has in hand. It is earned evenly, so no hour goes over the limit."""

    def __init__(self, modem: Modem, step_s: float) -> None:
        self._modem, self._earned_in_step = modem, DUTY_USED * modem.duty * step_s
        self._seconds, self._step = FIRST_CREDIT_S, 0

    def at(self, step: int) -> float:
        return min(self._seconds + (step - self._step) * self._earned_in_step, MOST_CREDIT_S)

    def spend(self, step: int, sent_bytes: int) -> None:
        self._seconds, self._step = self.at(step) - self._modem.seconds_for(sent_bytes), step
