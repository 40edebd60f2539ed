"""Whether there is room along a robot's route for everyone who stands in its way.

A move of the route is *tight* if whoever is beyond it can only come back by the same lane, as in a dead end
or across a bridge. Each tight move uses up one empty vertex beyond it. Its *spare* is how many more there are
than it and the later tight moves need. With a negative spare, robots have to come out first.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.cost_tables import Network
from hushfleet.planning.lifelong.window import Window
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints

_FLOODED = -2


class Survey(NamedTuple):
    network: Network
    route: Ints  # vertices, from where the robot stands
    spares: Ints  # for the move onto each vertex of the route; FOREVER if it is not tight
    place: Ints  # [vertices]: each one's index in the route; all NONE between surveys
    queue: Ints


def new_survey(network: Network) -> Survey:
    route, spares, place, queue = np.full((4, len(network.exits)), NONE, np.int32)
    return Survey(network, route, spares, place, queue)


def dead_end_depths(exits: Ints) -> Ints:
    """For each vertex, how far it lies from any ring of lanes. On a floor with no ring, a large number."""
    neighbours: list[set[int]] = [set() for _ in exits]
    for vertex, slot in np.argwhere(exits != NONE).tolist():
        neighbours[vertex].add(onto := exits.item(vertex, slot))
        neighbours[onto].add(vertex)
    leaves = [vertex for vertex, around in enumerate(neighbours) if len(around) == 1]
    for leaf in leaves:
        for stem in neighbours[leaf]:
            neighbours[stem].discard(leaf)
            if len(neighbours[stem]) == 1:
                leaves.append(stem)
    depths = np.zeros(len(exits), np.int32)
    for leaf in reversed(leaves):
        depths[leaf] = 1 + max((depths[stem] for stem in neighbours[leaf]), default=UNREACHABLE)
    return depths


@routine
def lay_route(window: Window, survey: Survey, row: int, start: int, limit: int) -> int:
    """Lay a cheapest route to a goal, and return its number of moves; NONE if that is over `limit`."""
    table, network = window.costs_to[row], survey.network
    here = start
    for moves in range(min(limit + 1, len(survey.route)) if table[start] != UNREACHABLE else 0):
        survey.route[moves] = here
        if table[here] == 0:
            return moves
        for slot in range(network.exits.shape[1]):
            onto = window.exits[here, slot]
            if onto != NONE and table[onto] + network.exit_costs[here, slot] == table[here]:
                here = onto
                break
    return NONE


@routine
def count_spares(window: Window, survey: Survey, robot: int, first: int, last: int) -> int:
    """Fill in the spares for a robot that would stand on `route[first]`, and return that of the whole way.

    Floods from the goal backwards, and stops once there is more room than the route could use.
    """
    route, place, queue = survey.route, survey.place, survey.queue
    for index in range(first, last + 1):
        place[route[index]], survey.spares[index] = index, FOREVER
    plenty = last - first + 2
    empty = tight = head = tail = 0
    way_back = last  # the earliest place on the route that the flood leads to
    for index in range(last, first, -1):
        queue[tail] = route[index]
        tail += 1
        while head < tail and empty < plenty:
            here = queue[head]
            head += 1
            empty += np.int64(window.occupants[here, 0]) in (NONE, robot)
            for onto in window.exits[here]:
                if onto != NONE and place[onto] == NONE:
                    place[onto], queue[tail] = _FLOODED, onto
                    tail += 1
                elif onto != NONE and place[onto] >= 0 and place[onto] != place[here] - 1:
                    way_back = min(way_back, place[onto])
        if empty == plenty:
            break
        # With following, robots on a ring through the vertex before can all move round at once.
        if way_back >= (index if window.rules.following else index - 1):
            tight += 1
            survey.spares[index] = empty - tight
    forget(place, queue[:tail])
    forget(place, route[first : last + 1])
    return empty - tight


@inlined
def forget(marks: Ints, vertices: Ints) -> None:
    for vertex in vertices:
        marks[vertex] = NONE
