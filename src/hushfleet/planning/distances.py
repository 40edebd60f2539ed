"""Shortest distances to goals, remembered for the roadmaps that were used last."""

import threading
from functools import cached_property

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.planning.bfs import SWEEP_WIDTH, flood, reverse_lanes, sweep
from hushfleet.planning.vocabulary import Ints

MAX_TABLE_ENTRIES = 2**30  # goals times vertices, at two bytes each
_KEPT_ENTRIES = 2**25
_KEPT_ROADMAPS = 4
_MIN_SWEPT_GOALS = 16
_MAX_SWEPT_VERTICES = 2**18


class Atlas:
    """A roadmap's distance tables, each filled when its goal is first asked for."""

    def __init__(self, roadmap: Roadmap) -> None:
        self.roadmap = roadmap
        self.exits = np.ascontiguousarray(roadmap.neighbours, np.int32)
        lanes_in = np.bincount(self.exits.ravel() - NO_VERTEX, minlength=2)[1:]
        self._entrances = np.full((len(roadmap), max(4, int(lanes_in.max()))), len(roadmap), np.uint32)
        self._queue = np.zeros(len(roadmap), np.uint32)
        reverse_lanes(self.exits, self._entrances, self._queue)
        self.distances = np.empty((0, len(roadmap) + 1), np.uint16)
        self._row_of: dict[int, int] = {}
        self._sweeps_pay = len(roadmap) <= _MAX_SWEPT_VERTICES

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
            for first in range(0, len(missing), SWEEP_WIDTH):
                some, row = missing[first : first + SWEEP_WIDTH], len(self._row_of)
                self._fill(np.array(some, np.int64), self.distances[row:])
                self._row_of.update(zip(some, range(row, row + len(some)), strict=True))
        return self._row_of

    def _fill(self, goals: Ints, rows: Ints) -> None:
        if self._sweeps_pay and len(goals) >= _MIN_SWEPT_GOALS and self.roadmap.grid is not None:
            # A sweep for all the goals costs about as much as a flood for one.
            if sweep(self._entrances, self._corner_orders, goals, rows, self._block, len(goals)):
                return
            self._sweeps_pay = False  # a winding map, such as a maze
        flood(self._entrances, goals, rows, self._queue)

    @cached_property
    def _corner_orders(self) -> Ints:
        grid = self.roadmap.vertex_at
        assert grid is not None
        views = (grid, grid[::-1, ::-1], grid[:, ::-1], grid[::-1])
        return np.array([view[view != NO_VERTEX] for view in views], np.uint32)

    @cached_property
    def _block(self) -> Ints:
        return np.empty((len(self.exits) + 1, SWEEP_WIDTH), np.uint16)

    def _start_afresh(self, goals: int) -> None:
        vertices = len(self.exits)
        check_table_size(goals, vertices)
        self._row_of = {}
        if goals > len(self.distances):
            rows = max(goals, min(vertices, _KEPT_ENTRIES // vertices))
            self.distances = np.empty((rows, vertices + 1), np.uint16)


def check_table_size(goals: int, vertices: int) -> None:
    if goals * vertices > MAX_TABLE_ENTRIES:
        raise InputError(
            f"{goals:,} goals on {vertices:,} vertices is over the limit of {MAX_TABLE_ENTRIES:,} for "
            "their product; use larger cells or fewer goals"
        )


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
    others = [other for other in atlases if other is not atlas and other.distances.size <= 2 * _KEPT_ENTRIES]
    _recent.atlases = [atlas, *others][:_KEPT_ROADMAPS]
    return atlas
