"""Rays and distances among a map's walls and a few discs."""

import math

import numpy as np

from hushfleet.kernels import inline_kernel, kernel
from hushfleet.maps import Grid
from hushfleet.robot.geometry import Pose

X, Y, RADIUS = range(3)  # a disc's entries
NEAR_M = 0.5  # gaps are measured up to this


@inline_kernel
def _solid(free: np.ndarray, column: int, row: int) -> bool:
    return not (0 <= row < free.shape[0] and 0 <= column < free.shape[1] and free[row, column])


@inline_kernel
def _ray_to_wall(free: np.ndarray, x: float, y: float, dx: float, dy: float, reach: float) -> float:
    """In cells, walking from one cell border to the next."""
    column, row, travelled = math.floor(x), math.floor(y), 0.0
    while not _solid(free, column, row):
        across = (column + (dx > 0) - x) / dx if dx else math.inf
        along = (row + (dy > 0) - y) / dy if dy else math.inf
        travelled = min(across, along)
        if travelled > reach:
            return math.inf
        if across < along:
            column += 1 if dx > 0 else -1
        else:
            row += 1 if dy > 0 else -1
    return travelled


@kernel
def _rays_to_walls(free: np.ndarray, x: float, y: float, angles: np.ndarray, reach: float) -> np.ndarray:
    ranges = np.empty(len(angles))
    for ray in range(len(angles)):
        ranges[ray] = _ray_to_wall(free, x, y, math.cos(angles[ray]), math.sin(angles[ray]), reach)
    return ranges


@kernel
def _shorten_at_discs(ranges: np.ndarray, x: float, y: float, angles: np.ndarray, discs: np.ndarray) -> None:
    for ray in range(len(angles)):
        dx, dy = math.cos(angles[ray]), math.sin(angles[ray])
        for disc in range(len(discs)):
            ahead = (discs[disc, X] - x) * dx + (discs[disc, Y] - y) * dy
            aside = (discs[disc, X] - x) * dy - (discs[disc, Y] - y) * dx
            if ahead > 0 and abs(aside) < discs[disc, RADIUS]:
                ranges[ray] = min(ranges[ray], ahead - math.sqrt(discs[disc, RADIUS] ** 2 - aside**2))


@kernel
def _nearest_wall(free: np.ndarray, x: float, y: float, reach: float) -> float:
    nearest = reach
    for row in range(math.floor(y - reach), math.floor(y + reach) + 1):
        for column in range(math.floor(x - reach), math.floor(x + reach) + 1):
            if _solid(free, column, row):
                gaps = max(column - x, x - column - 1, 0.0), max(row - y, y - row - 1, 0.0)
                nearest = min(nearest, math.hypot(*gaps))
    return nearest


class Walls:
    """All that a grid does not show as free is solid. With no grid, the floor is open."""

    def __init__(self, grid: Grid | None) -> None:
        self._grid = grid
        if grid:
            self._free = np.ascontiguousarray(grid.free[::-1])
            self._map_in_grid = Pose(*grid.origin).inverse()

    def ranges(self, laser: Pose, angles: np.ndarray, reach: float, discs: np.ndarray) -> np.ndarray:
        """How far each ray goes; infinite beyond `reach`."""
        ranges = np.full(len(angles), np.inf)
        if self._grid:
            (x, y, yaw), size = self._map_in_grid.then(laser), self._grid.resolution
            ranges = size * _rays_to_walls(self._free, x / size, y / size, angles + yaw, reach / size)
        _shorten_at_discs(ranges, laser.x, laser.y, angles + laser.yaw, discs)
        ranges[ranges > reach] = np.inf
        return ranges

    def gap(self, pose: Pose, radius: float) -> float:
        """From a disc's rim to the nearest wall, or NEAR_M if that is less."""
        if self._grid is None:
            return NEAR_M
        (x, y, _), size = self._map_in_grid.then(pose), self._grid.resolution
        return size * _nearest_wall(self._free, x / size, y / size, (radius + NEAR_M) / size) - radius
