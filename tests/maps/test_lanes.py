import networkx as nx
import pytest

from hushfleet.errors import InputError
from hushfleet.maps import load_map
from hushfleet.planning import Problem, solve

LANES = [("dock", "aisle"), ("aisle", "shelf"), ("shelf", "dock")]


def one_way_loop(lanes=LANES):
    graph = nx.DiGraph(lanes)
    for number, label in enumerate(["dock", "aisle", "shelf"]):
        graph.add_node(label, x=float(number), y=2.0)
    return graph


def test_one_way_lanes_are_kept_through_graphml(tmp_path):
    nx.write_graphml(one_way_loop(), tmp_path / "loop.graphml")
    roadmap = load_map(tmp_path / "loop.graphml")
    blueprint = solve(Problem.from_places(roadmap, ["aisle"], ["dock"]))
    assert blueprint.paths == [["aisle", "shelf", "dock"]]
    assert roadmap.xy[roadmap.vertex("shelf")].tolist() == [2, 2]
    assert roadmap.places([roadmap.nearest((0.9, 1.5))]) == ["aisle"]


def test_the_order_of_building_does_not_matter():
    assert (load_map(one_way_loop()).neighbours == load_map(one_way_loop(LANES[::-1])).neighbours).all()


def test_a_graph_needs_no_positions_and_may_have_any_labels():
    roadmap = load_map(nx.grid_2d_graph(2, 2))
    assert solve(Problem.from_places(roadmap, [(0, 0)], [[0, 1]])).paths == [[(0, 0), (0, 1)]]
    assert len({tuple(point) for point in roadmap.xy.tolist()}) == 4


def test_bad_graphs_are_refused(tmp_path):
    (tmp_path / "cut.graphml").write_text("\n".join(nx.generate_graphml(one_way_loop()))[:-40])
    half_placed = one_way_loop()
    half_placed.add_edge("dock", "charger")
    for source, cause in [
        (tmp_path / "cut.graphml", "cut.graphml: truncated"),
        (half_placed, "'charger' has no position"),
        (nx.Graph(), "0 nodes"),
        (nx.star_graph(40), "lanes meet at 0"),
        (nx.Graph([(1, "1")]), "read the same"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_map(source)
