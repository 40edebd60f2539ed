"""All of a robot's paths of one cost, step by step: a multi-valued decision diagram.

One sweep gives both the path that meets other robots least and the steps at which it has no choice.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.planning.cbs.store import Store, impose
from hushfleet.planning.jit import FOREVER, MAX_STEPS, NONE, Ints, OutOfRoom, Record, Records, record, routine
from hushfleet.planning.primitives import mix
from hushfleet.planning.team import Team, leg_after, option, remaining
from hushfleet.planning.timetable import Timetable, count_in_the_way

STATE = record("vertex leg meetings parent alive")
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
def build(team: Team, store: Store, diagram: Diagram, traffic: Timetable, route: Record) -> None:
    impose(store, route.rules)
    robot, states, slots = team.robots[route.robot], diagram.states, team.exits.shape[1] + 1
    root = states[0]
    root.vertex, root.leg, root.meetings, root.parent, root.alive = (
        robot.start,
        robot.first_leg,
        0,
        NONE,
        False,
    )
    diagram.levels[0], diagram.levels[1] = 0, 1
    count, links = 1, 0
    for step in range(1, route.cost + 1):
        level = count
        if count + slots * (level - diagram.levels[step - 1]) > len(states) or links + slots * (
            level - diagram.levels[step - 1]
        ) > len(diagram.links):
            raise OutOfRoom
        for source in range(diagram.levels[step - 1], level):
            here = states[source]
            for slot in range(slots - (step == route.cost)):  # the last step is an arrival, not a wait
                onto = option(team, here.vertex, slot)
                if onto == NONE or step + remaining(team, here.leg, onto) > route.cost:
                    continue
                if count_in_the_way(store.barred, here.vertex, onto, step, 0):
                    continue
                leg = leg_after(team, here.leg, onto)
                target = np.int64(diagram.state_at[leg - robot.first_leg, onto])
                if not (
                    level <= target < count and states[target].vertex == onto and states[target].leg == leg
                ):
                    target = diagram.state_at[leg - robot.first_leg, onto] = count
                    state = states[target]
                    state.vertex, state.leg, state.meetings, state.alive = onto, leg, FOREVER, False
                    count += 1
                if here.meetings < states[target].meetings:
                    meetings = here.meetings + count_in_the_way(traffic, here.vertex, onto, step, team.delay)
                    if meetings < states[target].meetings:
                        states[target].meetings, states[target].parent = meetings, source
                diagram.links[links].source, diagram.links[links].target = source, target
                links += 1
        diagram.levels[step + 1] = count
    states[count - 1].alive = True
    for link in range(links - 1, -1, -1):
        states[diagram.links[link].source].alive |= states[diagram.links[link].target].alive
    store.meter.work += count


@routine
def draw_path(team: Team, store: Store, diagram: Diagram, traffic: Timetable, route: Record) -> None:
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
