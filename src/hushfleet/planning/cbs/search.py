"""The team's search, guided by what each conflicting pair of robots must add to its cost."""

import threading
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel, routine
from hushfleet.planning.cbs.cover import Cover, least_cover, new_cover
from hushfleet.planning.cbs.dependence import INDEPENDENT, Pairing, dependence, new_pairing
from hushfleet.planning.cbs.rectangles import Layout
from hushfleet.planning.cbs.splits import TARGET, best_split, gains
from hushfleet.planning.cbs.store import Store, add_route, new_store, no_rules, position, recall, remember
from hushfleet.planning.cbs.tree import (
    MAX_NODES,
    Tree,
    branch,
    enqueue,
    find_rivals,
    least_bound,
    new_tree,
    plant,
    reseat,
    routed,
    take_node,
)
from hushfleet.planning.distances import Atlas
from hushfleet.planning.primitives import mix, new_meter
from hushfleet.planning.reservations import clear
from hushfleet.planning.team import EXHAUSTED, FOUND, SEARCHING, Team
from hushfleet.planning.vocabulary import (
    FOREVER,
    MAX_STEPS,
    NONE,
    Ints,
    OutOfRoom,
    Record,
    Records,
    record,
    variables,
)

PAIR = record("one other weight")
_PAIR_EXPANSIONS = 16
_MAX_PAIRS = 2**20
_REUSE_BELOW_WORK = 10**6  # a longer search has touched much memory, which is better given back
_NO_LAYOUT = Layout(np.empty((0, 2), np.int32), np.empty((0, 0), np.int32))


class Workspace(NamedTuple):
    progress: Record
    store: Store
    pairing: Pairing
    tree: Tree
    pair_tree: Tree
    pairs: Records
    cover: Cover
    plan: Ints


class _Spare(threading.local):
    """The last search's arrays: making them anew would take far longer than a small search does."""

    shape: tuple[int, int, int] | None = None
    workspace: Workspace


_spare = _Spare()


class OptimalSearch:
    """Can be run in instalments. A thread has one at a time, since the next takes over its arrays."""

    def __init__(self, team: Team, atlas: Atlas, meter: Record) -> None:
        vertices, robots = len(team.exits), len(team.robots)
        legs = (
            1
            if len(team.legs) == robots
            else 1 + int((team.robots["last_leg"] - team.robots["first_leg"]).max())
        )
        shape = (vertices, robots, legs)
        if _spare.shape != shape:
            _spare.workspace, _spare.shape = _new_workspace(*shape), shape
        roadmap = atlas.roadmap
        self._team, self._space, self._meter = team, _spare.workspace, meter
        self._layout = _NO_LAYOUT
        if roadmap.cells is not None and roadmap.vertex_at is not None:
            self._layout = Layout(roadmap.cells, roadmap.vertex_at)
        self._two_way, self._fresh = atlas.two_way, True
        self.status, self.lower_bound, self._columns = SEARCHING, 0, 0

    def run(self, until: int) -> bool:
        """Search until the meter reads `until`. True once the question is settled."""
        fresh, self._fresh = self._fresh, False
        self.status, self.lower_bound, self._columns = _search(
            self._team, self._layout, self._space, self._meter, fresh, self._two_way, until
        )
        if self._meter["work"] > _REUSE_BELOW_WORK:
            _spare.__dict__.clear()
        return self.status != SEARCHING

    def plan(self) -> Ints:
        robots = len(self._team.robots)
        return self._space.plan[: robots * self._columns].reshape(robots, -1).copy()


def _new_workspace(vertices: int, robots: int, legs: int) -> Workspace:
    return Workspace(
        variables("drawn cost"),
        new_store(vertices, new_meter()),
        new_pairing(vertices, legs),
        new_tree(vertices, robots, MAX_NODES),
        new_tree(vertices, 2, 4 * _PAIR_EXPANSIONS),
        np.empty(min(robots**2, _MAX_PAIRS), PAIR),
        new_cover(robots),
        np.empty(min(robots * (MAX_STEPS + 1), 2**26), np.int32),
    )


@bare_kernel
def _search(
    team: Team, layout: Layout, space: Workspace, meter: Record, fresh: bool, two_way: bool, until: int
) -> tuple[int, int, int]:
    """The status, the lower bound, and how many columns of `space.plan` hold a plan."""
    store, tree = space.store, space.tree
    if fresh:
        _reset(space, two_way)
    store.meter.work = meter.work
    status = SEARCHING
    while store.meter.work < until and status == SEARCHING:
        if space.progress.drawn < 2 * len(team.robots):
            _draw_root_route(team, space)
        else:
            status = _visit_node(team, layout, space, until)
    meter.work = store.meter.work
    if status == FOUND:
        return FOUND, space.progress.cost, _write_plan(space)
    return status, least_bound(tree) if tree.heap[0] else 0, 0


@routine
def _draw_root_route(team: Team, space: Workspace) -> None:
    """Each robot takes a shortest path. In a second round, it can avoid those that came after it too."""
    store, tree, robot = space.store, space.tree, space.progress.drawn % len(team.robots)
    if tree.seats[robot].booked == NONE or find_rivals(team, store, tree, robot):
        route = add_route(store, robot, no_rules(store, robot), team.robots[robot].shortest)
        reseat(team, store, space.pairing.one, tree, robot, route)
    space.progress.drawn += 1
    if space.progress.drawn == 2 * len(team.robots):
        plant(store, tree)


@routine
def _visit_node(team: Team, layout: Layout, space: Workspace, until: int) -> int:
    """Branch on the best node, unless examining it raises its bound so that it has to queue again."""
    index = take_node(team, space.store, space.pairing.one, space.tree)
    node, bound = space.tree.nodes[index], 0
    if node.split == NONE:
        count = _list_pairs(team, space)
        if count == 0:
            space.progress.cost = node.cost
            return FOUND
        bound = node.cost + _examine(team, layout, space, node, space.pairs[:count], until)
    if bound <= node.bound and node.split != NONE:
        branch(team, space.store, space.pairing.one, space.tree, index)
    elif bound < FOREVER:
        node.bound = max(node.bound, bound)
        enqueue(space.tree, index)
    return SEARCHING if space.tree.heap[0] else EXHAUSTED


@routine
def _reset(space: Workspace, two_way: bool) -> None:
    state = space.store.state
    state.rules = state.routes = state.splits = state.steps = space.progress.drawn = space.tree.heap[0] = 0
    state.search, state.imposed, state.two_way = state.search + 1, NONE, two_way
    clear(space.store.barred)
    clear(space.tree.traffic)
    clear(space.pair_tree.traffic)
    for seat in space.tree.seats:
        seat.booked = NONE
    for seat in space.pair_tree.seats:
        seat.booked = NONE


@routine
def _list_pairs(team: Team, space: Workspace) -> int:
    count = 0
    for seat in range(len(team.robots) - 1):
        for rival in space.tree.rivals[: find_rivals(team, space.store, space.tree, seat)]:
            if rival > seat and count < len(space.pairs):
                space.pairs[count].one, space.pairs[count].other = seat, rival
                count += 1
    return count


@routine
def _examine(team: Team, layout: Layout, space: Workspace, node: Record, pairs: Records, until: int) -> int:
    """Choose the node's split, and return a lower bound on what its conflicts will add to its cost.

    If the work runs out first, the node is left unexamined; what was learnt of its pairs is remembered.
    """
    store, best = space.store, (NONE, NONE, NONE, NONE)
    for pair in pairs:
        if store.meter.work >= until:
            node.split = NONE
            return 0
        one, other = routed(store, space.tree, pair.one), routed(store, space.tree, pair.other)
        index = best_split(team, store, space.pairing, layout, one, other)
        split = store.splits[index]
        least, most = gains(split, one, other)
        key = mix(store.rules[one.rules].hash, store.rules[other.rules].hash)
        weight = recall(store, key)
        if weight == NONE:
            may_share = least == 0 and split.kind != TARGET
            if may_share and dependence(team, store, space.pairing, one, other) == INDEPENDENT:
                weight = 0
            else:
                weight = _pair_cost(team, layout, space, pair) - one.cost - other.cost
            remember(store, key, weight)
        if weight > 2 * MAX_STEPS:
            return FOREVER
        pair.weight = weight
        # One much dearer child is seldom visited, so such a split hardly branches at all.
        rank = (most, least, split.kind, -split.step)
        if rank > best:
            best, node.split, node.one, node.other = rank, index, pair.one, pair.other
    node.conflicts = len(pairs)
    return least_cover(space.cover, pairs, store.meter)


@routine
def _pair_cost(team: Team, layout: Layout, space: Workspace, pair: Record) -> int:
    """A lower bound on two robots' cost if they were alone, from a short search of their own."""
    store, diagram, tree = space.store, space.pairing.one, space.pair_tree
    routes, steps = store.state.routes, store.state.steps
    reseat(team, store, diagram, tree, 0, space.tree.seats[pair.one].booked)
    reseat(team, store, diagram, tree, 1, space.tree.seats[pair.other].booked)
    plant(store, tree)
    for _ in range(_PAIR_EXPANSIONS):
        bound = least_bound(tree)
        if bound == FOREVER:
            break
        index = take_node(team, store, diagram, tree)
        node = tree.nodes[index]
        node.conflicts = find_rivals(team, store, tree, 0)
        if node.conflicts == 0:
            break
        node.one, node.other = 0, 1
        node.split = best_split(
            team, store, space.pairing, layout, routed(store, tree, 0), routed(store, tree, 1)
        )
        branch(team, store, diagram, tree, index)
        bound = least_bound(tree)
    for seat in range(2):
        reseat(team, store, diagram, tree, seat, NONE)
    store.state.routes, store.state.steps = routes, steps
    return bound


@routine
def _write_plan(space: Workspace) -> int:
    robots, columns = len(space.tree.seats), 0
    for robot in range(robots):
        columns = max(columns, routed(space.store, space.tree, robot).cost + 1)
    if robots * columns > len(space.plan):
        raise OutOfRoom
    for robot in range(robots):
        for step in range(columns):
            space.plan[robot * columns + step] = position(
                space.store, routed(space.store, space.tree, robot), step
            )
    return columns
