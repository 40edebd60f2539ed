import math

import numpy as np
import pytest
from robot.making import run_for, scenario, team_of
from scipy.spatial.transform import Rotation

from hushfleet.config.base import Base, Faults
from hushfleet.maps import Grid
from hushfleet.messages.cdr import decode, encode
from hushfleet.robot import ros_messages
from hushfleet.robot.geometry import Pose, Velocity
from hushfleet.robot.localiser import Localiser
from hushfleet.robot.ray_casting import NEAR_M, Walls
from hushfleet.sim.bases import SimulatedBases
from hushfleet.sim.body import Body
from hushfleet.sim.clocks import simulated_clocks


def test_rays_and_gaps_match_a_fine_sampling_of_a_turned_map():
    random = np.random.default_rng(0)
    free = random.random((30, 40)) > 0.03
    free[13:17, 18:22] = True
    grid = Grid(free, 0.1, (1.0, -2.0, 0.7))
    laser = Pose(*grid.to_metres([20, 15]).tolist(), 0.3)
    disc = np.array([[laser.x + 0.8, laser.y, 0.2]])
    angles, along = random.uniform(0, math.tau, 200), np.arange(0, 1.8, 0.0002)
    ways = np.column_stack([np.cos(angles + laser.yaw), np.sin(angles + laser.yaw)])
    points = laser.point + ways[:, None] * along[:, None]
    x, y = np.moveaxis(grid.to_cells(points), -1, 0)
    wall = ~np.pad(free, 30)[y + 30, x + 30]
    solid = wall | (np.linalg.norm(points - disc[0, :2], axis=2) < 0.2)
    expected = np.where(solid.any(axis=1), along[solid.argmax(axis=1)], np.inf)
    assert 10 < np.isfinite(expected).sum() < 195
    assert Walls(grid).ranges(laser, angles, 1.8, disc) == pytest.approx(expected, abs=0.001)
    assert Walls(grid).gap(laser, 0.1) == pytest.approx(
        min(along[wall.any(axis=0)][0] - 0.1, NEAR_M), abs=0.01
    )


def test_a_body_keeps_its_last_command_and_drives_the_circle_that_it_implies():
    base = Base(acceleration=20, turn_acceleration=100, faults=Faults(wheel_slip=0, drift=0))
    body = Body(base, Pose(0.0, 0.0, 0.0), 1.0, np.random.default_rng(0))
    body.obey(Velocity(0.2, 0.5))
    body.obey(Velocity(math.nan, 0.0))
    for _ in range(2000):
        body.advance(0.05)
        assert math.dist(body.pose.point, (0, 0.4)) == pytest.approx(0.4)
    assert body.velocity == (0.2, 0.5)
    assert body.odometry == pytest.approx(body.pose)


def test_odometry_drifts_and_late_noisy_poses_correct_it():
    body = Body(Base(), Pose(0.0, 0.0, 0.0), 1.0, np.random.default_rng(1))
    body.obey(Velocity(0.2, 0.8))
    localiser, poses, errors = Localiser(), [], []
    for tick in range(1200):
        body.advance(0.05)
        localiser.add_odometry(tick * 0.05, body.odometry)
        poses.append((tick * 0.05, body.noisy_pose()))
        if tick >= 6 and tick % 2 == 0:
            localiser.add_map_pose(*poses[-6])
            errors.append(math.dist(localiser.pose().point, body.pose.point))
    assert math.dist(body.odometry.point, body.pose.point) > 0.1
    assert np.mean(errors) < 0.02  # the pose's age alone is worth 0.05 m


def test_nothing_stops_a_body_and_each_contact_counts_once():
    bases = SimulatedBases(scenario(starts=[[1, 1], [3, 1], [1, 7], [8, 7]], steps=3, perturbations=[]))
    bases.start(0.0)
    for body, yaw, speed in zip(bases.bodies, (0, 0, -math.pi / 2), (0.1, 0, 0.05), strict=False):
        body.pose = body.pose._replace(yaw=yaw)
        body.obey(Velocity(speed, 0.0))
    for tick in range(220):
        bases.advance(tick * 0.05)
    assert (bases.metrics.collisions, bases.over) == (2, True)
    assert bases.metrics.least_gap_m < 0


def test_an_obstacle_never_appears_on_a_base_and_can_go_again():
    changes = [{"kind": "wall", "step": 2, "cells": [[2, 1]]}, {"kind": "open", "step": 6, "cells": [[2, 1]]}]
    team = team_of([[1, 1]], [[7, 1]], perturbations=changes, steps=8)
    shown = [len(turn.step.scene.item_kinds) for turn in team.turns()]
    assert shown == [0, 0, 0, 1, 1, 1, 0, 0]
    assert team.bases.metrics.collisions == 0


def test_the_shipped_faults_are_a_skew_of_200_ms_and_one_robot_20_percent_slow():
    assert np.ptp([clock.offset for clock in simulated_clocks(scenario())]) == pytest.approx(0.2)
    assert sorted(body.vigour for body in SimulatedBases(scenario()).bodies) == [0.8, 1, 1, 1]


def test_the_frames_chain_from_the_map_to_the_laser():
    team = team_of([[1, 1]], [[7, 5]])
    run_for(team, 12)
    body, mount = team.bases.bodies[0], Pose(0.1, 0.02, 1.0)
    sent = decode(encode(ros_messages.frames(body.pose, body.odometry, mount, 3.0)), ros_messages.TFMessage)
    frame, position, turn = "map", np.zeros(3), Rotation.identity()
    for link in sent.transforms:
        assert link.header.frame_id == frame
        shift, spin = link.transform.translation, link.transform.rotation
        position += turn.apply([shift.x, shift.y, shift.z])
        frame, turn = link.child_frame_id, turn * Rotation.from_quat([spin.x, spin.y, spin.z, spin.w])
    assert frame == "base_scan"
    assert (*position[:2], turn.as_rotvec()[2]) == pytest.approx(body.pose.then(mount))
