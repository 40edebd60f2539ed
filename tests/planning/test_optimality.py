import csv
import itertools
import os

import networkx as nx
import numba
import numpy as np
import pytest
from planning.brute_force import as_graph, crowd, least_sum_of_costs, random_problem
from scipy.optimize import linear_sum_assignment

from hushfleet.maps import Grid, load_map
from hushfleet.planning import Problem, assign, read_movingai, solve, validate
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.cbs.cover import least_cover, new_cover
from hushfleet.planning.cbs.search import PAIR, OptimalSearch
from hushfleet.planning.distances import atlas_of
from hushfleet.planning.exhaustive import ExhaustiveSearch
from hushfleet.planning.primitives import new_meter
from hushfleet.planning.team import FOUND, pack


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_both_solvers_agree_with_brute_force(delay):
    rng, verdicts = np.random.default_rng(delay), set()
    for legs, lanes, _ in itertools.product([1, 3], [False, True], range(30)):
        robots = 2 if legs > 1 and delay > 1 else rng.integers(2, 4)  # or brute force takes too long
        problem = random_problem(rng, side=3, robots=robots, legs=legs, lanes=lanes)
        least = least_sum_of_costs(problem, delay)
        optimal = solve(problem, "cbs", delay_tolerance=delay)
        first = solve(problem, delay_tolerance=delay, budget=0)
        verdicts.add(optimal.status)
        assert optimal.sum_of_costs == least
        if least is None:
            assert optimal.status == first.status == "unsolvable"
        else:
            assert validate(problem, optimal) == validate(problem, first) == []
            assert first.lower_bound <= least <= first.sum_of_costs
    assert verdicts == {"optimal", "unsolvable"}


@pytest.mark.parametrize("delay", [0, 1, 2])
@pytest.mark.parametrize(("side", "robots", "walls"), [(5, 4, 0.0), (7, 3, 0.3), (6, 4, 0.2)])
def test_cbs_alone_agrees_with_joint_search_where_its_reasoning_applies(delay, side, robots, walls):
    compared = 0
    for seed in range(60):
        problem = crowd(seed, side, robots, walls)
        atlas = atlas_of(problem.roadmap)
        team, _ = pack(problem, atlas, problem.canonical_order(), delay, windowed=False)
        cbs, joint = OptimalSearch(team, atlas, new_meter()), ExhaustiveSearch(team, new_meter())
        if cbs.run(300_000) and joint.run(1_000_000):
            assert cbs.status == joint.status
            assert cbs.status != FOUND or cbs.lower_bound == joint.lower_bound
            compared += 1
    assert compared >= 45


def test_published_optimal_costs(shared_data):
    """The quicker rows; all 208 with HUSHFLEET_ALL_COSTS=1."""
    folder, slowest = shared_data / "movingai", np.inf if os.environ.get("HUSHFLEET_ALL_COSTS") else 0.1
    with (folder / "optimal.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if float(row["reference_cpu_s"]) <= slowest]
    assert len(rows) > 100
    for row in rows:
        problem = read_movingai(folder / row["map"], folder / row["scen"], agents=int(row["agents"]))
        blueprint = solve(problem, "cbs")
        assert (blueprint.status, blueprint.sum_of_costs) == ("optimal", int(row["sum_of_costs"])), row
        assert validate(problem, blueprint) == []


def test_three_robots_that_cross_in_step_do_not_fill_the_tree(shared_data):
    files = (shared_data / "movingai" / name for name in ("den312d.map", "den312d-random-1.scen"))
    problem = read_movingai(*files, agents=50)
    blueprint = solve(problem, "cbs", budget=10**7)
    assert (blueprint.status, blueprint.sum_of_costs, validate(problem, blueprint)) == ("optimal", 2620, [])


def test_a_sliding_puzzle_is_solved_optimally():
    problem = Problem(load_map("...\n..."), [0, 1, 2, 3, 4], [4, 2, 1, 3, 0])
    assert solve(problem, "cbs", following=False).sum_of_costs == least_sum_of_costs(problem, delay=1) > 0


def test_a_spent_budget_gives_a_bound_and_no_plan():
    problem = crowd(0, 12, 60)
    blueprint = solve(problem, "cbs", budget=200_000)
    assert (blueprint.status, blueprint.sum_of_costs, blueprint.paths) == ("budget", None, [])
    assert (
        solve(problem, budget=0).lower_bound
        < blueprint.lower_bound
        <= solve(problem, budget=500_000).sum_of_costs
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (4, 9), (70, 70), (150, 160)])
def test_assignments_are_as_cheap_as_scipys(shape):
    rng = np.random.default_rng(shape)
    for spread in (2, 10, 10**9):
        costs = rng.integers(-spread, spread, shape)
        columns = assign(costs)
        assert len(set(columns.tolist())) == shape[0]
        assert costs[range(shape[0]), columns].sum() == costs[linear_sum_assignment(costs)].sum()
    assert assign(np.zeros(shape, int)).tolist() == list(range(shape[0]))


@pytest.mark.parametrize("walls", [0.0, 0.2, 0.38])
@pytest.mark.parametrize("goals", [3, 100])
def test_distances_match_networkx(walls, goals):
    rng = np.random.default_rng(goals)
    roadmap = load_map(Grid(rng.random((30, 40)) >= walls)).closing([5, 50])
    atlas, graph, chosen = (
        atlas_of(roadmap),
        as_graph(roadmap),
        rng.permutation(len(roadmap))[:goals].tolist(),
    )
    row_of = atlas.rows(chosen)
    for goal in chosen:
        steps = nx.single_source_shortest_path_length(graph, goal)
        expected = [steps.get(vertex, UNREACHABLE) for vertex in range(len(roadmap))]
        assert atlas.distances[row_of[goal], : len(roadmap)].tolist() == expected


def test_the_pairwise_bound_is_the_least_cover():
    cover_of = numba.njit(lambda cover, pairs, meter: least_cover(cover, pairs, meter))
    rng = np.random.default_rng(0)
    for _ in range(60):
        edges = [
            (*ends, rng.integers(4)) for ends in itertools.combinations(range(5), 2) if rng.random() < 0.6
        ]
        shares = itertools.product(range(4), repeat=5)
        least = min(
            sum(share) for share in shares if all(share[a] + share[b] >= need for a, b, need in edges)
        )
        assert cover_of(new_cover(5), np.array(edges, PAIR), new_meter()) == least
