"""Choosing how to split on two conflicting routes."""

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cbs.corridors import corridor_rules
from hushfleet.planning.cbs.dependence import DEPENDENT, Pairing, dependence
from hushfleet.planning.cbs.mdd import Diagram, build
from hushfleet.planning.cbs.rectangles import Layout, rectangle_rules
from hushfleet.planning.cbs.store import (
    Store,
    add_rule,
    bar,
    bound_cost,
    is_forced,
    least_cost,
    position,
    recall,
    remember,
)
from hushfleet.planning.primitives import mix
from hushfleet.planning.team import Team
from hushfleet.planning.vocabulary import FOREVER, MAX_STEPS, NONE, OutOfRoom, Record

COST, PLAIN, RECTANGLE, CORRIDOR, TARGET = range(5)


@routine
def best_split(team: Team, store: Store, pairing: Pairing, layout: Layout, one: Record, other: Record) -> int:
    """The strongest kind of split that fits two routes' conflicts."""
    key = mix(mix(store.rules[one.rules].hash, one.hash), mix(store.rules[other.rules].hash, other.hash))
    index = recall(store, key)
    if index != NONE:
        return index
    index = store.state.splits
    if index == len(store.splits):
        raise OutOfRoom
    store.state.splits += 1
    split = store.splits[index]
    split.kind = NONE
    _offer_target(team, store, split, one, other, False)
    _offer_target(team, store, split, other, one, True)
    if split.kind == NONE:
        earliest, step, other_step, forced = _pick_conflict(team, store, one, other)
        if _single_leg(team, one) and _single_leg(team, other):
            rules = corridor_rules(team, store, one, other, step)
            _offer(team, store, split, one, other, rules, CORRIDOR)
            if split.kind == NONE and forced < 2:
                rules = rectangle_rules(team, store, pairing.one, layout, one, other, earliest)
                _offer(team, store, split, one, other, rules, RECTANGLE)
        if split.kind == NONE:
            rules = _plain_rules(team, store, one, other, step, other_step)
            _offer(team, store, split, one, other, rules, PLAIN)
        split.step = step
        if gains(split, one, other)[0] == 0 and dependence(team, store, pairing, one, other) == DEPENDENT:
            _offer(team, store, split, one, other, (_dearer(store, one), _dearer(store, other)), COST)
        elif split.kind == PLAIN and other_step != NONE and team.delay == gains(split, one, other)[1] == 0:
            split.kept_rules = _pinned(team, store, pairing.one, one, step)
    remember(store, key, index)
    return index


@routine
def _pinned(team: Team, store: Store, diagram: Diagram, route: Record, step: int) -> int:
    """Disjoint splitting: where the other robot gives way, this one keeps to the contested vertex.

    Otherwise both children hold every plan in which both step aside, and three robots that cross in step
    fill the tree with copies.
    """
    build(team, store, diagram, store.barred, route)
    rules = route.rules
    for state in diagram.states[diagram.levels[step] : diagram.levels[step + 1]]:
        if state.alive and state.vertex != position(store, route, step):
            rules = bar(store, rules, state.vertex, step, step)
    return rules


@inlined
def gains(split: Record, one: Record, other: Record) -> tuple[int, int]:
    """The smaller and the larger rise in cost."""
    first, second = (other, one) if split.swapped else (one, other)
    rises = split.first_cost - first.cost, split.second_cost - second.cost
    return min(rises), max(rises)


@inlined
def _dearer(store: Store, route: Record) -> int:
    return bound_cost(store, route.rules, route.cost + 1, MAX_STEPS)


@inlined
def _single_leg(team: Team, route: Record) -> bool:
    return team.robots[route.robot].first_leg == team.robots[route.robot].last_leg


@routine
def _offer(
    team: Team, store: Store, split: Record, first: Record, second: Record, rules: tuple[int, int], kind: int
) -> None:
    if rules[0] != NONE:
        split.first_rules, split.first_cost = rules[0], least_cost(team, store, first, rules[0])
        split.second_rules, split.second_cost = rules[1], least_cost(team, store, second, rules[1])
        split.kind, split.kept_rules, split.swapped = kind, NONE, False


@routine
def _offer_target(
    team: Team, store: Store, split: Record, parked: Record, passing: Record, swapped: bool
) -> None:
    """Target reasoning: finish after another robot has passed the goal, or have it keep off from then on."""
    if split.kind != NONE:
        return
    goal = position(store, parked, parked.cost)
    for step in range(passing.cost, max(parked.cost - team.delay, 0) - 1, -1):
        if position(store, passing, step) == goal:
            finish = min(step + team.delay, store.rules[parked.rules].max_cost)
            later = bound_cost(store, parked.rules, finish + 1, MAX_STEPS)
            kept_off = bar(store, passing.rules, goal, max(finish - team.delay, 0), FOREVER)
            _offer(team, store, split, parked, passing, (later, kept_off), TARGET)
            split.kept_rules, split.swapped, split.step = (
                bound_cost(store, parked.rules, 0, finish),
                swapped,
                step,
            )
            return


@routine
def _pick_conflict(team: Team, store: Store, one: Record, other: Record) -> tuple[int, int, int, int]:
    """The earliest conflict's step; then the conflict that most robots cannot avoid.

    That is each robot's step (the other's is NONE for a swap) and how many of the two are forced into it.
    """
    earliest, best = NONE, (NONE, NONE, NONE)
    for step in range(one.cost + 1):
        vertex = position(store, one, step)
        for other_step in range(max(step - team.delay, 0), min(step + team.delay, other.cost) + 1):
            if position(store, other, other_step) == vertex:
                forced = is_forced(store, one, step) + is_forced(store, other, other_step)
                earliest = step if earliest == NONE else earliest
                best = (step, other_step, forced) if forced > best[2] else best
        if team.delay == 0 and step > 0 and _swap(store, one, other, step):
            forced = _move_forced(store, one, step) + _move_forced(store, other, step)
            earliest = step if earliest == NONE else earliest
            best = (step, NONE, forced) if forced > best[2] else best
    store.meter.work += 1 + one.cost // 8
    return earliest, best[0], best[1], best[2]


@inlined
def _swap(store: Store, one: Record, other: Record, step: int) -> bool:
    origin, onto = position(store, one, step - 1), position(store, one, step)
    return position(store, other, step - 1) == onto != origin == position(store, other, step)


@inlined
def _move_forced(store: Store, route: Record, step: int) -> bool:
    return is_forced(store, route, step - 1) and is_forced(store, route, step)


@routine
def _plain_rules(
    team: Team, store: Store, one: Record, other: Record, step: int, other_step: int
) -> tuple[int, int]:
    vertex = position(store, one, step)
    if other_step == NONE:
        origin = position(store, one, step - 1)
        return add_rule(store, one.rules, vertex, origin, step, step), add_rule(
            store, other.rules, origin, vertex, step, step
        )
    first = min(step, other_step)
    last = first + team.delay
    return bar(store, one.rules, vertex, first, last), bar(store, other.rules, vertex, first, last)
