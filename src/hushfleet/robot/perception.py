"""Telling the things in a laser scan apart: mapped walls, teammates, people who walk, and the rest.

Points are complex numbers in the map frame. A scan's points come one for each degree, NaN without a return.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from hushfleet.config.base import Base
from hushfleet.kernels import inline_kernel, kernel
from hushfleet.robot.geometry import DEGREES, STRAY_DEGREES, degree_of, length
from hushfleet.robot.scan_filter import is_near
from hushfleet.robot.walls import Walls, wall_distance

NOTHING, WALL, FOREIGN, ROBOT = range(4)  # what a ray has met
ONE_DEGREE = math.tau / DEGREES
SURFACE_GAP_M, SURFACE_GAP_RAD = (
    0.06,
    0.04,
)  # neighbouring hits that are farther apart lie on different things
WALL_M, WALL_RAD, WALL_MOST_M = 0.07, 0.02, 0.15  # a hit this near to a mapped wall is that wall
LONE_HIT_M = 1.7  # nearer than this, even a laser's turret returns two rays
MEDIAN_DEPTH = 0.87  # of its radius: how far the middle one of a circle's hits lies before its centre
STILL_M = 0.07  # how far a thing that stands may seem to move
SPEED_SPARE = 1.3  # a turret swings as its robot turns
WALKER_HITS = 3


class Teammate(NamedTuple):
    """How large a teammate looks and is, in metres."""

    widest: float  # that it can look
    turret: float  # the radius of its largest part at a laser's height
    reach: float  # from the middle of that to the farthest part of its body
    radius: float
    speed: float

    @classmethod
    def of(cls, base: Base) -> Teammate:
        """Without an outline, anything from the whole body down to its laser may be all that shows."""
        x, y, turret = max(base.outline or [(*base.laser[:2], base.radius)], key=lambda circle: circle[2])
        if box := base.box:
            reach = math.hypot(max(box.front - x, x - box.back), max(box.left - y, y - box.right))
        else:
            reach = base.radius + math.hypot(x, y)
        return cls(2 * base.radius + base.margin, turret, reach, base.radius, base.max_speed)


@inline_kernel
def _joined(points: np.ndarray, before: int, after: int, origin: complex) -> bool:
    return length(points[after] - points[before]) <= SURFACE_GAP_M + SURFACE_GAP_RAD * length(
        points[after] - origin
    )


@inline_kernel
def _surfaces(points: np.ndarray, origin: complex) -> tuple[np.ndarray, np.ndarray]:
    """The degrees with a hit, starting at a break, and where in them each unbroken surface starts."""
    met, count = np.empty(DEGREES, np.int64), 0
    for degree in range(DEGREES):
        if not math.isnan(points[degree].real):
            met[count], count = degree, count + 1
    first = 0
    while first < count and _joined(points, met[(first - 1) % count], met[first], origin):
        first += 1
    order, starts, surfaces = np.empty(count, np.int64), np.empty(count + 1, np.int64), 0
    for index in range(count):
        order[index] = met[(first + index) % count]
        if not index or not _joined(points, order[index - 1], order[index], origin):
            starts[surfaces], surfaces = index, surfaces + 1
    starts[surfaces] = count
    return order, starts[: surfaces + 1]


@inline_kernel
def _could_be_robot(
    points: np.ndarray, kinds: np.ndarray, surface: np.ndarray, origin: complex, widest: float
) -> bool:
    foreign = 0
    for degree in surface:
        foreign += kinds[degree] == FOREIGN
        if length(points[degree] - points[surface[0]]) > widest:
            return False
    if len(surface) > 1:
        return 2 * foreign > len(surface)
    # A surface that is seen edge-on falls into lone hits too, but each has a nearer one beside it.
    distance = length(points[surface[0]] - origin)
    for step in range(-STRAY_DEGREES, STRAY_DEGREES + 1):
        if length(points[(surface[0] + step) % DEGREES] - origin) < distance:
            return False
    return foreign > 0 and distance > LONE_HIT_M


@kernel
def classify(
    walls: Walls, points: np.ndarray, origin: complex, blur: float, teammate: Teammate
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What each ray has met; and the centres and radii of discs that hold the bodies of likely teammates.

    Whatever is not on the map and is no wider than a base passes for one. `blur` is the error in the yaw.
    """
    kinds = np.zeros(DEGREES, np.int64)
    order, starts = _surfaces(points, origin)
    for degree in order:
        near = min(WALL_M + (WALL_RAD + blur) * length(points[degree] - origin), WALL_MOST_M)
        kinds[degree] = WALL if wall_distance(walls, points[degree])[0] < near else FOREIGN
    centres, radii, sizes = np.empty(len(starts), np.complex128), np.empty(len(starts)), np.empty_like(starts)
    count = 0
    for number in range(len(starts) - 1):
        surface = order[starts[number] : starts[number + 1]]
        if not _could_be_robot(points, kinds, surface, origin, teammate.widest):
            continue
        for degree in surface:
            kinds[degree] = ROBOT
        face = (points[surface[len(surface) // 2]] + points[surface[(len(surface) - 1) // 2]]) / 2 - origin
        seen = min(
            (length(points[surface[-1]] - points[surface[0]]) + ONE_DEGREE * length(face)) / 2,
            teammate.turret,
        )
        centre = origin + face * (1 + MEDIAN_DEPTH * seen / length(face))
        # Of the parts of one robot, such as a turret and the posts around it, the largest stands for it.
        index = 0
        while index < count and length(centres[index] - centre) > teammate.reach:
            index += 1
        if index == count or len(surface) > sizes[index]:
            shown = seen / teammate.radius  # the more of a body shows, the less can stick out beyond it
            centres[index], sizes[index] = centre, len(surface)
            radii[index] = teammate.reach - shown * max(teammate.reach - teammate.radius, 0.0)
            count = max(count, index + 1)
    return kinds, centres[:count], radii[:count]


class Sweep(NamedTuple):
    """An earlier scan, to see what has moved since."""

    stamp: float
    origin: complex
    heading: complex
    points: np.ndarray
    robots: np.ndarray


@kernel
def moves_since(now: Sweep, earlier: Sweep, speed: float) -> np.ndarray:
    """Of each robot, from the nearest one then: 0 for next to nothing, and NaN if none was near enough."""
    moves = np.full(len(now.robots), complex(math.nan, 0.0))
    for index in range(len(moves)):
        least = STILL_M + SPEED_SPARE * speed * (now.stamp - earlier.stamp)
        for before in earlier.robots:
            move = now.robots[index] - before
            if length(move) < least:
                least = length(move)
                moves[index] = move * (least > STILL_M)
    return moves


@inline_kernel
def _was_clear(point: complex, earlier: Sweep) -> bool:
    local = (point - earlier.origin) / earlier.heading
    degree = degree_of(cmath.phase(local))
    for step in range(-STRAY_DEGREES, STRAY_DEGREES + 1):
        if length(earlier.points[(degree + step) % DEGREES] - earlier.origin) < length(local):
            return False
    return True


@kernel
def has_walker(
    now: Sweep, kinds: np.ndarray, earlier: Sweep, reach: float, blur: float, speed: float
) -> bool:
    """Whether something within reach has come into clear space faster than a teammate could."""
    count = 0
    for degree in range(DEGREES):
        point = now.points[degree]
        if kinds[degree] >= FOREIGN and length(point - now.origin) < reach:
            moved = (
                STILL_M
                + blur * length(point - now.origin)
                + SPEED_SPARE * speed * (now.stamp - earlier.stamp)
            )
            count += _was_clear(point, earlier) and not is_near(point, earlier.points, moved)
    return count >= WALKER_HITS
