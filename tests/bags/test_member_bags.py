import json
import os
import resource
import shutil
import signal
from collections import namedtuple

import numpy as np
import pytest
from commands import hushfleet
from mcap.reader import make_reader

from hushfleet import load_scenario
from hushfleet.bags import member_bag, views
from hushfleet.bags.member_bag import MemberBag
from hushfleet.bags.reader import read_run
from hushfleet.errors import InputError
from hushfleet.messages.records import Action, Frame
from hushfleet.robot.world_adapter import make_adapter

ROBOTS = ["robot_0", "robot_1"]


def new_bag(folder):
    keys = {
        "map": "....\n....\n",
        "agents": 2,
        "orders": [],
        "steps": "endless",
        "base": {},
        "slip": 0,
        "cell_size": 0.5,
    }
    scenario = load_scenario("warehouse", keys | {"perturbations": []})
    return MemberBag(folder, scenario, ROBOTS, make_adapter(scenario).walls()), scenario.step_ns


def record(folder, robot, steps, action=0):
    bag, step_ns = new_bag(folder)
    for step in steps:
        bag.write(f"robot_{robot}/action", Action(step, robot, action, sent_bytes=10 * (step == 3)))
        pose = views.PoseStamped(views.header(step * step_ns), views.planar_pose(step / 10, robot, 0.5))
        bag.write(f"robot_{robot}/step_pose", pose)
        bag.flush()
    bag.close()


def noise(bag, frames):
    for _ in range(frames):
        bag.write("robot_0/frames_heard", Frame(np.frombuffer(os.urandom(250), np.uint8)))


def test_the_bags_of_robots_and_their_station_join_into_one_page(tmp_path):
    record(tmp_path / "robot_0", 0, range(8))
    record(tmp_path / "robot_1", 1, range(2, 5))
    record(tmp_path / "robot_1", 1, range(6, 8))  # it was started again
    station, _ = new_bag(tmp_path / "station")
    for id, state, step in [(1, "waiting", 0), (2, "waiting", 1), (1, "done", 6), (1, "done", 7)]:
        station.write("station/order_log", views.String(json.dumps({"id": id, "state": state, "step": step})))
    station.close()
    run = read_run(tmp_path)
    assert (
        run.positions[4] == pytest.approx(np.array([[0.4, 0], [0.4, 1]]))
        and np.isnan(run.positions[5, 1]).all()
    )
    figures = json.loads(hushfleet("report", tmp_path, "--out", tmp_path / "page.html", "--json").stdout)
    assert [figures[key] for key in ("steps", "bytes", "orders_placed", "orders_done")] == [8, 20, 2, 1]
    assert figures["collisions"] is None and not any("Missing" in note for note in figures["notes"])
    assert "<canvas" in (tmp_path / "page.html").read_text()


def test_bags_of_two_shifts_are_not_mixed(tmp_path):
    record(tmp_path / "monday", 0, range(4))
    record(tmp_path / "tuesday", 0, range(4), action=2)
    with pytest.raises(InputError, match="different runs"):
        read_run(tmp_path)


def test_a_bag_is_split_by_size_into_parts_that_each_stand_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(member_bag, "PART_BYTES", 100_000)
    bag, _ = new_bag(tmp_path)
    for _ in range(20):
        noise(bag, 100)
        bag.flush()
    bag.close()
    parts = []
    for file in tmp_path.rglob("*.mcap"):
        with file.open("rb") as stream:
            parts.append([channel.topic for _, channel, _ in make_reader(stream).iter_messages()])
        assert file.stat().st_size < 150_000
    assert len(parts) > 3 and all({"/hushfleet/run", "/hushfleet/map"} <= set(topics) for topics in parts)
    assert sum(topics.count("/hushfleet/robot_0/frames_heard") for topics in parts) == 2000


@pytest.mark.parametrize("sudden", [False, True])
def test_on_a_full_disk_recording_stops_and_says_so_and_nothing_is_lost(sudden, tmp_path, monkeypatch):
    bag, _ = new_bag(tmp_path)
    bag.write("robot_0/action", Action(0, 0, 0))
    bag.flush()
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    try:
        if sudden:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
        else:
            monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10**6))
        for _ in range(3):
            noise(bag, 3000)
            bag.flush()
        bag.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert "has stopped" in bag.fault and len(read_run(tmp_path).steps) == 1
