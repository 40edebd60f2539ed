import json

import networkx as nx
import numpy as np
import pytest
from PIL import Image

from hushfleet import load_scenario
from hushfleet.errors import InputError
from hushfleet.files import yaml_text
from hushfleet.maps import load_map
from hushfleet.maps.map_server import read_map_server
from hushfleet.sim.recorded_run import make_team

# The same triangle in every format: two-way between the first two nodes, and one-way through the third.
POINTS = [(2.0, 1.0), (4.0, 1.0), (4.0, 3.0)]
EDGES = [(0, 1), (1, 0), (1, 2), (2, 0)]
NAMES = ["dock", "", "shelf"]
NAV2 = {
    "features": [
        {
            "properties": {"id": n, "metadata": {"name": NAMES[n]}},
            "geometry": {"type": "Point", "coordinates": at},
        }
        for n, at in enumerate(POINTS)
    ]
    + [{"properties": {"startid": a, "endid": b}, "geometry": {"type": "LineString"}} for a, b in EDGES]
}
LAYOUT = {
    "layoutId": "ground",
    "nodes": [{"nodeId": f"{n}", "nodePosition": {"x": x, "y": y}} for n, (x, y) in enumerate(POINTS)],
    "edges": [{"startNodeId": f"{a}", "endNodeId": f"{b}"} for a, b in EDGES],
    "stations": [{"stationId": NAMES[n], "interactionNodeIds": [f"{n}"]} for n in (0, 2)],
}
LEVEL = {
    "vertices": [[x, y, {"name": name}] for (x, y), name in zip(POINTS, NAMES, strict=True)],
    "lanes": [[0, 1, {"is_bidirectional": True}], [1, 2, {}], [2, 0, {}]],
}
RMF = {"building_name": "shed", "levels": {"L1": LEVEL, "roof": {"vertices": [], "lanes": []}}}
YED = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key for="node" id="d" yfiles.type="nodegraphics"/><graph edgedefault="undirected">{}
<edge source="n0" target="n1"/></graph></graphml>""".format(
    "".join(
        f'<node id="n{n}"><data key="d"><y:ShapeNode><y:Geometry x="{300 * n}" y="40"/>'
        f'<y:NodeLabel>{name}</y:NodeLabel><y:Shape type="ellipse"/></y:ShapeNode></data></node>'
        for n, name in enumerate(["dock", "shelf"])
    )
)


def saved(path, content):
    text = (
        content
        if isinstance(content, str)
        else (yaml_text if path.suffix == ".yaml" else json.dumps)(content)
    )
    path.write_text("\ufeff" + text, newline="\r\n")
    return path


@pytest.mark.parametrize(
    ("name", "content"), [("a.geojson", NAV2), ("a.lif.json", {"layouts": [LAYOUT]}), ("a.yaml", RMF)]
)
def test_each_format_gives_the_same_graph_and_a_fleet_works_on_it(name, content, tmp_path):
    roadmap = load_map(saved(tmp_path / name, content))
    assert roadmap.xy.tolist() == [list(point) for point in POINTS]
    assert roadmap.neighbours.tolist() == [[1, -1], [0, 2], [0, -1]]
    assert (roadmap.vertex("dock"), roadmap.vertex(1), roadmap.vertex("shelf")) == (0, 1, 2)
    keys = {"map": tmp_path / name, "agents": 1, "stations": ["dock", "shelf"], "steps": 30, "cell_size": 0.5}
    team = make_team(load_scenario("warehouse", keys | {"perturbations": []}))
    assert sum(turn.step.utility for turn in team.turns()) >= 2


def test_nav2s_own_route_graph(shared_data):
    path = shared_data / "ros-maps/nav2_depot/depot_graph.geojson"
    kinds = [feature["geometry"]["type"] for feature in json.loads(path.read_text())["features"]]
    assert len(load_map(path)) == kinds.count("Point")
    team = make_team(
        load_scenario("warehouse", {"map": path, "agents": 6, "steps": 150, "perturbations": []})
    )
    steps = [turn.step for turn in team.turns()]
    assert sum(step.utility for step in steps) > 12 and not any(step.collisions for step in steps)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.geojson", {"features": NAV2["features"][1:]}, "names the node 0, which is not there"),
        ("a.geojson", {"features": NAV2["features"][:1] * 2}, "two nodes have the id 0"),
        ("a.geojson", {"features": [{"properties": {}}]}, "'geometry' is missing; a Nav2 route graph"),
        ("a.geojson", {"features": 7}, "not laid out as a Nav2 route graph"),
        ("a.json", '{"layouts": [', "not valid JSON"),
        ("a.json", {"layouts": [LAYOUT, LAYOUT | {"layoutId": "attic"}]}, "ground, attic; .* one floor"),
        ("a.json", {"mapFile": "maps/a.map"}, "Robot Runners problem; give its map, maps/a.map"),
        ("a.yaml", {"name": "shed", "levels": {}}, "Open-RMF building, .* pixels"),
        ("a.map", "1,2\n2\n2\n100\nre\n", "Kiva map"),
    ],
)
def test_a_refusal_names_the_format_and_the_mend(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_map(saved(tmp_path / name, content))


@pytest.mark.parametrize("key", ["coords", "pos", "Position"])
@pytest.mark.parametrize("form", ["{},3", "({}, 3.0)", "{} 3"])
def test_a_position_in_one_attribute(key, form):
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, {node: form.format(10 + node / 2) for node in graph}, key)
    assert load_map(graph).xy.tolist() == [[10, 3], [10.5, 3]]


@pytest.mark.parametrize("unit", ["pixels", "degrees", "no positions"])
def test_what_is_not_metres_is_said_to_be_made_up_and_drives_no_base(unit, tmp_path, caplog):
    graph = nx.Graph([("dock", "shelf")])
    if unit == "degrees":
        graph.add_nodes_from([("dock", {"x": 13.4001, "y": 52.5}), ("shelf", {"x": 13.4003, "y": 52.5})])
    path = saved(tmp_path / "a.graphml", YED if unit == "pixels" else "\n".join(nx.generate_graphml(graph)))
    roadmap = load_map(path)
    assert unit in caplog.text and "made up" in caplog.text
    assert roadmap.vertex("shelf") == 1 and 0.5 < roadmap.lane_lengths().max() < 1.5
    with pytest.raises(InputError, match="bases need to know where"):
        make_team(load_scenario("warehouse", {"map": path, "agents": 1, "slip": 0, "base": {}}))


def test_the_robot_runners_stations_are_floor(tmp_path):
    assert len(load_map(saved(tmp_path / "a.map", "type octile\nheight 1\nwidth 4\nmap\nE.S@\n"))) == 3


def occupancy_map(folder, shades, **keys):
    Image.fromarray(np.array(shades, np.uint8)).save(folder / "room.pgm")
    usual = {"image": "room.pgm", "resolution": 0.05, "origin": [0, 0, 0], "occupied_thresh": 0.65}
    return saved(folder / "room.yaml", usual | {"free_thresh": 0.2} | keys)


@pytest.mark.parametrize(
    ("keys", "free"),
    [
        ({"negate": "no", "free_thresh": 0}, [255]),
        ({"negate": "Yes"}, [0, 1, 51]),
        ({"mode": "raw"}, [0]),
    ],
)
def test_free_pixels_are_map_servers(keys, free, tmp_path):
    shades = np.array([[0, 1, 51, 52, 254, 255]])
    assert shades[read_map_server(occupancy_map(tmp_path, shades, **keys)).free].tolist() == free


@pytest.mark.parametrize("image", ["/old/maps/room.pgm", "maps/room.pgm", "C:\\maps\\room.pgm"])
def test_an_image_that_has_moved_is_pointed_out(image, tmp_path):
    with pytest.raises(InputError, match=r"room\.pgm lies beside the YAML"):
        load_map(occupancy_map(tmp_path, [[255]], image=image))


def test_rooms_that_the_cells_cut_off_are_reported(tmp_path, caplog):
    shades = np.full((30, 60), 255)
    shades[:, 29:31], shades[7:19, 29:31] = 0, 255
    make_team(
        load_scenario("warehouse", {"map": occupancy_map(tmp_path, shades), "agents": 1, "roadmap": "grid"})
    )
    assert "6 of its 12 places are cut off" in caplog.text and "`roadmap: fitted`" in caplog.text
