from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from hushfleet.config.loading import scenario_from
from hushfleet.config.perturbation import Perturbation
from hushfleet.errors import InputError
from hushfleet.fleet.goals import SeededGoals
from hushfleet.perturbations.schedule import Schedule
from hushfleet.worlds import make_world
from hushfleet.worlds.base import IDLE
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.jobs import pools_of

ROOM = "....\n.#..\n....\n"
ROW = "......\n"
STEPS = {1: (0, 1), 2: (0, -1), 3: (1, 0), 4: (-1, 0)}
EAST, WEST, GO = 6, 8, 1
FOLLOW, GIVE_UP = 10, 15


def started(batch=1, **keys):
    scenario = scenario_from({"world": "warehouse", "map": ROOM, "agents": 2} | keys, "test")
    world = make_world(scenario, batch)
    world.seed(scenario.seed)
    world.reset()
    return world, scenario


def perturb(world, scenario, **keys):
    Schedule(scenario, world).inject(Perturbation(**keys))


def cells(world, vertices):
    return [tuple(cell) for cell in world.layout.roadmap.places(vertices)]


def step(world, *actions):
    return world.advance(np.array([actions]))


@pytest.mark.parametrize("seed", range(3))
def test_moves_collisions_and_goals_match_a_plain_reading_of_the_rules(seed):
    world, scenario = started(agents=5, seed=seed, dispatch_steps=10_000)
    free = set(cells(world, range(11)))
    at, signals = cells(world, world.places()[0]), [0] * 5
    shut = min(free - set(at) - {(0, 1), (1, 0), (0, 2), (1, 2), (0, 0)})
    perturb(world, scenario, kind="wall", cells=[shut])
    random, totals = np.random.default_rng(seed), np.zeros(2)
    for _ in range(400):
        actions, goals = random.integers(-1, 10, 5).tolist(), cells(world, world.fleet.goal[0])
        before, hits = list(at), []
        for robot, action in enumerate(actions):
            signal, go = divmod(max(action, 0), 2)
            if go and signals[robot]:
                target = tuple(np.add(at[robot], STEPS[signals[robot]]))
                if target == shut:
                    hits.append({robot})
                    continue
                at[robot] = target
            signals[robot] = signal if signal and tuple(np.add(at[robot], STEPS[signal])) in free else 0
        for a, b in combinations(range(5), 2):
            if at[a] == at[b] or (at[a], at[b]) == (before[b], before[a]):
                hits.append({a, b})
        paid = [here == goal for here, goal in zip(at, goals, strict=True)]
        outcome = step(world, *actions)
        assert cells(world, world.places()[0]) == at
        assert world.observe()[0, :, 1].tolist() == signals
        assert (outcome.collisions[0], outcome.utility[0]) == (len(hits), sum(paid))
        assert outcome.rewards[0].tolist() == [paid[r] - sum(r in hit for hit in hits) for r in range(5)]
        totals += len(hits), sum(paid)
    assert totals.min() > 10


@pytest.mark.parametrize("seed", range(3))
def test_followers_move_exactly_when_the_vertex_ahead_clears(seed):
    """The reference lets everyone move, then stops those that cannot, until nothing changes."""
    world, _ = started(map="...\n...\n", agents=5, seed=seed)
    random, longest = np.random.default_rng(seed), 0
    for _ in range(1500):
        world.reset()
        step(world, *2 * random.integers(1, 5, 5))
        at, signals = cells(world, world.places()[0]), world.fleet.signal[0].tolist()
        to = {
            r: tuple(np.add(at[r], STEPS[signals[r]]))
            for r in range(5)
            if signals[r] and random.random() < 0.95
        }
        movers = dict(to)
        for _ in range(5):
            ahead = {robot: at.index(cell) for robot, cell in movers.items() if cell in at}
            movers = {
                r: c for r, c in movers.items() if r not in ahead or movers.get(ahead[r], at[r]) != at[r]
            }
        step(world, *(FOLLOW * (robot in to) for robot in range(5)))
        assert cells(world, world.places()[0]) == [movers.get(robot, at[robot]) for robot in range(5)]
        longest = max(longest, len(movers))
    assert longest >= 4


def test_a_ring_turns_as_one_and_a_slip_holds_all_of_it():
    starts = [[0, 0], [1, 0], [1, 1], [0, 1]]
    world, _ = started(batch=2000, map="..\n..\n", agents=4, starts=starts, slip=0.1)
    world.advance(np.tile([EAST, 2, WEST, 4], (2000, 1)))
    outcome = world.advance(np.full((2000, 4), FOLLOW))
    moved = (world.places() != [0, 1, 3, 2]).sum(axis=1)
    assert set(moved) == {0, 4} and not outcome.collisions.any()
    assert np.mean(moved == 4) == pytest.approx(0.9**4, abs=0.04)


def test_a_goal_that_is_given_up_pays_nothing():
    world, _ = started(map=ROW, starts=[[0, 0], [2, 0]], stations=[[4, 0], [5, 0]])
    assert step(world, GIVE_UP, 0).utility[0] == 0
    assert world.fleet.number[0].tolist() == [1, 0]


@pytest.mark.parametrize("sensing", ["none", 1, 2, 3, "full"])
def test_a_robot_sees_exactly_what_is_within_its_sensing_in_moves(sensing):
    world, scenario = started(agents=3, sensing=sensing, starts=[[0, 1], [2, 1], [1, 2]])
    perturb(world, scenario, kind="wall", cells=[(3, 0)])
    step(world, 4, EAST, 0)
    truth = {(0, 1): 4, (2, 1): 5, (1, 2): 2, (3, 0): 1}
    graph = nx.grid_2d_graph(4, 3)
    graph.remove_node((1, 1))
    for own, here in zip(world.observe()[0].astype(int), [(0, 1), (2, 1), (1, 2)], strict=True):
        vertices, contents = own[5:].reshape(2, -1)
        seen = dict(zip(cells(world, vertices[vertices >= 0]), contents.tolist(), strict=False))
        near = nx.single_source_shortest_path_length(
            graph, here, {"none": 0, "full": 99}.get(sensing, sensing)
        )
        assert seen == {cell: truth.get(cell, 0) for cell in near if cell != here}


def test_moves_slip_at_the_stated_rate_and_keep_their_signal():
    world, _ = started(batch=4000, map=ROW, agents=1, starts=[[0, 0]], slip=0.2)
    world.advance(np.full((4000, 1), EAST))
    world.advance(np.full((4000, 1), WEST + GO))
    vertices, signals = world.observe()[:, 0, :2].T
    assert np.mean(vertices == 0) == pytest.approx(0.2, abs=0.02)
    assert np.array_equal(signals, np.where(vertices == 0, 3, 4))


def test_a_broken_robot_stays_put_and_its_signal_goes_out():
    world, scenario = started(map=ROW, starts=[[0, 0], [3, 0]])
    step(world, EAST, EAST)
    perturb(world, scenario, kind="breakdown", robot=0)
    step(world, EAST + GO, EAST + GO)
    assert world.observe()[0, :, :2].tolist() == [[0, 0], [4, 3]]


def test_a_world_of_a_batch_equals_that_world_alone():
    actions = np.random.default_rng(0).integers(0, 10, (60, 3, 2))
    keys = {"slip": 0.3, "episode_steps": 20}
    batch, alone = started(batch=3, seed=5, **keys)[0], started(seed=7, **keys)[0]
    for now in actions:
        together, apart = batch.advance(now), alone.advance(now[2:])
        assert np.array_equal(together.rewards[2], apart.rewards[0])
        assert not together.terminated.any()
        batch.reset(together.truncated), alone.reset(apart.truncated)
        assert np.array_equal(batch.observe()[2], alone.observe()[0])
        assert np.array_equal(batch.state()[2], alone.state()[0])


def test_any_robot_can_work_out_every_start_and_goal():
    world, scenario = started(agents=4, seed=11, episode_steps=300)
    pools, random = pools_of(scenario, floor_of(scenario)), np.random.default_rng(0)
    for episode in range(2):
        jobs = SeededGoals(scenario, pools, episode)
        assert world.places()[0].tolist() == jobs.starts.tolist()
        assert len(set(jobs.starts)) == 4
        for _ in range(300):
            step(world, *random.integers(0, 10, 4))
            for robot, (goal, number) in enumerate(world.observe()[0, :, 2:4].astype(int).tolist()):
                assert goal == jobs.goal(robot, number)
        assert world.fleet.number.sum() > 4
        world.reset()


def test_a_one_shot_goal_pays_once_and_the_episode_ends_when_all_stand_on_theirs():
    world, _ = started(map=ROW, lifelong=False, starts=[[0, 0], [5, 0]], goals=[[1, 0], [4, 0]])
    moves = [(EAST, WEST), (WEST + GO, WEST), (EAST + GO, GO), (GO, 0)]
    outcomes = [step(world, *actions) for actions in moves]
    assert [outcome.utility[0] for outcome in outcomes] == [0, 1, 1, 0]
    assert [outcome.terminated[0] for outcome in outcomes] == [False, False, False, True]


@pytest.mark.parametrize(("teammate", "withdrawn"), [(IDLE, True), (0, False)])
def test_a_goal_behind_a_dead_robot_is_withdrawn_unpaid(teammate, withdrawn):
    world, _ = started(map=ROW, starts=[[0, 0], [2, 0]], stations=[[4, 0], [5, 0]], dispatch_steps=5)
    world.withdraw_goals()
    assert sum(step(world, 0, teammate).utility[0] for _ in range(5)) == 0
    assert (world.observe()[0, 0, 3] > 0) == withdrawn


def test_changed_starts_hold_from_an_episode_that_has_yet_to_take_a_step():
    world, scenario = started()
    perturb(world, scenario, kind="start", cells=[(3, 0), (3, 2)])
    assert sorted(cells(world, world.places()[0])) == [(3, 0), (3, 2)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learning": {"algorithm": "dqn"}}, "learning: algorithm: .*qmix"),
        ({"agents": 12}, "agents: the map has room for 11"),
        ({"starts": [[0, 0]]}, "starts: 1 places for 2 agents"),
        ({"starts": [[0, 0], [0, 0]]}, "starts: .* twice"),
        ({"starts": [[0, 0], [1, 1]]}, "starts: .* wall"),
        ({"goals": [[0, 0], [0, 1]]}, "lifelong: false"),
        ({"stations": [[0, 0]]}, "stations: .* at least 2"),
        ({"map": "...#.\n", "starts": [[0, 0], [4, 0]]}, "starts: .* cut off"),
        ({"map": ("." * 300 + "\n") * 300}, "map: 90,000 places"),
    ],
)
def test_bad_keys_are_refused_by_name(keys, message):
    with pytest.raises(InputError, match=message):
        started(**keys)
