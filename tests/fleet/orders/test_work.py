import json
from importlib.util import find_spec

import pytest
from commands import hushfleet, settings
from fleet.orders.rig import Fleet

from hushfleet.errors import InputError

STARTS = [[0, 0], [11, 0], [11, 6]]
DRIVING = {"by blueprint": {}, "by the rules": {"policy": "local"}, "on a slow radio": {"channel.delay": 6}}


def test_the_nearest_robot_serves_each_stop_for_its_time_and_the_others_stay_where_they_are():
    fleet = Fleet(starts=STARTS, places={"dock": [9, 5]})
    id, trail = fleet.order("dock", {"place": [2, 5], "wait": 10}, wait=5), []
    fleet.run_until(lambda: trail.append(fleet.where(2)) or fleet.state(id) == "done")
    assert trail.count("dock") == 1 + 2 and trail.count("2,5") > 4
    assert (fleet.where(0), fleet.where(1), fleet.register.order(id)["robot"]) == ("0,0", "11,0", "robot_2")


def test_an_order_waits_for_a_busy_robot_that_will_end_beside_it():
    fleet = Fleet(map="." * 40 + "\n" + "." * 40 + "\n", agents=2, starts=[[3, 0], [39, 0]])
    first = fleet.order([4, 0], [0, 0], wait=5)
    fleet.run_until(lambda: fleet.register.order(first)["served"])
    second = fleet.order([1, 1])
    fleet.run_until(lambda: fleet.state(second) == "done")
    assert fleet.register.order(second)["robot"] == "robot_0"


def test_a_named_robot_takes_its_order_and_higher_priority_goes_first():
    fleet = Fleet(starts=STARTS)
    near, far = fleet.order([1, 0], robot="robot_0"), fleet.order([10, 6], robot="ROBOT_0", priority=1)
    fleet.run_until(lambda: fleet.state(near) == "done")
    assert fleet.register.order(far)["finished_s"] < fleet.register.order(near)["finished_s"]
    assert fleet.register.order(far)["robot"] == "robot_0"


def test_a_far_order_is_not_passed_over_for_ever_by_near_and_urgent_ones():
    fleet = Fleet(agents=1, starts=[[0, 0]])
    far = fleet.order([11, 6])

    def keep_busy():
        while len(fleet.register.records.open) < 4:
            fleet.order([0, 1], [1, 0], priority=2)
        return fleet.state(far) == "done"

    fleet.run_until(keep_busy, steps=600)


@pytest.mark.parametrize("success", [True, False])
def test_a_robot_waits_on_a_stop_for_as_long_as_its_payload_takes(success):
    fleet = Fleet(starts=STARTS)
    id, payload = fleet.order([2, 0], [2, 3], wait="confirm"), fleet.robots[0].orders
    assert not payload.confirm(True)
    fleet.run_until(lambda: payload.awaited)
    fleet.run(150)
    assert fleet.where(0) == "2,0" and fleet.station.member.tracks()[0].activity == "waits for confirmation"
    assert payload.confirm(True)
    fleet.run_until(lambda: payload.awaited)
    assert fleet.where(0) == "2,3" and payload.confirm(success)
    fleet.run_until(lambda: fleet.state(id) != "active")
    assert fleet.state(id) == ("done" if success else "failed")
    assert success or "payload fault at 2,3" in fleet.register.order(id)["reason"]


def test_a_cancelled_order_is_dropped_and_says_how_far_it_got():
    fleet = Fleet(starts=STARTS, map="\n".join(["." * 40] * 7))
    id = fleet.order([1, 0], [39, 6])
    fleet.run_until(lambda: fleet.register.order(id)["served"])
    assert fleet.register.cancel(id)["reason"] == "robot_0 had served 1,0"
    fleet.run(80)
    assert fleet.state(id) == "cancelled" and fleet.where(0) != "39,6"
    done = fleet.order([11, 1])
    fleet.run_until(lambda: fleet.state(done) == "done")
    with pytest.raises(InputError, match="already done"):
        fleet.register.cancel(done)


def test_idle_robots_make_way_in_a_dead_end():
    fleet = Fleet(map="...@@@\n......\n...@@@\n", starts=[[0, 0], [4, 1], [5, 1]])
    id = fleet.order([5, 1], [0, 0], robot="robot_0")
    fleet.run_until(lambda: fleet.state(id) == "done")
    assert fleet.metrics.collisions == 0


def test_idle_robots_park_and_leave_a_parking_place_that_an_order_needs():
    fleet = Fleet(starts=STARTS, parking=[[5, 3], [6, 3]])
    fleet.run(40)
    assert {"5,3", "6,3"} < {fleet.where(robot) for robot in range(3)}
    free = next(robot for robot in range(3) if fleet.where(robot) not in ("5,3", "6,3"))
    id = fleet.order([5, 3], robot=f"robot_{free}")
    fleet.run_until(lambda: fleet.state(id) == "done")


def test_a_low_battery_finishes_its_load_then_charges_and_takes_no_order_until_it_has():
    fleet = Fleet(agents=2, starts=STARTS[:2], charging=[[5, 6]])
    carried = fleet.order([1, 0], [1, 6])
    fleet.run_until(lambda: fleet.register.order(carried)["served"])
    fleet.robots[0].note_battery(0.15)
    fleet.run_until(lambda: fleet.where(0) == "5,6")
    fleet.robots[1].note_battery(0.1)
    fleet.run(12)
    waiting = fleet.order([4, 6])
    fleet.robots[0].note_battery(0.6)
    fleet.run(40)
    assert (fleet.state(carried), fleet.state(waiting), fleet.where(0)) == ("done", "waiting", "5,6")
    fleet.robots[0].note_battery(0.95)
    fleet.run_until(lambda: fleet.state(waiting) == "done" and fleet.where(1) == "5,6")


@pytest.mark.parametrize("keys", DRIVING.values(), ids=DRIVING)
def test_no_teammate_pushes_a_robot_off_the_stop_that_it_serves(keys):
    fleet = Fleet(starts=STARTS, **keys)
    fleet.order([4, 3], wait="confirm", robot="robot_0")
    fleet.run_until(lambda: fleet.robots[0].orders.awaited)
    second = fleet.order([4, 3], robot="robot_1")
    for _ in range(80):
        fleet.turn()
        assert fleet.where(0) == "4,3"
    assert fleet.robots[0].orders.confirm(True)
    fleet.run_until(lambda: fleet.state(second) == "done")


@pytest.mark.parametrize("keys", DRIVING.values(), ids=DRIVING)
def test_robots_leave_a_closed_area_and_keep_out_until_it_is_reopened(keys):
    fleet = Fleet(starts=[[0, 0], [5, 1], [11, 6]], **keys)
    area = fleet.register.areas.close("4,0", "7,5")
    fleet.run(30)
    id = fleet.order([11, 0], robot="robot_0")

    def has_gone_round():
        assert not set(fleet.vertices) & set(area["vertices"])
        return fleet.state(id) == "done"

    fleet.run_until(has_gone_round)
    with pytest.raises(InputError, match="in a closed area"):
        fleet.order([5, 1])
    fleet.register.areas.reopen(area["id"])
    id = fleet.order([5, 1])
    fleet.run_until(lambda: fleet.state(id) == "done")


def test_an_order_fails_if_its_stop_stays_cut_off():
    wall = {"kind": "wall", "cells": [[10, 3]]}
    fleet = Fleet(starts=STARTS, perturbations=[wall], patience=100)
    id = fleet.order([8, 3], [10, 3])
    fleet.run_until(lambda: fleet.state(id) == "failed")
    assert fleet.register.order(id)["reason"].endswith("found no way to 10,3") and fleet.step > 40


def test_a_full_queue_and_an_unknown_robot_are_refused_and_nothing_is_kept():
    fleet = Fleet()
    with pytest.raises(InputError, match="there is no `robot_7`"):
        fleet.order([1, 1], robot="robot_7")
    for _ in range(fleet.register.most_open):
        fleet.order([1, 1], [2, 2])
    with pytest.raises(InputError, match="queue is full"):
        fleet.order([1, 1])
    assert len(fleet.register.orders()) == fleet.register.most_open


def test_robots_are_not_told_the_scenarios_orders():
    fleet = Fleet(orders=[{"stops": [[1, 1]], "step": 30}], **{"channel.jamming": [[0, 10_000]]})
    before = fleet.vertices
    fleet.run(80)
    assert fleet.vertices == before and fleet.register.order(1)["reason"] == "no robot is at work"


@pytest.mark.skipif(not find_spec("rclpy"), reason="ROS 2 is not installed")
def test_orders_give_one_trace_over_ros_in_one_process_and_in_the_bag(tmp_path):
    keys = settings(agents=2, steps=120, processes=1, **{"orders.rate": 0.05, "channel.loss": 0.2})
    runs = [("run", "warehouse", *keys, "--out", tmp_path / "ros"), ("report", tmp_path / "ros")]
    runs.append(("run", "warehouse", *keys, "--no-ros", "--out", tmp_path / "plain"))
    figures = [json.loads(hushfleet(*run, "--json").stdout) for run in runs]
    shown = [(each["trace_sha256"], each["orders_placed"], each["orders_done"]) for each in figures]
    assert shown[0] == shown[1] == shown[2] and shown[0][2] > 0
