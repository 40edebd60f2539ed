"""What the network is told about each of a robot's options. Nothing depends on a map's size or shape."""

import numpy as np

from hushfleet.fleet.local.conventions import LONGEST_CORRIDOR, Conventions
from hushfleet.fleet.local.memory import NOBODY, Mind, is_closed, lane_cost
from hushfleet.fleet.local.routes import CLOSED_COST, NO_LANE, NO_WAY, STEP, lane_between
from hushfleet.fleet.local.rules import BARRED, lead, overdue, wanting
from hushfleet.kernels import inlined, routine
from hushfleet.maps import NO_VERTEX
from hushfleet.planning.vocabulary import Record

NEAR = 3  # vertices along an option that are described one by one
LEGS, FAR = 2, 16  # stretches from one junction to the next that are summed up, and their moves in all
FRESH, STALE = 4, 30  # steps over which a sighting fades
LONG_WAIT = 12  # steps, after which the rules take over

_SENSED = [
    ("preference", ()),  # the rules' own, which the network's score is added to
    *((name, ()) for name in ("barred", "go", "holds", "keeps_signal", "turns_back", "arrives")),
    *((name, ()) for name in ("cost_lost", "moves_lost", "shortest", "moves_left", "cost_over_moves")),
    *((name, ()) for name in ("held", "waited", "faced", "in_sight", "wanted_here", "wanted")),
    *((name, ()) for name in ("follows", "leader_held", "on_junction", "way_back")),
    *((name, (NEAR,)) for name in ("oncoming", "leaving", "standing", "queued")),
    *((name, (NEAR,)) for name in ("rivals", "outranked", "around", "junction")),
    *((name, (LEGS,)) for name in ("length", "has_aim", "is_shut")),
]
# Epistemic priors: what cannot be seen, but follows from the conventions that every robot is known to keep.
_INFERRED = [
    *((name, ()) for name in ("crowding", "usual_way", "lead", "has_way")),
    *((name, (LEGS,)) for name in ("traffic_with", "traffic_against")),  # to be expected there
    *((name, (LEGS,)) for name in ("gone_ahead", "coming")),  # robots seen lately, which will be there now
    *((name, (LEGS,)) for name in ("went_in", "came_out", "turned_back")),  # signs that it is open, or shut
    ("unseen", (LEGS,)),  # places that may have closed
]
FEATURES = np.dtype([(name, np.float32, shape) for name, shape in _SENSED + _INFERRED])
FEATURE_COUNT = FEATURES.itemsize // 4
FIRST_PRIOR = sum(int(np.prod(shape)) for _, shape in _SENSED)


@routine
def leaves_a_choice(floor: Conventions, mind: Mind, moves: np.ndarray) -> bool:
    """Whether the network decides. The rules do so wherever fairness or a way out of a jam is at stake."""
    own, state = mind.own, mind.state
    if own.goal < 0 or own.goal == own.vertex or mind.costs[own.vertex] >= CLOSED_COST:
        return False
    if (
        overdue(state)
        or state.waited >= LONG_WAIT
        or state.step < max(state.errand_until, state.defers_until)
    ):
        return False
    start = own.target if own.may_go else own.vertex
    for lane in range(start * floor.exits.shape[1], (start + 1) * floor.exits.shape[1]):
        if floor.lanes[lane].head != NO_VERTEX and floor.lanes[lane].run == LONGEST_CORRIDOR:
            return False
    onward = mind.via[start]
    direct = onward != NO_LANE and moves[floor.lanes[onward].head] < moves[start]
    return own.robots > 0 or floor.junction[start] or not (direct and own.may_go)


@inlined
def _fading(mind: Mind, when: int, steps: int) -> float:
    return (steps / (steps + mind.state.step - when)) ** 2 if when else 0.0


@inlined
def _is_held(mind: Mind, vertex: int) -> bool:
    """Whether the robot on a vertex has another in its way."""
    target = mind.signals[vertex]
    return target >= 0 and mind.signals[target] != NOBODY


@inlined
def _describe_vertex(floor: Conventions, mind: Mind, lane: int, index: int, go: int, row: Record) -> None:
    before, vertex = lane // floor.exits.shape[1], floor.lanes[lane].head
    signal = mind.signals[vertex]
    row.oncoming[index] = signal == before
    row.leaving[index] = signal >= 0 and signal != before
    row.standing[index] = signal == NO_VERTEX
    row.queued[index] = _is_held(mind, vertex)
    rivals, lowest = wanting(floor, mind, vertex)
    row.rivals[index], row.outranked[index] = rivals, lowest < before
    row.junction[index] = floor.junction[vertex]
    for other in floor.exits[vertex]:
        if other != NO_VERTEX and (mind.signals[other] != NOBODY or is_closed(mind, other)):
            row.around[index] += 0.5
    if signal == before and not row.has_way and floor.lanes[lane].back != NO_LANE:
        ahead = lead(floor, lane, floor.lanes[lane].back, go)
        row.lead, row.has_way = min(max(ahead / 200, -2.0), 2.0), 1.0 if ahead > 0 else -1.0


@inlined
def _describe_way(floor: Conventions, mind: Mind, lane: int, go: int, row: Record) -> None:
    """Along the corridor that a lane begins, and then along the route."""
    leg = 0
    for index in range(FAR):
        vertex, back = floor.lanes[lane].head, floor.lanes[lane].back
        if is_closed(mind, vertex):
            row.is_shut[min(leg, LEGS - 1)] = 1
            return
        if index < NEAR:
            _describe_vertex(floor, mind, lane, index, go, row)
        if leg < LEGS:
            toll = mind.tolls[lane]
            row.length[leg] += 1 / 8
            row.traffic_with[leg] += floor.lanes[lane].traffic
            row.unseen[leg] += (1 - _fading(mind, mind.places[vertex].seen, 2 * mind.memory)) / 8
            row.gone_ahead[leg] = max(row.gone_ahead[leg], _fading(mind, toll.met, FRESH))
            row.went_in[leg] += _fading(mind, toll.met, STALE) / 3
            row.turned_back[leg] = max(row.turned_back[leg], _fading(mind, toll.refused, 2 * STALE))
            if back != NO_LANE:
                row.traffic_against[leg] += floor.lanes[back].traffic
                row.coming[leg] = max(row.coming[leg], _fading(mind, mind.tolls[back].met, FRESH))
                row.came_out[leg] += _fading(mind, mind.tolls[back].met, STALE) / 3
        if vertex == mind.state.aim:
            row.has_aim[min(leg, LEGS - 1)] = 1
            return
        lane = floor.lanes[lane].onward
        if lane == NO_LANE:
            leg, lane = leg + 1, mind.via[vertex]
        if lane < 0 or lane == back or (leg >= LEGS and index + 1 >= NEAR):
            return


@inlined
def _moves(cost: int, most: int) -> float:
    return min(max(cost / STEP, -most), most)


@routine
def describe(
    floor: Conventions, mind: Mind, moves: np.ndarray, option: int, regret: int, row: Record
) -> None:
    """Fill in a row of zeros. `regret` is how much more the option costs than the rules' choice."""
    own, state, slots = mind.own, mind.state, floor.exits.shape[1]
    go, signal = divmod(option, slots + 1)
    start = end = own.target if go else own.vertex
    cost = lane_cost(floor, mind, lane_between(floor.exits, own.vertex, start)) if go else STEP
    row.preference, row.barred = -np.log1p(min(regret, 300) / 5) / 2, regret > BARRED // 8
    row.go, row.holds, row.arrives = go, not signal, start == own.goal
    row.held, row.waited, row.faced = (
        state.waited > 0,
        min(state.waited, LONG_WAIT) / 4,
        min(state.faced, 6) / 2,
    )
    row.in_sight, row.crowding = min(own.robots, 12) / 4, min(10 * floor.crowding, 2.0)
    row.wanted_here, row.wanted = wanting(floor, mind, own.vertex)[0], wanting(floor, mind, start)[0]
    row.follows, row.leader_held = mind.signals[start] != NOBODY, _is_held(mind, start)
    row.on_junction = floor.junction[start]
    if signal:
        lane = start * slots + signal - 1
        end, back = floor.lanes[lane].head, floor.lanes[lane].back
        cost += lane_cost(floor, mind, lane)
        row.keeps_signal = not go and end == own.target
        row.turns_back = end == (own.vertex if go else state.came_from)
        if back != NO_LANE:
            row.way_back = min(floor.lanes[back].run - 1, FAR) / 8
            row.usual_way = np.sign(floor.lanes[lane].traffic - floor.lanes[back].traffic)
        _describe_way(floor, mind, lane, go, row)
    lost = 2 * STEP + moves[end] - moves[own.vertex]
    row.moves_lost, row.shortest = _moves(lost, 4) / 2, lost <= 0
    row.cost_lost = _moves(cost + mind.costs[end] - mind.costs[own.vertex], 16) / 6
    row.moves_left = _moves(moves[end], 45) / 15
    row.cost_over_moves = _moves(mind.costs[end] - moves[end], 45) / 15


@inlined
def is_offered(floor: Conventions, mind: Mind, option: int, price: int) -> bool:
    """Signals at a closed vertex are not, and nor is a pause with nobody in sight."""
    go, signal = divmod(option, floor.exits.shape[1] + 1)
    start = mind.own.target if go else mind.own.vertex
    if not (signal or mind.own.robots):
        return False
    return price < NO_WAY and not (signal and is_closed(mind, floor.exits[start, signal - 1]))
