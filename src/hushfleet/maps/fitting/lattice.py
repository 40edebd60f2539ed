"""The square lattice that suits a map best. It gives the lanes of the open floor."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushfleet.maps.fitting.free_space import FreeSpace, Point

_TURN_GAIN = 108  # per cent: a lattice at an angle to the image must be this good
_OFFSETS = 8  # tried along each axis
_MOST_TRIED = 6000  # vertices of a large map by which a lattice is judged


class Lattice(NamedTuple):
    along: Point  # one lane; the other is at a right angle to it
    offset: Point


def best_lattices(space: FreeSpace) -> list[Lattice]:
    """The best first."""
    stride = space.limits.stride
    offsets = [stride * index // _OFFSETS for index in range(_OFFSETS)]

    def ranked(along: Point, shifts: list[int]) -> list[tuple[int, Lattice]]:
        lattices = [Lattice(along, (x, y)) for x in shifts for y in shifts]
        return sorted(((_worth(space, lattice), lattice) for lattice in lattices), reverse=True)

    best = ranked((stride, 0), offsets)
    if turns := _turns(space):
        turned = ranked(max(ranked(along, offsets[::4])[0] for along in turns)[1].along, offsets)
        if 100 * turned[0][0] > _TURN_GAIN * best[0][0]:
            best = turned
    return [lattice for _, lattice in best]


def lattice_lanes(space: FreeSpace, lattice: Lattice) -> list[tuple[Point, Point]]:
    points = _points(space, lattice)
    lanes = []
    for way, clear in zip(_ways(lattice), _centred(space, lattice, points), strict=True):
        lanes += [((x, y), (x + way[0], y + way[1])) for x, y in points[clear].tolist()]
    return lanes


def _turns(space: FreeSpace) -> list[Point]:
    """Lanes at every angle that are no shorter than the stride."""
    stride = space.limits.stride
    most = stride * 5 // 7
    turns = [(math.isqrt(stride**2 - y * y - 1) + 1, y) for y in range(-most, most + 1) if abs(y) > 0]
    return [(x, y) for x, y in turns[:: 1 + stride // 32] if x * x + y * y <= space.limits.longest]


def _ways(lattice: Lattice) -> tuple[Point, Point]:
    x, y = lattice.along
    return (x, y), (-y, x)


def _points(space: FreeSpace, lattice: Lattice) -> NDArray[np.int64]:
    """[rows, columns, 2], with some beyond the map on each side."""
    ways, (height, width) = np.array(_ways(lattice)), space.room.shape
    extent = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ ways.T // (ways[0] @ ways[0])
    columns, rows = (np.arange(axis.min() - 2, axis.max() + 2) for axis in extent.T)
    return np.stack(np.meshgrid(columns, rows), axis=-1) @ ways + lattice.offset


def _lane_room(space: FreeSpace, starts: NDArray[np.int64], way: Point, samples: int) -> NDArray[np.int16]:
    steps = (2 * np.outer(np.arange(samples + 1), way) + samples) // (2 * samples)
    return space.room_at(starts[..., None, :] + steps).min(axis=-1)


def _worth(space: FreeSpace, lattice: Lattice) -> int:
    """The floor that its lanes serve, with more for those that are far from walls."""
    points = _points(space, lattice).reshape(-1, 2)
    every = 1 + space.room.size // (_MOST_TRIED * space.limits.stride**2)
    points = points[::every]
    points = points[space.room_at(points) >= space.limits.usual]
    room = np.concatenate([_lane_room(space, points, way, 4) for way in _ways(lattice)]).astype(np.int64)
    lanes = int((room + 2 * space.limits.ample)[room >= space.limits.usual].sum())
    return lanes * (lattice.along[0] ** 2 + lattice.along[1] ** 2)


def _centred(space: FreeSpace, lattice: Lattice, points: NDArray[np.int64]) -> list[NDArray[np.bool_]]:
    """For each way, the lanes to keep. One that has none beside it must be in the middle of its gap."""
    limits, ways, kept = space.limits, _ways(lattice), []
    # Samples are a unit apart and rounded, so the true clearance may be up to a unit less.
    needed = max(limits.usual, (math.isqrt(limits.to_turn) + 2) ** 2)
    rooms = [_lane_room(space, points, way, limits.stride) for way in ways]
    east, south = (room >= needed for room in rooms)
    square = east & south & np.roll(east, -1, axis=0) & np.roll(south, -1, axis=1)
    for axis, (way, room) in enumerate(zip(ways, rooms, strict=True)):
        clear = room >= needed
        alone = clear & ~square & ~np.roll(square, 1, axis=axis)
        aside = np.outer(np.arange(-3, 4), ways[1 - axis]) // 8
        best = _lane_room(space, points[alone][:, None] + aside, way, limits.stride).max(axis=1)
        clear[alone] = 5 * room[alone].astype(np.int64) >= 4 * best.astype(np.int64)
        kept.append(clear)
    return kept
