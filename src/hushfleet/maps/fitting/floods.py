"""Floods over the free space: which vertex is nearest, and how wide the best way out is."""

import heapq
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import kernel
from hushfleet.maps.fitting.free_space import FreeSpace, Point
from hushfleet.maps.roadmap import NO_VERTEX

STRAIGHT, DIAGONAL = 5, 7  # the distances between neighbouring blocks
FAR = 2**29


class Regions(NamedTuple):
    """For each block, the vertex that a robot would reach first from there."""

    owner: np.ndarray  # NO_VERTEX if it would reach none
    distance: np.ndarray  # FAR likewise
    stride: int  # as such a distance


def regions_of(space: FreeSpace, points: list[Point]) -> Regions:
    owner = np.full(space.spot_room.shape, NO_VERTEX, np.int32)
    columns, rows = (np.array(points, np.int64).reshape(-1, 2) // space.block).T
    owner[rows, columns] = np.arange(len(points))
    distance = np.where(owner == NO_VERTEX, np.int32(FAR), np.int32(0))
    _spread(space.spot_room >= space.limits.to_drive, owner, distance, rows * owner.shape[1] + columns)
    return Regions(owner, distance, STRAIGHT * space.limits.stride // space.block)


def unserved(space: FreeSpace, regions: Regions) -> np.ndarray:
    """The blocks that a robot fits, but that are far from every vertex."""
    return (space.spot_room >= space.limits.to_drive) & (regions.distance > 2 * regions.stride)


@kernel
def _spread(passable: np.ndarray, owner: np.ndarray, distance: np.ndarray, front: np.ndarray) -> None:
    height, width = passable.shape[0], passable.shape[1]
    queue, waiting = np.empty(passable.size + 1, np.int32), np.zeros(passable.size, np.bool_)
    for index in range(len(front)):
        queue[index], waiting[front[index]] = front[index], True
    head, tail = 0, len(front)
    while head != tail:
        y, x = queue[head] // width, queue[head] % width
        waiting[queue[head]] = False
        head = (head + 1) % len(queue)
        for row in range(max(y - 1, 0), min(y + 2, height)):
            for column in range(max(x - 1, 0), min(x + 2, width)):
                farther = distance[y, x] + (STRAIGHT if row == y or column == x else DIAGONAL)
                if passable[row, column] and farther < distance[row, column]:
                    distance[row, column], owner[row, column] = farther, owner[y, x]
                    at = row * width + column
                    if not waiting[at]:
                        queue[tail], waiting[at] = at, True
                        tail = (tail + 1) % len(queue)


@kernel
def _lack(room: np.ndarray, x: int, y: int) -> int:
    return -1 * room[y, x]


@kernel
def narrowest_on_way(room: np.ndarray, x: int, y: int, goal: np.ndarray, block: int) -> tuple[int, int, int]:
    """The least room on the widest way from a point to a `goal` block, and where. It is 0 with no way."""
    narrowest = -_lack(room, x, y), x, y
    seen, queue = np.zeros(room.shape, np.bool_), [(_lack(room, x, y), y, x)]
    while queue:
        lack, y, x = heapq.heappop(queue)
        if -lack <= narrowest[0]:  # the flood fills a room to a door's level before it leaves by the door
            narrowest = -lack, x, y
        if goal[y // block, x // block]:
            return narrowest
        for row in range(y - 1, y + 2):  # the border has no room, so these are on the map
            for column in range(x - 1, x + 2):
                if room[row, column] and not seen[row, column]:
                    seen[row, column] = True
                    heapq.heappush(queue, (_lack(room, column, row), row, column))
    return 0, x, y
