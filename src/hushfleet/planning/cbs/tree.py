"""A constraint tree, searched best first. The whole team has one, and so has each pair that is weighed."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cbs.mdd import Diagram, draw_path
from hushfleet.planning.cbs.store import Store, add_route, path_of
from hushfleet.planning.primitives import pop, push
from hushfleet.planning.reservations import Reservations, book, cancel, in_the_way, new_reservations
from hushfleet.planning.team import Team
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints, OutOfRoom, Record, Records, record, variables

# A node gives the robot in one `seat` a new route. Once examined, it holds its `split` between two seats.
NODE = record("parent seat route cost bound conflicts split one other")
SEAT = record(
    "root booked wanted", wide="mark"
)  # routes: at the root, in `traffic`, and at the node being restored
_NODE_BITS, _CONFLICT_BITS = 22, 14
MAX_NODES = _NODE_MASK = 2**_NODE_BITS - 1


class Tree(NamedTuple):
    state: Record
    seats: Records
    nodes: Records
    heap: Ints
    traffic: Reservations  # the routes of the node in hand
    rivals: Ints


def new_tree(vertices: int, seats: int, nodes: int) -> Tree:
    return Tree(
        variables("nodes marks"),
        np.zeros(seats, SEAT),
        np.empty(nodes, NODE),
        np.empty(nodes, np.int64),
        new_reservations(vertices, 2**23),
        np.empty(seats, np.int64),
    )


@routine
def plant(store: Store, tree: Tree) -> None:
    """Begin a search from the routes that are booked."""
    cost = 0
    for seat in tree.seats:
        seat.root = seat.booked
        cost += store.routes[seat.root].cost
    tree.state.nodes = tree.heap[0] = 0
    enqueue(tree, _add_node(tree, NONE, NONE, NONE, cost, 0))


@inlined
def least_bound(tree: Tree) -> int:
    return tree.heap[1] >> (_NODE_BITS + _CONFLICT_BITS) if tree.heap[0] else FOREVER


@routine
def enqueue(tree: Tree, index: int) -> None:
    """Lowest bound first, then fewest conflicts, then newest."""
    node = tree.nodes[index]
    rank = (node.bound << _CONFLICT_BITS) | min(max(node.conflicts, 0), 2**_CONFLICT_BITS - 1)
    push(tree.heap, (rank << _NODE_BITS) | (_NODE_MASK - index))


@routine
def take_node(team: Team, store: Store, diagram: Diagram, tree: Tree) -> int:
    """Take the best open node and book its routes."""
    taken = index = _NODE_MASK - (pop(tree.heap) & _NODE_MASK)
    for seat in tree.seats:
        seat.wanted = NONE
    while tree.nodes[index].parent != NONE:
        node = tree.nodes[index]
        if tree.seats[node.seat].wanted == NONE:
            tree.seats[node.seat].wanted = node.route
        index = node.parent
    last = tree.nodes[taken].seat  # its path may still have to be drawn, around all the others
    for number in range(len(tree.seats)):
        seat = tree.seats[number]
        if number != last:
            reseat(team, store, diagram, tree, number, seat.root if seat.wanted == NONE else seat.wanted)
    if last != NONE:
        reseat(team, store, diagram, tree, last, tree.nodes[taken].route)
    store.meter.work += 4 + len(tree.seats) // 8
    return taken


@inlined
def reseat(team: Team, store: Store, diagram: Diagram, tree: Tree, seat: int, route: int) -> None:
    if tree.seats[seat].booked != route:
        _rebook(team, store, diagram, tree, seat, route)


@routine
def _rebook(team: Team, store: Store, diagram: Diagram, tree: Tree, seat: int, route: int) -> None:
    if tree.seats[seat].booked != NONE:
        cancel(tree.traffic, seat, path_of(store, routed(store, tree, seat)))
    tree.seats[seat].booked = route
    if route != NONE:
        if store.routes[route].path == NONE:
            draw_path(team, store, diagram, tree.traffic, store.routes[route])
        book(tree.traffic, seat, path_of(store, store.routes[route]))
        store.meter.work += 1 + store.routes[route].cost // 2


@inlined
def routed(store: Store, tree: Tree, seat: int) -> Record:
    return store.routes[tree.seats[seat].booked]


@routine
def find_rivals(team: Team, store: Store, tree: Tree, seat: int) -> int:
    """List in `rivals` the seats whose routes conflict with this one's, and count them."""
    path, count = path_of(store, routed(store, tree, seat)), 0
    tree.state.marks += 1
    tree.seats[seat].mark = tree.state.marks
    for step in range(len(path)):
        shelf, origin = tree.traffic.shelves[path[step]], path[max(step - 1, 0)]
        until = FOREVER if step == len(path) - 1 else step
        for slot in range(shelf.first, shelf.first + shelf.count):
            visit = tree.traffic.visits[slot]
            if (
                in_the_way(visit, origin, step, until, team.delay)
                and tree.seats[visit.robot].mark != tree.state.marks
            ):
                tree.seats[visit.robot].mark, tree.rivals[count] = tree.state.marks, visit.robot
                count += 1
    store.meter.work += 1 + len(path) // 6
    return count


@routine
def branch(team: Team, store: Store, diagram: Diagram, tree: Tree, index: int) -> None:
    """Open a node's two children, or bypass its conflict if a path of the same cost has fewer.

    A dearer child's path is drawn only if the search comes to it.
    """
    node = tree.nodes[index]
    split = store.splits[node.split]
    first, second = (node.other, node.one) if split.swapped else (node.one, node.other)
    first_child = _child(team, store, diagram, tree, index, first, split.first_rules, split.first_cost)
    if _bypass(store, tree, index, first_child):
        return
    second_child = _child(team, store, diagram, tree, index, second, split.second_rules, split.second_cost)
    if _bypass(store, tree, index, second_child):
        return
    if first_child != NONE:
        enqueue(tree, first_child)
    if second_child != NONE:
        if split.kept_rules != NONE:
            kept = add_route(store, NONE, NONE, 0)
            store.routes[kept] = routed(store, tree, first)
            store.routes[kept].rules = split.kept_rules
            tree.nodes[second_child].parent = _add_node(tree, index, first, kept, node.cost, 0)
        enqueue(tree, second_child)


@routine
def _child(
    team: Team, store: Store, diagram: Diagram, tree: Tree, parent: int, seat: int, rules: int, cost: int
) -> int:
    if cost == FOREVER:
        return NONE
    node, old = tree.nodes[parent], tree.seats[seat].booked
    route = add_route(store, store.routes[old].robot, rules, cost)
    total, conflicts = node.cost + cost - store.routes[old].cost, node.conflicts
    if total <= node.bound:
        conflicts -= find_rivals(team, store, tree, seat)
        _rebook(team, store, diagram, tree, seat, route)
        conflicts += find_rivals(team, store, tree, seat)
        _rebook(team, store, diagram, tree, seat, old)
    return _add_node(tree, parent, seat, route, total, conflicts)


@routine
def _bypass(store: Store, tree: Tree, parent: int, index: int) -> bool:
    if index == NONE:
        return False
    child = tree.nodes[index]
    if child.cost > tree.nodes[parent].cost or child.conflicts >= tree.nodes[parent].conflicts:
        return False
    old, route = routed(store, tree, child.seat), store.routes[child.route]
    route.rules, route.forced = old.rules, old.forced
    enqueue(tree, index)
    return True


@routine
def _add_node(tree: Tree, parent: int, seat: int, route: int, cost: int, conflicts: int) -> int:
    index = tree.state.nodes
    if index == len(tree.nodes):
        raise OutOfRoom
    tree.state.nodes += 1
    node = tree.nodes[index]
    node.parent, node.seat, node.route, node.cost, node.conflicts, node.split = (
        parent,
        seat,
        route,
        cost,
        conflicts,
        NONE,
    )
    node.bound = cost if parent == NONE else max(cost, tree.nodes[parent].bound)
    return index
