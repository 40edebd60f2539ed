"""Making a lane graph true to its metres, so that robots on different vertices and lanes never overlap."""

import math
from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps.roadmap import NO_VERTEX, Roadmap, neighbour_table

STRETCH = 0.25  # of a stride: how much longer a move may be before it is cut in two
MOST_ROUNDS = 200
_TOLERANCE = 1 - 1e-9

type Lane = tuple[int, int]


class LaneSizes(NamedTuple):
    """What a roadmap must keep to, in metres. Clearances are from a robot's centre to a wall."""

    stride: float  # the usual length of a lane
    shortest: float  # of a lane, and between any two vertices
    longest: float
    passing: float  # between a lane and any vertex but its ends
    following: float  # between a robot that leaves a vertex and one that enters it
    to_drive: float  # the least clearance of a lane
    to_turn: float  # the least clearance of a vertex
    usual: float  # the least clearance of a lane that is not needed to get somewhere
    ample: float  # more clearance than this is of no use


def following_gap(roadmap: Roadmap) -> float:
    """The least distance between a robot that leaves a vertex and one that enters it at the same time."""
    if roadmap.grid:
        return roadmap.grid.resolution / math.sqrt(2)
    if not roadmap.has_positions:
        return math.inf
    points, (tails, slots) = roadmap.xy @ (1, 1j), np.nonzero(roadmap.neighbours != NO_VERTEX)
    middles = roadmap.neighbours[tails, slots]
    lanes, onward = np.nonzero(
        (roadmap.neighbours[middles] != NO_VERTEX) & (roadmap.neighbours[middles] != tails[:, None])
    )
    behind, middle, ahead = tails[lanes], middles[lanes], roadmap.neighbours[middles[lanes], onward]
    # The offset between the two changes along a straight line.
    offsets = _distance(0j, points[middle] - points[behind], points[ahead] - points[middle])
    return float(offsets.min(initial=math.inf))


def usual_stride(roadmap: Roadmap) -> float:
    """Metres a move: the shortest lane, but no less than both a metre and the median lane."""
    lengths = roadmap.lane_lengths()
    lengths = lengths[lengths > 0]
    return float(max(lengths.min(), min(np.median(lengths), 1.0))) if len(lengths) else 1.0


def fit_lanes(roadmap: Roadmap, stride: float, spacing: float, most_vertices: int) -> Roadmap:
    """Cut lanes into moves of about `stride` metres, and join whatever lies within `spacing`.

    Afterwards each vertex is `spacing` from all others and from every lane but its own, and no lanes cross.
    So whatever overlapped shares a vertex, and the rules that keep robots off each other's vertices suffice.
    """
    graph = _Graph(roadmap, spacing * _TOLERANCE)
    moves = sum(graph.length(lane) for lane in graph.roads()) / stride
    if moves > 4 * most_vertices:
        raise InputError(
            f"map: its lanes take {moves:,.0f} moves of {stride:g} m; "
            "give positions in metres, or raise `cell_size`"
        )
    for _ in range(MOST_ROUNDS):
        if not (
            graph.merge_close() or graph.join_passed() or graph.join_crossings() or graph.cut_long(stride)
        ):
            return graph.roadmap() if graph.changed else roadmap
    raise InputError(f"map: its lanes are too tangled to keep robots {spacing:g} m apart; move them apart")


def _distance(point: np.ndarray | complex, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """From points to segments, all as complex numbers."""
    share = ((point - start) * np.conj(end - start)).real / np.maximum(abs(end - start) ** 2, 1e-300)
    return abs(start + share.clip(0, 1) * (end - start) - point)


class _Graph:
    """Each of its mending steps returns whether it found anything to mend."""

    def __init__(self, roadmap: Roadmap, spacing: float) -> None:
        self.changed = False
        self._spacing = spacing
        self._points: list[complex] = (roadmap.xy @ (1, 1j)).tolist()
        self._labels: list[Hashable] = list(roadmap.labels or ())
        self._names = {label: vertex for vertex, label in enumerate(self._labels)} | dict(roadmap.aliases)
        # A later vertex merges into an earlier one, so those that the user drew stay where they are.
        self._into: dict[int, int] = {}
        self._lanes = {
            (tail, head)
            for tail, row in enumerate(roadmap.neighbours.tolist())
            for head in row
            if head != NO_VERTEX
        }

    def roads(self) -> list[Lane]:
        """Lanes, whichever way they run."""
        return sorted({(min(lane), max(lane)) for lane in self._lanes})

    def length(self, lane: Lane) -> float:
        return abs(self._points[lane[0]] - self._points[lane[1]])

    def merge_close(self) -> bool:
        kept, near = self._near([self._points[vertex] for vertex in self._kept()], self._spacing)
        gone: dict[int, int] = {}
        for vertex, others in zip(kept.tolist(), near, strict=True):
            if vertex not in gone:
                gone |= {
                    other: vertex for other in kept[others].tolist() if other > vertex and other not in gone
                }
        return self._merge(gone)

    def join_passed(self) -> bool:
        """Lead a lane through a vertex that it passes, or, if that is no shorter, merge that with its end."""
        roads, points, found = self.roads(), np.array(self._points), False
        kept, near = self._near(
            [(points[a] + points[b]) / 2 for a, b in roads],
            [self.length(road) / 2 + self._spacing for road in roads],
        )
        gone: dict[int, int] = {}
        for (a, b), others in zip(roads, near, strict=True):
            beside = np.array([other for other in kept[others].tolist() if other not in (a, b)], np.int64)
            gaps = _distance(points[beside], points[a], points[b])
            if gaps.min(initial=math.inf) < self._spacing:
                passed, found = int(beside[gaps.argmin()]), True
                if max(self.length((a, passed)), self.length((passed, b))) < self.length((a, b)):
                    self._lead(a, b, [passed])
                else:
                    first, second = sorted((passed, min((a, b), key=lambda end: self.length((end, passed)))))
                    gone.setdefault(second, first)
        self._merge({vertex: into for vertex, into in gone.items() if into not in gone})
        return found

    def join_crossings(self) -> bool:
        from scipy.spatial import KDTree

        roads, points, cut = self.roads(), np.array(self._points), set[int]()
        if not roads:
            return False
        starts, ends = points[np.array(roads).T]
        middles = np.column_stack([(starts + ends).real, (starts + ends).imag]) / 2
        # Of two lanes that cross, the longer has the other's middle within its own length of its middle.
        for one, others in enumerate(
            KDTree(middles).query_ball_point(middles, abs(ends - starts), return_sorted=True)
        ):
            to_local = 1 / (ends[one] - starts[one])
            for other in others:
                if {one, other} & cut or set(roads[one]) & set(roads[other]):
                    continue
                a, b = (starts[other] - starts[one]) * to_local, (ends[other] - starts[one]) * to_local
                if a.imag * b.imag < 0 and 0 < (share := (a + (b - a) * a.imag / (a.imag - b.imag)).real) < 1:
                    crossing = self._add(roads[one][0], roads[one][1], share)
                    for start, end in (roads[one], roads[other]):
                        self._lead(start, end, [crossing])
                    cut |= {one, other}
        return bool(cut)

    def cut_long(self, stride: float) -> bool:
        found = False
        for road in self.roads():
            pieces = min(
                math.ceil(self.length(road) / stride - STRETCH), int(self.length(road) / self._spacing)
            )
            if pieces > 1:
                self._lead(road[0], road[1], [self._add(*road, piece / pieces) for piece in range(1, pieces)])
                found = True
        return found

    def roadmap(self) -> Roadmap:
        kept = self._kept()
        number = {vertex: index for index, vertex in enumerate(kept)}
        exits: list[list[int]] = [[] for _ in kept]
        for tail, head in self._lanes:
            exits[number[tail]].append(number[head])
        aliases = {}
        for name, vertex in self._names.items():
            while vertex in self._into:
                vertex = self._into[vertex]
            aliases[name] = number[vertex]
        xy = np.array([(self._points[vertex].real, self._points[vertex].imag) for vertex in kept])
        labels = tuple(self._labels[vertex] for vertex in kept)
        return Roadmap(
            neighbour_table(exits), xy, np.zeros(len(kept), np.bool_), labels=labels, aliases=aliases
        )

    def _kept(self) -> list[int]:
        return [vertex for vertex in range(len(self._points)) if vertex not in self._into]

    def _near(self, centres: list[complex], radii: float | list[float]) -> tuple[np.ndarray, list[list[int]]]:
        """The vertices, and the indices of those round each centre."""
        from scipy.spatial import KDTree

        kept = np.array(self._kept())
        tree = KDTree(np.array(self._points)[kept].view(float).reshape(-1, 2))
        places = np.array(centres, complex).view(float).reshape(-1, 2)
        return kept, list(tree.query_ball_point(places, radii, return_sorted=True)) if centres else []

    def _add(self, a: int, b: int, share: float) -> int:
        point = complex(self._points[a] + share * (self._points[b] - self._points[a]))
        self._points.append(point)
        self._labels.append(f"at {point.real:.6g}, {point.imag:.6g}")
        return len(self._points) - 1

    def _lead(self, a: int, b: int, through: list[int]) -> None:
        for path in ([a, *through, b], [b, *reversed(through), a]):
            if (path[0], path[-1]) in self._lanes:
                self._lanes.remove((path[0], path[-1]))
                self._lanes.update(pairwise(path))
        self.changed = True

    def _merge(self, gone: dict[int, int]) -> bool:
        if gone:
            self._into |= gone
            moved = ((gone.get(tail, tail), gone.get(head, head)) for tail, head in self._lanes)
            self._lanes, self.changed = {(tail, head) for tail, head in moved if tail != head}, True
        return bool(gone)
