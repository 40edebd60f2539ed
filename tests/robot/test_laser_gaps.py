"""A laser that has failed stops a base, and one that only has nothing in range does not."""

import math

import numpy as np
import pytest
from robot.making import Onlooker, hall, run_for, run_until, scenario, team_of

from hushfleet.config.base import Base
from hushfleet.robot.geometry import BEARINGS, Scan, Velocity
from hushfleet.robot.sightings import sightings
from hushfleet.sim.base_loop import BaseLoop
from hushfleet.worlds.warehouse.floor import floor_of

HALL = hall(30)  # 15 m across
FRONT = np.cos(BEARINGS) > 0.5
DRUM = [{"kind": "wall", "step": 0, "cells": [[16, 15]]}]


def rep_117(scan):
    return scan._replace(range_min=0.12)


def lds_01(scan):
    seen = np.isfinite(scan.ranges) & (scan.ranges >= 0.12)
    return scan._replace(ranges=np.where(seen, scan.ranges, 0), range_min=0.12)


def lds_02(scan):
    seen = np.isfinite(scan.ranges) & (scan.ranges >= 0.16)
    first, last = np.flatnonzero(seen)[[0, -1]] if seen.any() else (0, -1)
    ranges = np.where(seen, scan.ranges, np.nan)[first : last + 1]
    return scan._replace(ranges=ranges, angle_min=first * scan.angle_increment, range_min=0.16)


def fit(team, laser, front=None, failed=lambda: True):
    """While it has failed, the laser's front 120 degrees read `front`. Returns the scans with gaps ahead."""
    true_scan, gapped = team.bases.scan, []

    def scan(robot):
        true = true_scan(robot)
        if np.isinf(true.ranges[:20]).all():
            gapped.append(true)
        if front is not None and failed():
            true = true._replace(ranges=np.where(FRONT, front, true.ranges))
        return laser(true)

    team.bases.scan = scan
    return gapped


def before_a_drum(column, yaw=0.0):
    """A base with true wheels, in the middle of the hall and west of the drum."""
    faults = {"drift": 0, "wheel_slip": 0}
    team = team_of([[column, 15]], [[19, 15]], map=HALL, perturbations=DRUM, base__faults=faults)
    body = team.bases.bodies[0]
    body.pose = body.pose._replace(yaw=yaw)
    return team, body


def ram(team):
    """Turn east and drive, so that only the safety node can stop the base."""

    def tick(now):
        yaw = team.bases.bodies[0].pose.yaw
        return Velocity(0.22 if abs(yaw) < 0.05 else 0.0, -3 * yaw), None

    team.onboards[0].driver.tick = tick


@pytest.mark.parametrize(
    ("laser", "front"),
    [*((rep_117, front) for front in (0, 0.05, -np.inf, np.nan)), (lds_01, 0), (lds_02, np.nan)],
)
def test_a_team_with_blind_fronts_touches_nothing(laser, front):
    team = BaseLoop(scenario(steps=7))
    fit(team, laser, front)
    run_until(team, lambda: team.bases.over)
    assert team.bases.metrics.least_gap_m > 0.05


@pytest.mark.parametrize("laser", [lds_01, lds_02])
def test_gaps_halt_nobody_in_a_large_room(laser):
    starts, goals = [[13, 15], [15, 13], [2, 2]], [[18, 15], [15, 18], [7, 2]]
    sound, gappy = teams = [team_of(starts, goals, map=HALL, perturbations=DRUM) for _ in range(2)]
    gapped = fit(gappy, laser)
    for team in teams:
        run_until(team, lambda team=team: team.bases.metrics.finished_s, 90)
    assert len(gapped) > 200 and gappy.bases.metrics.least_gap_m > 0.05
    assert gappy.bases.metrics.finished_s == sound.bases.metrics.finished_s


@pytest.mark.parametrize("laser", [lds_01, lds_02])
def test_gaps_halt_nobody_on_a_real_map(laser, shared_data):
    keys = {"starts": None, "goals": None, "lifelong": True, "perturbations": [], "steps": 8, "agents": 3}
    team = BaseLoop(scenario(map=str(shared_data / "ros-maps/nav2_depot/depot.yaml"), **keys))
    gapped, starts = fit(team, laser), [body.pose.point for body in team.bases.bodies]
    filters = [
        part.surroundings.scan_filter
        for onboard in team.onboards
        for part in (onboard.safety, onboard.driver)
    ]
    while not team.bases.over:
        team.tick()
        assert not any(each.blind_degrees for each in filters)
    assert len(gapped) > 100 and team.bases.metrics.collisions == 0
    assert all(math.dist(body.pose.point, at) > 1 for body, at in zip(team.bases.bodies, starts, strict=True))


@pytest.mark.parametrize("laser", [rep_117, lds_01, lds_02])
@pytest.mark.parametrize("alone", [False, True], ids=["driver", "safety"])
def test_a_drum_that_was_seen_before_the_laser_failed_is_not_hit(laser, alone):
    team, body = before_a_drum(11)  # too far off for the first step to report it
    if alone:
        ram(team)
    start = body.pose.x
    run_until(team, lambda: body.pose.x > start + 0.2)
    fit(team, laser, np.nan)
    run_for(team, 15)
    assert team.bases.metrics.least_gap_m > 0.01


@pytest.mark.parametrize("laser", [lds_01, lds_02])
def test_a_drum_that_turns_into_a_blind_front_is_not_hit(laser):
    team, body = before_a_drum(14, yaw=2.5)
    ram(team)
    fit(team, laser, np.nan)
    run_for(team, 15)
    assert abs(body.pose.yaw) < 0.1 and 0.01 < team.bases.metrics.least_gap_m < 0.2


@pytest.mark.parametrize("laser", [lds_01, lds_02])
def test_bearings_that_missed_a_wall_stay_blind_until_they_return(laser):
    team = team_of([[2, 15]], [[19, 15]], map=HALL)
    body, onlooker = team.bases.bodies[0], Onlooker(grid=team.bases.grid)

    def forward(yaw, failed):
        body.pose = body.pose._replace(yaw=yaw)
        scan = team.bases.scan(0)
        scan = laser(scan._replace(ranges=np.where(FRONT & failed, np.nan, scan.ranges)))
        return onlooker.ways(scan, body.pose)[0]

    assert forward(0.0, False) == 1
    assert [forward(math.pi, True) for _ in range(5)] == [0] * 5
    assert forward(0.0, True) == 0
    forward(math.pi, False)
    assert forward(0.0, False) == 1


def filtered(ranges, first=0.0):
    scan = Scan(np.array(ranges, np.float32), first, math.tau / 360, 0.12, 3.5)
    return Onlooker().ways(scan)


def test_neighbouring_rays_tell_too_close_from_no_return():
    assert filtered([0] * 30 + [0.13] + [2] * 298 + [0.13] + [0] * 30)[0] == 0
    assert filtered([0] * 30 + [2] * 300 + [0] * 30)[0] == 1
    assert filtered([np.nan] * 2 + [np.inf] * 357 + [np.nan])[0] == 1
    assert filtered([np.nan] * 8 + [np.inf] * 352)[0] == 0


def test_a_laser_that_sees_only_the_front_allows_no_reversing():
    assert filtered([2] * 181, first=-math.pi / 2) == (1, 0)


def test_cells_that_the_laser_is_blind_to_are_not_reported_open():
    team = team_of([[4, 3]], [[1, 1]])
    floor, pose = floor_of(team.scenario), team.bases.bodies[0].pose._replace(yaw=0.0)
    here, east, west = (floor.roadmap.nearest((pose.x + step, pose.y)) for step in (0, 0.5, -0.5))
    scan = Scan(np.where(FRONT, np.nan, np.inf), 0.0, math.tau / 360, 0.12, 3.5)
    seen = sightings(floor, Base(), here, 2, Onlooker().look(scan, pose), {})
    assert west in seen and east not in seen
