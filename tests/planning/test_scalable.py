import dataclasses
import itertools

import networkx as nx
import numpy as np
import pytest
from planning.brute_force import as_graph, crowd, random_problem

from hushfleet.maps import load_map
from hushfleet.planning import Problem, read_movingai, solve, validate

AISLES = "\n".join(["." * 16, ".######..######.", "." * 16, ".######..######.", "." * 16])


@pytest.mark.parametrize("delay", [0, 1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_more_work_gives_a_cheaper_sound_plan(seed, delay):
    problem = crowd(seed, 20, 80, walls=0.1)
    first, better = (solve(problem, delay_tolerance=delay, budget=budget) for budget in (0, 1_000_000))
    assert validate(problem, first) == validate(problem, better) == []
    assert first.lower_bound <= better.lower_bound <= better.sum_of_costs < first.sum_of_costs


@pytest.mark.parametrize("delay", [1, 2])
def test_robots_that_run_late_within_the_tolerance_never_meet(delay):
    problem, rng = crowd(0, 10, 20), np.random.default_rng(0)
    blueprint = solve(problem, delay_tolerance=delay, budget=200_000)
    for _ in range(30):
        stalls = rng.integers(blueprint.vertices.shape[1], size=(len(problem), delay))
        late = np.array(
            [np.insert(row, at, row[at]) for row, at in zip(blueprint.vertices, stalls, strict=True)]
        )
        assert all(len(set(column)) == len(problem) for column in late.T.tolist())


@pytest.mark.parametrize("delay", [0, 2])
def test_a_crowd_on_one_way_lanes_gets_a_plan(delay):
    lanes = nx.DiGraph([(node, (node + hop) % 150) for node in range(150) for hop in (1, 13)])
    rng = np.random.default_rng(0)
    problem = Problem(load_map(lanes), rng.permutation(150)[:50], rng.permutation(150)[:50])
    assert validate(problem, solve(problem, delay_tolerance=delay, budget=0)) == []


def test_goal_sequences_may_cross_at_the_same_cell():
    roadmap = load_map(AISLES)
    problem = Problem(roadmap, range(8), [[25, 40 + robot, 25, 25, 59 - 16 - robot] for robot in range(8)])
    assert validate(problem, solve(problem, following=False, budget=300_000)) == []


def test_anonymous_goals_go_to_the_cheapest_assignment():
    named = crowd(3, 8, 5)
    problem = Problem(named.roadmap, named.starts, named.goals, anonymous=True)
    steps = dict(nx.all_pairs_shortest_path_length(as_graph(problem.roadmap)))
    least = min(
        sum(steps[start][goal] for start, (goal,) in zip(problem.starts, goals, strict=True))
        for goals in itertools.permutations(problem.goals)
    )
    blueprint = solve(problem, budget=0)
    assert validate(problem, blueprint) == []
    assert blueprint.lower_bound == least


@pytest.mark.parametrize("solver", ["auto", "cbs"])
def test_anonymous_goals_are_never_assigned_so_that_robots_block_each_other(solver):
    rng = np.random.default_rng(0)
    for _ in range(150):
        named = random_problem(rng, side=4, robots=rng.integers(2, 6), lanes=rng.random() < 0.3)
        problem = Problem(named.roadmap, named.starts, named.goals, anonymous=True)
        assert validate(problem, solve(problem, solver, following=False)) == []


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_a_window_is_always_free_of_conflicts(delay):
    rng = np.random.default_rng(delay)
    for _ in range(150):
        drawn = random_problem(rng, side=5, robots=rng.integers(2, 8), legs=3, lanes=rng.random() < 0.3)
        goals = rng.integers(len(drawn.roadmap), size=(len(drawn), 2))  # shared or out of reach, at times
        problem, horizon = Problem(drawn.roadmap, drawn.starts, goals), int(rng.integers(1, 12))
        blueprint = solve(problem, delay_tolerance=delay, horizon=horizon, budget=2_000)
        assert blueprint.vertices.shape == (len(problem), horizon + 1)
        assert validate(problem, blueprint) == []


@pytest.mark.parametrize("seed", range(5))
def test_replanning_long_windows_brings_everyone_home_through_narrow_aisles(seed):
    roadmap, rng = load_map(AISLES), np.random.default_rng(seed)
    here, goals = (rng.permutation(len(roadmap))[:10] for _ in range(2))
    for _ in range(40):
        here = solve(Problem(roadmap, here, goals), following=False, horizon=40).at(3)
    assert (here == goals).all()


def test_a_thousand_robots_come_close_to_their_shortest_paths(shared_data):
    folder, name = shared_data / "movingai", "warehouse-20-40-10-2-2"
    problem = read_movingai(folder / f"{name}.map", folder / f"{name}-random-1.scen", agents=1000)
    blueprint = solve(problem)
    assert validate(problem, blueprint) == []
    assert blueprint.sum_of_costs <= 1.004 * blueprint.lower_bound


@pytest.mark.parametrize(
    ("rows", "changes", "fault"),
    [
        ([[0, 1, 2], [2, 1, 0]], {}, "is at (1, 0) at step 1"),
        ([[0, 1, 2, 2], [2, 2, 1, 0]], {}, "swap at step 2"),
        ([[0, 2], [2, 0]], {}, "jumps"),
        ([[1, 2], [3, 0]], {}, "does not begin"),
        ([[0, 1], [2, 5]], {}, "does not visit"),
        ([[0, 9], [2, 5]], {}, "leaves the map"),
        ([[0, 1, 2, 2, 2], [2, 5, 4, 3, 0]], {"sum_of_costs": 5}, "cost 6, not 5"),
        ([[0, 1, 2, 2, 2], [2, 5, 4, 3, 0]], {"lower_bound": 7}, "belies"),
        ([[0, 1, 2, 2, 2], [2, 5, 4, 3, 0]], {"delay_tolerance": 2}, "at step 0"),
    ],
)
def test_the_validator_names_each_fault(rows, changes, fault):
    problem = Problem(load_map("...\n..."), [0, 2], [2, 0])
    forged = dataclasses.replace(solve(problem), vertices=np.array(rows), **changes)
    assert any(fault in line for line in validate(problem, forged))
