"""The cheapest assignment of goals to robots, by shortest augmenting paths in whole numbers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hushfleet.errors import InputError
from hushfleet.kernels import kernel

MAX_COST = 2**40
_NOBODY = -1
_INFINITE = 2**62
_ROWS_PER_CALL = 64  # Ctrl-C is noticed between calls


def assign(costs: ArrayLike) -> NDArray[np.int64]:
    """For each row of a matrix of whole numbers, its column in the cheapest assignment.

    Rows are placed in order and ties go to the lowest column, so the answer depends on nothing but the
    matrix. SciPy's solver makes no such promise from one version to the next.
    """
    matrix = np.asarray(costs)
    if matrix.ndim != 2 or matrix.dtype.kind not in "iu" or matrix.shape[0] > matrix.shape[1]:
        raise InputError("costs must be a matrix of whole numbers with no more rows than columns")
    return _assign_with_prices(np.ascontiguousarray(matrix, np.int64))[0]


def assign_evenly(steps: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of a square matrix's cheapest assignments, the one with the least sum of squares.

    No robot then has both its start and its goal on another's way, where it would have to be overtaken.
    """
    column_of, prices = _assign_with_prices(steps)
    reduced = steps - prices
    in_a_cheapest = reduced == np.take_along_axis(reduced, column_of[:, None], axis=1)
    return assign(np.where(in_a_cheapest, np.minimum(steps, 2**16) ** 2, MAX_COST))


def _assign_with_prices(matrix: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    rows, columns = matrix.shape
    column_of = np.empty(rows, np.int64)
    row_of = np.full(columns, _NOBODY, np.int64)
    prices = np.zeros(columns, np.int64)
    for first in range(0, rows, _ROWS_PER_CALL):
        if not _place_rows(matrix, first, min(first + _ROWS_PER_CALL, rows), column_of, row_of, prices):
            raise InputError(f"costs must lie within {MAX_COST:,} of zero")
    return column_of, prices


@kernel
def _place_rows(
    costs: NDArray[np.int64],
    first: int,
    end: int,
    column_of: NDArray[np.int64],
    row_of: NDArray[np.int64],
    prices: NDArray[np.int64],
) -> bool:
    """Extend a cheapest assignment by some rows. False if one holds a cost that could overflow."""
    columns = len(prices)
    distance = np.empty(columns, np.int64)
    reached_from = np.empty(columns, np.int64)
    settled = np.empty(columns, np.int64)
    for new_row in range(first, end):
        for column in range(columns):
            if not -MAX_COST <= costs[new_row, column] <= MAX_COST:
                return False
            distance[column], settled[column] = _INFINITE, False
        row, offset, nearest = new_row, 0, 0
        while row != _NOBODY:
            least = _INFINITE
            for column in range(columns):
                if settled[column]:
                    continue
                through_row = offset + costs[row, column] - prices[column]
                if through_row < distance[column]:
                    distance[column], reached_from[column] = through_row, row
                rank = 2 * distance[column] + (row_of[column] != _NOBODY)  # a free column ends the search
                if rank < least:
                    least, nearest = rank, column
            settled[nearest] = True
            row = row_of[nearest]
            if row != _NOBODY:
                offset = distance[nearest] - costs[row, nearest] + prices[nearest]
        for column in range(columns):
            if settled[column]:
                prices[column] += distance[column] - distance[nearest]
        while row != new_row:
            row = reached_from[nearest]
            row_of[nearest] = row
            column_of[row], nearest = nearest, column_of[row]
    return True
