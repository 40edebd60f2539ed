"""Breadth-first search over a table of neighbours [vertices, slots]."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel
from hushfleet.maps.roadmap import NO_VERTEX

UNSEEN = -1


class Search(NamedTuple):
    """Room for one search at a time, and its result."""

    order: np.ndarray  # the vertices found, nearest first
    parent: np.ndarray  # [vertices]
    hops: np.ndarray  # [vertices]; UNSEEN where not found
    found: np.ndarray  # [1]; how many
    most: int  # it gives up once it has found so many


def new_search(vertices: int, most: int = 2**31) -> Search:
    order, parent, hops = np.full((3, vertices), UNSEEN, np.int32)
    return Search(order, parent, hops, np.zeros(1, np.int64), most)


@bare_kernel
def explore(
    links: np.ndarray, blocked: np.ndarray, source: int, target: int, reach: int, search: Search
) -> int:
    """Spread from `source` round blocked vertices, for `reach` hops or up to `target`.

    Returns how many it found.
    """
    order, parent, hops = search.order, search.parent, search.hops
    for index in range(search.found[0]):
        hops[order[index]] = UNSEEN
    order[0], hops[source] = source, 0
    head, found = 0, 1
    while head < found < search.most and order[head] != target and hops[order[head]] < reach:
        vertex = order[head]
        head += 1
        for slot in range(links.shape[1]):
            beyond = links[vertex, slot]
            if beyond != NO_VERTEX and hops[beyond] == UNSEEN and not blocked[beyond]:
                order[found], parent[beyond], hops[beyond] = beyond, vertex, hops[vertex] + 1
                found += 1
    search.found[0] = found
    return found


def distances_from(links: np.ndarray, source: int) -> np.ndarray:
    """Hops to each vertex, or UNSEEN."""
    search = new_search(len(links))
    explore(links, np.zeros(len(links), np.bool_), int(source), NO_VERTEX, len(links), search)
    return search.hops
