"""A map's walls as a few rectangles, since each one costs time for every ray."""

import numpy as np

from hushfleet.maps import Grid


def wall_rectangles(grid: Grid) -> np.ndarray:
    """Rows of x, y, half-length and half-width, in metres and along the grid's axes.

    All that is not free is solid, and so is the outside. Rectangles cover its surface, and may overlap.
    """
    solid = np.pad(~grid.free, 1, constant_values=True)
    free = np.pad(grid.free, 2)
    bare = solid & (free[:-2, 1:-1] | free[2:, 1:-1] | free[1:-1, :-2] | free[1:-1, 2:])
    spans = []
    for row, column in np.argwhere(bare).tolist():
        if bare[row, column]:
            wide, tall = _grown(solid, row, column), _grown(solid.T, column, row)[::-1]
            rows, columns = max(wide, tall, key=lambda span: np.count_nonzero(bare[span]))
            bare[rows, columns] = False
            spans.append([(columns.start, rows.start), (columns.stop, rows.stop)])
    corners = np.array(spans, float).reshape(-1, 2, 2) - 1
    centres = grid.to_metres(corners.mean(axis=1) - 0.5)
    return np.column_stack([centres, (corners[:, 1] - corners[:, 0]) * grid.resolution / 2])


def _grown(solid: np.ndarray, row: int, column: int) -> tuple[slice, slice]:
    """The solid rectangle that grows from a cell, first along its row and then across."""
    columns = _run(solid[row], column)
    return _run(solid[:, columns].all(axis=1), row), columns


def _run(solid: np.ndarray, at: int) -> slice:
    breaks = np.flatnonzero(~solid)
    after = int(np.searchsorted(breaks, at))
    return slice(breaks[after - 1] + 1 if after else 0, breaks[after] if after < len(breaks) else len(solid))
