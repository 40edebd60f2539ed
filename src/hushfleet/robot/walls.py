"""A map's walls as a field of distances. Points are complex numbers in the map frame."""

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inline_kernel
from hushfleet.maps import Grid
from hushfleet.robot.geometry import length

QUANTUM_M = 0.004  # a distance takes one byte
FARTHEST_M = 127 * QUANTUM_M
FINEST_M = 0.05  # a coarser grid is divided, as far as MOST_CELLS allows
MOST_CELLS = 2**24
BORDER = 2  # solid cells around the map
BAND = 256  # rows that are measured at once, to bound the memory that it takes


class Walls(NamedTuple):
    """All that a grid does not show as free is solid."""

    distances: np.ndarray  # int8 [rows, columns] of quanta to the nearest face; negative inside a wall
    origin: complex  # the centre of the first cell
    to_cells: complex  # turns and scales an offset from there


@lru_cache(maxsize=2)
def walls_of(grid: Grid | None) -> Walls:
    """With no grid, the floor is open."""
    if grid is None:
        return Walls(np.full((2, 2), 127, np.int8), 0j, 1 / FINEST_M + 0j)
    from scipy.ndimage import distance_transform_edt

    parts = max(min(round(grid.resolution / FINEST_M), math.isqrt(MOST_CELLS // grid.free.size)), 1)
    size = grid.resolution / parts
    free = np.pad(grid.free[::-1].repeat(parts, 0).repeat(parts, 1), BORDER)
    distances, overlap = np.empty(free.shape, np.int8), math.ceil(FARTHEST_M / size) + 1
    for first in range(0, len(free), BAND):
        before = min(first, overlap)
        band = free[first - before : first + BAND + overlap]
        inside = distance_transform_edt(~band) if band.any() else np.inf
        cells = np.where(band, distance_transform_edt(band) - 0.5, 0.5 - inside)[before : before + BAND]
        distances[first : first + BAND] = np.rint(cells * size / QUANTUM_M).clip(-127, 127)
    x, y, yaw = grid.origin
    cell = cmath.rect(size, yaw)
    return Walls(distances, complex(x, y) + cell * (0.5 - BORDER) * (1 + 1j), 1 / cell)


@inline_kernel
def wall_distance(walls: Walls, point: complex) -> tuple[float, complex]:
    """Metres to the nearest wall, up to FARTHEST_M, and the gradient of that."""
    cells, at = walls.distances, (point - walls.origin) * walls.to_cells
    x, y = min(max(0.0, at.real), cells.shape[1] - 1.001), min(max(0.0, at.imag), cells.shape[0] - 1.001)
    column, row = int(x), int(y)
    x, y = x - column, y - row
    corner, above = float(cells[row, column]), float(cells[row + 1, column])
    rise, rise_above = cells[row, column + 1] - corner, cells[row + 1, column + 1] - above
    lower, upper = corner + x * rise, above + x * rise_above
    gradient = complex(rise + y * (rise_above - rise), upper - lower) * walls.to_cells.conjugate()
    return QUANTUM_M * (lower + y * (upper - lower)), QUANTUM_M * gradient


@inline_kernel
def wall_range(walls: Walls, origin: complex, direction: complex, reach: float) -> float:
    """How far a ray goes, to within half a cell; infinite beyond `reach`."""
    travelled, least_stride = 0.0, 0.5 / length(walls.to_cells)
    while travelled <= reach:
        distance = wall_distance(walls, origin + travelled * direction)[0]
        if distance <= 0:
            return travelled
        travelled += max(distance, least_stride)
    return math.inf
