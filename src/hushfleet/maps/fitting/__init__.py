"""A roadmap that fits an occupancy grid: a lattice on the open floor, and chains of lanes through the gaps.

Every robot builds its own, so all choices are made in whole numbers, with total tie-breaks.
"""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from hushfleet.errors import InputError
from hushfleet.maps.clearance import LaneSizes
from hushfleet.maps.fitting.centring import centre_lanes
from hushfleet.maps.fitting.cut_off import CutOff, cut_off_parts
from hushfleet.maps.fitting.floods import regions_of, unserved
from hushfleet.maps.fitting.free_space import FreeSpace
from hushfleet.maps.fitting.joining import join_up
from hushfleet.maps.fitting.lattice import Lattice, best_lattices, lattice_lanes
from hushfleet.maps.fitting.network import Network
from hushfleet.maps.grid import Grid
from hushfleet.maps.points import point_label
from hushfleet.maps.roadmap import COMPASS, NO_VERTEX, Roadmap, lane_matrix

MOST_LATTICES = 6
MOST_WORK = 2_000_000  # points of the free space, summed over the lattices that are tried


def fit_roadmap(walls: Grid, sizes: LaneSizes, allowed: Grid | None = None) -> tuple[Roadmap, list[CutOff]]:
    """The roadmap of the largest part, and the parts left out. `allowed` is `walls` with more closed."""
    space = FreeSpace(allowed or walls, sizes)
    if space.spot_room.max() < space.limits.to_turn:
        raise InputError(
            f"it has no free floor that is {2 * sizes.to_turn:.2f} m across, as the robot needs; "
            "check its `resolution`, `negate` and `free_thresh`, and any keep-out mask"
        )
    network = _best_network(space)
    centre_lanes(space, network)
    points, neighbours = network.table()
    xy = space.metres(np.array(points))
    roadmap = Roadmap(
        _by_compass(np.array(points), neighbours),
        xy,
        np.zeros(len(xy), np.bool_),
        labels=tuple(map(point_label, xy.tolist())),
        walls=walls,
        fitted=True,
    )
    return roadmap, cut_off_parts(space, points, sizes, walls if allowed else None)


def _best_network(space: FreeSpace) -> Network:
    """Where a chain will not fit beside one lattice, it often does beside another."""
    most, tried = max(1, min(MOST_WORK // space.room.size, MOST_LATTICES)), []
    for lattice in best_lattices(space)[::5][:most]:  # those next in rank are much the same
        network, complete = _network_on(space, lattice)
        tried.append(network)
        if complete:
            break

    def merit(network: Network) -> tuple[int, int]:
        far = unserved(space, regions_of(space, list(network.exits)))
        return -far.sum(), sum(map(len, network.exits.values()))

    return max(tried, key=merit) if len(tried) > 1 else tried[0]


def _network_on(space: FreeSpace, lattice: Lattice) -> tuple[Network, bool]:
    """Its largest part, and whether every chain could be laid."""
    network = Network(space, lattice_lanes(space, lattice))
    if not network.exits:
        x, y = space.spots.reshape(-1, 2)[space.spot_room.argmax()].tolist()
        network.add_chain([(x, y)], price=1)
    complete = join_up(space, network)
    points, neighbours = network.table()
    parts = connected_components(lane_matrix(neighbours))[1]
    for vertex in np.flatnonzero(parts != parts[np.argmax(np.bincount(parts)[parts])]):
        network.remove(points[vertex])
    return network, complete


def _by_compass(points: NDArray[np.int64], neighbours: NDArray[np.int32]) -> NDArray[np.int32]:
    """Give each lane the slot that it would have on a grid, as nearly as may be."""
    table = np.pad(neighbours, [(0, 0), (0, len(COMPASS) - neighbours.shape[1])], constant_values=NO_VERTEX)
    offsets = (points[table] - points[:, None]) * (table != NO_VERTEX)[..., None]
    orders = np.array(list(permutations(range(len(COMPASS)))))
    agreement = (offsets @ np.array(COMPASS).T)[:, orders, np.arange(len(COMPASS))].sum(axis=2)
    return np.take_along_axis(table, orders[agreement.argmax(axis=1)], axis=1)
