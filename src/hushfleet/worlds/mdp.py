"""Tabular MDPs, and the distance of Song et al. (2016) between two of them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hushfleet.config.extras import require_learn
from hushfleet.errors import InputError
from hushfleet.worlds.base import IDLE, World
from hushfleet.worlds.layout import Layout

MAX_STATES = 50_000
MAX_PAIRS = 1_000_000
MAX_TRANSPORTS = 20_000  # pairs of distributions in which both sides are uncertain
MAX_SWEEPS = 10_000


class Mdp(NamedTuple):
    """Action a in state s leads to `successors[s, a, i]` with `probabilities[s, a, i]`."""

    rewards: np.ndarray  # [states, actions]
    successors: np.ndarray  # [states, actions, branches]
    probabilities: np.ndarray
    possible: np.ndarray  # bool [states]; a state inside a wall is not

    @classmethod
    def from_tables(cls, transitions: ArrayLike, rewards: ArrayLike) -> Mdp:
        """From probabilities [states, actions, states] and expected rewards [states, actions]."""
        chances, pay = np.asarray(transitions, np.float64), np.asarray(rewards, np.float64)
        if pay.ndim != 2 or not pay.size or chances.shape != (*pay.shape, len(pay)):
            raise InputError(
                "expected transitions [states, actions, states] and rewards [states, actions], "
                f"not {chances.shape} and {pay.shape}"
            )
        if not np.isfinite(pay).all():
            raise InputError("rewards: every reward must be a finite number")
        if not ((chances >= 0).all() and np.allclose(chances.sum(axis=2), 1, rtol=0, atol=1e-6)):
            raise InputError("transitions: each [state, action] row needs probabilities that sum to 1")
        successors = np.argsort(chances == 0, axis=2, kind="stable")[..., : (chances > 0).sum(axis=2).max()]
        kept = np.take_along_axis(chances, successors, axis=2)
        return cls(pay, successors, kept / kept.sum(axis=2, keepdims=True), np.ones(len(pay), np.bool_))


def _next_pairs(first: Mdp, second: Mdp, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For pairs `s * states + t`, the pairs that follow and their joint chances: [pairs, actions, i, j]."""
    s, t = np.divmod(pairs, len(first.rewards))
    following = first.successors[s][..., None] * len(first.rewards) + second.successors[t][..., None, :]
    return following, first.probabilities[s][..., None] * second.probabilities[t][..., None, :]


def _pairs_that_matter(first: Mdp, second: Mdp) -> np.ndarray:
    """Those that the two MDPs can reach from a common state under common actions, sorted."""
    states = len(first.rewards)
    most = MAX_PAIRS // (first.successors.shape[2] * second.successors.shape[2])
    pairs = frontier = np.flatnonzero(first.possible & second.possible) * (states + 1)
    while len(frontier):
        if len(pairs) > most:
            raise InputError(f"song: these MDPs lead to over {most:,} pairs of states; use smaller ones")
        following, chances = _next_pairs(first, second, frontier)
        reached = np.sort(following[chances > 0])
        known = pairs[np.searchsorted(pairs, reached).clip(max=len(pairs) - 1)] == reached
        frontier = reached[~known & (np.diff(reached, prepend=-1) > 0)]
        pairs = np.sort(np.append(pairs, frontier), kind="stable")  # which merges two sorted runs
    return pairs


def _kantorovich(first: np.ndarray, second: np.ndarray, costs: np.ndarray) -> Any:
    require_learn("the `song` measure", "ot")
    from ot import emd2

    return emd2(first, second, costs, check_marginals=False, center_dual=False)


def song_by_state(
    first: Mdp, second: Mdp, c: float = 0.5, tolerance: float = 1e-9, enough: float = math.inf
) -> np.ndarray:
    """d(s, s) for each state that both can be in, to within `tolerance`, where d is the fixed point of

    d(s, t) = max over a of |r(s, a) - r'(t, a)| + c Kantorovich(d)(P(s, a), P'(t, a)).

    The estimates only ever rise, and they stop early once their sum is over `enough`.
    """
    if first.rewards.shape != second.rewards.shape:
        raise InputError(
            f"song: (states, actions) must match, but are {first.rewards.shape} and {second.rewards.shape}"
        )
    if not 0 <= c < 1:
        raise InputError(f"c: give a weight from 0 up to but not including 1, not {c}")
    pairs = _pairs_that_matter(first, second)
    s, t = np.divmod(pairs, len(first.rewards))
    gaps = np.abs(first.rewards[s] - second.rewards[t])
    following, chances = _next_pairs(first, second, pairs)
    following = np.searchsorted(pairs, following).clip(max=len(pairs) - 1)
    # Where either side is certain there is one way to transport, and its cost is an expectation.
    uncertain = np.argwhere(
        (first.probabilities[s].max(axis=2) < 1) & (second.probabilities[t].max(axis=2) < 1)
    )
    if len(uncertain) > MAX_TRANSPORTS:
        raise InputError(f"song: over {MAX_TRANSPORTS:,} transport problems a sweep; use smaller MDPs")
    distances = np.zeros(len(pairs))
    for _ in range(MAX_SWEEPS):
        costs = distances[following]
        ahead = np.einsum("paij,paij->pa", costs, chances)
        for pair, action in uncertain:
            sides = first.probabilities[s[pair], action], second.probabilities[t[pair], action]
            ahead[pair, action] = _kantorovich(*sides, costs[pair, action])
        previous, distances = distances, (gaps + c * ahead).max(axis=1)
        settled = c * np.abs(distances - previous).max() <= (1 - c) * max(tolerance, 1e-14 * distances.max())
        if settled or distances[s == t].sum() > enough:
            return np.bincount(s[s == t], distances[s == t], len(first.rewards))
    raise InputError(f"c: at {c} the distance has not settled after {MAX_SWEEPS:,} sweeps; lower it")


def song(first: Mdp, second: Mdp, c: float = 0.5, tolerance: float = 1e-9) -> float:
    """The sum over states of the distance from each to its counterpart."""
    return float(song_by_state(first, second, c, tolerance).sum())


def check_listable(states: int) -> None:
    if states > MAX_STATES:
        raise InputError(
            f"measure: `song` cannot list over {MAX_STATES:,} states, as here; use `share` or `edits`"
        )


def probed(probe: World, layout: Layout, enter: Callable[[], None], read: Callable[[], np.ndarray]) -> Mdp:
    """List a deterministic world of one robot by running its own rules once from every state.

    `enter` puts world i of the probe in state i, and `read` gives the state that each is in.
    """
    probe.rearrange(replace(layout, swaps={}, bonuses={}))
    states, actions = probe.batch, probe.action_count
    # The last column is IDLE's, which is also the index -1.
    rewards, successors = np.zeros((states, actions + 1)), np.zeros((states, actions + 1), np.int64)
    for action in (*range(actions), IDLE):
        probe.reset()
        enter()
        places = probe.places()[:, 0].copy()
        rewards[:, action] = probe.advance(np.full((states, 1), action)).rewards[:, 0]
        successors[:, action] = read()
    branches = 2 if layout.swaps else 1
    listed = Mdp(
        rewards[:, :IDLE].copy(),
        successors[:, :IDLE, None].repeat(branches, axis=2),
        np.tile(np.eye(branches)[0], (states, actions, 1)),
        ~layout.closed[places],
    )
    for (place, action), (becomes, chance) in layout.swaps.items():
        here = places == place
        listed.rewards[here, action] += chance * (rewards[here, becomes] - rewards[here, action])
        listed.successors[here, action, 1] = successors[here, becomes]
        listed.probabilities[here, action] = 1 - chance, chance
    for (place, action), bonus in layout.bonuses.items():
        listed.rewards[places == place, action] += bonus
    return listed
