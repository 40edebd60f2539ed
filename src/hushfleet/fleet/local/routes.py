"""The lanes of a floor, and the cheapest routes over them. A lane's number is `vertex * slots + slot`."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.maps import NO_VERTEX
from hushfleet.maps.roadmap import neighbour_table
from hushfleet.planning.primitives import fill, pop, push

STEP = 10  # the cost of one move on a free lane
CLOSED_COST = 2**20  # finite, so that a robot that is shut in still knows which way is out
NO_WAY = 2**30
NO_LANE = -1
_VERTEX_BITS = 16


class Links(NamedTuple):
    """For each vertex, its neighbours in one direction and the lanes that join them to it."""

    vertices: np.ndarray
    lanes: np.ndarray


class Tree(NamedTuple):
    """Room for one search."""

    heap: np.ndarray
    order: np.ndarray  # the vertices reached, cheapest first
    via: np.ndarray  # the lane by which each was reached


def links_of(exits: np.ndarray) -> tuple[Links, Links]:
    """Outward and inward."""
    outward = np.arange(exits.size, dtype=np.int32).reshape(exits.shape)
    entering: list[list[int]] = [[] for _ in exits]
    for lane in np.flatnonzero(exits != NO_VERTEX).tolist():
        entering[exits.item(lane)].append(lane)
    inward = neighbour_table(entering)
    tails = np.where(inward == NO_LANE, NO_VERTEX, inward // exits.shape[1]).astype(np.int32)
    return Links(np.array(exits, np.int32), outward), Links(tails, inward)


def new_tree(exits: np.ndarray) -> Tree:
    return Tree(np.zeros(exits.size + 3, np.int64), *np.zeros((2, len(exits)), np.int32))


@routine
def spread(links: Links, costs: np.ndarray, root: int, tree: Tree, totals: np.ndarray) -> int:
    """Dijkstra's search. Over inward links, `totals` are costs to `root`. Returns the vertices reached."""
    fill(totals, NO_WAY)
    totals[root], tree.via[root], tree.heap[0], reached = 0, NO_LANE, 0, 0
    push(tree.heap, root)
    while tree.heap[0]:
        key = pop(tree.heap)
        total, vertex = key >> _VERTEX_BITS, key & (2**_VERTEX_BITS - 1)
        if total > totals[vertex]:
            continue
        tree.order[reached] = vertex
        reached += 1
        for slot in range(links.vertices.shape[1]):
            other, lane = links.vertices[vertex, slot], links.lanes[vertex, slot]
            if other != NO_VERTEX and total + costs[lane] < totals[other]:
                totals[other], tree.via[other] = total + costs[lane], lane
                push(tree.heap, (total + costs[lane]) << _VERTEX_BITS | other)
    return reached


@inlined
def close(inward: Links, vertex: int, costs: np.ndarray) -> None:
    for lane in inward.lanes[vertex]:
        if lane != NO_LANE:
            costs[lane] += CLOSED_COST


@inlined
def lane_between(exits: np.ndarray, tail: int, head: int) -> int:
    for slot in range(exits.shape[1]):
        if exits[tail, slot] == head:
            return tail * exits.shape[1] + slot
    return NO_LANE
