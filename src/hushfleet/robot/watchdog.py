"""Noticing inputs that have stopped, frozen, fallen behind or gone bad."""

import math
from collections.abc import Callable, Iterable

from hushfleet.robot.refusal import Cause, Refusal

LATENCY_S = 0.2  # allowed on top of the timeout: a 5 Hz laser stamps a sweep at its start

type Clock = Callable[[], float]


class Watchdog:
    """`stamp_clock` is the clock that sensors stamp by, where that is not the clock of `now`."""

    def __init__(self, inputs: Iterable[str], timeout: float, stamp_clock: Clock | None = None) -> None:
        self._timeout, self._stamp_clock = timeout, stamp_clock
        self._heard = dict.fromkeys(inputs, -math.inf)
        self._stamps: dict[str, float] = {}
        self._invalid: set[str] = set()
        self._mistimed: dict[str, str] = {}

    def feed(self, name: str, now: float, stamp: float | None = None, valid: bool = True) -> bool:
        """Returns whether the message is usable. One that repeats a stamp is from a frozen sensor."""
        if stamp is not None:
            age = (self._stamp_clock() if self._stamp_clock else now) - stamp
            if abs(age) > self._timeout + LATENCY_S:
                self._mistimed[name] = "too old" if age > 0 else "in the future"
                return False
            if stamp == self._stamps.get(name):
                return False
            self._stamps[name] = stamp
            self._mistimed.pop(name, None)
        self._heard[name] = now
        (self._invalid.discard if valid else self._invalid.add)(name)
        return valid

    def fault(self, now: float) -> Refusal | None:
        """The first thing that is wrong."""
        for name, heard in self._heard.items():
            if now - heard > self._timeout:
                if how := self._mistimed.get(name):
                    return Refusal(
                        Cause.STALE_INPUT,
                        f"the {name} is stale: its stamps are {how}; check its source's delay and clock",
                    )
                if heard == -math.inf:
                    return Refusal(Cause.NO_INPUT, f"no {name} yet")
                return Refusal(Cause.STALE_INPUT, f"the {name} is stale")
            if name in self._invalid:
                return Refusal(Cause.INVALID_INPUT, f"the {name} is not a number")
        return None
