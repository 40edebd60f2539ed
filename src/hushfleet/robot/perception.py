"""Reading a laser scan: where robots are, and which vertices are open."""

import math

import numpy as np

from hushfleet.config.scenario import Base
from hushfleet.maps import NO_VERTEX
from hushfleet.robot.controller import MIN_HITS
from hushfleet.robot.geometry import Point, Pose, in_lane
from hushfleet.robot.world_adapter import Measurement
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.rules import CLOSED, OPEN, ROBOT

SURFACE_GAP_M = 0.1  # neighbouring hits that are farther apart lie on different things


def sightings(floor: Floor, base: Base, here: int, reach: int, measurement: Measurement) -> dict[int, int]:
    """What is on each vertex in sight, nearest first. Hits are in the map frame, in the order of the rays.

    A vertex is taken if something is in the lane to it; mapped walls never are. What is wider than a base
    closes the vertex. All else passes for a robot with no signal, until it has stood there for too long.
    A vertex that the laser is blind to is not in sight.
    """
    _, laser, hits, blind = measurement
    xy, half_width = floor.roadmap.xy, base.radius + base.margin
    surface, widths = _surfaces(hits)
    narrow = _could_be_robot(widths, base)[surface]
    seen, frontier = {here: OPEN}, [here]
    for _ in range(reach):
        lanes = [(start, end) for start in frontier for end in floor.sight_lines[start].tolist()]
        frontier = []
        for start, end in lanes:
            if end == NO_VERTEX or end in seen or _is_blind_to(tuple(xy[end]), base.radius, laser, blind):
                continue
            in_the_way = in_lane(hits, tuple(xy[start]), tuple(xy[end]), half_width)
            in_front = surface[in_lane(hits, laser.point, tuple(xy[end]), base.margin / 2)]
            taken = np.count_nonzero(in_the_way) >= MIN_HITS
            if start != here and set(in_front).difference(surface[in_the_way] if taken else ()):
                continue  # hidden, or mostly so
            if taken:
                seen[end] = ROBOT if narrow[in_the_way].mean() >= 0.5 else CLOSED
            else:
                seen[end] = OPEN
                frontier.append(end)
    del seen[here]
    return seen


def robots_in_sight(base: Base, laser: Pose, hits: np.ndarray) -> np.ndarray:
    """The centres, as complex numbers, of the things that are no wider than a base."""
    surface, widths = _surfaces(hits)
    origin, centres = complex(*laser.point), []
    for narrow in np.flatnonzero(_could_be_robot(widths, base)):
        if len(face := hits[surface == narrow] - origin) >= MIN_HITS:
            # Seen from afar, the lit half of a disc lies pi / 4 of its radius in front of its centre.
            centres.append(origin + face.mean() * (1 + math.pi / 4 * base.radius / abs(face.mean())))
    return np.array(centres, np.complex128)


def _is_blind_to(centre: Point, radius: float, laser: Pose, blind: np.ndarray) -> bool:
    if not len(blind):
        return False
    half_angle = math.atan2(radius, math.dist(laser.point, centre))
    return bool(np.any(np.cos(blind - laser.yaw - laser.bearing(centre)) > math.cos(half_angle)))


def _could_be_robot(widths: np.ndarray, base: Base) -> np.ndarray:
    return widths <= 2 * base.radius + base.margin


def _surfaces(hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of the unbroken surface that each hit lies on, and the distance between each one's ends."""
    firsts = np.flatnonzero(abs(hits - np.roll(hits, 1)) > SURFACE_GAP_M)
    if not len(firsts):
        return np.zeros(len(hits), np.intp), np.array([math.inf])
    # Hits before the first break belong to the last surface, which runs on across the scan's seam.
    surface = (np.searchsorted(firsts, np.arange(len(hits)), "right") - 1) % len(firsts)
    return surface, abs(hits[firsts] - hits[np.roll(firsts, -1) - 1])
