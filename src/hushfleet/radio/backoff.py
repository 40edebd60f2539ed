"""When to say something again."""

import math
from random import Random


class Backoff:
    """A timer whose interval grows by half each time. Its jitter parts senders that have collided."""

    def __init__(self, first_s: float, random: Random) -> None:
        self.due = math.inf
        self._first_s = self._interval = first_s
        self._random = random

    def hasten(self, due: float) -> None:
        self.due = min(self.due, due)

    def restart(self, due: float) -> None:
        self._interval = self._first_s
        self.hasten(due)

    def postpone(self, now: float, longest_s: float) -> None:
        interval = min(self._interval, longest_s)
        self.due, self._interval = now + interval * self._random.uniform(1, 1.25), 1.5 * interval
