import numpy as np
import pytest
from worlds.making import act, drawn, random_actions, started

from hushfleet.errors import InputError

SOUTH, NORTH, EAST, WEST = range(4)


def test_each_apple_pays_once_until_none_is_left():
    world = started("apples", agents=1, map=drawn("APA", "#.."))
    script = [(WEST, 10, [0, 0, 0, 1]), (SOUTH, -5, [0, 0, 0, 1]), (EAST, -1, [1, 0, 0, 1])]
    script += [(WEST, -1, [0, 0, 0, 1]), (EAST, -1, [1, 0, 0, 1]), (EAST, 10, [2, 0, 0, 0])]
    for action, reward, seen in script:
        outcome = act(world, action)
        assert (outcome.rewards[0, 0], world.observe()[0, 0].tolist()) == (reward, seen)
        assert outcome.terminated[0] == (not any(seen[2:]))


def test_two_robots_on_one_apple_earn_it_once():
    outcome = act(started("apples", map=drawn("APA")), EAST, EAST)
    assert outcome.rewards.tolist() == [[10, -1]] and outcome.utility.tolist() == [1]


def test_apples_are_conserved_and_teammates_are_sorted():
    world, taken = started("apples", 32, agents=4), 0
    for actions in random_actions(world, 50):
        taken += world.advance(actions).utility
        assert (taken + world.left.sum(axis=1) == 10).all()
    assert taken.any()
    for seen, cells in zip(world.observe()[:, 0], world.cells[world.at].tolist(), strict=True):
        assert seen[12:].reshape(-1, 2).tolist() == sorted(cells[1:])


def test_a_map_needs_apples():
    with pytest.raises(InputError, match="apple sites"):
        started("apples", map=drawn("..."))


def test_robots_do_not_start_on_apples():
    world = started("apples", 200)
    assert not np.isin(world.at, world.layout.resources).any()
