"""The fleet's emergency stops, as state that can be merged in any order, any number of times.

Each author of stops has one 32-bit counter: odd while its latest stop is latched, even once that is released.
Only the author makes its counter odd, and a release adds one to the odd counters that it knows. Counters
merge by maximum, so a stop that a release had not seen is greater than the release, and outlives it.
"""

from itertools import zip_longest

type Stops = tuple[int, ...]  # by author; those beyond the end are 0

MAX_AUTHORS = 2048
MAX_COUNTER = 2**32 - 1  # odd, so a counter that has run out stays latched
EPOCH_S = 1_767_225_600  # the start of 2026
_MAX_CLOCK_S = 2**30  # a clock that is far ahead must not use up the counter


def latched(stops: Stops) -> bool:
    return any(counter % 2 for counter in stops)


def stop(stops: Stops, author: int, wall_s: float = 0.0) -> Stops:
    """Add a stop, even if one is latched: a release of that one may already be on its way.

    The counter is at least twice the seconds since the epoch, so that an author that has lost its
    stored counters does not start again from numbers that were released long ago.
    """
    counters = [*stops, *[0] * (author + 1 - len(stops))]
    by_clock = 2 * int(min(wall_s - EPOCH_S, _MAX_CLOCK_S))
    counters[author] = min(max(counters[author] + 1, by_clock) | 1, MAX_COUNTER)
    return tuple(counters)


def release(stops: Stops) -> Stops:
    return tuple(min(counter + counter % 2, MAX_COUNTER) for counter in stops)


def merge(own: Stops, heard: Stops, author: int) -> Stops:
    """What `author` knows once it has heard another member's counters."""
    merged = tuple(map(max, zip_longest(own, heard[:MAX_AUTHORS], fillvalue=0)))
    if author < len(own) and own[author] % 2 and merged[author] > own[author] + 1:
        # Only this author can have counted so far, before it lost its counters. Its new stop must be greater.
        return stop(merged, author)
    return merged
