import dataclasses
import shutil
import sqlite3

import numpy as np
import pytest
from bags.samples import WALL_CLOCK_NS, Message, core, messages_of, record_warehouse, write_bag, write_mcap
from mcap.writer import CompressionType

from hushfleet.bags import views
from hushfleet.bags.reader import read_run
from hushfleet.errors import InputError
from hushfleet.maps import Grid
from hushfleet.messages.cdr import decode, encode
from hushfleet.messages.records import Action, RunInfo, Step
from hushfleet.report.run_page import run_page

UNRELATED = [
    Message("/chatter", "std_msgs/msg/Int32", WALL_CLOCK_NS, encode(views.Int32(7))),
    Message("/lab/fleet/steps_taken", "std_msgs/msg/Int32", WALL_CLOCK_NS, encode(views.Int32(7))),
    Message("/pedometer/steps", "std_msgs/msg/Int32", WALL_CLOCK_NS, encode(views.Int32(7))),
    Message(
        "/nav2/map",
        "nav_msgs/msg/OccupancyGrid",
        WALL_CLOCK_NS,
        encode(views.occupancy(Grid(np.ones((2, 2), bool)), 0)),
    ),
]


def assert_same_run(run, warehouse):
    folder, figures = warehouse
    own = read_run(folder)
    assert core(run.figures()) == figures
    assert run.notes == []
    assert run.plans.keys() == own.plans.keys() != set()
    assert len(run.radio) == figures["messages"] > 0
    assert [grid.free.shape for _, grid in run.maps] == [(6, 12)]


@pytest.mark.parametrize("within", [".", "bag", "bag/bag.mcap", "bag/metadata.yaml"])
def test_a_run_is_found_by_any_of_its_paths(warehouse, within):
    assert_same_run(read_run(warehouse[0] / within), warehouse)


@pytest.mark.parametrize(
    ("storage", "compression", "parts", "namespace"),
    [
        ("mcap", "none", 1, ""),
        ("mcap", "storage", 12, "/lab/fleet"),
        ("mcap", "file", 3, "/lab/fleet"),
        ("mcap", "message", 1, "/hushfleet_2"),
        ("sqlite3", "none", 3, "/lab/fleet"),
        ("sqlite3", "file", 3, ""),
        ("sqlite3", "message", 1, "/lab/fleet"),
    ],
)
def test_layouts_of_ros2_bag_record(warehouse, tmp_path, storage, compression, parts, namespace):
    messages = UNRELATED + messages_of(warehouse[0], namespace)
    bag = write_bag(tmp_path / "rosbag2", messages, storage, compression, parts)
    bag = bag.rename(tmp_path / "an odd ?#% name")
    files = sorted(bag.iterdir())
    assert_same_run(read_run(bag), warehouse)
    assert sorted(bag.iterdir()) == files


@pytest.mark.parametrize("options", [{"use_chunking": False}, {"compression": CompressionType.LZ4}])
def test_mcap_presets(warehouse, tmp_path, options):
    assert_same_run(
        read_run(write_mcap(tmp_path / "a.mcap", messages_of(warehouse[0]), **options)), warehouse
    )


def test_overlapping_bags_of_several_robots_add_up_to_the_run(warehouse, tmp_path):
    messages = messages_of(warehouse[0])
    fleet = [each for each in messages if "/robot_" not in each.topic]
    bags = []
    for robot in range(4):
        own = [each for each in messages if f"/robot_{robot}/" in each.topic]
        heard = fleet[robot * len(fleet) // 4 : (robot + 2) * len(fleet) // 4]
        bags.append(write_bag(tmp_path / f"robot_{robot}", own + heard, ["mcap", "sqlite3"][robot % 2]))
    assert_same_run(read_run(*reversed(bags)), warehouse)
    assert_same_run(read_run(tmp_path), warehouse)


def test_robots_own_bags_tell_what_they_said_and_no_more(warehouse, tmp_path):
    folder, figures = warehouse
    steps = [decode(each.data, Step) for each in messages_of(folder) if each.topic.endswith("/steps")]
    for robot in range(4):
        actions = [
            Action(step.step, robot, 0, 0.0, int(step.blueprints[robot]), int(step.sent_bytes[robot]))
            for step in steps
        ]
        topic, kind = f"/fleet/robot_{robot}/action", "hushfleet_msgs/msg/Action"
        write_bag(tmp_path / f"robot_{robot}", [Message(topic, kind, 1, encode(each)) for each in actions])
    run = read_run(tmp_path)
    found = run.figures()
    assert [found[key] for key in ("steps", "messages", "bytes")] == [
        120,
        figures["messages"],
        figures["bytes"],
    ]
    assert found["utility"] is found["collisions"] is found["trace_sha256"] is None
    assert b"what 4 of 4 robots did" in run_page(run)


def test_two_runs_are_never_mixed(warehouse, tmp_path):
    other = core(record_warehouse(tmp_path / "other", seed=1, steps=50))
    with pytest.raises(InputError, match=r"other.*a different run"):
        read_run(warehouse[0], tmp_path / "other")
    both = write_bag(
        tmp_path / "both", messages_of(warehouse[0], "/a") + messages_of(tmp_path / "other", "/b")
    )
    with pytest.raises(InputError, match="under /a, /b; choose one with --namespace"):
        read_run(both)
    assert core(read_run(both, namespace="b").figures()) == other


def test_what_is_no_run_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no Hushfleet run is in this bag \(its topics: /chatter, "):
        read_run(write_bag(tmp_path / "foreign", UNRELATED))
    for name, content in (("text.mcap", b"not a bag at all"), ("text.db3", b"x" * 5000), ("empty.mcap", b"")):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: not a bag"):
            read_run(tmp_path / name)
    (tmp_path / "bare").mkdir()
    with pytest.raises(InputError, match=r"bare: no \.mcap or \.db3 file"):
        read_run(tmp_path / "bare")
    with pytest.raises(InputError, match="gone: no such file"):
        read_run(tmp_path / "gone")


def test_a_newer_format_is_refused(warehouse, tmp_path):
    messages = messages_of(warehouse[0])
    newer = dataclasses.replace(decode(messages[0].data, RunInfo), format_version=99)
    with pytest.raises(InputError, match="format 99 is newer"):
        read_run(write_bag(tmp_path / "bag", [messages[0]._replace(data=encode(newer)), *messages[1:]]))


@pytest.mark.parametrize("storage", ["chunked", "plain", "sqlite3"])
def test_a_file_cut_anywhere_gives_a_true_beginning(warehouse, tmp_path, storage):
    messages, whole = messages_of(warehouse[0]), read_run(warehouse[0])
    if storage == "sqlite3":
        file = write_bag(tmp_path / "bag", messages, storage) / "bag_0.db3"
    else:
        file = write_mcap(tmp_path / "bag.mcap", messages, use_chunking=storage == "chunked", chunk_size=8000)
    content, counts = file.read_bytes(), []
    for share in np.sort(np.random.default_rng(0).uniform(0.25, 0.9, 12)):
        file.write_bytes(content[: int(share * len(content))])
        run = read_run(file)
        counts.append(len(run.steps))
        assert list(map(encode, run.steps)) == list(map(encode, whole.steps[: counts[-1]]))
        assert "is cut off" in run.notes[0]
        assert f"Missing: {counts[-1]} to 119" in run.notes[-1]
    assert counts == sorted(counts)
    assert counts[-1] > 70


def test_a_flipped_bit_never_changes_a_step(warehouse, tmp_path):
    content, file = (warehouse[0] / "bag" / "bag.mcap").read_bytes(), tmp_path / "bag.mcap"
    true, noticed = list(map(encode, read_run(warehouse[0]).steps)), 0
    for place in np.random.default_rng(0).integers(len(content), size=40):
        file.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            run = read_run(file)
        except InputError:
            noticed += 1
        else:
            noticed += bool(run.notes)
            assert list(map(encode, run.steps)) == (true[: len(run.steps)] if run.notes else true)
    assert noticed > 10


def test_steps_in_the_log_of_a_killed_sqlite_recorder_are_read(warehouse, tmp_path):
    file = write_bag(tmp_path / "live", messages_of(warehouse[0]), "sqlite3") / "live_0.db3"
    database = sqlite3.connect(file)
    rows = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
    database.executescript("DELETE FROM messages WHERE id > 100; VACUUM; PRAGMA journal_mode = WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
    database.commit()
    shutil.copytree(file.parent, tmp_path / "killed")
    database.close()
    assert_same_run(read_run(tmp_path / "killed"), warehouse)


def test_a_lost_part_and_malformed_messages_are_told_of(warehouse, tmp_path):
    messages = messages_of(warehouse[0])
    step = next(each for each in messages if each.topic.endswith("/steps"))
    short = dataclasses.replace(decode(step.data, Step), step=500, rewards=np.zeros(1, np.float32))
    messages += [step._replace(data=step.data[:30]), step._replace(data=encode(short))]
    bag = write_bag(tmp_path / "bag", messages, parts=3)
    (bag / "bag_1.mcap").unlink()
    run = read_run(bag)
    missing = sorted(set(range(120)) - set(run.numbers.tolist()))
    assert not run.figures()["complete"]
    assert "bag_1.mcap is listed in its bag, but missing" in run.notes[0]
    assert "2 malformed" in run.notes[1]
    assert f"Missing: {missing[0]} to {missing[-1]}." in run.notes[2]
    assert b"This recording is incomplete" in run_page(run)
