import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds.making import act, assert_rate, drawn, random_actions, started

from hushfleet.errors import InputError
from hushfleet.worlds.base import IDLE

SOUTH, NORTH, EAST, WEST, PICKUP, DROPOFF = range(6)
STREET = drawn("S.S", "#.S")


def test_a_ride_earns_each_reward_in_turn():
    world = started("taxi", agents=1, passengers=1, map=STREET)
    world.at[0], world.waiting[0] = 1, [(1, 3)]
    script = [
        (PICKUP, -15, [1, 0, 0, 1, 3]),  # no stand here
        (NORTH, -20, [1, 0, 0, 1, 3]),  # off the map
        (WEST, -1, [0, 0, 0, 1, 3]),
        (SOUTH, -20, [0, 0, 0, 1, 3]),  # a wall
        (DROPOFF, -15, [0, 0, 0, 1, 3]),
        (PICKUP, -1, [0, 0, 3, 0, 0]),
        (IDLE, -1, [0, 0, 3, 0, 0]),
        (EAST, -1, [1, 0, 3, 0, 0]),
        (EAST, -1, [2, 0, 3, 0, 0]),
        (DROPOFF, -15, [2, 0, 3, 0, 0]),  # the wrong stand
        (SOUTH, -1, [2, 1, 3, 0, 0]),
        (DROPOFF, 100, [2, 1, 0, 0, 0]),
    ]
    for action, reward, seen in script:
        outcome = act(world, action)
        assert (outcome.rewards[0, 0], world.observe()[0, 0].tolist()) == (reward, seen)
        assert outcome.terminated[0] == outcome.utility[0] == (reward == 100)


def test_a_taxi_carries_one_passenger_and_a_passenger_takes_one_taxi():
    world = started("taxi", agents=3, passengers=2, map=STREET)
    world.at[0], world.waiting[0] = 0, [(1, 2), (1, 3)]
    assert act(world, PICKUP, IDLE, IDLE).rewards.tolist() == [[-1, -1, -1]]
    assert act(world, PICKUP, PICKUP, PICKUP).rewards.tolist() == [[-15, -1, -15]]
    assert world.bound_for.tolist() == [[2, 3, 0]]


def test_observations_hold_no_identities():
    world = started("taxi", 50, agents=4, passengers=3)
    for _ in range(8):
        world.advance(world.scripted_actions())
    seen, order = world.observe(), [2, 0, 3, 1]
    world.at[:], world.bound_for[:] = world.at[:, order], world.bound_for[:, order]
    assert world.bound_for.any() and np.array_equal(world.observe(), seen[:, order])
    assert seen.dtype == np.uint8 and (seen < world.senses.categories).all()


def test_walls_are_not_observed():
    walled, plain = (started("taxi", map=drawn("SPS", row)) for row in ("#..", "..."))
    assert np.array_equal(walled.observe(), plain.observe())


def test_every_pair_of_distinct_stands_is_as_likely():
    trips, counts = np.unique(started("taxi", 3000, passengers=1).waiting[:, 0], axis=0, return_counts=True)
    assert len(trips) == 12 and (trips[:, 0] != trips[:, 1]).all()
    for count in counts:
        assert_rate(count, 3000, 1 / 12)


@settings(max_examples=20)
@given(st.integers(2, 9), st.integers(1, 5), st.integers(1, 6), st.integers(0, 999))
def test_passengers_are_conserved_and_taxis_stay_on_the_road(size, agents, passengers, seed):
    world = started("taxi", 8, seed, size=size, map_seed=seed, agents=agents, passengers=passengers)
    delivered = np.zeros(8)
    for step, actions in enumerate(random_actions(world, 60, seed)):
        outcome = world.advance(actions if step % 3 == 0 else world.scripted_actions())
        delivered += outcome.utility
        left = np.count_nonzero(world.waiting[..., 0], axis=1) + np.count_nonzero(world.bound_for, axis=1)
        assert (delivered + left == passengers).all() and np.array_equal(outcome.terminated, left == 0)
        assert world.grid().free.ravel()[world.at].all()


def test_the_scripted_taxi_takes_as_few_steps_as_networkx_finds():
    world = started("taxi", 100, agents=1, passengers=1)
    graph = nx.grid_2d_graph(7, 7).subgraph(map(tuple, np.argwhere(world.grid().free)))
    stops = np.column_stack([world.at, world.layout.resources[world.waiting[:, 0] - 1]])
    expected = [
        2 + sum(nx.shortest_path_length(graph, divmod(a, 7), divmod(b, 7)) for a, b in (row[:2], row[1:]))
        for row in stops.tolist()
    ]
    returns = sum(world.advance(world.scripted_actions()).rewards[:, 0] for _ in range(30))
    assert returns.tolist() == [101 - steps for steps in expected]


def test_the_scripted_team_takes_the_cheapest_assignment():
    world = started("taxi", agents=2, passengers=2, map=drawn("S..S....S"))
    # The nearest passenger to both taxis is at the middle stand, but the first must leave her to the second.
    world.at[0], world.waiting[0] = (2, 5), [(1, 3), (2, 3)]
    assert world.scripted_actions().tolist() == [[WEST, WEST]]


def test_a_wide_map_gets_wider_observations():
    world = started("taxi", 64, size=300)
    assert world.observe().dtype == np.uint16 and world.observe()[..., 0].max() > 255


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"map": drawn("S#S")}, r"\(2, 0\) cannot be reached"),
        ({"map": drawn("S..")}, "1 stands"),
        ({"map": drawn("SAS")}, r"'A' at \(1, 0\)"),
        ({"map": drawn("##")}, "all wall"),
        ({"map": "nowhere.txt"}, "nowhere.txt"),
        ({"map": "taxi", "size": 5}, "keep one"),
        ({"size": 5000}, "size"),
        ({"sensing": 2}, "sensing"),
    ],
)
def test_bad_keys_are_refused(keys, words):
    with pytest.raises(InputError, match=words):
        started("taxi", **keys)
