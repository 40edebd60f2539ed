"""One simulated frequency that all modems share: air time, half duplex, collisions, duty and bursts."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.radio.air_time import DUTY_WINDOW_S, MODEMS, Slots, step_seconds
from hushfleet.radio.reception import in_range, is_jammed
from hushfleet.radio.sizes import MODEM_FRAME_BYTES

LONGEST_STEPS = 4  # a modem drops a broadcast that it cannot finish within so many
BURST_S = 2.0  # for how long a receiver's interference lasts, on average
BURST_SHARE = 0.5  # of `channel.loss`; the rest strikes each frame by itself


class Transmission(NamedTuple):
    sender: int
    step: int
    start: float
    end: float
    audible: np.ndarray  # bool [robots]: where it drowns any other, which includes its sender
    reached: np.ndarray  # bool [robots], so far


class SharedAir:
    """Of two transmissions that overlap at a receiver, neither is heard, however near one sender is."""

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        assert scenario.channel.link is not None
        self._channel, self._random = scenario.channel, random
        self._modem, self._slots = MODEMS[scenario.channel.link], Slots(scenario)
        self._step_s = step_seconds(scenario)
        self._on_air: list[Transmission] = []
        self._past: list[deque[tuple[float, float]]] = [deque() for _ in range(scenario.members)]
        self._spent = [0.0] * scenario.members  # the seconds in `_past`, which has each one's end and length
        self._burst_share = BURST_SHARE * scenario.channel.loss
        self._in_burst = random.random(scenario.members) < self._burst_share
        self._bursts_at = 0.0

    def transmit(self, step: int, sent_bytes: np.ndarray, positions: np.ndarray) -> list[int]:
        """Returns the robots whose modems sent what they were given."""
        times = {
            sender: span
            for sender in sent_bytes.nonzero()[0].tolist()
            if (span := self._reserve(sender, step, int(sent_bytes[sender])))
        }
        senders = sorted(times, key=times.__getitem__)
        audible = in_range(self._channel, positions, np.array(senders, np.intp))
        for sender, where in zip(senders, audible, strict=True):
            start, end = times[sender]
            reached = where & self._survives(start, math.ceil(sent_bytes[sender] / MODEM_FRAME_BYTES))
            reached[sender] = False
            if is_jammed(self._channel, step):
                reached[:] = False
            for other in self._on_air:
                if other.start < end and start < other.end:
                    reached &= ~other.audible
                    other.reached[where] = False
            self._on_air.append(Transmission(sender, step, start, end, where, reached))
        return senders

    def finished(self, step: int) -> list[Transmission]:
        """Those that have ended by the end of this step."""
        now = (step + 1) * self._step_s
        ended = [each for each in self._on_air if each.end <= now]
        self._on_air = [each for each in self._on_air if each.end > now]
        return sorted(ended, key=lambda each: (each.step, each.sender))

    def _reserve(self, sender: int, step: int, size: int) -> tuple[float, float] | None:
        seconds, past = self._modem.seconds_for(size), self._past[sender]
        start = step * self._step_s + self._slots.start(sender, seconds)
        start = max(start, past[-1][0]) if past else start
        end = start + seconds
        while past and past[0][0] <= end - DUTY_WINDOW_S:
            self._spent[sender] -= past.popleft()[1]
        over_duty = self._spent[sender] + seconds > self._modem.duty * DUTY_WINDOW_S
        if over_duty or end > (step + LONGEST_STEPS) * self._step_s:
            return None
        past.append((end, seconds))
        self._spent[sender] += seconds
        return start, end

    def _survives(self, time: float, frames: int) -> np.ndarray:
        """Gilbert's model: each receiver goes in and out of bursts, in which it hears nothing."""
        share, robots = self._burst_share, len(self._in_burst)
        memory = math.exp(-max(time - self._bursts_at, 0) / (BURST_S * (1 - share)))
        self._in_burst = self._random.random(robots) < share + (self._in_burst - share) * memory
        self._bursts_at = max(time, self._bursts_at)
        return ~self._in_burst & (
            self._random.random(robots) < ((1 - self._channel.loss) / (1 - share)) ** frames
        )
