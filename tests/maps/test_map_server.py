import networkx as nx
import numpy as np
import pytest
from PIL import Image
from planning.brute_force import as_graph

from hushfleet.errors import InputError
from hushfleet.files import read_yaml
from hushfleet.maps import load_map
from hushfleet.planning import Problem, solve, validate

SHADES = np.array([[254, 205, 0], [255, 230, 100]], np.uint8)
FREE = [[True, False, False], [True, True, False]]
SETTINGS = {
    "image": "floor.png",
    "resolution": 1,
    "origin": [-1, 2, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.25,
}


def save(folder, pixels=SHADES, **changes):
    settings = {key: value for key, value in (SETTINGS | changes).items() if value is not None}
    Image.fromarray(pixels).save(folder / "floor.png")
    Image.fromarray(SHADES).save(folder / "floor.pgm")
    (folder / "floor.yaml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
    return folder / "floor.yaml"


@pytest.mark.parametrize(
    ("pixels", "changes"),
    [
        (SHADES, {}),
        (SHADES, {"image": "floor.pgm", "mode": "Trinary", "negate": "false"}),
        (np.dstack([SHADES] * 3), {}),
        (SHADES.astype(np.uint16) * 257, {}),
        (np.array([[0, 205, 255], [1, 25, 155]], np.uint8), {"negate": 1}),
        (np.array([[0, 255, 100], [0, 0, 10]], np.uint8), {"mode": "raw"}),
        (np.dstack([np.full_like(SHADES, 255), np.uint8(255) * np.array(FREE)]), {"mode": "scale"}),
    ],
)
def test_only_known_free_space_is_free(tmp_path, pixels, changes):
    roadmap = load_map(save(tmp_path, pixels, **changes))
    assert roadmap.grid.free.tolist() == FREE
    assert roadmap.xy.tolist() == [[-0.5, 3.5], [-0.5, 2.5], [0.5, 2.5]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resolution": None}, "`resolution` is missing"),
        ({"resolution": 0}, "`resolution` is 0"),
        ({"origin": [1, 2]}, "`origin` must be"),
        ({"free_thresh": 0.9}, "`free_thresh` is 0.9"),
        ({"mode": "binary"}, "`mode`"),
        ({"image": "absent.pgm"}, "absent.pgm: No such file"),
        ({"image": "floor.yaml"}, "whole PGM or PNG"),
    ],
)
def test_bad_settings_are_refused_by_name(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"floor.yaml.*{cause}"):
        load_map(save(tmp_path, **changes))


def test_a_truncated_image_and_an_unfit_cell_size_are_refused(tmp_path):
    path = save(tmp_path, image="floor.pgm")
    with pytest.raises(InputError, match=r"floor\.yaml: cell_size 0\.5 m"):
        load_map(path, cell_size=0.5)
    (tmp_path / "floor.pgm").write_bytes((tmp_path / "floor.pgm").read_bytes()[:-2])
    with pytest.raises(InputError, match="whole PGM or PNG"):
        load_map(path)


@pytest.mark.parametrize(
    "name", ["aws_small_warehouse/map.yaml", "nav2_depot/depot.yaml", "nav2_tb3_sandbox/tb3_sandbox.yaml"]
)
def test_plans_on_real_maps_cover_only_white_pixels(shared_data, name):
    path, cell_size = shared_data / "ros-maps" / name, 0.3
    roadmap, settings = load_map(path, cell_size), read_yaml(path)
    floor = max(nx.weakly_connected_components(as_graph(roadmap)), key=len)
    ends = np.random.default_rng(0).permutation(sorted(floor))
    problem = Problem(roadmap, ends[:10], ends[10:20])
    blueprint = solve(problem, following=False, budget=100_000)
    assert validate(problem, blueprint) == []

    # From metres back to pixels by map_server's own convention: the origin is the bottom-left pixel.
    upright = np.asarray(Image.open(path.parent / settings["image"]).convert("L"))[::-1]
    side = round(cell_size / settings["resolution"])
    corners = (roadmap.xy - cell_size / 2 - settings["origin"][:2]) / settings["resolution"]
    darkest = np.array([upright[y : y + side, x : x + side].min() for x, y in corners.round().astype(int)])
    assert darkest.min() > 205
    assert len(np.unique(blueprint.vertices)) > 20
