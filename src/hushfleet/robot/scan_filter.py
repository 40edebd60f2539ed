"""Deciding what the gaps in a laser scan mean.

The lasers of the TurtleBot3 write 0 or NaN, or leave rays out, both where nothing is in range and where they
have failed. A gap is believed clear only if the neighbouring rays, the map and the last scans all allow it.
"""

import math
from collections import deque

import numpy as np

from hushfleet.robot.geometry import BEARINGS, DEGREES, Pose, Scan, degree_of, narrowed, widened
from hushfleet.robot.ray_casting import Walls

TOO_CLOSE_M = 0.05  # a gap between two returns this near to `range_min` is a surface that passes inside it

WALL_SHARE, WALL_REACH_M = 0.75, 3.0  # of `range_max`, and at most: a wall nearer than this must return
POSE_ERROR_M, POSE_ERROR_DEGREES = 0.12, 7
SUSPECT_DEGREES = 60  # how far along a gap, to each side, a missed wall casts doubt
FAILED_AFTER_SCANS = 5  # a bearing that misses a wall so many times running has failed, until it returns

MEMORY_SHARE, MEMORY_REACH_M = 0.9, 4.0  # as for walls: a thing nearer than this cannot have left the range
MEMORY_SCANS = 15
MOVED_M, MOVED_RAD = 0.25, 0.1  # how far a thing may seem to move from one scan to the next
THING_M = 0.6  # recent returns this near to one that has vanished belong to the same thing
MAX_VANISHED = 2000

_NO_DISCS = np.empty((0, 3))
_NO_POINTS = np.empty(0, np.complex128)


class ScanFilter:
    """Give it every scan of one laser, in order. Points are complex numbers in the map frame."""

    def __init__(self, walls: Walls) -> None:
        self._walls = walls
        self._scans = 0
        self._writes_infinity = False  # as REP 117 asks; then no gap means "nothing in range"
        self._returned_at = np.zeros(DEGREES, np.int64)  # the last scan with a return on each bearing
        self._misses = np.zeros(DEGREES, np.int64)
        self._recent: deque[np.ndarray] = deque([_NO_POINTS], maxlen=MEMORY_SCANS)
        self._vanished, self._vanished_at = _NO_POINTS, np.empty(0, np.int64)
        self.blind_degrees = 0
        # Loading the kernels at the first gap would stall a robot that is moving.
        walls.ranges(Pose(0.0, 0.0, 0.0), BEARINGS, 1.0, _NO_DISCS)

    def filter(self, scan: Scan, laser: Pose) -> Scan:
        """The scan with its gaps infinite where clear, finite where something is, and NaN where blind."""
        self._scans += 1
        self._writes_infinity |= bool(np.isposinf(scan.ranges).any())
        ranges = scan.by_degree()
        gap, returned = np.isnan(ranges), np.isfinite(ranges)
        self._returned_at[returned], self._misses[returned] = self._scans, 0
        hits = laser.placed(ranges[returned] * np.exp(1j * BEARINGS[returned]))
        self._track_vanished(hits, gap, laser, min(MEMORY_SHARE * scan.range_max, MEMORY_REACH_M))
        self._recent.append(hits)
        if not gap.any():
            self.blind_degrees = 0
            return scan
        if not (self._writes_infinity or scan.is_unreadable or scan.has_fixed_span):
            ranges[gap & ~self._suspect(gap, laser, scan.range_max)] = np.inf
        ranges[_too_close(ranges, gap, scan.range_min)] = scan.range_min
        # Only bearings that would pass for clear take a remembered range: blind ones must stay blind.
        local = laser.inverse().placed(self._vanished)
        with np.errstate(invalid="ignore"):
            np.minimum.at(ranges, degree_of(np.angle(local)), abs(local))
        self.blind_degrees = int(np.isnan(ranges).sum())
        return Scan(ranges, 0.0, math.tau / DEGREES, scan.range_min, scan.range_max)

    def _suspect(self, gap: np.ndarray, laser: Pose, range_max: float) -> np.ndarray:
        """The parts of gaps in which the laser has missed a wall of the map, even if the pose is off."""
        reach = min(WALL_SHARE * range_max, WALL_REACH_M)
        walled = np.ones(DEGREES, np.bool_)
        for shift in POSE_ERROR_M * np.array([1, 1j, -1, -1j]):
            shifted = Pose(laser.x + shift.real, laser.y + shift.imag, laser.yaw)
            walled &= np.isfinite(self._walls.ranges(shifted, BEARINGS, reach, _NO_DISCS))
        missed = gap & narrowed(walled, POSE_ERROR_DEGREES)
        failed = self._misses >= FAILED_AFTER_SCANS
        self._misses = np.where(missed | failed, self._misses + 1, 0)
        suspect = gap & (missed | failed)
        if not suspect.any():
            return suspect
        runs = _runs(gap)
        return gap & np.isin(runs, runs[suspect]) & widened(suspect, SUSPECT_DEGREES)

    def _track_vanished(self, hits: np.ndarray, gap: np.ndarray, laser: Pose, reach: float) -> None:
        """A thing that vanished into a gap is still there, until a ray that has worked since looks at it."""

        def bearings(points: np.ndarray) -> np.ndarray:
            return degree_of(np.angle(points - origin) - laser.yaw)

        def in_gap(points: np.ndarray) -> np.ndarray:
            return gap[bearings(points)] & (abs(points - origin) < reach)

        origin = complex(*laser.point)
        points, since = self._vanished, self._vanished_at
        lost = self._recent[-1][in_gap(self._recent[-1])]
        lost = lost[_distances(lost, hits) > MOVED_M + MOVED_RAD * abs(lost - origin)]
        if len(lost):
            # A thing that turns into a gap goes bit by bit, so the last scan held only its edge.
            earlier = np.unique(np.concatenate(self._recent).round(2))
            lost = earlier[_distances(earlier, lost) < THING_M]
            points, since = np.append(points, lost), np.append(since, np.full(len(lost), self._scans))
        kept = in_gap(points) & (self._returned_at[bearings(points)] < since)
        self._vanished, self._vanished_at = points[kept][-MAX_VANISHED:], since[kept][-MAX_VANISHED:]


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each point to the nearest of the others."""
    return abs(points[:, None] - others).min(axis=1, initial=np.inf)


def _runs(gap: np.ndarray) -> np.ndarray:
    """A number for each bearing, which is the same all along a gap, even across the scan's seam."""
    return np.cumsum(~gap) % max(np.count_nonzero(~gap), 1)


def _too_close(ranges: np.ndarray, gap: np.ndarray, range_min: float) -> np.ndarray:
    edges = ranges[~gap] <= range_min + TOO_CLOSE_M
    if not edges.any():
        return np.zeros(DEGREES, np.bool_)
    runs = _runs(gap)
    # A surface that is too close hides less than half of the view; a wider gap is the view around it.
    return gap & edges[runs - 1] & edges[runs] & (np.bincount(runs)[runs] < DEGREES // 2)
