"""Whether two robots can both keep their costs, by a depth-first search of their diagrams together.

If not, the search can split on which of them pays more. That settles at once what rectangle reasoning
misses, such as two robots that cross in step while rounding an obstacle.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cbs.mdd import Diagram, build, new_diagram
from hushfleet.planning.cbs.store import Store, recall, remember
from hushfleet.planning.primitives import mix
from hushfleet.planning.team import Team
from hushfleet.planning.vocabulary import MAX_STEPS, NONE, Ints, Record, Records, record

INDEPENDENT, DEPENDENT, UNKNOWN = range(3)
COUPLE = record("one other step")  # a state of each diagram
_MAX_COUPLES = 2**27
_MAX_VISITS = 2**21


class Pairing(NamedTuple):
    one: Diagram
    other: Diagram
    offsets: Ints  # where each step's couples begin in `seen`
    seen: Ints  # one bit for each couple
    stack: Records


def new_pairing(vertices: int, legs: int) -> Pairing:
    return Pairing(
        new_diagram(vertices, legs),
        new_diagram(vertices, legs),
        np.empty(MAX_STEPS + 2, np.int64),
        np.empty(_MAX_COUPLES // 32, np.uint32),
        np.empty(2**20, COUPLE),
    )


@routine
def dependence(team: Team, store: Store, pairing: Pairing, one: Record, other: Record) -> int:
    key = mix(mix(store.rules[one.rules].hash, store.rules[other.rules].hash), DEPENDENT)
    verdict = recall(store, key)
    if verdict == NONE:
        build(team, store, pairing.one, store.barred, one)
        build(team, store, pairing.other, store.barred, other)
        verdict = _walk_together(pairing, one.cost, other.cost, team.delay, store.meter)
        if verdict == INDEPENDENT and team.delay > 1:  # the walk looks only one step back
            verdict = UNKNOWN
        remember(store, key, verdict)
    return verdict


@routine
def _walk_together(pairing: Pairing, one_cost: int, other_cost: int, delay: int, meter: Record) -> int:
    one, other, stack = pairing.one, pairing.other, pairing.stack
    stack[0].one = stack[0].other = stack[0].step = pairing.offsets[1] = 0
    stacked, deepest = 1, 0
    for _ in range(_MAX_VISITS):
        if stacked == 0:
            return DEPENDENT
        stacked -= 1
        here, there, step = stack[stacked].one, stack[stacked].other, stack[stacked].step + 1
        if step > max(one_cost, other_cost):
            return INDEPENDENT
        meter.work += 1
        one_first, one_width = _level(one, min(step, one_cost))
        other_first, other_width = _level(other, min(step, other_cost))
        if step > deepest:
            deepest = step
            if not _open_level(pairing, step, one_width * other_width):
                break
        for one_link in range(one.states[here].first_link, one.states[here + 1].first_link):
            for other_link in range(other.states[there].first_link, other.states[there + 1].first_link):
                ours, theirs = one.links[one_link].target, other.links[other_link].target
                couple = (ours - one_first) * other_width + theirs - other_first
                if _clear(
                    one.states[here], one.states[ours], other.states[there], other.states[theirs], delay
                ) and _first_sight(pairing, step, couple):
                    if stacked == len(stack):
                        return UNKNOWN
                    stack[stacked].one, stack[stacked].other, stack[stacked].step = ours, theirs, step
                    stacked += 1
    return UNKNOWN


@inlined
def _level(diagram: Diagram, step: int) -> tuple[int, int]:
    return diagram.levels[step], diagram.levels[step + 1] - diagram.levels[step]


@inlined
def _open_level(pairing: Pairing, step: int, couples: int) -> bool:
    end = pairing.offsets[step + 1] = pairing.offsets[step] + couples // 32 + 1
    if end > len(pairing.seen):
        return False
    for word in range(pairing.offsets[step], end):
        pairing.seen[word] = 0
    return True


@inlined
def _first_sight(pairing: Pairing, step: int, couple: int) -> bool:
    word, bit = pairing.offsets[step] + (couple >> 5), 1 << (couple & 31)
    fresh = pairing.seen[word] & bit == 0
    pairing.seen[word] |= bit
    return fresh


@inlined
def _clear(here: Record, ours: Record, there: Record, theirs: Record, delay: int) -> bool:
    """Whether both moves lead to the goals and do not conflict."""
    follows = (ours.vertex == there.vertex) + (theirs.vertex == here.vertex)
    return ours.alive and theirs.alive and ours.vertex != theirs.vertex and follows < (1 if delay else 2)
