"""The warehouse's kernels, and the codes in its actions and observations."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inline_kernel, kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.maps.search import UNSEEN, Search, explore
from hushfleet.worlds.base import Outcome
from hushfleet.worlds.kernel_world import RUNNING, Episodes, begin_episode, count_step, report_status
from hushfleet.worlds.streams import uniform
from hushfleet.worlds.warehouse.actions import NO_SIGNAL
from hushfleet.worlds.warehouse.jobs import GOAL_NUMBERS, Pools, deal_jobs, episode_key, number_after, station

VERTEX, SIGNAL, GOAL, GOAL_NUMBER, ELAPSED, SIGHTINGS = range(6)  # an observation's entries
OPEN, CLOSED, ROBOT = range(3)  # what is on a vertex in sight; a robot adds its signal
NO_ROBOT = -1
GOAL_REWARD, COLLISION_REWARD = 1.0, -1.0


class Fleet(NamedTuple):
    """Each is int64 [batch, agents]."""

    at: np.ndarray
    signal: np.ndarray
    goal: np.ndarray
    number: np.ndarray  # of the goal
    age: np.ndarray  # of the goal, in steps
    idle: np.ndarray  # steps since the robot last acted
    arrived: np.ndarray  # in a one-shot episode, whether the robot has been on its goal


class Dealer(NamedTuple):
    pools: Pools
    seeds: np.ndarray  # [batch]
    dealt: np.ndarray  # [batch]: episodes so far
    keys: np.ndarray  # [batch]: of the present episode


class Site(NamedTuple):
    exits: np.ndarray
    sight_lines: np.ndarray
    closed: np.ndarray
    slip: float
    reach: int
    dispatch_steps: int  # 0 where robots give up goals by themselves


class Scratch(NamedTuple):
    """Marks on vertices are zero between uses, so that no step's cost depends on the map's area."""

    marks: np.ndarray  # int64 [vertices]
    clear: np.ndarray  # bool [vertices], all false
    came_from: np.ndarray  # int64 [agents]
    below: np.ndarray  # int64 [agents]: the mark that a robot's own mark covers
    search: Search
    bound_for: np.ndarray  # int64 [agents]: where a robot moves in this step, or NO_VERTEX
    leader: np.ndarray  # int64 [agents]: the robot that has to leave first, or NO_ROBOT


@kernel
def reset(fleet: Fleet, dealer: Dealer, episodes: Episodes, which: np.ndarray) -> None:
    for world in range(len(which)):
        if not which[world]:
            continue
        key = dealer.keys[world] = episode_key(dealer.seeds[world], dealer.dealt[world])
        dealer.dealt[world] += 1
        deal_jobs(dealer.pools, key, fleet.at[world], fleet.goal[world], fleet.number[world])
        fleet.signal[world] = fleet.age[world] = fleet.idle[world] = fleet.arrived[world] = 0
        begin_episode(episodes, world)


@inline_kernel
def _collide(outcome: Outcome, world: int, robot: int, other: int) -> None:
    outcome.collisions[world] += 1
    outcome.rewards[world, robot] += COLLISION_REWARD
    if other != robot:
        outcome.rewards[world, other] += COLLISION_REWARD


@inline_kernel
def _set_off(
    fleet: Fleet, site: Site, episodes: Episodes, world: int, robot: int, action: int
) -> tuple[int, bool]:
    """The vertex that the robot tries to enter, and whether it slips. Without a move, it sets its signal."""
    # Drawn whatever the action, so that the same seed slips the same robots under every policy.
    slips = uniform(episodes.noise, world) < site.slip
    signals = site.exits.shape[1] + 1
    if episodes.broken[robot] or not 0 <= action <= 3 * signals:
        fleet.signal[world, robot] = NO_SIGNAL
        fleet.idle[world, robot] += 1
        return NO_VERTEX, slips
    fleet.idle[world, robot] = 0
    moves = action % 2 == 1 if action < 2 * signals else action < 3 * signals
    if moves and fleet.signal[world, robot] != NO_SIGNAL:
        return int(site.exits[fleet.at[world, robot], fleet.signal[world, robot] - 1]), slips
    _show_signal(fleet, site, world, robot, action)
    return NO_VERTEX, slips


@inline_kernel
def _show_signal(fleet: Fleet, site: Site, world: int, robot: int, action: int) -> None:
    signals = site.exits.shape[1] + 1
    signal = action // 2 if action < 2 * signals else action % signals
    leads_somewhere = signal != NO_SIGNAL and site.exits[fleet.at[world, robot], signal - 1] != NO_VERTEX
    fleet.signal[world, robot] = signal if leads_somewhere else NO_SIGNAL


@inline_kernel
def _hold_followers(scratch: Scratch) -> None:
    """Follow each convoy to its head. If that stays, all do. A ring of three or more moves as one."""
    bound_for, leader, convoy_of = scratch.bound_for, scratch.leader, scratch.below
    convoy_of[:] = NO_ROBOT
    for last in range(len(leader)):
        head = last
        while leader[head] != NO_ROBOT and convoy_of[head] == NO_ROBOT:
            convoy_of[head], head = last, leader[head]
        moves, robot = bound_for[head] != NO_VERTEX, last
        while leader[robot] != NO_ROBOT:
            ahead, leader[robot] = leader[robot], NO_ROBOT
            bound_for[robot], robot = bound_for[robot] if moves else NO_VERTEX, ahead


@inline_kernel
def _drive(
    fleet: Fleet,
    site: Site,
    scratch: Scratch,
    episodes: Episodes,
    actions: np.ndarray,
    outcome: Outcome,
    world: int,
) -> None:
    at, marks, robots = fleet.at, scratch.marks, actions.shape[1]
    for robot in range(robots):
        scratch.came_from[robot] = at[world, robot]
        marks[at[world, robot]] = robot + 1
    for robot in range(robots):
        target, slips = _set_off(fleet, site, episodes, world, robot, actions[world, robot])
        careful = actions[world, robot] >= 2 * (site.exits.shape[1] + 1)
        if target != NO_VERTEX and site.closed[target] and not (slips or careful):
            _collide(outcome, world, robot, robot)
        moves = target != NO_VERTEX and not (slips or site.closed[target])
        scratch.bound_for[robot] = target if moves else NO_VERTEX
        scratch.leader[robot] = marks[target] - 1 if moves and careful else NO_ROBOT
    for robot in range(robots):
        marks[at[world, robot]] = 0
        ahead = scratch.leader[robot]
        if ahead != NO_ROBOT and scratch.bound_for[ahead] == at[world, robot]:
            scratch.leader[robot], scratch.bound_for[robot] = NO_ROBOT, NO_VERTEX  # head-on
    _hold_followers(scratch)
    for robot in range(robots):
        if scratch.bound_for[robot] != NO_VERTEX:
            at[world, robot] = scratch.bound_for[robot]
            _show_signal(fleet, site, world, robot, actions[world, robot])


@inline_kernel
def _count_collisions(at: np.ndarray, scratch: Scratch, outcome: Outcome, world: int) -> None:
    """Each vertex's mark heads a chain of the robots on it, which are numbered from 1."""
    marks, below, came_from = scratch.marks, scratch.below, scratch.came_from
    for robot in range(at.shape[1]):
        here, before = at[world, robot], came_from[robot]
        other = marks[here]
        while other:
            _collide(outcome, world, robot, other - 1)
            other = below[other - 1]
        other = marks[before] if before != here else 0
        while other:
            if came_from[other - 1] == here:
                _collide(outcome, world, robot, other - 1)
            other = below[other - 1]
        below[robot], marks[here] = marks[here], robot + 1
    for robot in range(at.shape[1]):
        marks[at[world, robot]] = 0


@kernel
def _cut_off(fleet: Fleet, site: Site, scratch: Scratch, world: int, robot: int) -> bool:
    blocked = site.closed.copy()
    for other in range(fleet.at.shape[1]):
        if fleet.idle[world, other] >= site.dispatch_steps:
            blocked[fleet.at[world, other]] = True
    if not blocked.any():
        return False
    goal = fleet.goal[world, robot]
    explore(site.exits, blocked, fleet.at[world, robot], goal, len(blocked), scratch.search)
    return scratch.search.hops[goal] == UNSEEN


@inline_kernel
def _next_goal(fleet: Fleet, dealer: Dealer, world: int, robot: int) -> None:
    stations, key = dealer.pools.goals, dealer.keys[world]
    number = (fleet.number[world, robot] + 1) % GOAL_NUMBERS
    fleet.number[world, robot] = number = number_after(stations, key, robot, number, fleet.at[world, robot])
    fleet.goal[world, robot] = station(stations, key, robot, number)
    fleet.age[world, robot] = 0


@inline_kernel
def _dispatch(
    fleet: Fleet,
    dealer: Dealer,
    site: Site,
    scratch: Scratch,
    actions: np.ndarray,
    outcome: Outcome,
    world: int,
) -> bool:
    """Pay for goals and hand out new ones. Returns whether a one-shot episode is complete."""
    lifelong = dealer.pools.lifelong
    complete = not lifelong
    for robot in range(fleet.at.shape[1]):
        on_goal = fleet.at[world, robot] == fleet.goal[world, robot]
        complete &= on_goal
        fleet.age[world, robot] += 1
        if on_goal and not fleet.arrived[world, robot]:
            outcome.rewards[world, robot] += GOAL_REWARD
            outcome.utility[world] += 1
            fleet.arrived[world, robot] = not lifelong
        acts = not fleet.idle[world, robot]
        gives_up = acts and actions[world, robot] == 3 * (site.exits.shape[1] + 1)
        checked = acts and site.dispatch_steps > 0 and fleet.age[world, robot] % site.dispatch_steps == 0
        if lifelong and (on_goal or gives_up or (checked and _cut_off(fleet, site, scratch, world, robot))):
            _next_goal(fleet, dealer, world, robot)
    return complete


@kernel
def advance(
    fleet: Fleet,
    dealer: Dealer,
    site: Site,
    scratch: Scratch,
    episodes: Episodes,
    actions: np.ndarray,
    outcome: Outcome,
) -> None:
    for world in range(len(actions)):
        if episodes.status[world] != RUNNING:
            continue
        _drive(fleet, site, scratch, episodes, actions, outcome, world)
        _count_collisions(fleet.at, scratch, outcome, world)
        count_step(episodes, world, _dispatch(fleet, dealer, site, scratch, actions, outcome, world))
    report_status(episodes, outcome)


@kernel
def observe(fleet: Fleet, site: Site, scratch: Scratch, episodes: Episodes, values: np.ndarray) -> None:
    marks, order = scratch.marks, scratch.search.order
    slots = (values.shape[2] - SIGHTINGS) // 2
    for world in range(len(values)):
        for robot in range(values.shape[1]):
            marks[fleet.at[world, robot]] = ROBOT + fleet.signal[world, robot]
        for robot in range(values.shape[1]):
            own, here = values[world, robot], fleet.at[world, robot]
            own[VERTEX], own[SIGNAL], own[ELAPSED] = here, fleet.signal[world, robot], episodes.steps[world]
            own[GOAL], own[GOAL_NUMBER] = fleet.goal[world, robot], fleet.number[world, robot]
            found = explore(site.sight_lines, scratch.clear, here, NO_VERTEX, site.reach, scratch.search)
            for slot in range(slots):
                vertex = order[slot + 1] if slot + 1 < found else NO_VERTEX
                own[SIGHTINGS + slot] = vertex
                on_it = OPEN if vertex == NO_VERTEX else marks[vertex] or CLOSED * site.closed[vertex]
                own[SIGHTINGS + slots + slot] = on_it
        for robot in range(values.shape[1]):
            marks[fleet.at[world, robot]] = 0
