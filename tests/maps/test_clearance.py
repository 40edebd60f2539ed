from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from hushfleet import load_scenario
from hushfleet.maps import load_map
from hushfleet.maps.clearance import fit_lanes, following_gap
from hushfleet.sim.lockstep_loop import LockstepLoop

SPACING = 0.4
ALONG = np.linspace(0, 1, 21)


def lanes(points, edges, kind=nx.Graph):
    graph = kind(edges)
    for label, (x, y) in points.items():
        graph.add_node(label, x=float(x), y=float(y))
    return graph


def as_graph(roadmap):
    graph = nx.DiGraph((a, b) for a, row in enumerate(roadmap.neighbours.tolist()) for b in row if b >= 0)
    graph.add_nodes_from(range(len(roadmap)))
    return graph


def played(graph, folder, **keys):
    nx.write_graphml(graph, folder / "lanes.graphml")
    keys = {"map": folder / "lanes.graphml", "perturbations": [], "slip": 0} | keys
    return [turn.step for turn in LockstepLoop(load_scenario("warehouse", keys)).turns()]


@pytest.mark.parametrize("seed", range(30))
def test_any_tangle_of_lanes_keeps_its_ways_and_leaves_no_overlap(seed):
    random = np.random.default_rng(seed)
    drawn = nx.gnm_random_graph(8, 11, seed=seed, directed=bool(seed % 2))
    graph = lanes(dict(enumerate(random.uniform(0, 7, (8, 2)))), drawn.edges, type(drawn))
    roadmap = fit_lanes(load_map(graph), 1.0, SPACING, 10_000)
    fitted, points = as_graph(roadmap), roadmap.xy @ (1, 1j)
    assert all(nx.has_path(fitted, roadmap.vertex(a), roadmap.vertex(b)) for a, b in graph.edges)
    assert max(abs(points[a] - points[b]) for a, b in fitted.edges) <= 1.25
    things = [{vertex} for vertex in fitted] + [set(edge) for edge in fitted.to_undirected().edges]
    swept = [points[min(ends)] + ALONG * (points[max(ends)] - points[min(ends)]) for ends in things]
    for one, other in combinations(range(len(things)), 2):
        if not things[one] & things[other]:
            assert abs(swept[one][:, None] - swept[other]).min() >= SPACING - 1e-6


def test_a_graph_that_fits_is_left_as_it_is():
    roadmap = load_map(
        lanes({(x, y): (x, y) for x in range(3) for y in range(3)}, nx.grid_2d_graph(3, 3).edges)
    )
    assert fit_lanes(roadmap, 1.0, SPACING, 100) is roadmap
    assert following_gap(roadmap) == pytest.approx(0.5**0.5)


def test_two_nodes_on_one_spot_are_one_place(tmp_path):
    points = {
        "west": (-1, 0),
        "east": (1, 0),
        "north": (0, 1),
        "south": (0, -1),
        "mid": (0, 0),
        "twin": (0, 0),
    }
    edges = [("west", "mid"), ("east", "mid"), ("east", "north"), ("north", "twin"), ("south", "twin")]
    keys = {
        "agents": 2,
        "steps": 6,
        "lifelong": False,
        "starts": ["west", "north"],
        "goals": ["east", "south"],
    }
    steps = played(lanes(points, edges), tmp_path, **keys)
    assert sum(step.utility for step in steps) >= 2
    assert (
        min(np.linalg.norm(np.diff(step.scene.positions.reshape(2, 2), axis=0)) for step in steps) >= SPACING
    )


def test_a_long_lane_takes_its_true_time(tmp_path):
    graph = lanes(
        {"a": (0, 0), "b": (1, 0), "c": (2, 0), "far": (12, 0)}, nx.path_graph(["a", "b", "c", "far"]).edges
    )
    steps = played(graph, tmp_path, agents=1, steps=14, lifelong=False, starts=["a"], goals=["far"])
    assert [step.step for step in steps if step.utility] == [12]
