"""Noticing inputs that have stopped, frozen or gone bad."""

import math
from collections.abc import Iterable


class Watchdog:
    def __init__(self, inputs: Iterable[str], timeout: float) -> None:
        self._timeout = timeout
        self._heard = dict.fromkeys(inputs, -math.inf)
        self._stamps: dict[str, float] = {}
        self._invalid: set[str] = set()

    def feed(self, name: str, now: float, stamp: float | None = None, valid: bool = True) -> bool:
        """Returns whether the message is usable. One that repeats a stamp is from a frozen sensor."""
        if stamp and stamp == self._stamps.get(name):
            return False
        self._stamps[name], self._heard[name] = stamp or 0.0, now
        (self._invalid.discard if valid else self._invalid.add)(name)
        return valid

    def fault(self, now: float) -> str:
        """The first thing that is wrong, or an empty string."""
        for name, heard in self._heard.items():
            if now - heard > self._timeout:
                return f"no {name} yet" if heard == -math.inf else f"the {name} is stale"
            if name in self._invalid:
                return f"the {name} is not a number"
        return ""
