"""The least cost from every vertex to a goal, over lanes of unequal cost and round closed vertices.

A table is exact for the closed vertices that it is asked for, so nothing depends on what was asked before.
"""

from collections import OrderedDict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel, inlined, routine
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.distances import check_table_size
from hushfleet.planning.primitives import fill
from hushfleet.planning.vocabulary import NONE, Ints, Records, record

NO_GOAL_ROW = 0  # all zeros
_KEPT_ENTRIES = 2**26  # at two bytes each
_ARRIVAL = record("vertex next")


class Network(NamedTuple):
    """Lanes and their costs, each as [vertices, slots]."""

    exits: Ints
    exit_costs: Ints
    entrances: Ints  # the vertices that lead here, and then NONE
    entrance_costs: Ints


class Agenda(NamedTuple):
    """The queue of Dijkstra's search, with a bucket for each cost."""

    buckets: Ints  # the newest arrival in each; all NONE between searches
    arrivals: Records
    order: Ints  # the vertices as they were settled


def new_network(exits: Ints, costs: Ints) -> Network:
    exits, costs = np.array(exits, np.int32), np.array(costs, np.int32)
    most_lanes_in = int(np.bincount(exits[exits != NONE], minlength=1).max())
    entrances = np.full((len(exits), max(1, most_lanes_in)), NONE, np.int32)
    network = Network(exits, costs, entrances, np.zeros_like(entrances))
    mirror(network)
    return network


def new_agenda(network: Network) -> Agenda:
    vertices = len(network.exits)
    arrivals = np.empty(network.exits.size + 2 * vertices, _ARRIVAL)
    return Agenda(np.full(UNREACHABLE, NONE, np.int32), arrivals, np.empty(vertices, np.int32))


class CostTables:
    """Keeps the tables that were used last. One for other closed vertices is repaired, not filled anew."""

    def __init__(self, exits: Ints, costs: Ints) -> None:
        self.network = new_network(exits, costs)
        vertices = len(exits)
        self.costs_to = np.zeros((1 + min(vertices, _KEPT_ENTRIES // vertices), vertices), np.uint16)
        self.closed = np.zeros(vertices, np.bool_)
        self._agenda = new_agenda(self.network)
        self._closed: frozenset[int] = frozenset()
        self._kept: OrderedDict[int, tuple[int, frozenset[int]]] = OrderedDict()  # by goal: row and closed
        self._in_use: dict[int, int] = {}
        self._changes: dict[frozenset[int], Ints] = {}

    def begin(self, closed: Collection[int]) -> None:
        """Release all rows, and give tables for these closed vertices from now on."""
        self._in_use, self._changes = {}, {}
        if (wanted := frozenset(closed)) != self._closed:
            self._closed = wanted
            self.closed[:] = False
            self.closed[list(wanted)] = True

    def row(self, goal: int) -> int:
        """The goal's row of `costs_to`, where UNREACHABLE means no way. It holds until the next `begin`."""
        if goal in self._in_use:
            return self._in_use[goal]
        if goal in self._kept:
            row, closed = self._kept.pop(goal)
            if closed is not self._closed:
                if closed not in self._changes:
                    self._changes[closed] = np.array(list(closed ^ self._closed), np.int32)
                _repair(
                    self.network, self.closed, goal, self._changes[closed], self.costs_to[row], self._agenda
                )
        else:
            row = self._free_row()
            fill_table(self.network, self.closed, goal, self.costs_to[row], self._agenda)
        self._kept[goal], self._in_use[goal] = (row, self._closed), row
        return row

    def _free_row(self) -> int:
        rows = len(self.costs_to)
        if len(self._in_use) + 1 == rows:
            check_table_size(rows, len(self.closed))
            self.costs_to = np.pad(self.costs_to, ((0, 1 + rows // 4), (0, 0)))
        elif len(self._kept) + 1 == rows:
            return self._kept.popitem(last=False)[1][0]
        return len(self._kept) + 1


@bare_kernel
def mirror(network: Network) -> None:
    """Work out the entrances and their costs from the exits."""
    for vertex in range(len(network.exits)):
        fill(network.entrances[vertex], NONE)
    for vertex in range(len(network.exits)):
        for slot in range(network.exits.shape[1]):
            onto, free = network.exits[vertex, slot], 0
            if onto != NONE:
                while network.entrances[onto, free] != NONE:
                    free += 1
                network.entrances[onto, free] = vertex
                network.entrance_costs[onto, free] = network.exit_costs[vertex, slot]


@bare_kernel
def fill_table(network: Network, closed: Ints, goal: int, table: Ints, agenda: Agenda) -> int:
    """Returns how many vertices have a way to the goal. `agenda.order` then lists them, nearest first."""
    fill(table, UNREACHABLE)
    agenda.order[0] = goal
    return _settle(network, closed, goal, table, agenda, 1)


@bare_kernel
def _repair(network: Network, closed: Ints, goal: int, changed: Ints, table: Ints, agenda: Agenda) -> None:
    """Forget the costs that hung on a vertex that has changed, and find them again from their neighbours."""
    doubtful, count = agenda.order, 0
    for vertex in changed:
        doubtful[count], table[vertex] = vertex, UNREACHABLE
        count += 1
    checked = 0
    while checked < count:
        for before in network.entrances[doubtful[checked]]:
            known = before != NONE and table[before] != UNREACHABLE
            if known and _through_exits(network, goal, table, before) > table[before]:
                doubtful[count], table[before] = before, UNREACHABLE
                count += 1
        checked += 1
    _settle(network, closed, goal, table, agenda, count)


@inlined
def _through_exits(network: Network, goal: int, table: Ints, vertex: int) -> int:
    least = 0 if vertex == goal else UNREACHABLE
    for slot in range(network.exits.shape[1]):
        onto = network.exits[vertex, slot]
        if onto != NONE:
            least = min(least, table[onto] + network.exit_costs[vertex, slot])
    return least


@routine
def _settle(network: Network, closed: Ints, goal: int, table: Ints, agenda: Agenda, seeds: int) -> int:
    """Dijkstra's search, from the first vertices of `agenda.order`."""
    buckets, arrivals = agenda.buckets, agenda.arrivals
    cost, made = UNREACHABLE, 0
    for vertex in agenda.order[:seeds]:
        through = _through_exits(network, goal, table, vertex)
        if through < UNREACHABLE and not closed[vertex]:
            table[vertex], cost = through, min(cost, through)
            arrivals[made].vertex, arrivals[made].next, buckets[through] = vertex, buckets[through], made
            made += 1
    taken = settled = 0
    while taken < made:
        while buckets[cost] == NONE:
            cost += 1
        arrival = arrivals[np.uint32(buckets[cost])]
        vertex, buckets[cost] = np.uint32(arrival.vertex), arrival.next
        taken += 1
        if table[vertex] != cost:
            continue
        agenda.order[settled] = vertex
        settled += 1
        for slot in range(network.entrances.shape[1]):
            if network.entrances[vertex, slot] == NONE:
                break
            before = np.uint32(network.entrances[vertex, slot])
            through = cost + network.entrance_costs[vertex, slot]
            if through < table[before] and not closed[before]:
                table[before] = through
                arrivals[made].vertex, arrivals[made].next, buckets[through] = before, buckets[through], made
                made += 1
    return settled
