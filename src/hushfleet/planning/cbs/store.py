"""The constraints, routes and splits of one search, which all its tree nodes share."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inline_kernel, inlined, routine
from hushfleet.planning.primitives import HASH_MASK, mix
from hushfleet.planning.reservations import Reservations, add_visit, new_reservations
from hushfleet.planning.sipp import Finder, ask, find, new_finder
from hushfleet.planning.team import Team
from hushfleet.planning.vocabulary import MAX_STEPS, NONE, Ints, OutOfRoom, Record, Records, record, variables

# A robot's constraints are a chain of rules. Each keeps it off `vertex` from step `first` to step `last`,
# or off the move there from `origin`, and carries the bounds on cost and the hash of the chain so far.
RULE = record("earlier vertex origin first last min_cost max_cost", wide="hash")
# A cheapest path under a chain of rules. `path` and `forced` point into the pools of those names.
ROUTE = record("robot rules cost path forced", wide="hash")
# Two ways out of a conflict: new rules, at a new cost, for one robot or the other. In the second,
# the first robot also takes `kept_rules`, which its path already obeys.
SPLIT = record("first_rules first_cost second_rules second_cost kept_rules swapped kind step")
MEMO = record("search value", wide="key")
_MEMOS = 2**17


class Store(NamedTuple):
    state: Record
    meter: Record
    rules: Records
    routes: Records
    splits: Records
    paths: Ints
    forced: Ints  # for each step of a route, whether all paths of its cost are at the same vertex then
    memos: Records  # a cache that forgets on collision
    barred: Reservations  # the rules of the robot that is being planned
    finder: Finder


def new_store(vertices: int, meter: Record) -> Store:
    return Store(
        variables("search rules routes splits steps imposed two_way"),
        meter,
        np.empty(2**23, RULE),
        np.empty(2**22, ROUTE),
        np.empty(2**22, SPLIT),
        np.empty(2**26, np.int32),
        np.empty(2**26, np.bool_),
        np.zeros(_MEMOS, MEMO),
        new_reservations(vertices, 2**22),
        new_finder(vertices),
    )


@inline_kernel
def path_of(store: Store, route: Record) -> Ints:
    return store.paths[route.path : route.path + route.cost + 1]


@inlined
def position(store: Store, route: Record, step: int) -> int:
    return store.paths[route.path + min(step, route.cost)]


@inlined
def is_forced(store: Store, route: Record, step: int) -> bool:
    return store.forced[route.forced + min(step, route.cost)]


@routine
def add_rule(store: Store, earlier: int, vertex: int, origin: int, first: int, last: int) -> int:
    """Extend a chain. With no vertex, `first` and `last` bound the cost."""
    index = store.state.rules
    if index == len(store.rules):
        raise OutOfRoom
    store.state.rules += 1
    rule = store.rules[index]
    rule.earlier, rule.vertex, rule.origin, rule.first, rule.last = earlier, vertex, origin, first, last
    rule.min_cost, rule.max_cost = (first, last) if vertex == NONE else (0, MAX_STEPS)
    rule.hash = mix(mix(mix(mix(0, vertex), origin), first), last)
    if earlier != NONE:
        before = store.rules[earlier]
        rule.min_cost, rule.max_cost = (
            max(rule.min_cost, before.min_cost),
            min(rule.max_cost, before.max_cost),
        )
        rule.hash = (rule.hash + before.hash) & HASH_MASK  # the same rules in any order hash alike
    return index


@inlined
def no_rules(store: Store, robot: int) -> int:
    """The first link of a robot's chains, which only makes their hashes its own."""
    return add_rule(store, NONE, NONE, robot, 0, MAX_STEPS)


@inlined
def bar(store: Store, earlier: int, vertex: int, first: int, last: int) -> int:
    return add_rule(store, earlier, vertex, NONE, first, last)


@inlined
def bound_cost(store: Store, earlier: int, least: int, most: int) -> int:
    return add_rule(store, earlier, NONE, NONE, least, most)


@routine
def add_route(store: Store, robot: int, rules: int, cost: int) -> int:
    """A route whose path is yet to be drawn."""
    index = store.state.routes
    if index == len(store.routes):
        raise OutOfRoom
    store.state.routes += 1
    route = store.routes[index]
    route.robot, route.rules, route.cost, route.path = robot, rules, cost, NONE
    return index


@routine
def impose(store: Store, rules: int) -> None:
    """Make `barred` hold a chain of rules."""
    index = store.state.imposed
    while index != NONE:
        if store.rules[index].vertex != NONE:
            store.barred.shelves[store.rules[index].vertex].count = 0
        index = store.rules[index].earlier
    index = store.state.imposed = rules
    while index != NONE:
        rule = store.rules[index]
        if rule.vertex != NONE:
            # A forbidden move is an empty visit that leaves the other way.
            leave = rule.last if rule.origin == NONE else rule.first - 1
            add_visit(store.barred, rule.vertex, rule.first, leave, NONE, rule.origin)
        store.meter.work += 1
        index = rule.earlier


@routine
def least_cost(team: Team, store: Store, route: Record, rules: int) -> int:
    """What a route's robot must spend under more rules, or FOREVER if it cannot obey them."""
    rule = store.rules[rules]
    cost = recall(store, rule.hash)
    if cost == NONE:
        impose(store, rules)
        ask(store.finder, route.robot, 0, rule.min_cost, rule.max_cost)
        cost = find(team, store.barred, store.finder, store.meter)
        remember(store, rule.hash, cost)
    return cost


@inlined
def recall(store: Store, key: int) -> int:
    memo = store.memos[key % _MEMOS]
    return memo.value if memo.key == key and memo.search == store.state.search else NONE


@inlined
def remember(store: Store, key: int, value: int) -> None:
    memo = store.memos[key % _MEMOS]
    memo.key, memo.search, memo.value = key, store.state.search, value
