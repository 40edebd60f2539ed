from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from worlds.making import drawn, running

from hushfleet.errors import InputError
from hushfleet.resilience import Mdp, song, song_by_state

STAYING = np.eye(2)[:, None]


def test_a_changed_reward_is_summed_over_the_discounted_future():
    first, second = (Mdp.from_tables(STAYING, [[reward], [0]]) for reward in (1, 4))
    assert song_by_state(first, second, c=0.5) == pytest.approx([6, 0])
    assert song(first, second, c=0) == 3 and song(first, first) == 0


def test_a_changed_chance_costs_the_mass_that_must_move():
    # State 2 falls into state 0, which pays 1 for ever, or into state 1, which pays nothing.
    # d(0, 1) = 1 / (1 - 0.5) = 2, and a mass of 0.3 must cross it.
    first, second = (
        Mdp.from_tables([[[1, 0, 0]], [[0, 1, 0]], [[lucky, 1 - lucky, 0]]], [[1], [0], [0]])
        for lucky in (0.5, 0.8)
    )
    assert song_by_state(first, second) == pytest.approx([0, 0, 0.5 * 0.3 * 2])


def transport_cost(first, second, costs):
    size = len(first)
    margins = np.vstack([np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))])
    return linprog(costs.ravel(), A_eq=margins, b_eq=np.append(first, second)).fun


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_linear_programs_on_stochastic_mdps(seed):
    rng, c, states = np.random.default_rng(seed), 0.3, 3
    chances = rng.random((2, states, 2, states)) * (rng.random((2, states, 2, states)) < 0.7)
    chances[..., seed] += 0.05
    chances /= chances.sum(axis=-1, keepdims=True)
    rewards, distances = rng.normal(size=(2, states, 2)), np.zeros((states, states))
    for _ in range(14):
        costs = np.empty((states, states, 2))
        for s, t, a in np.ndindex(costs.shape):
            ahead = transport_cost(chances[0, s, a], chances[1, t, a], distances)
            costs[s, t, a] = abs(rewards[0, s, a] - rewards[1, t, a]) + c * ahead
        distances = costs.max(axis=2)
    first, second = map(Mdp.from_tables, chances, rewards, strict=True)
    assert song_by_state(first, second, c) == pytest.approx(distances.diagonal(), abs=1e-6)
    assert song(first, second, c) == pytest.approx(song(second, first, c))


def test_one_wall_costs_76_in_each_of_a_taxis_passenger_states():
    envs = running("taxi", 2, map=drawn("S...S", *["....."] * 4))
    world, original = envs.world, envs.world.layout
    envs.perturb(kind="wall", cells=[[2, 2]])
    by_state = song_by_state(world.mdp(original), world.mdp(world.layout), c=0).reshape(25, -1)
    # Each of four neighbours has a move that cost 1 and now costs 20. In the first state all are delivered.
    assert np.delete(by_state, 12, axis=0).sum(axis=0).tolist() == [0, 76, 76, 76, 76]
    assert by_state[12].sum() == 0


def test_a_worlds_listing_holds_its_swaps_and_bonuses():
    envs = running("apples", map=drawn("P.A"))
    envs.perturb(kind="transition", cells=[[1, 0]], action=2, becomes=3, probability=0.25)
    envs.perturb(kind="reward", cells=[[1, 0]], action=2, amount=2)
    listed, beside_the_apple = envs.world.mdp(envs.world.layout), 4
    assert listed.rewards[beside_the_apple, 2] == 0.75 * 10 + 0.25 * -1 + 2
    assert listed.successors[beside_the_apple, 2].tolist() == [2, 3]
    assert listed.probabilities[beside_the_apple, 2].tolist() == [0.75, 0.25]
    assert song(listed, envs.world.mdp(replace(envs.world.layout, bonuses={})), c=0) == 2 * 2


def test_bad_tables_are_refused():
    fine = Mdp.from_tables(STAYING, [[0], [0]])
    for call, words in [
        (lambda: Mdp.from_tables(STAYING * 0.9, [[0], [0]]), "sum to 1"),
        (lambda: Mdp.from_tables(STAYING, [0, 0]), "expected transitions"),
        (lambda: Mdp.from_tables(STAYING, [[np.nan], [0]]), "finite"),
        (lambda: song(fine, Mdp.from_tables([[[1]]], [[0]])), "must match"),
        (lambda: song(fine, fine, c=1), "c: "),
    ]:
        with pytest.raises(InputError, match=words):
            call()
