"""An occupancy grid and its place in the map frame."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hushfleet.errors import InputError

_ROUNDING = 1e-6  # of a cell: 0.3 / 0.05 must count as 6 cells, not 5.999...


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells are `(x, y)`: x counts columns from the left and y counts rows from the top.

    The map frame has y up. `origin` is the pose `(x, y, yaw)` of the grid's lower-left corner in it.
    """

    free: NDArray[np.bool_]  # [height, width]
    resolution: float = 1.0  # metres per cell
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @property
    def height(self) -> int:
        return int(self.free.shape[0])

    @property
    def width(self) -> int:
        return int(self.free.shape[1])

    def to_metres(self, cells: ArrayLike) -> NDArray[np.float64]:
        """The centres of cells `[..., 2]` in the map frame."""
        upright = np.asarray(cells, np.float64) * (1, -1) + (0.5, self.height - 0.5)
        return (upright * self.resolution) @ self._rotation().T + self.origin[:2]

    def to_cells(self, points: ArrayLike) -> NDArray[np.int64]:
        """The cells that hold map-frame points `[..., 2]`. They may lie off the grid."""
        upright = (np.asarray(points, np.float64) - self.origin[:2]) @ self._rotation() / self.resolution
        return np.floor(upright).astype(np.int64) * (1, -1) + (0, self.height - 1)

    def is_clear(self, start: ArrayLike, end: ArrayLike) -> bool:
        """Whether the line between two points of the map frame lies on free cells."""
        ends = np.array([start, end], np.float64)
        samples = 2 + int(4 * math.dist(*ends) / self.resolution)
        x, y = self.to_cells(np.linspace(ends[0], ends[1], samples)).T
        on_grid = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        return bool(on_grid.all() and self.free[y, x].all())

    def coarsened(self, cell_size: float) -> Grid:
        """The same place in larger cells, each free only if all that it overlaps is free."""
        scale = cell_size / self.resolution
        if not 1 - _ROUNDING <= scale <= min(self.free.shape) + _ROUNDING:
            raise InputError(
                f"cell_size {cell_size:g} m must lie between the map's resolution, {self.resolution:g} m, "
                f"and its shorter side, {min(self.free.shape) * self.resolution:g} m"
            )
        # Rows are merged from the bottom, where the origin is.
        free = _merge_rows(_merge_rows(self.free[::-1], scale).T, scale).T[::-1]
        return Grid(np.ascontiguousarray(free), cell_size, self.origin)

    def _rotation(self) -> NDArray[np.float64]:
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, -sin], [sin, cos]])


def _merge_rows(free: NDArray[np.bool_], scale: float) -> NDArray[np.bool_]:
    edges = np.arange(int(len(free) / scale + _ROUNDING) + 1) * scale
    firsts = np.floor(edges[:-1] + _ROUNDING).astype(int)
    ends = np.ceil(edges[1:] - _ROUNDING).astype(int)
    return np.array([free[first:end].all(axis=0) for first, end in zip(firsts, ends, strict=True)])
