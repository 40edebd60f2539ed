"""Adding chains of lanes wherever a robot could drive but the roadmap does not lead."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy.ndimage import find_objects, maximum_filter

from hushfleet.maps.fitting.chain_search import Terminals, find_chain
from hushfleet.maps.fitting.floods import FAR, regions_of
from hushfleet.maps.fitting.free_space import FreeSpace, Point
from hushfleet.maps.fitting.network import APART, Lane, Network
from hushfleet.maps.roadmap import NO_VERTEX

MOST_ROUNDS = 30
MOST_TRIES = MOST_MENDS = 3
CHAIN_PRICE, MOST_PRICE = 3, 100  # a vertex of the lattice has 1
MOST_DENSE_POINTS = 500_000  # which take about 100 MB
SLIGHT = 2  # hops: the way round one missing lane of a lattice
SIDE_HOPS = 4  # how far back into the roadmap a chain may begin
SERVED = 5, 4  # strides, as a fraction: floor that is farther from every vertex needs another


def join_up(space: FreeSpace, network: Network) -> bool:
    """Add rounds of chains until none is called for. Returns whether every one could be laid."""
    laid: dict[Lane, bool] = {}  # for each gap that was tried
    for _ in range(MOST_ROUNDS):
        if any(network.exits.values()):
            for point in [point for point, exits in network.exits.items() if not exits]:
                network.remove(point)
        network.keep()
        current = _Round(space, network, laid)
        if not (current.bridge_gaps() + current.reach_out()):
            break
    return all(laid.values())


class _Round:
    def __init__(self, space: FreeSpace, network: Network, laid: dict[Lane, bool]) -> None:
        self._space, self._network, self._laid = space, network, laid
        self._points, self._neighbours = network.table()
        self._regions = regions_of(space, self._points)
        self._boxes = find_objects(self._regions.owner + 1)
        self._changed: set[Point] = set()

    def bridge_gaps(self) -> int:
        """Join vertices whose regions meet, but between which the roadmap has a long way round, or none."""
        added, network = 0, self._network
        for one, other, distance in self._meetings():
            a, b = self._points[one], self._points[other]
            fair = 2 + (3 * distance + self._regions.stride) // (2 * self._regions.stride)
            if self._laid.get((a, b), True) and a in network.exits and b in network.exits:
                # A short cut is made only once, or two that break each other would take turns for ever.
                most = APART - 1 if (a, b) in self._laid else fair
                added += network.hops(a, b) > most and self._add(a, b, *self._sides(a, b))
        return added

    def reach_out(self) -> int:
        """Lead a chain from each vertex to the farthest place of its region, if that is too far."""
        space, (owner, distance, stride) = self._space, self._regions
        rows, columns = np.nonzero(
            (space.spot_room >= space.limits.to_turn)
            & (distance > stride * SERVED[0] // SERVED[1])
            & (distance < FAR)
        )
        order = np.argsort(-distance[rows, columns], kind="stable")
        rows, columns, added = rows[order], columns[order], 0
        owners = owner[rows, columns]
        for first in np.sort(np.unique(owners, return_index=True)[1]).tolist():
            vertex, own = self._points[owners[first]], owners == owners[first]
            if vertex in self._changed or vertex not in self._network.exits:
                continue
            # If the farthest place cannot be reached, one that is nearer may be.
            spots = space.spots[rows[own], columns[own]].astype(np.int64)
            while len(spots):
                far = int(spots[0, 0]), int(spots[0, 1])
                side = self._network.hops_from(vertex, SIDE_HOPS // 2)
                if self._laid.get((vertex, far), True) and self._add(
                    vertex, far, side, self._spots_round(far)
                ):
                    added += 1
                    break
                spots = spots[((spots - far) ** 2).sum(axis=1) > space.limits.stride**2]
        return added

    def _spots_round(self, point: Point) -> Terminals:
        space, (x, y) = self._space, (n // self._space.block for n in point)
        reach = space.limits.stride * 3 // 4 // space.block
        box = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        distance = self._regions.distance
        near = ((space.spots[box] - point) ** 2).sum(axis=2) <= (reach * space.block) ** 2
        near &= abs(distance[box] - distance[y, x]) <= self._regions.stride
        return dict.fromkeys(map(tuple, space.spots[box][near].tolist()), 0)

    def _meetings(self) -> list[list[int]]:
        """Pairs of vertices over two hops apart whose regions meet, with their distance, nearest first."""
        owner, distance, _ = self._regions
        found = []
        for here, there in (
            (np.s_[:, :-1], np.s_[:, 1:]),
            (np.s_[:-1], np.s_[1:]),
            (np.s_[:-1, :-1], np.s_[1:, 1:]),
            (np.s_[:-1, 1:], np.s_[1:, :-1]),
        ):
            meet = (owner[here] != owner[there]) & (owner[here] != NO_VERTEX) & (owner[there] != NO_VERTEX)
            a, b = owner[here][meet], owner[there][meet]
            apart = (self._neighbours[a] != b[:, None]).all(axis=1)
            lengths = distance[here][meet] + distance[there][meet]
            found.append(np.column_stack([np.minimum(a, b), np.maximum(a, b), lengths])[apart])
        pairs = np.concatenate(found).astype(np.int64)
        ours, theirs = self._neighbours[pairs[:, 0], :, None], self._neighbours[pairs[:, 1], None]
        pairs = pairs[~((ours == theirs) & (ours != NO_VERTEX)).any(axis=(1, 2))]
        pairs = pairs[np.lexsort(pairs.T)]
        firsts = np.unique(pairs[:, 0] * len(self._points) + pairs[:, 1], return_index=True)[1]
        return list(pairs[np.sort(firsts)].tolist())

    def _sides(self, a: Point, b: Point) -> tuple[Terminals, Terminals]:
        """Vertices near each, so few that any chain between the two groups is a short cut."""
        depth = min(SIDE_HOPS, (self._network.hops(a, b) - 3) // 2)
        return self._network.hops_from(a, depth), self._network.hops_from(b, depth)

    def _add(self, a: Point, b: Point, starts: Terminals, ends: Terminals) -> bool:
        """Lay a chain. If that does more harm than good, look for a gentler one."""
        network = self._network
        for _ in range(MOST_TRIES):
            if len(chain := self._chain(a, b, starts, ends, thorough=True)) < 2:
                break
            if b in network.exits:
                gain = min(network.hops(chain[0], chain[-1]) - len(chain) + 1, APART // 2)
            else:
                gain = max(len(chain), SLIGHT + 1)
            if self._lay(chain) < gain:
                network.keep(CHAIN_PRICE)
                reach = 2 * self._space.limits.stride
                self._changed.update(near for at in chain for near in network.near(at, reach))
                self._laid[a, b] = True
                return True
            for point in network.undo():
                network.price[point] = min(3 * network.price[point], MOST_PRICE)
        self._laid[a, b] = False
        return False

    def _lay(self, chain: list[Point]) -> int:
        """Add a chain, and those that best mend what it breaks. Returns the worst detour that is left."""
        network, chains, harms = self._network, [chain], []
        while True:
            network.add_chain(chains[-1], MOST_PRICE)
            harm, parted = network.worst_detour(chain)
            harms.append(harm)
            if harm <= SLIGHT or not parted or len(chains) > MOST_MENDS:
                break
            if len(mend := self._chain(*parted, *self._sides(*parted))) < 2:
                break
            chains.append(mend)
        if harm == min(harms):
            return harm
        network.undo()
        for each in chains[: harms.index(min(harms)) + 1]:
            network.add_chain(each, MOST_PRICE)
        return network.worst_detour(chain)[0]

    def _chain(
        self, a: Point, b: Point, starts: Terminals, ends: Terminals, thorough: bool = False
    ) -> list[Point]:
        """Search the regions of the terminals alone, so that the chain takes no other way round."""
        space, owner = self._space, self._regions.owner

        def owners(points: Iterable[Point]) -> list[int]:
            found = (owner.item(y // space.block, x // space.block) for x, y in points)
            return [vertex for vertex in found if vertex != NO_VERTEX]

        margin = 5 * space.limits.stride // (2 * space.block)
        rows, columns = (
            slice(max(min(s.start for s in spans) - margin, 0), max(s.stop for s in spans) + margin)
            for spans in zip(*(self._boxes[vertex] for vertex in owners([a, b])), strict=True)
        )
        inside = np.unique(owner[rows, columns]).tolist()
        gone = [at for at in inside if at != NO_VERTEX and self._points[at] not in self._network.exits]
        allowed = np.isin(owner[rows, columns], gone + owners([*starts, *ends]))
        search = partial(find_chain, space, self._network, (rows, columns), allowed, starts, ends)
        if (
            (chain := search())
            or not thorough
            or b not in self._network.exits
            or self._network.hops(a, b) < APART
        ):
            return chain
        # A lane may have millimetres to spare in a door. The slow search is for the only way into a part.
        if allowed.size * space.block**2 > MOST_DENSE_POINTS:
            return []
        ours, theirs = (np.isin(owner[rows, columns], owners(side)) for side in (starts, ends))
        border = maximum_filter(ours, 3) & theirs
        return search(maximum_filter(border, 2 * space.limits.stride // space.block + 1))
