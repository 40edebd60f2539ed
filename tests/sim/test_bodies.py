import math
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from robot.making import run_for, scenario, team_of
from scipy.spatial.transform import Rotation

from hushfleet.messages.cdr import decode, encode
from hushfleet.robot import ros_messages
from hushfleet.robot.geometry import Pose, Velocity
from hushfleet.sim.bases import SimulatedBases
from hushfleet.sim.clocks import simulated_clocks


def test_each_contact_counts_once():
    bases = SimulatedBases(scenario(starts=[[1, 1], [3, 1], [1, 7], [8, 7]], steps=4, perturbations=[]))
    bases.start(0.0)
    for body, yaw, speed in zip(bases.bodies, (0, 0, -math.pi / 2), (0.1, 0, 0.05), strict=False):
        body.pose = body.pose._replace(yaw=yaw)
        body.obey(Velocity(speed, 0.0))
    for tick in range(220):
        bases.advance(tick * 0.05)
    assert (bases.metrics.collisions, bases.over) == (2, True)
    assert bases.metrics.least_gap_m <= 0


def test_an_obstacle_never_appears_on_a_base_and_can_go_again():
    changes = [{"kind": "wall", "step": 2, "cells": [[2, 1]]}, {"kind": "open", "step": 6, "cells": [[2, 1]]}]
    team = team_of([[1, 1]], [[7, 1]], perturbations=changes, steps=8)
    shown = [len(turn.step.scene.item_kinds) for turn in team.turns()]
    assert shown == [0, 0, 0, 0, 1, 1, 0, 0]
    assert team.bases.metrics.collisions == 0


def test_the_shipped_faults_are_a_skew_of_200_ms_and_one_robot_20_percent_slow():
    assert np.ptp([clock.offset for clock in simulated_clocks(scenario())]) == pytest.approx(0.2)
    assert sorted(body.vigour for body in SimulatedBases(scenario()).bodies) == [0.8, 1, 1, 1]


def test_the_frames_chain_from_the_map_to_the_laser():
    team = team_of([[1, 1]], [[7, 5]])
    run_for(team, 12)
    body, mount = team.bases.bodies[0], Pose(0.1, 0.02, 1.0)
    messages = ros_messages.frames(body.pose, body.odometry, 3.0), ros_messages.laser_frame(mount, 0.0)
    links = [link for sent in messages for link in decode(encode(sent), ros_messages.TFMessage).transforms]
    frame, position, turn = "map", np.zeros(3), Rotation.identity()
    for link in links:
        assert link.header.frame_id == frame
        shift, spin = link.transform.translation, link.transform.rotation
        position += turn.apply([shift.x, shift.y, shift.z])
        frame, turn = link.child_frame_id, turn * Rotation.from_quat([spin.x, spin.y, spin.z, spin.w])
    assert frame == "base_scan"
    assert (*position[:2], turn.as_rotvec()[2]) == pytest.approx(body.pose.then(mount))


def test_a_base_on_a_charging_place_reports_a_rising_battery_and_the_others_a_falling_one():
    keys = {"agents": 2, "starts": [[1, 1], [3, 1]], "goals": None, "lifelong": True, "perturbations": []}
    bases = SimulatedBases(scenario(**keys, orders=[], charging=[[3, 1]], base__battery={"start": 0.5}))
    bases.advance(0.0)
    bases.advance(9.0)
    sent = [encode(ros_messages.battery_state(body.charge, body.charging, 9.0)) for body in bases.bodies]
    away, docked = (decode(data, ros_messages.BatteryState) for data in sent)
    assert (away.percentage, docked.percentage) == pytest.approx((0.4995, 0.501), abs=1e-5)
    assert (away.power_supply_status, docked.power_supply_status) == (2, 1)


@pytest.mark.skipif(find_spec("rclpy") is None, reason="ROS 2 is not installed")
def test_the_nodes_of_a_real_robot_do_not_load_mujoco():
    modules = [f"hushfleet_ros.nodes.{name}" for name in ("agent", "driver", "safety", "radio", "planner")]
    modules += ["hushfleet.cli.robot", "hushfleet_ros.deployment"]
    code = "from hushfleet_ros.interfaces import ensure_interfaces; ensure_interfaces()\n"
    code += f"import sys, {', '.join(modules)}; sys.exit('mujoco' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
