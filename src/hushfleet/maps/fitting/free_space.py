"""How much room a robot has at each point of an occupancy grid.

Points are whole numbers of *units* from the top left corner. A unit is half a pixel, so the middle of
every gap is a point. *Room* is the squared distance to the nearest wall, in units.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError
from hushfleet.maps.clearance import LaneSizes
from hushfleet.maps.grid import Grid

type Point = tuple[int, int]

MAX_POINTS = 2**27
_PIXELS_A_RADIUS = 2, 8  # a map is resampled if a robot's radius has fewer or more


class Limits(NamedTuple):
    """`LaneSizes` in units. All but `stride` are squared."""

    stride: int
    shortest: int
    longest: int
    passing: int
    following: int
    to_drive: int
    to_turn: int
    usual: int
    ample: int


class FreeSpace:
    """Searches use one *spot* in each square block of points: the one with the most room."""

    def __init__(self, grid: Grid, sizes: LaneSizes) -> None:
        self._grid = grid = _resampled(grid, sizes.to_turn)
        self.unit = grid.resolution / 2
        stride = math.ceil(sizes.stride / self.unit - 0.25)
        least = Limits(stride, *(math.ceil((size / self.unit) ** 2 - 1e-6) for size in sizes[1:]))
        longest = int((sizes.longest / self.unit) ** 2 + 1e-6)
        self.limits = least._replace(
            stride=min(stride, math.isqrt(longest)),
            longest=longest,
            following=least.following + 1,  # so that it holds in rounded metres too
        )

        blocked = np.pad(~grid.free, 1, constant_values=True).repeat(2, axis=0).repeat(2, axis=1)
        wall = blocked[1:-2, 1:-2] | blocked[2:-1, 1:-2] | blocked[1:-2, 2:-1] | blocked[2:-1, 2:-1]
        self.room = np.minimum(_room(wall, math.isqrt(self.limits.ample) + 1), self.limits.ample)
        free = np.pad(grid.free, 1)
        self.corners = wall[::2, ::2] & (free[:-1, :-1] | free[1:, :-1] | free[:-1, 1:] | free[1:, 1:])
        # Small enough that spots in neighbouring blocks never have a wall between them.
        self.block = max(1, min(stride // 6, math.isqrt(self.limits.to_drive * 2 // 3)))
        self.spots, self.spot_room = _best_of_blocks(self.room, self.block)

    def metres(self, points: NDArray[np.integer] | Point) -> NDArray[np.float64]:
        """In the map frame, to a tenth of a millimetre, which hides how machines round a sine."""
        return self._grid.to_metres(np.asarray(points) / 2 - 0.5).round(4) + 0.0

    def room_at(self, points: NDArray[np.int64]) -> NDArray[np.int16]:
        """The border is a wall, and so is all beyond it."""
        height, width = self.room.shape
        return self.room[points[..., 1].clip(0, height - 1), points[..., 0].clip(0, width - 1)]


def _resampled(grid: Grid, radius: float) -> Grid:
    fewest, most = _PIXELS_A_RADIUS
    if (merge := min(int(radius / grid.resolution / most), *grid.free.shape)) > 1:
        return grid.coarsened(merge * grid.resolution)
    split = math.ceil(fewest * grid.resolution / radius)
    if 4 * split**2 * grid.free.size > MAX_POINTS:
        raise InputError("it is too large to fit lanes to; crop it, or give `cell_size` for a plain grid")
    return Grid(grid.free.repeat(split, axis=0).repeat(split, axis=1), grid.resolution / split, grid.origin)


def _room(wall: NDArray[np.bool_], reach: int) -> NDArray[np.int16]:
    """Exact up to `reach`. SciPy's transform would take ten times the memory."""
    room = np.where(wall, np.int16(0), np.int16(reach**2))
    for view in (room, room.T):
        before = view.copy(order="K")
        for shift in range(1, reach):
            np.minimum(view[shift:], before[:-shift] + shift**2, out=view[shift:])
            np.minimum(view[:-shift], before[shift:] + shift**2, out=view[:-shift])
    return room


def _best_of_blocks(room: NDArray[np.int16], block: int) -> tuple[NDArray[np.int32], NDArray[np.int16]]:
    """Each block's spot, and its room. Among equals, it is the point nearest the block's middle."""
    room = np.pad(room, [(0, -side % block) for side in room.shape])
    best = np.full(room[::block, ::block].shape, -1, np.int16)
    spots = np.zeros((*best.shape, 2), np.int32)
    for x, y in sorted(np.ndindex(block, block), key=lambda at: sum((2 * n + 1 - block) ** 2 for n in at)):
        better = room[y::block, x::block] > best
        best[better], spots[better] = room[y::block, x::block][better], (x, y)
    spots[..., 0] += block * np.arange(best.shape[1], dtype=np.int32)
    spots[..., 1] += block * np.arange(best.shape[0], dtype=np.int32)[:, None]
    return spots, best
