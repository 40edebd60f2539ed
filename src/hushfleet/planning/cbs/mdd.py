"""All of a robot's paths of one cost, step by step: a multi-valued decision diagram.

One sweep gives both the path that meets other robots least and the steps at which it has no choice.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cbs.store import Store, impose
from hushfleet.planning.primitives import mix
from hushfleet.planning.reservations import Reservations, count_in_the_way
from hushfleet.planning.team import Team, leg_after, option, remaining
from hushfleet.planning.vocabulary import FOREVER, MAX_STEPS, NONE, Ints, OutOfRoom, Record, Records, record

STATE = record("vertex leg meetings parent alive first_link")
LINK = record("source target")


class Diagram(NamedTuple):
    states: Records
    links: Records
    levels: Ints  # where each step's states begin
    state_at: Ints  # [legs, vertices]: in the level being built; never cleared, so checked on use


def new_diagram(vertices: int, legs: int) -> Diagram:
    return Diagram(
        np.empty(2**23, STATE),
        np.empty(2**25, LINK),
        np.empty(MAX_STEPS + 3, np.int64),
        np.zeros((legs, vertices), np.int32),
    )


@routine
def build(team: Team, store: Store, diagram: Diagram, traffic: Reservations, route: Record) -> None:
    impose(store, route.rules)
    states, links = diagram.states, diagram.links
    states[0].vertex, states[0].leg = team.robots[route.robot].start, team.robots[route.robot].first_leg
    states[0].meetings, states[0].alive = 0, False
    diagram.levels[0], diagram.levels[1], linked = 0, 1, 0
    for step in range(1, route.cost + 1):
        linked = _add_level(team, store.barred, diagram, traffic, route, step, linked)
    goal = diagram.levels[route.cost]
    states[goal].alive, states[goal].first_link, states[goal + 1].first_link = True, linked, linked + 1
    links[linked].source = links[linked].target = goal  # the robot stays there
    for link in range(linked - 1, -1, -1):
        states[links[link].source].alive |= states[links[link].target].alive
    store.meter.work += goal


@inlined
def _add_level(
    team: Team,
    barred: Reservations,
    diagram: Diagram,
    traffic: Reservations,
    route: Record,
    step: int,
    linked: int,
) -> int:
    """Add the states of one step and the links into them. Returns how many links there are then."""
    states, level, first_leg = diagram.states, diagram.levels[step], team.robots[route.robot].first_leg
    slots = team.exits.shape[1] + (step < route.cost)  # the last step is an arrival, not a wait
    most = slots * (level - diagram.levels[step - 1]) + 1
    if level + most > len(states) or linked + most > len(diagram.links):
        raise OutOfRoom
    count = level
    for source in range(diagram.levels[step - 1], level):
        here = states[source]
        here.first_link = linked
        for slot in range(slots):
            onto = option(team, here.vertex, slot)
            if onto == NONE or step + remaining(team, here.leg, onto) > route.cost:
                continue
            if count_in_the_way(barred, here.vertex, onto, step, 0):
                continue
            leg = leg_after(team, here.leg, onto)
            target = diagram.state_at[leg - first_leg, onto]
            if not (level <= target < count and states[target].vertex == onto and states[target].leg == leg):
                target = diagram.state_at[leg - first_leg, onto] = count
                state, count = states[target], count + 1
                state.vertex, state.leg, state.meetings, state.alive = onto, leg, FOREVER, False
            if here.meetings < states[target].meetings:
                meetings = here.meetings + count_in_the_way(traffic, here.vertex, onto, step, team.delay)
                if meetings < states[target].meetings:
                    states[target].meetings, states[target].parent = meetings, source
            diagram.links[linked].source, diagram.links[linked].target = source, target
            linked += 1
    diagram.levels[step + 1] = count
    return linked


@routine
def draw_path(team: Team, store: Store, diagram: Diagram, traffic: Reservations, route: Record) -> None:
    """Give a route the path of its cost that meets the least traffic."""
    if store.state.steps + route.cost >= len(store.paths):
        raise OutOfRoom
    build(team, store, diagram, traffic, route)
    route.path = route.forced = store.state.steps
    store.state.steps += route.cost + 1
    index, route.hash = diagram.levels[route.cost], 0
    for step in range(route.cost, -1, -1):
        width = 0
        for other in range(diagram.levels[step], diagram.levels[step + 1]):
            width += diagram.states[other].alive
        store.paths[route.path + step] = diagram.states[index].vertex
        store.forced[route.forced + step] = width == 1
        route.hash = mix(route.hash, diagram.states[index].vertex)
        index = diagram.states[index].parent


@routine
def contains(diagram: Diagram, vertex: int, step: int) -> bool:
    for index in range(diagram.levels[step], diagram.levels[step + 1]):
        if diagram.states[index].vertex == vertex:
            return diagram.states[index].alive != 0
    return False
