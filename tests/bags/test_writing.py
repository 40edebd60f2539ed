import json
import os
import resource
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from bags.samples import record_lanes
from commands import bag_messages, hushfleet, settings, start, wait_until
from rosbags.highlevel import AnyReader
from ruamel.yaml import YAML

from hushfleet import load_scenario
from hushfleet.bags import views
from hushfleet.bags.reader import read_run
from hushfleet.bags.writer import PATH_ROBOTS, PATH_STEPS, BagWriter
from hushfleet.errors import InputError, RunError
from hushfleet.maps import Grid
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.cdr import Encoded, decode, encode


def flat(points):
    return [value for point in points for value in (point.x, point.y)]


def test_markers_show_each_step(warehouse):
    bag = warehouse[0] / "bag"
    for step, array in zip(bag_messages(bag, "steps"), bag_messages(bag, "markers"), strict=True):
        robots, goals, items = array.markers
        assert flat(robots.points) == step.scene.positions
        assert flat(goals.points) == step.scene.goals
        assert flat(items.points) == step.scene.item_positions
        assert items.action == (0 if items.points else 2)
        assert [colour.r > colour.b for colour in robots.colors] == [sent > 0 for sent in step.sent_bytes]
        assert robots.header.stamp.sec * 10 + robots.header.stamp.nanosec // 10**8 == step.step


def test_paths_are_the_blueprints_that_robots_held_and_come_no_faster_than_promised(warehouse):
    run = read_run(warehouse[0])
    with AnyReader([warehouse[0] / "bag"]) as bag:
        topic = bag.topics["/hushfleet/robot_2/path"].connections
        paths = {
            time // 10**8: bag.deserialize(data, each.msgtype) for each, time, data in bag.messages(topic)
        }
    assert len(paths) > 5
    assert min(np.diff(list(paths))) >= PATH_STEPS
    for step, path in paths.items():
        route = run.plans[int(run.blueprints[step, 2])].positions[:, 2]
        assert flat(each.pose.position for each in path.poses) == route[~np.isnan(route)].tolist()


def test_ros_itself_reads_the_packed_messages(warehouse):
    serialization = pytest.importorskip("rclpy.serialization")
    from nav_msgs.msg import Path as RosPath
    from visualization_msgs.msg import MarkerArray

    steps = read_run(warehouse[0]).steps
    for step in (steps[0], steps[-1]):  # without items, and with
        robots, _, items = serialization.deserialize_message(
            encode(views.markers(step, 5)), MarkerArray
        ).markers
        assert flat(robots.points) == step.scene.positions.tolist()
        assert (items.ns, flat(items.points)) == ("items", step.scene.item_positions.tolist())
    blueprint = Blueprint(9, "0" * 64, 2, np.array([1, 2, np.nan, np.nan, 3, 4, np.nan, np.nan], np.float32))
    own, absent = (
        serialization.deserialize_message(encode(views.path(blueprint, robot, 10**8)), RosPath)
        for robot in (0, 1)
    )
    assert flat(each.pose.position for each in own.poses) == [1, 2, 3, 4]
    assert [(each.header.stamp.sec, each.header.stamp.nanosec) for each in own.poses] == [
        (0, 9 * 10**8),
        (1, 0),
    ]
    assert not absent.poses


def test_a_grid_comes_back_from_its_message():
    grid = Grid(np.random.default_rng(0).random((3, 5)) > 0.5, 0.05, (1.0, -2.0, 0.7))
    back = views.grid_of(decode(encode(views.occupancy(grid, 0)), views.OccupancyGrid))
    assert np.array_equal(back.free, grid.free)
    assert (back.resolution, back.origin) == (0.05, pytest.approx(grid.origin))


def test_the_rviz_configuration_names_topics_that_bags_have(warehouse, tmp_path):
    record_lanes(tmp_path / "lanes")
    recorded = {}
    for folder in (warehouse[0], tmp_path / "lanes"):
        with AnyReader([folder / "bag"]) as bag:
            recorded |= {topic: about.msgtype.rpartition("/")[2] for topic, about in bag.topics.items()}
    config = YAML(typ="safe").load(Path(__file__).parents[2] / "config" / "hushfleet.rviz")
    displays = [
        each for top in config["Visualization Manager"]["Displays"] for each in top.get("Displays", [top])
    ]
    shown = {each["Topic"]["Value"]: each["Class"].rpartition("/")[2] for each in displays}
    standard = {"OccupancyGrid": "Map", "MarkerArray": "MarkerArray", "Path": "Path"}
    expected = {topic: standard[kind] for topic, kind in recorded.items() if kind in standard}
    assert shown == expected | {f"/hushfleet/robot_{robot}/path": "Path" for robot in range(PATH_ROBOTS)}


def test_a_bag_takes_further_topics_and_is_never_overwritten(tmp_path):
    scenario = load_scenario("apples")
    with BagWriter(tmp_path / "bag", scenario, ["a", "b"]) as bag:
        bag.write("a/battery", 5, views.Int32(80))
        bag.write("/elsewhere", 6, Encoded(views.Int32, encode(views.Int32(9))))
    with AnyReader([tmp_path / "bag"]) as bag:
        found = [
            (each.topic, bag.deserialize(data, each.msgtype).data) for each, _, data in bag.messages(start=1)
        ]
    assert found == [("/hushfleet/a/battery", 80), ("/elsewhere", 9)]
    with pytest.raises(RunError, match="never overwritten"):
        BagWriter(tmp_path / "bag", scenario, ["a", "b"])


def steps_so_far(folder):
    try:
        return len(read_run(folder).steps)
    except InputError:
        return 0


def test_a_killed_recorder_loses_at_most_two_seconds(tmp_path):
    pytest.importorskip("rclpy")
    folder, rate = tmp_path / "run", 20
    run = start("run", "apples", "--out", folder, *settings(rate=rate, steps=10_000))
    try:
        wait_until(lambda: steps_so_far(folder) > 2 * rate)
        time.sleep(0.4)  # just short of the next flush
        children = psutil.Process(run.pid).children()
        next(child for child in children if "recorder" in " ".join(child.cmdline())).kill()
        errors = run.communicate(timeout=60)[1]
    finally:
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
    assert "recorder was killed by SIGKILL" in errors
    done = hushfleet("report", folder, "--json", "--out", tmp_path / "page.html")
    reported, simulated = json.loads(done.stdout), json.loads((folder / "summary.json").read_text())
    assert 0 <= simulated["steps"] - reported["steps"] <= 2 * rate
    assert not reported["complete"]
    for text in (done.stderr, (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert "at most its last two seconds are lost" in text
        assert f"Missing: {reported['steps']} to 9999" in text


def test_a_disk_with_no_more_room_ends_the_run_and_leaves_the_bag_readable(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    folder = tmp_path / "run"
    run = start(
        "run", "apples", "--no-ros", "--out", folder, *settings(steps=10**6), preexec_fn=limit_file_size
    )
    errors = run.communicate(timeout=200)[1]
    assert run.returncode == 1
    assert errors.startswith(
        f"hushfleet: {folder / 'bag'}: cannot write the bag: File too large. Free some space"
    )
    assert errors.count("\n") == 1
    kept = read_run(folder)
    assert len(kept.steps) > 100
    assert kept.numbers.tolist() == list(range(len(kept.steps)))
    assert "is cut off" in kept.notes[0]
