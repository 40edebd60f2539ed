"""Deciding what the gaps in a laser scan mean.

The lasers of the TurtleBot3 write 0 or NaN, or leave rays out, both where nothing is in range and where they
have failed. A gap is believed clear only if the neighbouring rays, the map and the last scans all allow it.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inline_kernel, kernel
from hushfleet.robot.geometry import DEGREES, NO_POINTS, RAYS, Pose, Scan, degree_of, length, widened
from hushfleet.robot.walls import Walls, wall_range

TOO_CLOSE_M = 0.05  # a gap between two returns this near to `range_min` is a surface that passes inside it

WALL_SHARE, WALL_REACH_M = 0.75, 3.0  # of `range_max`, and at most: a wall nearer than this must return
POSE_ERROR_M, POSE_ERROR_DEGREES = 0.12, 7
SUSPECT_DEGREES = 60  # how far along a gap, to each side, a missed wall casts doubt
FAILED_AFTER_SCANS = 5  # a bearing that misses a wall so many times running has failed, until it returns

MEMORY_SHARE, MEMORY_REACH_M = 0.9, 4.0  # as for walls: a thing nearer than this cannot have left the range
MEMORY_SCANS = 15
MOVED_M, MOVED_RAD = 0.25, 0.1  # how far a thing may seem to move from one scan to the next
FLICKER_SCANS = 3  # a thing that is seen again within these had not vanished
THING_M = 0.6  # recent returns this near to one that has vanished belong to the same thing
MAX_VANISHED = 40


class Vanished(NamedTuple):
    scan: int
    last_seen: np.ndarray
    points: np.ndarray  # with those of earlier scans


class ScanFilter:
    """Give it every scan of one laser, in order. Points are complex numbers in the map frame."""

    def __init__(self, walls: Walls) -> None:
        self._walls = walls
        self._scans = 0
        self._writes_infinity = False  # as REP 117 asks; then no gap means "nothing in range"
        self._returned_at = np.zeros(DEGREES, np.int64)  # the last scan with a return on each bearing
        self._misses = np.zeros(DEGREES, np.int64)
        self._recent: deque[np.ndarray] = deque([NO_POINTS], maxlen=MEMORY_SCANS)
        self._vanished: list[Vanished] = []
        self.blind_degrees = 0

    def filter(self, scan: Scan, ranges: np.ndarray, hits: np.ndarray, laser: Pose, blur: float) -> None:
        """Make the gaps in a scan's `by_degree` infinite where clear and finite where something is.

        Blind ones stay NaN. `hits` are its returns, and the laser turned by `blur` to each side in its sweep.
        """
        self._scans += 1
        self._writes_infinity = self._writes_infinity or bool((scan.ranges == np.inf).any())
        gap, returned = np.isnan(ranges), np.isfinite(ranges)
        self._returned_at[returned], self._misses[returned] = self._scans, 0
        origin, heading = complex(*laser.point), cmath.rect(1, laser.yaw)
        if gap.any():
            reach = min(MEMORY_SHARE * scan.range_max, MEMORY_REACH_M)
            self._track_vanished(hits, gap, origin, heading, reach)
            _fill_too_close(ranges, scan.range_min)
            if not (self._writes_infinity or scan.is_unreadable or scan.has_fixed_span):
                limits = scan.range_min, min(WALL_SHARE * scan.range_max, WALL_REACH_M)
                degrees = POSE_ERROR_DEGREES + min(round(math.degrees(blur)), SUSPECT_DEGREES)
                _judge_by_map(ranges, self._misses, self._walls, origin, heading, limits, degrees)
            for vanished in self._vanished:
                _recall(ranges, (vanished.points - origin) / heading)
        else:
            self._vanished.clear()
        self._recent.append(hits)
        self.blind_degrees = int(np.count_nonzero(np.isnan(ranges)))

    def _track_vanished(
        self, hits: np.ndarray, gap: np.ndarray, origin: complex, heading: complex, reach: float
    ) -> None:
        """A thing that vanished into a gap is still there, until a ray that has worked since looks at it."""
        lost = _unexplained(_hidden(self._recent[-1], gap, origin, heading, reach), hits, origin)
        if len(lost):
            # A thing that turns into a gap goes bit by bit, so the last scan held only its edge.
            earlier = np.concatenate(self._recent)
            earlier = earlier[near_any(earlier, lost, THING_M)]
            self._vanished.append(Vanished(self._scans, lost, np.unique(earlier.round(2))))
        kept = []
        for scan, last_seen, points in self._vanished[-MAX_VANISHED:]:
            if self._scans - scan <= FLICKER_SCANS and not len(_unexplained(last_seen, hits, origin)):
                continue
            if len(left := _hidden(points, gap & (self._returned_at < scan), origin, heading, reach)):
                kept.append(Vanished(scan, last_seen, left))
        self._vanished = kept


@kernel
def _hidden(
    points: np.ndarray, gap: np.ndarray, origin: complex, heading: complex, reach: float
) -> np.ndarray:
    """The points within reach that lie in a gap."""
    found, count = np.empty_like(points), 0
    for point in points:
        if length(point - origin) < reach and gap[degree_of(cmath.phase((point - origin) / heading))]:
            found[count], count = point, count + 1
    return found[:count]


@inline_kernel
def is_near(point: complex, others: np.ndarray, metres: float) -> bool:
    for other in others:
        if (point.real - other.real) ** 2 + (point.imag - other.imag) ** 2 <= metres**2:
            return True
    return False


@kernel
def _unexplained(points: np.ndarray, hits: np.ndarray, origin: complex) -> np.ndarray:
    """The points that cannot have moved to any of the hits."""
    found, count = np.empty_like(points), 0
    for point in points:
        if not is_near(point, hits, MOVED_M + MOVED_RAD * length(point - origin)):
            found[count], count = point, count + 1
    return found[:count]


@kernel
def near_any(points: np.ndarray, others: np.ndarray, metres: float) -> np.ndarray:
    near = np.empty(len(points), np.bool_)
    for index in range(len(points)):
        near[index] = is_near(points[index], others, metres)
    return near


@kernel
def _recall(ranges: np.ndarray, points: np.ndarray) -> None:
    """Only bearings that would pass for clear take a remembered range: blind ones must stay blind."""
    for point in points:
        degree = degree_of(cmath.phase(point))
        if length(point) < ranges[degree]:
            ranges[degree] = length(point)


@kernel
def _fill_too_close(ranges: np.ndarray, range_min: float) -> None:
    """Join two returns that are nearly too close by a flat surface, across the gap between them."""
    for before in range(DEGREES):
        if not ranges[before] <= range_min + TOO_CLOSE_M:
            continue
        # A surface that is too close hides less than half of the view; a wider gap is the view around it.
        width = 1
        while width <= DEGREES // 2 and math.isnan(ranges[(before + width) % DEGREES]):
            width += 1
        after = (before + width) % DEGREES
        if width < DEGREES // 2 and ranges[after] <= range_min + TOO_CLOSE_M:
            start, end = ranges[before] * RAYS[before], ranges[after] * RAYS[after]
            for step in range(1, width):
                degree = (before + step) % DEGREES
                crossing = (start * end.conjugate()).imag / (RAYS[degree] * (end - start).conjugate()).imag
                ranges[degree] = min(crossing, range_min)


@inline_kernel
def _is_walled(walls: Walls, origin: complex, direction: complex, reach: float) -> bool:
    """Whether the ray meets a wall, even if the pose is off."""
    for side in range(4):
        shifted = origin + POSE_ERROR_M * RAYS[side * DEGREES // 4]
        if wall_range(walls, shifted, direction, reach) > reach:
            return False
    return True


@kernel
def _judge_by_map(
    ranges: np.ndarray,
    misses: np.ndarray,
    walls: Walls,
    origin: complex,
    heading: complex,
    limits: tuple[float, float],
    error_degrees: int,
) -> None:
    """Clear the gaps, but for their parts in which the laser has missed a wall of the map."""
    (range_min, reach), gap, unwalled = limits, np.empty(DEGREES, np.bool_), np.zeros(DEGREES, np.bool_)
    for degree in range(DEGREES):
        gap[degree] = math.isnan(ranges[degree])
        if gap[degree]:
            wall = wall_range(walls, origin, heading * RAYS[degree], range_min + TOO_CLOSE_M)
            if wall < math.inf:  # such as a door frame beside the robot
                ranges[degree], gap[degree] = min(wall, range_min), False
    near_gap = widened(gap, error_degrees)
    for degree in range(DEGREES):
        unwalled[degree] = near_gap[degree] and not _is_walled(walls, origin, heading * RAYS[degree], reach)
    excused = widened(unwalled, error_degrees)
    for degree in range(DEGREES):
        missed = misses[degree] >= FAILED_AFTER_SCANS or (gap[degree] and not excused[degree])
        misses[degree] = misses[degree] + 1 if missed else 0
    doubted = np.zeros(DEGREES, np.bool_)
    for way in (1, -1):
        left = 0
        for step in range(2 * DEGREES):  # twice round, to run on across the scan's seam
            degree = way * step % DEGREES
            left = 0 if not gap[degree] else SUSPECT_DEGREES + 1 if misses[degree] else max(left - 1, 0)
            doubted[degree] |= left > 0
    for degree in range(DEGREES):
        if gap[degree] and not doubted[degree]:
            ranges[degree] = math.inf
