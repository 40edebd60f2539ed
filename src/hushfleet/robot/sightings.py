"""What a base's laser says of the vertices around it."""

import numpy as np

from hushfleet.config.base import Base
from hushfleet.maps import NO_VERTEX
from hushfleet.robot.world_adapter import Measurement
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.rules import CLOSED, OPEN, ROBOT

MIN_HITS = 2  # one stray return closes no lane
LEFT_SHARE = 0.25  # of a lane: a robot that has come so far on its planned move is taken to have made it
FARTHEST_SHARE = 0.75  # of the longest lane: a robot that is further from every vertex is on none


def sightings(
    floor: Floor, base: Base, here: int, reach: int, measurement: Measurement, arrivals: dict[int, int]
) -> dict[int, int]:
    """What is on each vertex in sight, nearest first.

    A vertex is closed if something that is neither mapped nor a robot lies in the lane to it. A vertex that
    is hidden, or that the laser is blind to, is not in sight. `arrivals` maps the vertices that the blueprint
    has robots enter at this step to those that they come from.
    """
    starts, ends = _lanes_around(floor, here, reach + 1)
    if not ends:
        return {}
    points = floor.roadmap.xy[[starts, ends]] @ np.array([1, 1j])
    taken = _taken(floor, base, ends, points, measurement, arrivals)
    clearance = base.half_width + base.margin / 2
    closed = (
        _in_lanes(measurement.foreign, points[0], points[1], clearance).sum(axis=1) >= MIN_HITS
    ).tolist()
    laser, screens = complex(*measurement.laser.point), np.append(measurement.hits, measurement.faces)
    hidden = _in_lanes(screens, np.array([laser]), points[1], base.margin / 2).any(axis=1).tolist()
    blind = _blind_to(points[1] - laser, base.radius, measurement.blind).tolist()

    seen, moves = {here: OPEN}, {here: 0}
    for lane, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if end in seen or seen.get(start, CLOSED) == CLOSED or moves[start] == reach or blind[lane]:
            continue
        if closed[lane] and measurement.disturbed:
            continue  # it may be the person who walks by
        if closed[lane] or end in taken or start == here or not hidden[lane]:
            seen[end] = ROBOT if end in taken else CLOSED if closed[lane] else OPEN
            moves[end] = moves[start] + 1
    del seen[here]
    return seen


def _lanes_around(floor: Floor, here: int, reach: int) -> tuple[list[int], list[int]]:
    """The starts and ends of the lanes that lead away from a vertex, nearest first."""
    starts: list[int] = []
    ends: list[int] = []
    frontier, passed = [here], {here, NO_VERTEX}
    for _ in range(reach):
        first = len(ends)
        for start, row in zip(frontier, floor.sight_lines[frontier].tolist(), strict=True):
            ends += (onward := [end for end in row if end not in passed])
            starts += [start] * len(onward)
        frontier = list(dict.fromkeys(ends[first:]))
        passed.update(frontier)
    return starts, ends


def _taken(
    floor: Floor, base: Base, ends: list[int], points: np.ndarray, seen: Measurement, arrivals: dict[int, int]
) -> set[int]:
    """Each robot takes one vertex. One that stands between two takes both, since neither has room left."""
    taken: set[int] = set()
    farthest = FARTHEST_SHARE * abs(points[1] - points[0]).max()
    planned = floor.roadmap.xy[list(arrivals.items())] @ np.array([1, 1j]) if arrivals else None
    for centre, radius, standing in zip(seen.robots, seen.radii, seen.moves == 0, strict=True):
        distances = abs(points[1] - centre)
        if distances.min() > farthest:
            continue
        vertex = ends[distances.argmin()]
        if standing:
            taken.update(
                ends[lane] for lane in np.flatnonzero(distances < radius + base.half_width + base.margin)
            )
        elif planned is not None:
            along = (centre - planned[:, 1]) / (planned[:, 0] - planned[:, 1])
            on_its_way = (abs(along.real - 0.5) < 0.5 - LEFT_SHARE) & (abs(along.imag) < LEFT_SHARE)
            vertex = list(arrivals)[on_its_way.argmax()] if on_its_way.any() else vertex
        taken.add(vertex)
    return taken


def _in_lanes(hits: np.ndarray, starts: np.ndarray, ends: np.ndarray, half_width: float) -> np.ndarray:
    """For each lane, which hits are in the way of a disc that slides along it."""
    lengths = abs(ends - starts)[:, None]
    local = (hits - starts[:, None]) * (np.conj(ends - starts)[:, None] / lengths)
    return (local.real > 0) & (
        (local.real - np.minimum(local.real, lengths)) ** 2 + local.imag**2 < half_width**2
    )


def _blind_to(offsets: np.ndarray, radius: float, blind: np.ndarray) -> np.ndarray:
    half_angles = np.arctan2(radius, abs(offsets))[:, None]
    return (np.cos(blind - np.angle(offsets)[:, None]) > np.cos(half_angles)).any(axis=1)
