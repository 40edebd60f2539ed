"""What a robot sees, what it remembers, and the routes that follow from that."""

from typing import NamedTuple

import numpy as np

from hushfleet.fleet.local.conventions import Conventions
from hushfleet.fleet.local.routes import CLOSED_COST, STEP, Tree, close, spread
from hushfleet.fleet.local.tuning import Tuning
from hushfleet.fleet.obstacle_memory import MAX_MEMORY_FACTOR
from hushfleet.kernels import inlined, routine
from hushfleet.maps import NO_VERTEX
from hushfleet.planning.primitives import copy, fill, mix
from hushfleet.planning.vocabulary import FOREVER, Record, record

NOBODY = -2  # in `Mind.signals`
DEAD_STEPS = 5  # a robot that is asked to make way for this long, and shows no signal, is an obstacle
LINGERING, SECOND_CALL = 2, 40  # steps; see `_presume`

# `may_go` is the verdict of the right-of-way rule. The last three are the lengths of the lists in `Sight`.
OWN = record("vertex target goal next_goal may_go visible closed robots")
STATE = record(
    " ".join(
        [
            "step vertex came_from target goal",
            "waited",  # steps on this vertex
            "faced",  # steps head-on with a robot
            "patience",  # for how many of those it will stand its ground
            "since",  # the step at which it got its goal
            "due",  # the step by which the goal should have been reached; 0 until it is routed
            "aim",  # where the routes lead
            "costs_until moves_until",  # the steps at which they are out of date
            "errand errand_until",  # a place to make for in the goal's stead
            "defers_until",  # it leaves dead ends to robots that have waited longer
        ]
    ),
    wide="key",  # of its random draws
)
# `ignored` counts steps for which a robot there has not made way, and `still` those for which one has stood.
PLACE = record("closed_since closed_until seen ignored still lingered")
# `met` is when a robot was last seen on the lane. `refused` is when one there last turned this robot back.
TOLL = record("cost until met refused patience")


class Sight(NamedTuple):
    """The views of a batch of robots. Lists are [robots, room]."""

    own: np.ndarray
    visible: np.ndarray
    closed: np.ndarray
    robots: np.ndarray
    targets: np.ndarray


class Mind(NamedTuple):
    """All that one robot knows. Steps count from 1, so that zero means never."""

    own: Record
    state: Record
    places: np.ndarray
    tolls: np.ndarray  # [lanes]
    signals: np.ndarray  # [vertices]: the target of the robot in sight there, or NOBODY
    costs: np.ndarray  # [vertices]: to its aim, by the conventions and its tolls
    via: np.ndarray  # [vertices]: the first lane of that route
    tuning: Tuning
    memory: int
    blind: bool  # teammates' signals cannot be seen


@inlined
def draw(state: Record, purpose: int, below: int) -> int:
    return mix(mix(state.key, state.step), purpose) % below


@inlined
def is_closed(mind: Mind, vertex: int) -> bool:
    return mind.places[vertex].closed_until > mind.state.step


@inlined
def lane_cost(floor: Conventions, mind: Mind, lane: int) -> int:
    toll = mind.tolls[lane]
    cost = floor.lanes[lane].cost + toll.cost * (toll.until > mind.state.step)
    return cost + CLOSED_COST * is_closed(mind, floor.lanes[lane].head)


@inlined
def charge(mind: Mind, lane: int, cost: int, steps: int) -> None:
    """Avoid a lane for a while. Tolls add up, so a robot that is turned back again looks further afield."""
    state, toll = mind.state, mind.tolls[lane]
    toll.cost = min(cost + toll.cost * (toll.until > state.step), CLOSED_COST // 1024)
    toll.until, state.costs_until = max(toll.until, state.step + steps), 0


@inlined
def _note_closed(mind: Mind, place: Record) -> None:
    state = mind.state
    if place.closed_until <= state.step:
        state.costs_until = state.moves_until = 0
    place.closed_since = place.closed_since or state.step
    # What has stayed closed for long is likely to stay closed for as long again.
    lasted = state.step - place.closed_since
    place.closed_until = state.step + min(max(mind.memory, lasted), MAX_MEMORY_FACTOR * mind.memory)


@routine
def remember(floor: Conventions, mind: Mind, sight: Sight, robot: int) -> None:
    own, state, signals = mind.own, mind.state, mind.signals
    state.step += 1
    state.waited += 1
    if own.vertex != state.vertex:
        state.came_from, state.vertex, state.waited = state.vertex, own.vertex, 0
    for vertex in sight.closed[robot, : own.closed]:
        _note_closed(mind, mind.places[vertex])
        mind.places[vertex].seen = state.step
    for vertex in sight.visible[robot, : own.visible]:
        place = mind.places[vertex]
        if place.seen == state.step:
            continue
        silent = signals[vertex] == NO_VERTEX
        place.still = 1 + place.still * (place.seen == state.step - 1) if silent else 0
        place.ignored = place.ignored + (own.target == vertex) if silent else 0
        place.seen = state.step
        if place.ignored >= DEAD_STEPS * (1 + 9 * mind.blind) or (silent and place.closed_since):
            _note_closed(mind, place)
        elif place.closed_since:
            place.closed_since = place.closed_until = state.costs_until = state.moves_until = 0
        for slot in range(floor.exits.shape[1] if signals[vertex] >= 0 else 0):
            if floor.exits[vertex, slot] == signals[vertex]:
                mind.tolls[vertex * floor.exits.shape[1] + slot].met = state.step
    if mind.blind:
        _presume(floor, mind)


@inlined
def _presume(floor: Conventions, mind: Mind) -> None:
    """A laser sees no signal, so a robot that lingers alongside is taken to want this vertex.

    A parked robot waits for it to come a second time, or two parked robots would keep dodging each other.
    """
    own, step = mind.own, mind.state.step
    parked = own.goal < 0 or own.goal == own.vertex
    for vertex in floor.inward.vertices[own.vertex]:
        if vertex != NO_VERTEX and mind.signals[vertex] == NO_VERTEX and not is_closed(mind, vertex):
            place = mind.places[vertex]
            again = False
            if place.still == LINGERING:
                again, place.lingered = step < place.lingered, step + SECOND_CALL
            if again or (min(place.still, mind.state.waited + 1) >= LINGERING and not parked):
                mind.signals[vertex] = own.vertex


@inlined
def _close_known(floor: Conventions, mind: Mind, costs: np.ndarray) -> int:
    """Returns the step at which the first of those closures is forgotten."""
    until = FOREVER
    for vertex in range(len(mind.places)):
        if is_closed(mind, vertex):
            until = min(until, mind.places[vertex].closed_until)
            close(floor.inward, vertex, costs)
    return until


@routine
def route(floor: Conventions, mind: Mind, aim: int, costs: np.ndarray, tree: Tree) -> None:
    """Bring `mind.costs` and `mind.via` up to date. `costs` is room for each lane's."""
    state = mind.state
    if aim != state.aim:
        state.aim, state.costs_until, state.moves_until = aim, 0, 0
    if state.step < state.costs_until:
        return
    until = FOREVER
    for lane in range(len(costs)):
        costs[lane], toll = floor.lanes[lane].cost, mind.tolls[lane]
        if toll.until > state.step:
            costs[lane] += toll.cost
            until = min(until, toll.until)
    state.costs_until = min(until, _close_known(floor, mind, costs))
    spread(floor.inward, costs, aim, tree, mind.costs)
    copy(tree.via, mind.via)


@inlined
def measure(floor: Conventions, mind: Mind, costs: np.ndarray, tree: Tree, moves: np.ndarray) -> None:
    """Bring `moves` up to date: the cost to the aim on an empty floor, with no conventions."""
    if mind.state.step >= mind.state.moves_until:
        fill(costs, STEP)
        mind.state.moves_until = _close_known(floor, mind, costs)
        spread(floor.inward, costs, mind.state.aim, tree, moves)
