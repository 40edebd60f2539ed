"""Shortest distances to goals, remembered for the roadmaps that were used last."""

import threading
from functools import cached_property

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.planning.jit import MAX_STEPS, Ints, entry
from hushfleet.planning.primitives import fill

UNREACHABLE = 2**16 - 1
MAX_TABLE_ENTRIES = 2**30  # goals times vertices, at two bytes each
_KEPT_ENTRIES = 2**25
_KEPT_ROADMAPS = 4
_ENTRIES_PER_CALL = 2**24  # Ctrl-C is noticed between calls


class Atlas:
    """A roadmap's distance tables, each filled when its goal is first asked for."""

    def __init__(self, roadmap: Roadmap) -> None:
        self.roadmap = roadmap
        self.exits = np.ascontiguousarray(roadmap.neighbours, np.int32)
        lanes_in = np.bincount(self.exits.ravel() - NO_VERTEX, minlength=2)[1:]
        self._entrances = np.empty((len(roadmap), max(1, lanes_in.max())), np.uint32)
        self._queue = np.zeros(len(roadmap) + 1, np.uint32)
        _reverse_lanes(self.exits, self._entrances, self._queue)
        self.distances = np.empty((0, len(roadmap)), np.uint16)
        self._row_of: dict[int, int] = {}

    @cached_property
    def two_way(self) -> bool:
        """Whether every lane can be driven in both directions."""
        if self.roadmap.grid is not None:
            return True
        origins, slots = np.nonzero(self.exits != NO_VERTEX)
        return bool((self.exits[self.exits[origins, slots]] == origins[:, None]).any(axis=1).all())

    def rows(self, goals: list[int]) -> dict[int, int]:
        """Each goal's row of `distances`. Rows stay valid until the next call."""
        missing = [goal for goal in goals if goal not in self._row_of]
        if missing:
            missing = list(dict.fromkeys(missing))
            if len(self._row_of) + len(missing) > len(self.distances):
                missing = list(dict.fromkeys(goals))
                self._start_afresh(len(missing))
            batch = max(1, _ENTRIES_PER_CALL // len(self.exits))
            for first in range(0, len(missing), batch):
                some, row = missing[first : first + batch], len(self._row_of)
                _flood(self._entrances, np.array(some, np.int64), self.distances[row:], self._queue)
                self._row_of.update(zip(some, range(row, row + len(some)), strict=True))
        return self._row_of

    def _start_afresh(self, goals: int) -> None:
        vertices = len(self.exits)
        if goals * vertices > MAX_TABLE_ENTRIES:
            raise InputError(
                f"{goals:,} goals on {vertices:,} vertices is over the limit of {MAX_TABLE_ENTRIES:,} for "
                "their product; use larger cells or fewer goals"
            )
        self._row_of = {}
        if goals > len(self.distances):
            rows = max(goals, min(vertices, _KEPT_ENTRIES // vertices))
            self.distances = np.empty((rows, vertices), np.uint16)


class _Recent(threading.local):
    def __init__(self) -> None:
        self.atlases: list[Atlas] = []


_recent = _Recent()


def atlas_of(roadmap: Roadmap) -> Atlas:
    """This thread's atlas of a roadmap. Roadmaps with the same lanes share one."""
    atlases = _recent.atlases
    if atlases and atlases[0].roadmap is roadmap:
        return atlases[0]
    known = (atlas for atlas in atlases if np.array_equal(atlas.exits, roadmap.neighbours))
    atlas = next(known, None) or Atlas(roadmap)
    atlas.roadmap = roadmap
    others = [other for other in atlases if other is not atlas and other.distances.size <= _KEPT_ENTRIES]
    _recent.atlases = [atlas, *others][:_KEPT_ROADMAPS]
    return atlas


@entry
def _reverse_lanes(exits: Ints, entrances: Ints, counts: Ints) -> None:
    """Spare slots point back at their own vertex, so that flooding need not test for them."""
    for vertex in range(len(exits)):
        fill(entrances[vertex], vertex)
    for vertex in range(len(exits)):
        for onto in exits[vertex]:
            if onto != NO_VERTEX:
                entrances[onto, counts[onto]] = vertex
                counts[onto] += 1


@entry
def _flood(entrances: Ints, goals: Ints, distances: Ints, queue: Ints) -> None:
    """Breadth-first search from each goal. Unsigned indices spare numba's test for negative ones."""
    one = np.uint64(1)
    for row in range(len(goals)):
        distance = distances[row]
        fill(distance, UNREACHABLE)
        distance[goals[row]], queue[0] = 0, goals[row]
        head, tail, steps = np.uint64(0), one, 0
        while head < tail and steps < MAX_STEPS:
            steps += 1
            ring_end = tail
            while head < ring_end:
                vertex = queue[head]
                head += one
                for slot in range(entrances.shape[1]):
                    before = entrances[vertex, slot]
                    if distance[before] == UNREACHABLE:
                        distance[before] = steps
                        queue[tail] = before
                        tail += one
