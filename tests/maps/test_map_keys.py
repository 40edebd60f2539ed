import json
import math
from pathlib import Path

import numpy as np
import pytest
from maps.floors import PROFILES, lanes_of, pairs, save, to_walls, two_rooms
from PIL import Image

from hushfleet import load_scenario
from hushfleet.config.loading import scenario_from
from hushfleet.errors import InputError
from hushfleet.fleet.orders.places import Places
from hushfleet.maps import Grid
from hushfleet.maps.map_server import read_map_server
from hushfleet.sim.recorded_run import make_team
from hushfleet.worlds.warehouse.floor import floor_of, require_nav2_frame

ROOMS = two_rooms(0.8, 3 + 3.15j)


def scenario(path, **keys):
    return load_scenario("warehouse", {"map": str(path), "agents": 2, "perturbations": []} | keys)


def roadmap_of(path, **keys):
    return floor_of(scenario(path, **keys)).roadmap


@pytest.fixture
def rooms(tmp_path):
    return save(tmp_path, ROOMS)


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({}, "fitted"),
        ({"starts": ["1m,1m", {"x": 2, "y": 1}], "channel.jamming": [[1, 2]]}, "fitted"),
        ({"cell_size": 0.6, "roadmap": "Fitted"}, "fitted"),
        ({"roadmap": "grid"}, "grid"),
        ({"cell_size": 0.5}, "grid"),
        ({"stations": [[1, 1], [2, 2]]}, "grid"),
        ({"places": {"dock": "1,1"}}, "grid"),
        ({"orders": [{"stops": [[1, 1]]}]}, "grid"),
        ({"perturbations": [{"kind": "wall", "cells": [[1, 1]]}]}, "grid"),
    ],
)
def test_lanes_are_fitted_unless_cells_are_named_and_robots_agree(rooms, keys, kind):
    told_to_robots = scenario(rooms, **keys).model_dump(mode="json") | {"perturbations": []}
    roadmap = floor_of(scenario_from(told_to_robots, "stored")).roadmap
    assert roadmap.fitted == (kind == "fitted") == (roadmap.grid is None)
    assert np.array_equal(roadmap.walls.free, ROOMS.free)


def test_a_scenario_stored_before_lanes_were_fitted_keeps_its_grid():
    stored = Path(__file__).parents[1] / "released/format-1/bases/scenario.yaml"
    assert load_scenario(stored, {"starts": None, "goals": None, "perturbations": []}).roadmap == "grid"


def test_robots_use_every_room_and_the_run_shows_the_walls(tmp_path):
    free = np.ones((60, 120), bool)
    free[:22, 30::30] = free[38:, 30::30] = False
    turns = list(make_team(scenario(save(tmp_path, Grid(free, 0.05)), steps=60)).turns())
    assert {int(x / 1.5) for turn in turns for x in turn.step.scene.positions[::2]} == {0, 1, 2, 3}
    assert np.array_equal(turns[0].grid.free, free)


@pytest.mark.parametrize("kind", ["fitted", "grid"])
def test_points_name_starts_goals_and_walls(rooms, kind):
    keys = {
        "starts": ["1m,1m", ["2m", "5m"]],
        "goals": [{"x": 1, "y": 4}, {"X": 2, "y": 2}],
        "lifelong": False,
    }
    wall = {"kind": "wall", "vertices": [{"x": 1, "y": 3}, "2m,3m"]}
    scene = next(make_team(scenario(rooms, roadmap=kind, perturbations=[wall], **keys)).turns()).step.scene
    assert abs(scene.goals - [1, 4, 2, 2]).max() < 0.3
    assert abs(scene.item_positions - [1, 3, 2, 3]).max() < 0.3
    assert abs(scene.positions - [1, 1, 2, 5]).max() < 0.9  # a move may have been made


@pytest.mark.parametrize("profile", PROFILES)
def test_each_profile_gets_lanes_on_which_it_can_follow(rooms, profile):
    floor = floor_of(scenario(rooms, base={"profile": profile}))
    assert floor.following and np.ptp(floor.roadmap.xy[:, 0]) > 4


def test_labels_can_be_typed_back(rooms):
    places, roadmap = Places(scenario(rooms)), roadmap_of(rooms)
    for vertex, point in enumerate(roadmap.xy):
        assert places.vertex(name := places.name(vertex)) == vertex
        assert math.dist([float(word.removesuffix("m")) for word in name.split(",")], point) < 0.01


def test_a_point_never_names_a_place_beyond_a_wall(tmp_path):
    roadmap = roadmap_of(save(tmp_path, two_rooms(0, 4 + 3j)))
    assert roadmap.xy[roadmap.vertex("3.9m,3m")][0] < 4
    for place, cause in [("4.1m,3m", "behind a wall"), ("9m,3m", "nearest place"), ([1, 1], "not a point")]:
        with pytest.raises(InputError, match=cause):
            roadmap.vertex(place)


def mask(folder, zone, **settings):
    """With another origin and resolution than the map. `zone` is left, right, bottom and top in metres."""
    y, x = (np.mgrid[:50, :50] + 0.5) * 0.13
    x, y = x + 0.4, 6.5 - y - 0.2
    free = (x < zone[0]) | (x > zone[1]) | (y < zone[2]) | (y > zone[3])
    return save(folder, Grid(free, 0.13, (0.4, -0.2, 0)), "mask", **settings)


@pytest.mark.parametrize("kind", ["fitted", "grid"])
def test_no_robot_reaches_into_a_keepout_zone_which_is_no_wall(rooms, tmp_path, kind):
    path = mask(tmp_path, (1, 2, 1, 4))
    roadmap, zones = roadmap_of(rooms, keepout=path, roadmap=kind), read_map_server(Path(path))
    starts, ends = lanes_of(roadmap)
    along = pairs(starts + np.linspace(0, 1, 9)[:, None] * (ends - starts))
    along = along[(along > 0.7).all(axis=1)]  # the mask's own edge is no zone
    assert zones.free[tuple(zones.to_cells(along).T[::-1])].all() and to_walls(zones, along).min() > 0.11
    assert np.array_equal(roadmap.walls.free, ROOMS.free)


@pytest.mark.parametrize(
    ("shade", "mode", "barred"),
    [
        (0, "trinary", True),
        (205, "trinary", False),
        (128, "scale", False),
        (100, "raw", True),
        (255, "raw", False),
    ],
)
def test_only_what_nav2_takes_as_lethal_keeps_robots_out(rooms, tmp_path, shade, mode, barred, caplog):
    path = mask(tmp_path, (2.5, 3.5, 2, 4), mode=mode)
    clear = np.asarray(Image.open(tmp_path / "mask.png")) > 0
    Image.fromarray(np.where(clear, 0 if mode == "raw" else 254, shade).astype(np.uint8)).save(
        tmp_path / "mask.png"
    )
    assert (np.ptp(roadmap_of(rooms, keepout=path).xy[:, 0]) < 3) == barred
    assert ("the keep-out mask closes every way in" in caplog.text) == barred


def test_a_mask_is_found_beside_its_scenario_and_bad_ones_are_refused(rooms, tmp_path):
    (tmp_path / "site.yaml").write_text("world: warehouse\nmap: floor.yaml\nkeepout: mask.yaml\n")
    with pytest.raises(InputError, match=f"keepout: {tmp_path}/mask.yaml"):
        floor_of(load_scenario(tmp_path / "site.yaml"))
    for origin, cause in [([0, 0, 0.3], "has a yaw"), ([50, 0, 0], "off the map")]:
        with pytest.raises(InputError, match=cause):
            roadmap_of(rooms, keepout=mask(tmp_path, (1, 2, 1, 2), origin=origin))


def test_the_depots_route_graph_lies_on_its_floor_and_obeys_a_mask(shared_data, tmp_path):
    folder = shared_data / "ros-maps/nav2_depot"
    floor = floor_of(scenario(folder / "depot_graph.geojson"))
    for feature in json.loads((folder / "depot_graph.geojson").read_text())["features"]:
        if feature["geometry"]["type"] == "Point":
            vertex = floor.roadmap.vertex(feature["properties"]["id"])
            assert math.dist(floor.roadmap.xy[vertex], feature["geometry"]["coordinates"]) < 0.4
    assert not floor.outskirts
    for name, keys in [
        ("depot.yaml", {}),
        ("depot_keepout.yaml", {"keepout": str(folder / "depot_keepout.yaml")}),
    ]:
        grid = read_map_server(folder / name)
        lanes = zip(*map(pairs, lanes_of(roadmap_of(folder / "depot_graph.geojson", **keys))), strict=True)
        assert all(grid.is_clear(*ends) for ends in lanes)


def test_a_turned_origin_is_named_in_rehearsal_and_refused_on_a_robot(rooms, tmp_path, caplog):
    require_nav2_frame(scenario(rooms, base={}))
    assert not caplog.text
    turned = scenario(save(tmp_path, ROOMS, "turned", origin=[0, 0, 0.5]), base={})
    with pytest.raises(InputError, match=r"yaw of 0\.5 rad.*AMCL ignores"):
        require_nav2_frame(turned)
    assert "AMCL ignores" in caplog.text
