"""When a member may send: one frame at a time, and within its modem's duty limit."""

import math
from collections import deque

from hushfleet.radio.air_time import DUTY_WINDOW_S
from hushfleet.radio.link_profile import LinkProfile

# Shares of an hour's allowance. The first is spent freely and the second evenly, so that it lasts the hour.
# The rest is kept for emergency stops.
FREE, PACED = 0.6, 0.3


class LinkBudget:
    """A modem is given a frame only once it has sent the last, so nothing queues where a stop cannot pass."""

    def __init__(self, link: LinkProfile) -> None:
        self._link = link
        self._allowance = link.duty * DUTY_WINDOW_S if link.duty < 1 else math.inf
        self._past: deque[tuple[float, float]] = deque()  # each frame's end and air time
        self._spent = 0.0
        self._free_at = self._paced_at = -math.inf

    def used(self, now: float) -> float:
        """The share of the allowance that the last hour took."""
        while self._past and self._past[0][0] <= now - DUTY_WINDOW_S:
            self._spent -= self._past.popleft()[1]
        return max(self._spent, 0.0) / self._allowance

    def is_free(self, now: float) -> bool:
        return now >= self._free_at

    def allows(self, now: float, size: int, is_stop: bool = False) -> bool:
        used = self.used(now) + self._link.air_s(size) / self._allowance
        return used <= (1 if is_stop else FREE + PACED if now >= self._paced_at else FREE)

    def spend(self, now: float, size: int) -> None:
        seconds = self._link.air_s(size)
        self._free_at, self._paced_at = now + seconds, now + seconds / (PACED * self._link.duty)
        if self._allowance < math.inf:
            self._past.append((self._free_at, seconds))
            self._spent += seconds
