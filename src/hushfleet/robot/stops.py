"""The fleet's emergency stops, as state that can be merged in any order, any number of times.

Each author of stops has one 32-bit counter: odd while its latest stop is latched, even once that is released.
Only the author makes its counter odd, and a release adds one to the odd counters that it knows. Counters
merge by maximum, so a stop that a release had not seen is greater than the release, and outlives it.
"""

import math
from collections.abc import Mapping
from types import MappingProxyType

type Stops = Mapping[int, int]  # by author; one that is missing is at 0

NO_STOPS: Stops = MappingProxyType({})
MAX_AUTHORS = 2048
MAX_COUNTER = 2**32 - 1  # odd, so a counter that has run out stays latched
EPOCH_S = 1_767_225_600  # the start of 2026
HELD_S = 2.0  # presses that follow each other this closely are one button, held down
SAME_PRESS_S = 0.1  # a node hears one message on two subscriptions
_MAX_CLOCK_S = 2**30  # a clock that is far ahead must not use up the counter


def latched(stops: Stops) -> Stops:
    return {author: counter for author, counter in stops.items() if counter % 2}


def covers(stops: Stops, others: Stops) -> bool:
    """Whether merging the others would bring nothing new."""
    return all(stops.get(author, 0) >= counter for author, counter in others.items())


def missed(stops: Stops, others: Stops) -> bool:
    """Whether the others tell of a stop that is new, even if it has been released since."""
    return not covers(stops, {author: counter - 1 + counter % 2 for author, counter in others.items()})


def stop(stops: Stops, author: int, wall_s: float = 0.0) -> Stops:
    """Add a stop, even if one is latched: a release of that one may already be on its way.

    The counter is at least twice the seconds since the epoch, so that an author that has lost its
    stored counters does not start again from numbers that were released long ago.
    """
    by_clock = 2 * int(min(wall_s - EPOCH_S, _MAX_CLOCK_S))
    return {**stops, author: min(max(stops.get(author, 0) + 1, by_clock) | 1, MAX_COUNTER)}


def release(stops: Stops) -> Stops:
    return {author: min(counter + counter % 2, MAX_COUNTER) for author, counter in stops.items()}


def merge(own: Stops, heard: Stops, author: int) -> Stops:
    """What `author` knows once it has heard another member's counters."""
    merged = {**own, **{each: counter for each, counter in heard.items() if counter > own.get(each, 0)}}
    if own.get(author, 0) % 2 and merged[author] > own[author] + 1 and not merged[author] % 2:
        # Only this author can have counted so far, before it lost its counters. Its new stop must be greater.
        return stop(merged, author)
    return merged


class Latch:
    """The stops that one author knows of.

    A button that is held makes one stop at once and one when it is let go, so that the radio can fall quiet.
    Until the second is made, no other member can have seen it, so none can release the first.
    """

    def __init__(self, author: int) -> None:
        self.stops: Stops = {}
        self._author = author
        self._pressed_at = self._made_at = -math.inf
        self._held = False

    @property
    def stopped(self) -> bool:
        return bool(latched(self.stops))

    def press(self, now: float, wall_s: float) -> None:
        if now - self._pressed_at > HELD_S or self._author not in latched(self.stops):
            self.stops, self._made_at = stop(self.stops, self._author, wall_s), now
        self._pressed_at, self._held = now, now - self._made_at > SAME_PRESS_S

    def tick(self, now: float) -> None:
        if self._held and now - self._pressed_at > HELD_S:
            self.stops, self._held = stop(self.stops, self._author), False

    def release(self) -> None:
        self.stops, self._held = release(self.stops), False

    def merge(self, heard: Stops) -> None:
        self.stops = merge(self.stops, heard, self._author)
        if self._held and self._author not in latched(self.stops):
            self.stops, self._held = stop(self.stops, self._author), False
