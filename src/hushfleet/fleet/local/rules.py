"""The local rules: who gives way, and what each of a robot's options costs.

An option is `go * signals + signal`: whether to make the move that is being signalled, and what to signal
then. Its cost is that of the route on from there, plus tolls for the robots that are seen on that route.
"""

import numpy as np

from hushfleet.fleet.local.conventions import LONGEST_CORRIDOR, Conventions
from hushfleet.fleet.local.memory import NOBODY, Mind, charge, draw, is_closed, lane_cost, route
from hushfleet.fleet.local.routes import CLOSED_COST, NO_LANE, NO_WAY, STEP, Tree, lane_between
from hushfleet.kernels import inlined, routine
from hushfleet.maps import NO_VERTEX
from hushfleet.planning.primitives import fill, mix
from hushfleet.planning.vocabulary import FOREVER, Record

LOOK_AHEAD = 4
BARRED = 2**15
CORNERED = 24  # the patience of a robot that has no way back
INHERITED = 1  # how much more patience a robot has once it has been turned back
SLACK = 40  # steps, beyond twice its route's cost, after which a robot is overdue
TURN_STEPS, TURNS, TURN_PATIENCE = 40, 3, 6  # an overdue robot insists in one such period out of so many
JAM_STEPS, JAM_TOLL = 8, 40
RETRACING = 3  # a robot that steps aside leaves the way that it came by free
ERRAND_STEPS, ERRAND_ODDS = 12, 8
DEFERRAL, OLDEST = 3, 400  # a robot defers so many steps less whenever its wait doubles, up to that wait
HEAD_START = 8  # steps after a deferral in which robots that are still deferring cause no new one
_PATIENCE_DRAW, _ERRAND_DRAW, _PLACE_DRAW, _NOISE_DRAW = range(4)


@inlined
def overdue(state: Record) -> int:
    return max(state.step - state.due, 0)


@inlined
def arrives(mind: Mind) -> bool:
    """Whether this move reaches the goal, so that the signal after it is for the next goal."""
    return mind.own.may_go and mind.own.target == mind.own.goal and mind.state.waited < 3


@routine
def resistance(floor: Conventions, mind: Mind, lane: int) -> tuple[int, int]:
    """What lies along a lane, up to the next junction.

    Returns the patience that it takes to be turned back from there, and the step at which the robot last was.
    That is CORNERED and 0 for a dead end, and twice 0 for a free way.
    """
    slots = floor.exits.shape[1]
    for _ in range(LONGEST_CORRIDOR):
        toll, before, vertex = mind.tolls[lane], lane // slots, floor.lanes[lane].head
        if toll.refused and mind.state.step < toll.refused + mind.tuning.refusal_steps:
            return toll.patience, toll.refused
        ways = 0
        for slot in range(0 if is_closed(mind, vertex) else slots):
            other = floor.exits[vertex, slot]
            if other != NO_VERTEX and other != before and not is_closed(mind, other):
                ways, lane = ways + 1, vertex * slots + slot
        if ways != 1:
            return 0 if ways else CORNERED, 0
    return 0, 0


@routine
def patience_on(floor: Conventions, mind: Mind, lane: int, outranks: bool) -> int:
    """For how many steps a robot stands its ground against one that meets it on a lane."""
    state, slots = mind.state, floor.exits.shape[1]
    ahead, refused = resistance(floor, mind, lane)
    behind, oldest = CORNERED, state.step  # over the other lanes, by which it could give way
    for other in range(lane - lane % slots, lane - lane % slots + slots):
        if other != lane and floor.lanes[other].head != NO_VERTEX:
            patience, when = resistance(floor, mind, other)
            if patience == CORNERED and floor.junction[lane // slots]:
                patience = CORNERED * is_closed(mind, floor.lanes[other].head)  # a side branch lets it by
            if patience < CORNERED or when:
                behind, oldest = min(behind, patience), min(oldest, when)
    if refused > oldest or (ahead == CORNERED and behind < CORNERED and not refused):
        return 0
    if mind.own.goal < 0 or mind.own.goal == mind.own.vertex:
        return behind
    its_turn = overdue(state) > 0 and mix(state.key, state.step // TURN_STEPS) % TURNS == 0
    return max(behind, (mind.tuning.patience + 2 * mind.blind) * outranks, TURN_PATIENCE * its_turn)


@routine
def oncoming(floor: Conventions, mind: Mind, lane: int) -> tuple[int, int, int]:
    """The first robot that comes the other way on the route that begins with a lane.

    Returns the moves to it or 0, the moves to the last junction before it or 0, and its lane.
    """
    junction, before = 0, lane // floor.exits.shape[1]
    for moves in range(1, LOOK_AHEAD + 1):
        vertex = floor.lanes[lane].head
        if mind.signals[vertex] == before:
            return moves, junction, floor.lanes[lane].back
        if floor.junction[vertex]:
            junction = moves
        lane = mind.via[vertex]
        if lane == NO_LANE or floor.lanes[lane].head == before:
            break
        before = vertex
    return 0, 0, NO_LANE


@inlined
def lead(floor: Conventions, lane: int, theirs: int, go: int) -> int:
    """Above 0 if this robot has the further to back out. Both compare the places where they stand now."""
    mine = floor.lanes[lane].rank - STEP * go
    return 2 * (mine - floor.lanes[theirs].rank) + (1 if lane < theirs else -1)


@routine
def negotiate(floor: Conventions, mind: Mind) -> None:
    """Of two robots that meet, the less patient gives way. It then takes over the other's patience, and so
    makes those behind it give way in turn."""
    own, state, tuning = mind.own, mind.state, mind.tuning
    faced = state.faced if not state.waited or own.target == state.target else 0
    state.target, state.faced = own.target, 0
    if own.target == NO_VERTEX:
        return
    lane = lane_between(floor.exits, own.vertex, own.target)
    moves, junction, theirs = oncoming(floor, mind, lane)
    if moves and not junction and theirs != NO_LANE:
        if not faced:
            state.patience = patience_on(floor, mind, lane, lead(floor, lane, theirs, 0) > 0)
            state.patience += draw(state, _PATIENCE_DRAW, 1 + state.patience // 3)
        state.faced = faced + 1
        if state.faced <= state.patience:
            return
        state.faced, toll = 0, mind.tolls[lane]
        if state.patience:  # the other should have given way, so it probably has no way back
            charge(mind, lane, tuning.refusal_toll, tuning.refusal_steps)
            toll.refused, toll.patience = state.step, min(state.patience + INHERITED, CORNERED - 1)
        else:
            charge(mind, lane, tuning.yield_toll, tuning.yield_steps)
        if overdue(state) and not draw(state, _ERRAND_DRAW, ERRAND_ODDS):
            _send_away(floor, state, NO_VERTEX)
    elif state.waited and state.waited % JAM_STEPS == 0:
        charge(mind, lane, JAM_TOLL, 2 * JAM_STEPS)


@inlined
def _send_away(floor: Conventions, state: Record, place: int) -> None:
    if place == NO_VERTEX:
        place = floor.places[draw(state, _PLACE_DRAW, len(floor.places))]
    state.errand, state.errand_until = place, state.step + ERRAND_STEPS


@inlined
def _resting_place(floor: Conventions, mind: Mind) -> int:
    """Where a robot with no goal stands, unless it is in the way in a corridor. That it leaves altogether."""
    state, here = mind.state, mind.own.vertex
    if (
        state.goal != NO_VERTEX
        or state.errand == here
        or (floor.junction[here] and floor.junction[state.came_from])
    ):
        state.goal, state.due, state.errand_until = NO_VERTEX, FOREVER, 0
    if not floor.junction[here] and wanting(floor, mind, here)[0] and state.step >= state.errand_until:
        _send_away(floor, state, NO_VERTEX)
    return state.errand if state.step < state.errand_until else here


@routine
def steer(floor: Conventions, mind: Mind, costs: np.ndarray, tree: Tree) -> None:
    """Choose where to make for, and route to it."""
    own, state = mind.own, mind.state
    goal = own.goal
    if own.goal < 0:
        route(floor, mind, _resting_place(floor, mind), costs, tree)
        return
    if goal != state.goal or goal == own.vertex:
        state.goal, state.since, state.due, state.errand_until = goal, state.step, 0, 0
    if arrives(mind):
        route(floor, mind, goal if own.next_goal == NO_VERTEX else own.next_goal, costs, tree)
        return
    if state.step >= state.errand_until or own.vertex == state.errand:
        state.errand_until = 0
        route(floor, mind, goal, costs, tree)
        cost = mind.costs[own.vertex]
        state.due = state.due or state.step + 2 * (cost % CLOSED_COST) // STEP + SLACK
        if cost < CLOSED_COST or own.next_goal < 0 or own.next_goal == goal:
            return
        # This goal is about to be given up, and waiting in front of the obstacle would block the way.
        _send_away(floor, state, own.next_goal)
    route(floor, mind, state.errand, costs, tree)


@inlined
def wanting(floor: Conventions, mind: Mind, vertex: int) -> tuple[int, int]:
    """How many robots in sight signal a vertex, and the lowest vertex that one of them is on."""
    count, lowest = 0, len(floor.exits)
    for other in floor.inward.vertices[vertex]:
        if other != NO_VERTEX and mind.signals[other] == vertex:
            count, lowest = count + 1, min(lowest, other)
    return count, lowest


@inlined
def _tolls(floor: Conventions, mind: Mind, lane: int, go: int) -> tuple[int, bool]:
    """What the robots in sight add to the route that begins with a lane, and whether waiting would help."""
    state, tuning, first = mind.state, mind.tuning, floor.lanes[lane].head
    moves, junction, theirs = oncoming(floor, mind, lane)
    toll = tuning.rival * wanting(floor, mind, first)[0]
    if not moves or theirs == NO_LANE:
        signal = mind.signals[first]
        return toll + (
            0 if signal == NOBODY else tuning.standing if signal == NO_VERTEX else tuning.leading
        ), False
    if not junction:
        insists = patience_on(floor, mind, lane, lead(floor, lane, theirs, go) > 0)
        return toll + (0 if insists else BARRED), False
    if floor.junction[theirs // floor.exits.shape[1]]:
        return toll + tuning.oncoming, False
    return toll + tuning.emerging, junction == 1 and state.waited < JAM_STEPS


@inlined
def _enters_dead_end(floor: Conventions, mind: Mind, lane: int) -> bool:
    """Whether the route that begins with a lane does so, at once or at the next vertex."""
    if not floor.junction[lane // floor.exits.shape[1]]:
        return False
    onward = mind.via[floor.lanes[lane].head]
    if onward != NO_LANE and floor.lanes[onward].run == LONGEST_CORRIDOR:
        return True
    return floor.lanes[lane].run == LONGEST_CORRIDOR


@inlined
def _take_turns(floor: Conventions, mind: Mind, mouth: int, taken: bool) -> None:
    """Wait outside a dead end that is taken, or that others wait for. The longest wait so far goes first."""
    state = mind.state
    if state.step > state.defers_until + HEAD_START and not mind.blind:
        for vertex in floor.exits[mouth]:
            taken |= vertex != NO_VERTEX and mind.signals[vertex] == NO_VERTEX and not is_closed(mind, vertex)
    if taken:
        waited = min(max(state.step - state.since, OLDEST // 16), OLDEST)
        state.defers_until = state.step + 2 + int(DEFERRAL * np.log2(OLDEST / waited))


@routine
def price_options(floor: Conventions, mind: Mind, prices: np.ndarray) -> int:
    """Fill in the cost of each option, or NO_WAY. Returns the cheapest."""
    own, state, tuning, slots = mind.own, mind.state, mind.tuning, floor.exits.shape[1]
    fill(prices, NO_WAY)
    queue = tuning.queueing * min(state.waited, 100)
    noise = 1 + min(state.waited, 50) + min(overdue(state), 200) // 10
    for go in range(arrives(mind), 1 + own.may_go):
        start, base = own.vertex, STEP
        if go:
            start = own.target
            base = lane_cost(floor, mind, lane_between(floor.exits, own.vertex, start))
            base += queue * (mind.signals[start] != NOBODY)
        if go and mind.costs[start] == NO_WAY:
            continue
        wanted = wanting(floor, mind, start)[0] > 0
        stays = start == state.aim or (own.goal < 0 and state.step >= state.errand_until)
        hold = 0 if stays else mind.costs[start] + 2 * BARRED
        for slot in range(slots):
            first, lane = floor.exits[start, slot], start * slots + slot
            if first == NO_VERTEX or mind.costs[first] == NO_WAY:
                continue
            cost = lane_cost(floor, mind, lane) + mind.costs[first]
            toll, waiting_helps = _tolls(floor, mind, lane, go)
            onward = mind.via[first]
            returns = onward != NO_LANE and floor.lanes[onward].head == start
            if not returns and _enters_dead_end(floor, mind, lane):
                _take_turns(floor, mind, first, waiting_helps or toll >= BARRED)
                if state.step < state.defers_until:
                    in_the_way = floor.lanes[lane].run == LONGEST_CORRIDOR
                    toll, hold = toll + BARRED // 2, min(hold, cost + BARRED // 4 * in_the_way)
            if waiting_helps:
                hold = min(hold, cost + tuning.holding + queue)
            if is_closed(mind, first) and not wanted:
                hold = min(hold, cost - 1)
            if not go and first == own.target:
                toll += BARRED // 2 if own.may_go else queue
            else:
                toll += (queue + tuning.dithering) * (returns and not wanted)
                toll += tuning.switching * (not go and own.target != NO_VERTEX)
            toll += RETRACING * (returns and first == (own.vertex if go else state.came_from))
            toll += 4 * BARRED * is_closed(mind, first)
            option = go * (slots + 1) + 1 + slot
            prices[option] = min(base + cost + toll + draw(state, _NOISE_DRAW + option, noise), NO_WAY - 1)
        prices[go * (slots + 1)] = min(base + hold + 2 * BARRED * wanted, NO_WAY - 1)
    best = 0
    for option in range(len(prices)):
        best = option if prices[option] < prices[best] else best
    return best
