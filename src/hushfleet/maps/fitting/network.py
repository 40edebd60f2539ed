"""A roadmap while it is built. Whatever is added removes what it would conflict with."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hushfleet.maps.fitting.free_space import FreeSpace, Point
from hushfleet.maps.fitting.geometry import corners_near, distance_to_lane, lane_room, too_sharp
from hushfleet.maps.roadmap import neighbour_table

type Lane = tuple[Point, Point]

APART = 2**29
STUB = 2  # vertices


def squared(a: Point, b: Point) -> int:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


def _from_lane(point: Point, a: Point, b: Point) -> int:
    return distance_to_lane(point[0] - a[0], point[1] - a[1], b[0] - a[0], b[1] - a[1])


def _side(point: Point, a: Point, b: Point) -> int:
    return (point[0] - a[0]) * (b[1] - a[1]) - (point[1] - a[1]) * (b[0] - a[0])


def _hops_from(source: Point, exits: Callable[[Point], list[Point]], most: int = APART) -> dict[Point, int]:
    hops, queue = {source: 0}, [source]
    for point in queue:
        for beyond in exits(point) if hops[point] < most else ():
            if beyond not in hops:
                hops[beyond] = hops[point] + 1
                queue.append(beyond)
    return hops


class Network:
    """Its parts are in dictionaries and lists, whose order is the same on every machine."""

    def __init__(self, space: FreeSpace, lanes: Iterable[Lane]) -> None:
        self._space, self._limits = space, space.limits
        self._tile = math.isqrt(space.limits.longest) + 1
        self._tiles: dict[Point, list[Point]] = defaultdict(list)
        self.exits: dict[Point, list[Point]] = {}
        self.price: dict[Point, int] = {}  # of removing a vertex
        self._before: dict[Point, tuple[list[Point], int] | None] = {}  # of each vertex that was edited
        for a, b in lanes:
            self._insert(a)
            self._insert(b)
            self._link(a, b)
        self._before = {}

    def table(self) -> tuple[list[Point], NDArray[np.int32]]:
        """The vertices in reading order, and their neighbours."""
        points = sorted(self.exits, key=lambda point: point[::-1])
        number = {point: index for index, point in enumerate(points)}
        return points, neighbour_table([[number[to] for to in self.exits[point]] for point in points])

    def hops_from(self, source: Point, most: int) -> dict[Point, int]:
        return _hops_from(source, self.exits.__getitem__, most)

    def hops(self, a: Point, b: Point) -> int:
        """APART if there is no way. It searches from both ends, so a small part is soon ruled out."""
        seen, fronts, hops = [{a}, {b}], [{a}, {b}], 0
        while not fronts[0] & fronts[1]:
            side = int(len(seen[1]) < len(seen[0]))
            fronts[side] = {to for point in fronts[side] for to in self.exits[point]} - seen[side]
            if not fronts[side]:
                return APART
            seen[side] |= fronts[side]
            hops += 1
        return hops

    def is_stub(self, point: Point) -> bool:
        return len(self.hops_from(point, STUB)) <= STUB

    def keep(self, price: int = 1) -> None:
        """Accept the edits so far, and lower to `price` what they have raised."""
        for point in self._before.keys() & self.exits.keys():
            self.price[point] = min(
                self.price[point], max(price, was[1] if (was := self._before[point]) else 1)
            )
        self._before = {}

    def undo(self) -> list[Point]:
        """Take back the edits since `keep`. Returns the vertices that had lost a lane."""
        before, robbed = dict(self._before), self._robbed()
        for point in before:
            if point in self.exits:
                self.exits[point] = []
                self.remove(point)
        for point, was in before.items():
            if was:
                self._insert(point)
                self.exits[point], self.price[point] = was
        self._before = {}
        return robbed

    def worst_detour(self, chain: list[Point]) -> tuple[int, Lane | None]:
        """The most hops that the edits have added between two vertices. Stubs that came off do not count."""
        if not all(to in self.exits.get(at, ()) for at, to in pairwise(chain)):
            return APART, None  # the chain that they were made for is broken
        ends = [at for at in self._robbed() if at in chain or (at in self.exits and not self.is_stub(at))]
        worst: tuple[int, Lane | None] = 0, None
        for index, a in enumerate(ends):
            hops = _hops_from(a, lambda point: was[0] if (was := self._before.get(point)) else [])
            for b in ends[:index]:
                if b in hops and (detour := self.hops(a, b) - hops[b]) > worst[0]:
                    worst = detour, (a, b)
        return worst

    def within(self, low: Point, high: Point) -> Iterator[Point]:
        """The vertices in a rectangle, and some round it."""
        for y in range(low[1] // self._tile, high[1] // self._tile + 1):
            for x in range(low[0] // self._tile, high[0] // self._tile + 1):
                yield from self._tiles.get((x, y), ())

    def add_chain(self, chain: list[Point], price: int) -> None:
        """Lay lanes along points, then join up again what they have displaced."""
        displaced: list[Point] = []
        for index, point in enumerate(chain):
            if point not in self.exits:
                displaced += self._clear(*self._against_vertex(point))
                self._insert(point)
            self._note(point)
            self.price[point] = max(self.price[point], price)
            if index and (last := chain[index - 1]) in self.exits and last not in self.exits[point]:
                displaced += self._clear(*self._against_lane(last, point))
                self._link(last, point)
        for point in chain:
            if point in self.exits:
                self._join(point)
        for point in displaced:
            self._replace(point)

    def move(self, point: Point, place: Point) -> bool:
        """Move a vertex with its lanes, unless that would displace anything. It is kept at once."""
        exits, price, limits = list(self.exits[point]), self.price[point], self._limits
        self._before = {}
        self.remove(point)
        fits = not any(self._against_vertex(place))
        if fits:
            self._insert(place)
            self.price[place] = price
        for to in exits:
            if (
                fits := fits
                and squared(place, to) <= limits.longest
                and not any(self._against_lane(place, to))
            ):
                self._link(place, to)
        if not fits:
            self.undo()
        self._before = {}
        return fits

    def lane_room(self, a: Point, b: Point, most: int) -> int:
        room, (x, y) = self._space.room, a
        corners = corners_near(self._space.corners, x, y, self._tile + math.isqrt(most) + 1)
        return lane_room(corners, b[0] - x, b[1] - y, min(room.item(y, x), room.item(b[1], b[0]), most))

    def remove(self, point: Point) -> None:
        self._note(point, *self.exits[point])
        for other in self.exits.pop(point):
            self.exits[other].remove(point)
        del self.price[point]
        self._tiles[point[0] // self._tile, point[1] // self._tile].remove(point)

    def _note(self, *points: Point) -> None:
        for at in points:
            if at not in self._before:
                self._before[at] = (list(self.exits[at]), self.price[at]) if at in self.exits else None

    def _robbed(self) -> list[Point]:
        return [at for at, was in self._before.items() if was and set(was[0]) - set(self.exits.get(at, ()))]

    def _insert(self, point: Point) -> None:
        if point not in self.exits:
            self._note(point)
            self.exits[point], self.price[point] = [], 1
            self._tiles[point[0] // self._tile, point[1] // self._tile].append(point)

    def _link(self, a: Point, b: Point) -> None:
        self._note(a, b)
        self.exits[a].append(b)
        self.exits[b].append(a)

    def near(self, point: Point, reach: int) -> list[Point]:
        x, y = point
        around = self.within((x - reach, y - reach), (x + reach, y + reach))
        return [other for other in around if squared(point, other) <= reach * reach]

    def _against_vertex(self, point: Point) -> tuple[list[Point], list[Lane]]:
        near = self.near(point, self._tile * 3 // 2)
        lanes = [
            (a, b) for a in near for b in self.exits[a] if _from_lane(point, a, b) < self._limits.passing
        ]
        return [other for other in near if squared(point, other) < self._limits.shortest], lanes

    def _against_lane(self, a: Point, b: Point) -> tuple[list[Point], list[Lane]]:
        middle = (a[0] + b[0]) // 2, (a[1] + b[1]) // 2
        near = [point for point in self.near(middle, self._tile * 3 // 2) if point not in (a, b)]
        crossed = [
            (c, d)
            for c in near
            for d in self.exits[c]
            if _side(c, a, b) * _side(d, a, b) < 0 and _side(a, c, d) * _side(b, c, d) < 0
        ]
        sharp = [
            ((x, y), to)
            for (x, y), end in ((a, b), (b, a))
            for to in self.exits[x, y]
            if too_sharp(end[0] - x, end[1] - y, to[0] - x, to[1] - y, self._limits.following)
        ]
        return [point for point in near if _from_lane(point, a, b) < self._limits.passing], crossed + sharp

    def _clear(self, points: list[Point], lanes: list[Lane]) -> list[Point]:
        for a, b in lanes:
            if b in self.exits[a]:
                self._note(a, b)
                self.exits[a].remove(b)
                self.exits[b].remove(a)
        for point in points:
            self.remove(point)
        return points

    def _join(self, point: Point) -> None:
        """Add the lanes from a vertex that have the usual clearance and displace nothing."""
        limits, others = self._limits, self.near(point, self._tile)
        for to in sorted(others, key=lambda other: abs(squared(point, other) - limits.stride**2)):
            if (
                0 < squared(point, to) <= limits.longest
                and to not in self.exits[point]
                and self.lane_room(point, to, limits.usual) >= limits.usual
                and not any(self._against_lane(point, to))
            ):
                self._link(point, to)

    def _replace(self, lost: Point) -> None:
        """Put a vertex near one that was displaced, if it can have two lanes or more."""
        reach, step = self._limits.stride // 2, max(1, self._limits.stride // 10)
        shifts = np.arange(-(reach // step), reach // step + 1) * step
        places = np.stack(np.meshgrid(shifts, shifts), axis=-1).reshape(-1, 2) + lost
        others = np.array(self.near(lost, 2 * self._tile), np.int64).reshape(-1, 2)
        apart = ((places[:, None] - others) ** 2).sum(axis=2)
        in_reach = (apart <= self._limits.longest).sum(axis=1)
        fits = (apart >= self._limits.shortest).all(axis=1) & (in_reach >= 2)
        fits &= self._space.room_at(places) >= self._limits.usual
        order = np.lexsort((((places - lost) ** 2).sum(axis=1), -in_reach))
        for x, y in places[order[fits[order]][:6]].tolist():
            if not any(self._against_vertex((x, y))):
                self._insert((x, y))
                self._join((x, y))
                if len(self.exits[x, y]) >= 2:
                    return
                self.remove((x, y))
