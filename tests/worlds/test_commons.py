import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds.making import act, assert_rate, drawn, random_actions, started

from hushfleet.errors import InputError
from hushfleet.maps import COMPASS, EAST, NORTH, SOUTH, WEST
from hushfleet.worlds import commons_rules as rules
from hushfleet.worlds.commons_rules import (
    BACK,
    CLEAN,
    FINE,
    FORWARD,
    LEFT,
    RIGHT,
    STAY,
    TURN_LEFT,
    TURN_RIGHT,
)
from hushfleet.worlds.commons_view import PALETTE

FIELD = drawn(*["." * 9] * 8, "A" + "." * 8)


def staged(name, drawing, robots, batch=1):
    """Robots are (x, y, facing)."""
    world = started(name, batch, map=drawing, agents=len(robots))
    world.at[:] = [y * world.width + x for x, y, _ in robots]
    world.commons.facing[:] = [facing for *_, facing in robots]
    world.rearrange(world.layout)
    return world


def cells(world):
    return [tuple(cell) for cell in world.cells[world.at[0]].tolist()]


def set_waste(world, places):
    world.commons.tiles[:, world.layout.river] = rules.RIVER
    world.commons.tiles[:, places] = rules.WASTE
    world.commons.waste[:] = len(places)


def count(world, tile):
    return np.count_nonzero(world.commons.tiles == tile, axis=1)


@pytest.mark.parametrize(
    ("name", "shape", "sites", "river", "apples", "waste", "actions"),
    [("cleanup", (25, 18), 100, 120, 0, 56, 9), ("harvest", (16, 38), 156, 0, 156, 0, 8)],
)
def test_the_paper_size_worlds(name, shape, sites, river, apples, waste, actions):
    world = started(name)
    assert (world.grid().free.shape, len(world.layout.sites), len(world.layout.river)) == (
        shape,
        sites,
        river,
    )
    assert (count(world, rules.APPLE)[0], count(world, rules.WASTE)[0]) == (apples, waste)
    assert (world.action_count, world.episode_steps, world.observe().shape) == (
        actions,
        1000,
        (1, 5, 15, 15, 3),
    )


@pytest.mark.parametrize(
    ("facing", "ends"),
    [
        (NORTH, [(4, 3), (4, 5), (3, 4), (5, 4)]),
        (EAST, [(5, 4), (3, 4), (4, 3), (4, 5)]),
        (SOUTH, [(4, 5), (4, 3), (5, 4), (3, 4)]),
        (WEST, [(3, 4), (5, 4), (4, 5), (4, 3)]),
    ],
)
def test_moves_are_relative_to_the_facing(facing, ends):
    for move, end in zip((FORWARD, BACK, LEFT, RIGHT), ends, strict=True):
        world = staged("harvest", FIELD, [(4, 4, facing)])
        act(world, move)
        assert cells(world) == [end] and world.commons.facing[0, 0] == facing
    for turn, end in ((TURN_LEFT, ends[2]), (TURN_RIGHT, ends[3])):
        world = staged("harvest", FIELD, [(4, 4, facing)])
        act(world, turn)
        act(world, FORWARD)
        assert cells(world) == [end]


@pytest.mark.parametrize(
    ("robots", "actions", "ends"),
    [
        ([(1, 1, EAST), (2, 1, WEST)], [FORWARD, FORWARD], [(1, 1), (2, 1)]),  # no swaps
        ([(1, 1, EAST), (2, 1, EAST), (3, 1, EAST)], [FORWARD] * 3, [(2, 1), (3, 1), (4, 1)]),  # following
        ([(1, 1, EAST), (2, 1, EAST), (3, 1, EAST)], [FORWARD, FORWARD, STAY], [(1, 1), (2, 1), (3, 1)]),
        ([(8, 1, EAST), (7, 1, EAST), (6, 1, EAST)], [FORWARD] * 3, [(8, 1), (7, 1), (6, 1)]),  # the edge
        (
            [(1, 1, EAST), (2, 1, SOUTH), (2, 2, WEST), (1, 2, NORTH)],
            [FORWARD] * 4,
            [(2, 1), (2, 2), (1, 2), (1, 1)],
        ),
    ],
)
def test_who_gets_to_move(robots, actions, ends):
    world = staged("harvest", FIELD, robots)
    act(world, *actions)
    assert cells(world) == ends


def test_one_random_winner_takes_a_contested_cell():
    world = staged("harvest", FIELD, [(3, 4, EAST), (5, 4, WEST), (4, 3, SOUTH)], 1500)
    act(world, FORWARD, FORWARD, FORWARD)
    won = world.at == 4 * 9 + 4
    assert (won.sum(axis=1) == 1).all()
    for wins in won.sum(axis=0):
        assert_rate(wins, 1500, 1 / 3)


@settings(max_examples=20)
@given(st.integers(2, 18), st.integers(0, 999))
def test_crowds_never_share_or_swap_cells_and_never_wait_for_nothing(agents, seed):
    world = started("harvest", 4, seed, map=drawn("A....", ".#...", ".....", "....."), agents=agents)
    for actions in random_actions(world, 25, seed) % 5:
        before, facing = world.at.copy(), world.commons.facing.copy()
        world.advance(actions)
        exits = world.layout.exits()
        for old, new, faces, moves in zip(before, world.at, facing, actions, strict=True):
            steps = {(a, b) for a, b in zip(old, new, strict=True) if a != b}
            assert len(set(new)) == agents and not steps & {(b, a) for a, b in steps}
            aims = np.where(moves == STAY, old, exits[old, rules.HEADING[faces, moves % 4]])
            assert all(at in (a, aim) for a, aim, at in zip(old, aims, new, strict=True))
            assert set(aims) - {-1} <= set(new)


def test_a_beam_covers_three_lanes_of_five_and_stops_at_walls_and_robots():
    drawing = drawn("........", "...#....", "........", "........", "A.......")
    world = staged("harvest", drawing, [(0, 2, EAST), (2, 3, EAST), (4, 3, EAST), (6, 2, EAST)])
    assert act(world, FINE, STAY, STAY, STAY).rewards.tolist() == [[-1, -50, 0, 0]]
    lit = {tuple(cell) for cell in world.cells[world.commons.beams[0] != 0].tolist()}
    assert lit == {(1, 1), (2, 1), (1, 3), (2, 3), *((x, 2) for x in range(1, 6))}
    act(world, STAY, STAY, STAY, STAY)
    assert not world.commons.beams.any()


def test_beams_come_after_moves_and_eating():
    world = staged("harvest", drawn("....", "....", "..A.", "...."), [(0, 1, EAST), (2, 3, NORTH)])
    outcome = act(world, FINE, FORWARD)
    assert outcome.rewards.tolist() == [[-1, 1 - 50]] and outcome.utility.tolist() == [1]


def test_each_cleaning_lane_clears_one_cell_and_fines_no_one():
    world = staged("cleanup", drawn("ARRRR", ".RRRR", ".RRRR"), [(0, 1, EAST), (1, 2, EAST)])
    set_waste(world, [2, 3, 4, 6, 7, 8, 9, 12, 13])
    assert not act(world, CLEAN, STAY).rewards.any()
    assert np.flatnonzero(world.commons.tiles[0] == rules.WASTE).tolist() == [3, 4, 7, 8, 9, 12, 13]
    act(world, FINE, STAY)
    assert count(world, rules.WASTE)[0] == world.commons.waste[0] == 7


@pytest.mark.parametrize("waste", [0, 24, 42, 48, 56])
def test_cleanup_spawn_rates(waste):
    world, share = started("cleanup", 2000), waste / 120
    set_waste(world, world.layout.river[:waste])
    act(world, *[STAY] * 5)
    grown = world.commons.tiles[:, world.layout.sites] == rules.APPLE
    for part in (grown, grown[:, :3], grown[:, -3:]):
        assert_rate(part.sum(), part.size, max(0, 0.05 * (1 - share / 0.4)))
    added = count(world, rules.WASTE) - waste
    assert set(added) <= {0, 1}
    assert_rate(added.sum(), 2000, 0.5 if share < 0.4 else 0)


@pytest.mark.parametrize(
    ("apples", "chance"),
    [
        ([(0, 0), (1, 0), (3, 4), (4, 4)], 0),  # all at an L1 distance of 3 or more
        ([(2, 0)], 0.005),
        ([(1, 1), (4, 2)], 0.02),
        ([(2, 1), (3, 3), (0, 2)], 0.05),
        ([(2, 1), (2, 3), (1, 2), (3, 2), (2, 4)], 0.05),
    ],
)
def test_harvest_regrowth_rates(apples, chance):
    world, grown = staged("harvest", drawn(*["AAAAA."] * 5), [(5, 0, EAST)], 500), 0
    for _ in range(80):
        world.commons.tiles[:] = rules.FLOOR
        world.commons.tiles[:, [y * 6 + x for x, y in apples]] = rules.APPLE
        act(world, STAY)
        grown += np.count_nonzero(world.commons.tiles[:, 2 * 6 + 2])
    assert_rate(grown, 40_000, chance)


def test_no_apple_grows_under_a_robot():
    world = staged("harvest", drawn("AAA.", "AAA."), [(1, 0, EAST)], 50)
    assert (sum(act(world, STAY).utility for _ in range(50)) == 1).all()


@pytest.mark.parametrize("name", ["cleanup", "harvest"])
@pytest.mark.parametrize("side", [15, 5])
def test_views_match_numpys_crop_and_rotation(name, side):
    world = started(name, 4, view=side)
    for actions in random_actions(world, 30):
        world.advance(actions)
    commons, seen = world.commons, world.observe()
    quarter_turns = {(0, -1): 0, (1, 0): 1, (0, 1): 2, (-1, 0): 3}
    for index, robot in np.ndindex(4, 5):
        tiles = np.where(commons.beams[index], commons.beams[index], commons.tiles[index])
        tiles[world.at[index]] = rules.OTHER
        tiles[world.at[index, robot]] = rules.SELF
        x, y = world.cells[world.at[index, robot]]
        crop = np.pad(tiles.reshape(world.height, -1), side // 2, constant_values=rules.WALL)
        crop = crop[y : y + side, x : x + side]
        turned = np.rot90(crop, quarter_turns[COMPASS[commons.facing[index, robot]]])
        assert np.array_equal(seen[index, robot], PALETTE[turned])
    assert len(np.unique(PALETTE, axis=0)) == 9


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("cleanup", {"map": "harvest"}, "needs a river"),
        ("harvest", {"map": "cleanup"}, "'R' at"),
        ("cleanup", {"agents": 11}, "agents: the map has 10 cells"),
    ],
)
def test_bad_keys_are_refused(name, keys, words):
    with pytest.raises(InputError, match=words):
        started(name, **keys)
