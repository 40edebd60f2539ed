import hashlib
import math

import networkx as nx
import numpy as np
import pytest
from maps.floors import (
    PROFILES,
    REAL_MAPS,
    base_of,
    check_safe,
    clutter,
    door_offset,
    farthest_from_lanes,
    lanes_of,
    random_door,
    two_rooms,
)

from hushfleet.errors import InputError
from hushfleet.maps import COMPASS, Grid
from hushfleet.maps.clearance import LaneSizes, following_gap
from hushfleet.maps.fitting import fit_roadmap
from hushfleet.maps.map_server import read_map_server
from hushfleet.worlds.warehouse.floor_plan import lane_sizes

BURGER, WAFFLE, _ = map(base_of, PROFILES)


def fit(grid, base=BURGER):
    return fit_roadmap(grid, lane_sizes(base))


def check_whole(grid, base):
    roadmap, _ = fit(grid, base)
    check_safe(grid, roadmap, base)
    assert following_gap(roadmap) >= 2 * base.radius + base.margin
    assert farthest_from_lanes(grid, roadmap, base) < 1.5 * np.median(roadmap.lane_lengths())


@pytest.mark.parametrize("profile", PROFILES)
def test_a_tight_door_has_a_lane_at_any_offset_and_angle(profile):
    base, random = base_of(profile), np.random.default_rng(0)
    for _ in range(8):
        middle, angle, thickness = random_door(random)
        grid = two_rooms(2 * base.half_width + 0.15, middle, angle, thickness)
        roadmap, cut_off = fit(grid, base)
        assert door_offset(roadmap, middle, angle) < 0.05 and not cut_off
        check_safe(grid, roadmap, base)


@pytest.mark.parametrize("angle", [math.pi / 4, 3 * math.pi / 4])
def test_a_diagonal_door_whose_pixels_leave_millimetres_to_spare_is_open(angle):
    for shift in np.arange(4) * 0.0125:
        middle = 2.9 + shift + 3.1j
        roadmap, _ = fit(two_rooms(2 * WAFFLE.half_width + 0.15, middle, angle, 0.19), WAFFLE)
        assert door_offset(roadmap, middle, angle) < 0.05


@pytest.mark.parametrize("resolution", [0.01, 0.05, 0.1, 0.2])
def test_a_lane_takes_the_middle_of_a_wide_door_at_any_resolution(resolution):
    for middle in (3.1 + 2.8j, 3.1 + 3.2j):
        grid = two_rooms(0.8, middle, thickness=0.21, resolution=resolution)
        assert door_offset(fit(grid)[0], middle, 0) <= 0.076


@pytest.mark.parametrize("profile", PROFILES)
def test_cluttered_floors_are_covered_safely(profile):
    random = np.random.default_rng(0)
    for _ in range(3):
        check_whole(clutter(random), base_of(profile))


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("name", REAL_MAPS)
def test_real_maps_are_one_piece_wherever_the_robot_fits(shared_data, name, profile):
    check_whole(read_map_server(shared_data / "ros-maps" / name), base_of(profile))


def test_a_maze_too_narrow_for_any_lattice_is_covered():
    free = np.zeros((150, 150), bool)
    for ends in nx.random_spanning_tree(nx.grid_2d_graph(5, 5), seed=0).edges:
        (top, left), (bottom, right) = 4 + 31 * np.sort(ends, axis=0)
        free[top : bottom + 8, left : right + 8] = True
    check_whole(Grid(free, 0.05), BURGER)


def test_an_open_floor_is_a_lattice_with_the_slots_of_a_grid():
    roadmap, _ = fit(Grid(np.ones((80, 100), bool), 0.05))
    assert len(roadmap) >= 63
    for slot, (dx, dy) in enumerate(COMPASS):
        has = roadmap.neighbours[:, slot] >= 0
        moves = roadmap.xy[roadmap.neighbours[has, slot]] - roadmap.xy[has]
        assert has.sum() > 50 and np.allclose(moves, np.array([dx, -dy]) * roadmap.lane_lengths()[0])


def test_the_lattice_follows_aisles_that_lie_at_an_angle():
    y, x = np.mgrid[:240, :240] * 0.05
    local = (x - 1j * y) * np.exp(-0.5j)
    starts, ends = lanes_of(fit(Grid((local.imag % 2.2 < 1.2) | (local.real % 6 < 1.2), 0.05))[0])
    askew = (np.angle(ends - starts) - 0.5 + math.pi / 4) % (math.pi / 2) - math.pi / 4
    assert np.mean(abs(askew) < 0.06) > 0.7


@pytest.mark.parametrize(
    ("base", "width", "thickness", "reason"),
    [
        (BURGER, 0.2, 0.1, "the widest way in is 0.20 m wide at 3.9"),
        (BURGER, 0, 0.1, "walls or unknown space"),
        (WAFFLE, 0.5, 1.6, "at their ends to turn in"),
    ],
)
def test_a_part_that_stays_cut_off_is_reported_with_the_reason(base, width, thickness, reason):
    roadmap, (part,) = fit(two_rooms(width, 3.95 + 3j, 0, thickness), base)
    assert roadmap.xy[:, 0].max() < 4 < part.point[0] and part.area > 2
    assert reason in str(part)


def test_a_map_with_no_room_is_refused():
    with pytest.raises(InputError, match="no free floor"):
        fit(Grid(np.eye(40, dtype=bool), 0.05))


def test_a_roadmap_is_the_same_on_every_machine():
    y, x = np.mgrid[:200, :200]
    sizes = LaneSizes(0.55, 0.42, 0.63, 0.32, 0.27, 0.12, 0.14, 0.21, 0.41)
    roadmap, _ = fit_roadmap(Grid(((3 * x + y) % 131 > 20) | ((x + 5 * y) % 290 < 70), 0.05), sizes)
    assert len(np.unique(roadmap.lane_lengths().round(3))) > 5
    digest = hashlib.sha256(str((roadmap.neighbours.tolist(), roadmap.labels)).encode()).hexdigest()
    assert digest[:16] == "d5d260640d7ac012"
