"""The kernels of cleanup and harvest. `commons` states the rules."""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel, inline_kernel
from hushfleet.maps import EAST, NO_VERTEX, NORTH, SOUTH, WEST
from hushfleet.worlds.base import IDLE, Outcome
from hushfleet.worlds.grid_world import MOVES
from hushfleet.worlds.kernel_world import RUNNING, Episodes, begin_episode, count_step, report_status
from hushfleet.worlds.streams import below, uniform

FORWARD, BACK, LEFT, RIGHT, STAY, TURN_LEFT, TURN_RIGHT, FINE, CLEAN = range(9)
FLOOR, WALL, RIVER, WASTE, APPLE, FINE_BEAM, CLEAN_BEAM, OTHER, SELF = range(9)  # tiles
NOBODY = -1

# HEADING[facing, move]: the compass direction of FORWARD, BACK, LEFT and RIGHT.
HEADING = np.empty((MOVES, MOVES), np.int64)
HEADING[SOUTH] = SOUTH, NORTH, EAST, WEST
HEADING[NORTH] = NORTH, SOUTH, WEST, EAST
HEADING[EAST] = EAST, WEST, NORTH, SOUTH
HEADING[WEST] = WEST, EAST, SOUTH, NORTH

APPLE_REWARD, FINE_COST, FINE_PENALTY = 1.0, 1.0, 50.0
BEAM_LENGTH = 5
WASTE_AT_START, WASTE_LIMIT, WASTE_CHANCE, BEST_GROWTH = 0.47, 0.4, 0.5, 0.05
REGROWTH = (0.0, 0.005, 0.02, 0.05)  # by the number of apples nearby
NEARBY = 2


class Land(NamedTuple):
    """What all worlds of a batch share."""

    tiles: np.ndarray  # [places]: FLOOR, WALL or RIVER
    neighbours: np.ndarray  # [places, MOVES], walls or not
    sites: np.ndarray
    river: np.ndarray  # empty in harvest
    width: int


class Commons(NamedTuple):
    at: np.ndarray  # [batch, agents]
    facing: np.ndarray  # [batch, agents]
    tiles: np.ndarray  # [batch, places]: the land with its apples and waste
    beams: np.ndarray  # [batch, places]: the last step's beams, or FLOOR
    occupant: np.ndarray  # [batch, places]: a robot, or NOBODY
    waste: np.ndarray  # [batch]: how many cells hold waste


class Scratch(NamedTuple):
    actions: np.ndarray  # [agents]
    targets: np.ndarray  # [agents]
    winner: np.ndarray  # [places]: who gets to move there; NOBODY between steps
    rivals: np.ndarray  # [places]: how many have tried to
    sprouts: np.ndarray  # [sites]


@inline_kernel
def _pollute(land: Land, commons: Commons, world: int, streams: np.ndarray) -> None:
    """Put waste on a random clean cell of the river. There must be one."""
    place = land.river[below(streams, world, len(land.river))]
    while commons.tiles[world, place] == WASTE:
        place = land.river[below(streams, world, len(land.river))]
    commons.tiles[world, place] = WASTE
    commons.waste[world] += 1


@bare_kernel
def reset(land: Land, commons: Commons, episodes: Episodes, starts: np.ndarray, which: np.ndarray) -> None:
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(episodes, world)
        for place in range(len(land.tiles)):
            commons.tiles[world, place] = land.tiles[place]
            commons.beams[world, place], commons.occupant[world, place] = FLOOR, NOBODY
        for robot in range(commons.at.shape[1]):
            place = starts[below(episodes.starts, world, len(starts))]
            while commons.occupant[world, place] != NOBODY:
                place = starts[below(episodes.starts, world, len(starts))]
            commons.at[world, robot], commons.occupant[world, place] = place, robot
            commons.facing[world, robot] = below(episodes.starts, world, MOVES)
        commons.waste[world] = 0
        for _ in range(round(WASTE_AT_START * len(land.river))):
            _pollute(land, commons, world, episodes.starts)
        if not len(land.river):
            for site in land.sites:
                commons.tiles[world, site] = APPLE


@inline_kernel
def _claim_cells(land: Land, commons: Commons, scratch: Scratch, world: int, noise: np.ndarray) -> None:
    """Turn, or aim for a cell. Of those that aim for the same one, each is as likely to win it."""
    for robot in range(len(scratch.actions)):
        action, facing, place = scratch.actions[robot], commons.facing[world, robot], commons.at[world, robot]
        scratch.targets[robot] = place
        if action in (TURN_LEFT, TURN_RIGHT):
            commons.facing[world, robot] = HEADING[facing, LEFT if action == TURN_LEFT else RIGHT]
        elif FORWARD <= action <= RIGHT:
            target = land.neighbours[place, HEADING[facing, action]]
            if target != NO_VERTEX and land.tiles[target] != WALL:
                scratch.targets[robot] = target
                rivals = 1 if scratch.winner[target] == NOBODY else scratch.rivals[target] + 1
                scratch.rivals[target] = rivals
                if rivals == 1 or below(noise, world, rivals) == 0:
                    scratch.winner[target] = robot


@inline_kernel
def _hold_back(commons: Commons, scratch: Scratch, world: int, robot: int) -> None:
    """Keep a robot where it is, and with it the whole queue that meant to follow it."""
    while robot != NOBODY:
        place = commons.at[world, robot]
        scratch.targets[robot] = place
        robot, scratch.winner[place] = scratch.winner[place], NOBODY


@inline_kernel
def _move(commons: Commons, scratch: Scratch, world: int) -> None:
    robots = len(scratch.targets)
    for robot in range(robots):
        target = scratch.targets[robot]
        ahead = commons.occupant[world, target]
        swaps = ahead != NOBODY and scratch.targets[ahead] == commons.at[world, robot]
        if scratch.winner[target] != robot or swaps:
            if scratch.winner[target] == robot:
                scratch.winner[target] = NOBODY
            _hold_back(commons, scratch, world, robot)
    for robot in range(robots):
        commons.occupant[world, commons.at[world, robot]] = NOBODY
    for robot in range(robots):
        target = scratch.targets[robot]
        commons.at[world, robot], commons.occupant[world, target] = target, robot
        scratch.winner[target] = NOBODY


@inline_kernel
def _eat(commons: Commons, episodes: Episodes, outcome: Outcome, world: int) -> None:
    for robot in range(commons.at.shape[1]):
        place = commons.at[world, robot]
        if commons.tiles[world, place] == APPLE and not episodes.broken[robot]:
            commons.tiles[world, place] = FLOOR
            outcome.rewards[world, robot] += APPLE_REWARD
            outcome.utility[world] += 1


@inline_kernel
def _fire_lane(land: Land, commons: Commons, world: int, place: int, facing: int, beam: int) -> int:
    """Send a beam forward from a cell. Returns the robot that stops it, or NOBODY."""
    hit = NOBODY
    for _ in range(BEAM_LENGTH):
        place = land.neighbours[place, facing]
        if place == NO_VERTEX or land.tiles[place] == WALL:
            break
        commons.beams[world, place], hit = beam, commons.occupant[world, place]
        if beam == CLEAN_BEAM and commons.tiles[world, place] == WASTE:
            commons.tiles[world, place] = RIVER
            commons.waste[world] -= 1
            break
        if hit != NOBODY:
            break
    return hit


@inline_kernel
def _fire(land: Land, commons: Commons, scratch: Scratch, outcome: Outcome, world: int) -> None:
    for place in range(len(land.tiles)):
        commons.beams[world, place] = FLOOR
    for robot in range(len(scratch.actions)):
        fines = scratch.actions[robot] == FINE
        if fines or (scratch.actions[robot] == CLEAN and len(land.river)):
            place, facing = commons.at[world, robot], commons.facing[world, robot]
            outcome.rewards[world, robot] -= FINE_COST * fines
            for lane in (FORWARD, LEFT, RIGHT):
                muzzle = place if lane == FORWARD else land.neighbours[place, HEADING[facing, lane]]
                if muzzle != NO_VERTEX:
                    hit = _fire_lane(land, commons, world, muzzle, facing, FINE_BEAM if fines else CLEAN_BEAM)
                    if fines and hit != NOBODY:
                        outcome.rewards[world, hit] -= FINE_PENALTY


@inline_kernel
def _apples_near(land: Land, commons: Commons, world: int, place: int) -> int:
    y, x = divmod(place, land.width)
    count = 0
    for row in range(max(y - NEARBY, 0), min(y + NEARBY + 1, len(land.tiles) // land.width)):
        reach = NEARBY - abs(row - y)
        for column in range(max(x - reach, 0), min(x + reach + 1, land.width)):
            count += commons.tiles[world, row * land.width + column] == APPLE
    return count


@inline_kernel
def _grow(
    land: Land, commons: Commons, scratch: Scratch, world: int, noise: np.ndarray, chance: float
) -> None:
    """Visit each site with this chance, by geometric jumps, which spares a draw for every site."""
    decay, index, sprouts = math.log1p(-chance), -1.0, 0
    while True:
        index += 1 + np.floor(math.log(1 - uniform(noise, world)) / decay)
        if index >= len(land.sites):
            break
        site = land.sites[int(index)]
        if commons.tiles[world, site] == APPLE or commons.occupant[world, site] != NOBODY:
            continue
        if not len(land.river):
            near = min(_apples_near(land, commons, world, site), len(REGROWTH) - 1)
            if uniform(noise, world) * chance >= REGROWTH[near]:
                continue
        scratch.sprouts[sprouts] = site
        sprouts += 1
    for sprout in range(sprouts):  # only now, so that no new apple counts as a neighbour
        commons.tiles[world, scratch.sprouts[sprout]] = APPLE


@inline_kernel
def _spawn(land: Land, commons: Commons, scratch: Scratch, world: int, noise: np.ndarray) -> None:
    chance = REGROWTH[-1]
    if len(land.river):
        chance = BEST_GROWTH * (1 - commons.waste[world] / len(land.river) / WASTE_LIMIT)
    if chance > 0:
        _grow(land, commons, scratch, world, noise, chance)
        if len(land.river) and uniform(noise, world) < WASTE_CHANCE:
            _pollute(land, commons, world, noise)


@bare_kernel
def advance(
    land: Land, commons: Commons, scratch: Scratch, episodes: Episodes, actions: np.ndarray, outcome: Outcome
) -> None:
    for world in range(len(actions)):
        if episodes.status[world] == RUNNING:
            for robot in range(actions.shape[1]):
                scratch.actions[robot] = IDLE if episodes.broken[robot] else actions[world, robot]
            _claim_cells(land, commons, scratch, world, episodes.noise)
            _move(commons, scratch, world)
            _eat(commons, episodes, outcome, world)
            _fire(land, commons, scratch, outcome, world)
            _spawn(land, commons, scratch, world, episodes.noise)
            count_step(episodes, world, False)
    report_status(episodes, outcome)
