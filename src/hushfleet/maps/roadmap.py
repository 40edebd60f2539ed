"""The graph that robots move on, whatever kind of map it came from."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError
from hushfleet.maps.grid import Grid
from hushfleet.maps.points import POINT_FORMS, as_cell, as_point, point_label

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NO_VERTEX = -1
MAX_VERTICES = 2**21
# Of the longest lane: how far a point may be from the vertex that it names.
POINT_REACH, FITTED_POINT_REACH = 0.75, 2.0

SOUTH, NORTH, EAST, WEST = range(4)
COMPASS = ((0, 1), (0, -1), (1, 0), (-1, 0))  # (dx, dy) of each slot of `neighbours` on a grid


@dataclass(frozen=True, eq=False)
class Roadmap:
    """Vertices numbered from 0, and the moves between them, each of which takes one step.

    A *place* is what a user calls a vertex: a cell `(x, y)` on a grid, a node's label on a lane graph,
    or a point in metres on any roadmap.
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
    walls: Grid | None = None  # what a laser would meet, as finely as the map has it; None on a lane graph
    fitted: bool = False  # to `walls`; its labels are then its points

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
        closed = np.zeros(count, np.bool_)
        return cls(neighbours, grid.to_metres(cells), closed, grid, cells, vertex_at, walls=grid)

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
        """The vertex at a place. Refuses walls, places off the map and unknown labels."""
        if self.labels is not None and _label_text(place) in self._vertex_by_label:
            return self._vertex_by_label[_label_text(place)]
        if point := as_point(place):
            return self._vertex_near(point)
        if self.fitted:
            raise InputError(
                f"{place!r} is not a point; write {POINT_FORMS}, or set `roadmap: grid` to name cells"
            )
        if self.vertex_at is None:
            raise InputError(f"{place!r} is not a node of the lane graph")
        if not (cell := as_cell(place.tolist() if isinstance(place, np.ndarray) else place)):
            raise InputError(f"{place!r} is not a cell; write two whole numbers, [x, y]")
        x, y = cell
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

    def _vertex_near(self, point: tuple[float, float]) -> int:
        """The nearest vertex with no wall between."""
        if not self.has_positions:
            raise InputError("this lane graph has no positions in metres; name a node instead of a point")
        away = np.hypot(*(self.xy - np.clip(point, -1e12, 1e12)).T)
        near = np.flatnonzero(away <= self._point_reach)
        for vertex in near[np.argsort(away[near].round(6), kind="stable")].tolist():
            if self.walls is None or self.walls.is_clear(self.xy[vertex], point):
                return int(vertex)
        nearest = point_label(self.xy[away.argmin()])
        fault = (
            "is in or behind a wall, seen"
            if len(near)
            else f"is {math.dist(self.xy[away.argmin()], point):.3g} m"
        )
        raise InputError(
            f"the point ({point[0]:g} m, {point[1]:g} m) {fault} from {nearest}, "
            "the nearest place that robots can use; choose a point on the free floor"
        )

    @cached_property
    def _point_reach(self) -> float:
        return (FITTED_POINT_REACH if self.fitted else POINT_REACH) * float(
            self.lane_lengths().max(initial=0)
        )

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
