import math
import shutil

import numpy as np
import pytest
from robot.making import Onlooker, run_for, run_until, scenario, team_of

from hushfleet import shipped
from hushfleet.robot.digests import difference, digests_of
from hushfleet.robot.geometry import STOP, Pose, Scan, Velocity
from hushfleet.robot.refusal import Cause
from hushfleet.robot.safety import DISARMED, Safety
from hushfleet.robot.watchdog import Watchdog
from hushfleet.sim.base_loop import BaseLoop

NAN = Pose(math.nan, 0.0, 0.0)


def under_way():
    team = team_of([[1, 1], [1, 5]], [[7, 1], [7, 5]])
    run_until(team, lambda: all(body.velocity.speed > 0.2 for body in team.bases.bodies))
    return team, team.onboards[0], team.bases.bodies[0]


def nothing(*_):
    return None


@pytest.mark.parametrize(
    ("method", "fault", "reason"),
    [
        ("on_heartbeat", nothing, "the agent's heartbeat is stale"),
        ("on_command", nothing, "the command is stale"),
        ("on_pose", nothing, "the pose is stale"),
        ("on_odometry", nothing, "the odometry is stale"),
        ("on_scan", nothing, "the scan is stale"),
        ("on_pose", lambda real, now, stamp, pose: real(now, 1.0, pose), "the pose is stale"),
        ("on_pose", lambda real, now, stamp, pose: real(now, stamp - 30, pose), "stamps are too old"),
        ("on_scan", lambda real, now, stamp, scan: real(now, stamp - 30, scan), "stamps are too old"),
        ("on_scan", lambda real, now, stamp, scan: real(now, stamp + 30, scan), "stamps are in the future"),
        ("on_pose", lambda real, now, stamp, pose: real(now, stamp, NAN), "the pose is not a number"),
        (
            "on_command",
            lambda real, now, _: real(now, Velocity(0.1, math.inf)),
            "the command is not a number",
        ),
        (
            "on_scan",
            lambda real, now, stamp, scan: real(now, stamp, scan._replace(ranges=scan.ranges * np.nan)),
            "obstacle",
        ),
    ],
)
def test_each_fault_brings_a_zero_within_half_a_second_and_it_stays(method, fault, reason):
    team, onboard, body = under_way()
    real = getattr(onboard.safety, method)
    setattr(onboard.safety, method, lambda *arguments: fault(real, *arguments))
    assert run_until(team, lambda: body.command == STOP) <= 0.5
    assert reason in onboard.safety.reason.message
    for _ in range(60):
        team.tick()
        assert body.command.speed == 0


@pytest.mark.parametrize(("seconds", "resumes"), [(1, True), (6, False)])
def test_a_robot_resumes_after_a_short_fault_but_not_after_a_long_one(seconds, resumes):
    team, onboard, body = under_way()
    onboard.safety.on_scan = nothing
    run_for(team, seconds)
    del onboard.safety.on_scan
    stood = body.pose
    run_for(team, 8)
    assert (body.pose != stood, onboard.safety.armed) == (resumes, resumes)


def test_a_driver_without_odometry_gives_no_command():
    team, onboard, body = under_way()
    onboard.poses.on_odometry = nothing
    assert run_until(team, lambda: body.command == STOP) <= 0.5


@pytest.mark.parametrize("method", ["on_odometry", "on_pose", "on_scan"])
def test_a_driver_takes_no_old_stamp_as_fresh(method):
    team, onboard, body = under_way()
    taker = onboard.driver if method == "on_scan" else onboard.poses
    real = getattr(taker, method)
    setattr(taker, method, lambda now, stamp, value: real(now, stamp - 30, value))
    assert run_until(team, lambda: body.command == STOP) <= 0.5
    assert "stamps are too old" in onboard.driver.refusal(team.now).message


def test_stamps_are_judged_by_the_sensors_clock_and_allow_for_a_sweep_but_not_a_repeat():
    watchdog = Watchdog(["scan"], 0.3, stamp_clock=lambda: 5000.0)
    assert not watchdog.feed("scan", 1.0, 1.0)
    assert watchdog.feed("scan", 1.0, 4999.75) and watchdog.fault(1.2) is None
    assert not watchdog.feed("scan", 1.2, 4999.75)
    assert watchdog.fault(1.4) == (Cause.STALE_INPUT, "the scan is stale")


def test_an_emergency_stop_latches_on_every_robot_until_release_and_arming():
    team, onboard, _ = under_way()
    bodies, other = team.bases.bodies, team.onboards[1]
    onboard.safety.stop(team.now)
    assert run_until(team, lambda: all(body.command == STOP for body in bodies)) <= 0.5
    other.safety = Safety(team.scenario, 1)  # it has been restarted
    run_for(team, 2)
    stood = [body.pose for body in bodies]
    assert "emergency stop" in other.safety.arm(team.now).message
    other.safety.release()
    run_for(team, 5)
    assert [body.pose for body in bodies] == stood
    assert [each.safety.arm(team.now) for each in team.onboards] == [None, None]
    run_until(team, lambda: team.bases.metrics.finished_s)


@pytest.mark.parametrize("way", [1, -1])
def test_two_bases_told_to_ram_each_other_stop_short(way):
    team = team_of([[2, 3], [5, 3]], [[1, 1], [7, 5]])
    for onboard, body, yaw in zip(team.onboards, team.bases.bodies, (0, math.pi), strict=True):
        body.pose = body.pose._replace(yaw=yaw + (way < 0) * math.pi)
        onboard.driver.tick = lambda now: (Velocity(way * 9.0, 0.0), None)
    run_for(team, 30)
    assert 0 < team.bases.metrics.least_gap_m < 0.1


def test_headroom_reads_special_ranges_as_rep_117_has_them():
    onlooker = Onlooker()

    def room(ranges, increment=math.tau / 360, first=0.0):
        return onlooker.ways(Scan(np.array(ranges, np.float32), first, increment, 0.12, 3.5))

    clear = [np.inf] * 359
    assert room([np.inf, *clear]) == (1, 1)
    assert room([-np.inf, *clear]) == (0, 1)
    assert room([0.0] * 8 + clear[7:]) == (0, 1)
    assert room([]) == room([2.0] * 360, increment=0.0) == (0, 0)
    assert room([2.0] * 180, first=-math.pi / 2) == (1, 0)


def test_a_robot_starts_disarmed_and_ignores_commands():
    safety, team = Safety(scenario(), 0), team_of([[3, 3]], [[1, 1]])
    safety.on_heartbeat(1.0)
    safety.on_team(1.0, BaseLoop(scenario()).onboards[0].radio.team(1.0))
    safety.on_odometry(1.0, 1.0, Pose(0.0, 0.0, 0.0))
    safety.on_pose(1.0, 1.0, Pose(0.0, 0.0, 0.0))
    safety.on_scan(1.0, 1.0, team.bases.scan(0))
    safety.on_command(1.0, Velocity(0.1, 0.1))
    assert (safety.output(1.0), safety.reason) == (STOP, DISARMED)
    assert "robot_1, robot_2, robot_3 cannot be heard" in safety.arm(1.0).message
    assert safety.output(1.0) == STOP


def test_robots_that_differ_in_scenario_map_or_policy_are_told_which(tmp_path):
    def refusal(own, other):
        return difference(digests_of(own), digests_of(other))

    def pair(**keys):
        return scenario(agents=2, starts=None, goals=None, **keys)

    for part in ("yaml", "png"):
        shutil.copy(shipped.FOLDER / f"maps/lab.{part}", tmp_path)
    copy, weights = tmp_path / "lab.yaml", [tmp_path / name for name in "abc"]
    for folder, name in zip(weights, ("warehouse", "warehouse", "spread"), strict=True):
        folder.mkdir()
        shutil.copy(shipped.locate("policies", name), folder / "policy.safetensors")
    assert refusal(pair(), pair(map=str(copy), name="mine", base__enable_stamped_cmd_vel=False)) == ""
    assert refusal(pair(policy=str(weights[0])), pair(policy=str(weights[1]))) == ""
    assert "different policy;" in refusal(pair(policy=str(weights[0])), pair(policy=str(weights[2])))
    assert "different scenario;" in refusal(pair(), pair(seed=1))
    copy.write_text(copy.read_text().replace("-2.5,", "-2.4,"))
    assert "has a different map;" in refusal(pair(), pair(map=str(copy)))


def test_a_robot_whose_radio_node_has_died_stops_since_it_could_not_hear_a_stop():
    team, onboard, body = under_way()
    onboard.safety.on_team = nothing
    assert run_until(team, lambda: onboard.safety.reason) <= 2.1
    assert body.command == STOP and "radio node" in onboard.safety.reason.message


def test_a_robot_that_is_off_the_map_gives_no_command_and_cannot_arm():
    team = team_of([[1, 1]], [[7, 1]])
    body = team.bases.bodies[0]
    body.pose = stood = Pose(-3.0, 1.0, 0.0)
    run_for(team, 10)
    assert "move the robot" in team.onboards[0].driver.refusal(team.now).message
    assert body.pose == stood and not team.onboards[0].safety.armed


def test_after_the_last_step_a_base_stands_and_cannot_be_armed_again():
    team = team_of([[1, 1]], [[7, 1]], steps=3)
    run_for(team, 14)
    stood, onboard = team.bases.bodies[0].pose, team.onboards[0]
    run_for(team, 8)
    assert team.bases.bodies[0].pose == stood
    assert "mission is over" in onboard.safety.arm(team.now).message
