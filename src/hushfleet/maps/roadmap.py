"""The graph that robots move on, whatever kind of map it came from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError
from hushfleet.maps.grid import Grid

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NO_VERTEX = -1
MAX_VERTICES = 2**21

SOUTH, NORTH, EAST, WEST = range(4)
COMPASS = ((0, 1), (0, -1), (1, 0), (-1, 0))  # (dx, dy) of each slot of `neighbours` on a grid


@dataclass(frozen=True, eq=False)
class Roadmap:
    """Vertices numbered from 0, and the moves between them, each of which takes one step.

    A *place* is what a user calls a vertex: a cell `(x, y)` on a grid, a node's label on a lane graph.
    The planner caches distances for each roadmap, so reuse the object and never edit its arrays.
    """

    neighbours: NDArray[np.int32]  # [vertices, slots]; any slot may hold NO_VERTEX
    xy: NDArray[np.float64]  # [vertices, 2], metres in the map frame
    closed: NDArray[np.bool_]  # [vertices]
    grid: Grid | None = None
    cells: NDArray[np.int32] | None = None  # [vertices, 2], on a grid
    vertex_at: NDArray[np.int32] | None = None  # [height, width], on a grid; NO_VERTEX on walls
    labels: tuple[Hashable, ...] | None = None  # on a lane graph
    has_positions: bool = True  # False if `xy` is made up, for drawing
    aliases: Mapping[Hashable, int] = field(default_factory=dict)  # further names of vertices

    @classmethod
    def from_grid(cls, grid: Grid) -> Roadmap:
        """Number the free cells in reading order and join them four ways."""
        count = int(grid.free.sum())
        if not 0 < count <= MAX_VERTICES:
            raise InputError(f"the map has {count:,} free cells; it needs between 1 and {MAX_VERTICES:,}")
        y, x = np.nonzero(grid.free)
        bordered = np.full((grid.height + 2, grid.width + 2), NO_VERTEX, np.int32)
        bordered[y + 1, x + 1] = np.arange(count)
        neighbours = np.stack([bordered[y + 1 + dy, x + 1 + dx] for dx, dy in COMPASS], axis=1)
        cells = np.stack([x, y], axis=1).astype(np.int32)
        vertex_at = bordered[1:-1, 1:-1].copy()
        return cls(neighbours, grid.to_metres(cells), np.zeros(count, np.bool_), grid, cells, vertex_at)

    def __len__(self) -> int:
        return len(self.neighbours)

    def closing(self, vertices: Iterable[int]) -> Roadmap:
        """This roadmap with no way into or out of `vertices`. The numbering and `grid` stay as they are."""
        closed = self.closed.copy()
        closed[list(vertices)] = True
        neighbours = self.neighbours.copy()
        neighbours[closed[neighbours]] = NO_VERTEX
        neighbours[closed] = NO_VERTEX
        return replace(self, neighbours=neighbours, closed=closed)

    def vertex(self, place: Any) -> int:
        """The vertex at a place. Refuses walls, cells off the map and unknown labels."""
        if self.vertex_at is None:
            if _label_text(place) not in self._vertex_by_label:
                raise InputError(f"{place!r} is not a node of the lane graph")
            return self._vertex_by_label[_label_text(place)]
        try:
            x, y = (int(number) for number in place)
            if (x, y) != tuple(place):
                raise ValueError
        except TypeError, ValueError, OverflowError:
            raise InputError(f"{place!r} is not a cell; write two whole numbers, [x, y]") from None
        height, width = self.vertex_at.shape
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(
                f"({x}, {y}) is off the map, where x is 0 to {width - 1} and y 0 to {height - 1}"
            )
        if self.vertex_at[y, x] == NO_VERTEX:
            raise InputError(f"({x}, {y}) is on a wall; x is the column and y the row from the top")
        return int(self.vertex_at[y, x])

    def places(self, vertices: Iterable[int]) -> list[Any]:
        """`[x, y]` lists on a grid, labels on a lane graph."""
        if self.labels is not None:
            return [self.labels[vertex] for vertex in vertices]
        assert self.cells is not None
        return list(self.cells[np.fromiter(vertices, np.int64)].tolist())

    def lane_lengths(self) -> NDArray[np.float64]:
        tails, slots = np.nonzero(self.neighbours != NO_VERTEX)
        return np.linalg.norm(self.xy[tails] - self.xy[self.neighbours[tails, slots]], axis=1)

    def nearest(self, point: tuple[float, float]) -> int:
        """The vertex closest to a point of the map frame."""
        return int(np.argmin(((self.xy - point) ** 2).sum(axis=1)))

    @cached_property
    def _vertex_by_label(self) -> dict[str, int]:
        own = {label: vertex for vertex, label in enumerate(self.labels or ())}
        return {_label_text(label): vertex for label, vertex in (own | dict(self.aliases)).items()}


def neighbour_table(exits: Sequence[Iterable[int]]) -> NDArray[np.int32]:
    """Each vertex's exits in ascending order, padded with NO_VERTEX."""
    rows = [sorted(row) for row in exits]
    table = np.full((len(rows), max(1, *map(len, rows))), NO_VERTEX, np.int32)
    for vertex, row in enumerate(rows):
        table[vertex, : len(row)] = row
    return table


def lane_matrix(exits: NDArray[np.int32]) -> csr_array:
    """A table of neighbours as the adjacency matrix that SciPy's graph routines take."""
    from scipy.sparse import csr_array  # slow to import

    tails, slots = np.nonzero(exits != NO_VERTEX)
    return csr_array((np.ones(len(tails)), (tails.astype(np.int32), exits[tails, slots])), (len(exits),) * 2)


def _label_text(label: Any) -> str:
    # GraphML turns every label into text, and YAML turns tuples into lists.
    return str(tuple(label) if isinstance(label, list) else label)
