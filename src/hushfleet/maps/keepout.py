"""Nav2 keep-out masks: zones that a laser does not see, and that no part of a robot may enter."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError
from hushfleet.maps.grid import Grid
from hushfleet.maps.map_server import OCCUPIED, read_occupancy
from hushfleet.maps.roadmap import NO_VERTEX, Roadmap

_ROUNDING = 1e-4  # of a pixel: a square that only touches a zone is not in it
_ROWS_AT_ONCE = 64

_log = logging.getLogger(__name__)


class Keepout:
    """As in Nav2's `KeepoutFilter`, only occupied pixels bar the way, and the mask has its own origin."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{path}: give the mask's YAML file, as for Nav2's `filter_mask_server`")
        occupancy, grid = read_occupancy(path)
        if grid.origin[2]:
            raise InputError(f"{path}: `origin` has a yaw, which Nav2's keep-out filter ignores; set it to 0")
        if ((occupancy > 0) & (occupancy < OCCUPIED)).any():
            _log.warning(
                f"{path}: only occupied pixels keep robots out; shades that Nav2 takes as costs do not"
            )
        self._path, self._origin, self._resolution = path, grid.origin[:2], grid.resolution
        barred = np.pad(occupancy[::-1] == OCCUPIED, [(1, 0), (1, 0)])
        self._sums = barred.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)

    def off_grid(self, grid: Grid) -> Grid:
        """The grid with every cell closed that overlaps a zone."""
        free, yaw = grid.free.copy(), grid.origin[2]
        side = grid.resolution * (abs(np.cos(yaw)) + abs(np.sin(yaw)))
        for top in range(0, grid.height, _ROWS_AT_ONCE):
            y, x = np.nonzero(free[top : top + _ROWS_AT_ONCE])
            free[top + y, x] = ~self._overlaps(grid.to_metres(np.column_stack([x, top + y])), side)
        self._require_overlap(
            grid.to_metres([(0, 0), (grid.width, 0), (0, grid.height), grid.free.shape[::-1]])
        )
        return replace(grid, free=free)

    def off_lanes(self, roadmap: Roadmap, width: float) -> Roadmap:
        """The lane graph without the lanes along which a robot so wide would overlap a zone."""
        if not roadmap.has_positions:
            raise InputError("the lane graph has no positions in metres; give its nodes `x` and `y`")
        self._require_overlap(roadmap.xy)
        neighbours = roadmap.neighbours.copy()
        tails, slots = np.nonzero(neighbours != NO_VERTEX)
        starts, ends = roadmap.xy[tails], roadmap.xy[neighbours[tails, slots]]
        for share in np.linspace(0, 1, 2 + int(8 * roadmap.lane_lengths().max(initial=0) / width)):
            barred = self._overlaps(starts + share * (ends - starts), width)
            neighbours[tails[barred], slots[barred]] = NO_VERTEX
        return replace(roadmap, neighbours=neighbours)

    def _overlaps(self, centres: NDArray[np.float64], side: float) -> NDArray[np.bool_]:
        middles, half = (centres - self._origin) / self._resolution, side / 2 / self._resolution - _ROUNDING
        size = np.array(self._sums.shape[::-1]) - 1
        left, bottom = np.floor(middles - half).clip(0, size).astype(np.int64).T
        right, top = np.ceil(middles + half).clip(0, size).astype(np.int64).T
        sums = self._sums
        return np.asarray(sums[top, right] - sums[top, left] > sums[bottom, right] - sums[bottom, left])

    def _require_overlap(self, points: NDArray[np.float64]) -> None:
        pixels = (points - self._origin) / self._resolution
        if (pixels.max(axis=0) < 0).any() or (pixels.min(axis=0) > self._sums.shape[::-1]).any():
            raise InputError(f"{self._path}: the mask lies wholly off the map; check its `origin`")
