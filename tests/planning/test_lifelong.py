"""The lifelong planner on its own: its tables, its lanes, and the rules that its routes keep."""

import networkx as nx
import numpy as np
import pytest

from hushfleet.maps import load_map
from hushfleet.planning import cost_tables
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.lanes import draw_lanes
from hushfleet.planning.lifelong.traffic import Jobs, Traffic

SPUR = load_map("...######\n.........\n...######\n")
HALL = load_map("......\n.#..#.\n......\n.##...\n......\n")


def traffic(roadmap, robots, following=True):
    return Traffic(roadmap.neighbours, np.arange(len(roadmap)), robots, following)


def routes(planner, starts, goals, closed=(), steps=30):
    return planner.plan(Jobs(starts, goals, np.zeros(len(starts), int)), closed, steps, used=steps, seed=0)


def test_tables_are_those_of_dijkstra_whatever_was_closed_or_asked_before(monkeypatch):
    monkeypatch.setattr(cost_tables, "_KEPT_ENTRIES", 3 * len(HALL))
    rng = np.random.default_rng(0)
    exits = np.where(rng.random(HALL.neighbours.shape) < 0.15, -1, HALL.neighbours)
    costs = rng.integers(1, 30, exits.shape)
    lanes = nx.DiGraph(
        [(exits[at], at[0], {"weight": costs[at]}) for at in zip(*np.nonzero(exits >= 0), strict=True)]
    )
    tables = cost_tables.CostTables(exits, costs)
    for _ in range(200):
        closed = set(rng.integers(len(exits), size=rng.integers(4)).tolist())
        tables.begin(closed)
        rows = {goal: tables.row(goal) for goal in rng.integers(9, size=rng.integers(1, 6)).tolist()}
        left = lanes.subgraph(set(lanes) - closed)
        for goal, row in rows.items():
            known = {} if goal in closed else nx.single_source_dijkstra_path_length(left, goal)
            assert tables.costs_to[row].tolist() == [known.get(at, UNREACHABLE) for at in range(len(exits))]


def test_two_aisles_side_by_side_get_opposite_directions():
    floor = load_map("..............\n...########...\n..............\n")
    ends = np.array([floor.vertex((0, 1)), floor.vertex((13, 1))])
    costs = draw_lanes(floor.neighbours, ends, 8).costs

    def cost(origin, onto):
        return costs[floor.vertex(origin)][
            floor.neighbours[floor.vertex(origin)] == floor.vertex(onto)
        ].item()

    top, bottom = (cost((6, y), (7, y)) - cost((7, y), (6, y)) for y in (0, 2))
    assert top * bottom < 0
    assert np.ptp(draw_lanes(floor.neighbours, ends, 1).costs) == 0


@pytest.mark.parametrize("following", [True, False])
def test_routes_keep_the_rules_and_depend_on_nothing_that_was_planned_before(following):
    rng, used = np.random.default_rng(1), traffic(HALL, 12, following)
    for trial in range(30):
        *starts, closed = rng.permutation(len(HALL))[: rng.integers(2, 18)].tolist()
        goals = [np.repeat(rng.integers(len(HALL), size=3), rng.integers(4, size=3)).tolist() for _ in starts]
        jobs = Jobs(starts, goals, rng.integers(150, size=len(starts)))
        plan = used.plan(jobs, {closed}, 16, used=12, seed=trial)
        if trial % 10 == 9:
            assert np.array_equal(
                plan, traffic(HALL, 12, following).plan(jobs, {closed}, 16, used=12, seed=trial)
            )
        assert plan[0].tolist() == starts and closed not in plan
        for before, after in zip(plan.tolist(), plan[1:].tolist(), strict=False):
            moves = {(a, b) for a, b in zip(before, after, strict=True) if a != b}
            assert len(set(after)) == len(starts)
            assert all(b in HALL.neighbours[a] and (b, a) not in moves for a, b in moves)
            assert following or not any(b in before for _, b in moves)
            for left, a, b in zip(goals, before, after, strict=True):
                assert a == b or left[:1] != [a], "a held robot was moved"
                del left[: left[:1] == [b]]


def test_an_idle_robot_stays_until_it_is_in_the_way_and_does_not_go_back():
    end, corner = SPUR.vertex((8, 1)), SPUR.vertex((0, 0))
    planner = traffic(SPUR, 2)
    assert np.ptp(routes(planner, [corner, end], [[], []]), axis=0).max() == 0
    plan = routes(planner, [corner, end], [[end], []])
    assert plan[-1, 0] == end and np.ptp(plan[-5:], axis=0).max() == 0


def test_robots_that_share_a_stop_each_stay_their_time():
    end = SPUR.vertex((8, 1))
    starts = [SPUR.vertex((0, y)) for y in range(3)]
    plan = routes(traffic(SPUR, 3), starts, [[end] * 5] * 3, steps=90)
    assert all(np.convolve(own == end, np.ones(5)).max() == 5 for own in plan.T)
