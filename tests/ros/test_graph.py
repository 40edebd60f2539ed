"""What nodes subscribe to, and the services that they offer."""

import pytest
from commands import bag_messages, wait_until

from hushfleet.agents.roles import make_planner
from hushfleet.planning import Problem, solve
from hushfleet_ros.graph import Slot


def test_robots_hear_only_their_sensors_their_planner_and_the_radio(fleet):
    from hushfleet_msgs.srv import Plan

    team = fleet("warehouse", agents=2, steps=10**6, rate=5)
    team.start()
    root = team.slot.namespace

    def heard(node, robot):
        try:
            return {
                topic
                for topic, _ in team.node.get_subscriber_names_and_types_by_node(node, f"{root}/{robot}")
            }
        except Exception:  # not discovered yet
            return set()

    wait_until(lambda: (team.folder / "bag" / "bag.mcap").exists())
    for robot in ("robot_0", "robot_1"):
        own = {f"{root}/{robot}/observation", f"{root}/{robot}/blueprint", f"{root}/radio"}
        wait_until(lambda robot=robot, own=own: heard("agent", robot) >= own and heard("planner", robot))
        assert heard("agent", robot) == own
        assert heard("planner", robot) == {f"{root}/{robot}/knowledge"}
        assert team.node.get_client_names_and_types_by_node("agent", f"{root}/{robot}") == []
        assert team.node.get_client_names_and_types_by_node("planner", f"{root}/{robot}") == []

    roadmap = make_planner(team.scenario).roadmap
    starts, goals = [0, len(roadmap) - 1], [len(roadmap) - 1, 0]
    expected = solve(Problem(roadmap, starts, goals), "cbs")
    cells = {"starts": roadmap.cells[starts].ravel().tolist(), "goals": roadmap.cells[goals].ravel().tolist()}
    answer = team.call(Plan, "robot_0/plan", solver="cbs", **cells)
    assert (answer.status, answer.sum_of_costs, answer.sha256) == (
        "optimal",
        expected.sum_of_costs,
        expected.sha256,
    )
    assert list(answer.paths) == [number for path in expected.paths for cell in path for number in cell]
    refusal = team.call(Plan, "robot_0/plan", starts=[-5, 0], goals=cells["goals"][:2])
    assert refusal.status == "refused"
    assert "off the map" in refusal.message
    team.stop()


def test_a_perturbation_is_injected_live_or_refused_with_its_reason(fleet):
    from hushfleet_msgs.msg import Perturbation
    from hushfleet_msgs.srv import Perturb

    team = fleet("taxi", steps=10**6, policy="random", perturbations=[], rate=50)
    team.start()
    refused = team.call(Perturb, "perturb", perturbation=Perturbation(kind="wall", cells=[70, 0]))
    assert not refused.accepted
    assert "off the map" in refused.message
    accepted = team.call(Perturb, "perturb", perturbation=Perturbation(kind="open", cells=[3, 0]))
    assert accepted.accepted, accepted.message
    team.call(Perturb, "perturb", perturbation=Perturbation(kind="wall", cells=[70, 0]))  # lets a step pass
    team.stop()
    changes = [line for step in bag_messages(team.folder / "bag", "steps") for line in step.perturbations]
    assert changes == [accepted.message]
    before, after = bag_messages(team.folder / "bag", "map")
    assert [cell for cell in range(49) if before.data[cell] != after.data[cell]] == [6 * 7 + 3]


def test_simulation_is_confined_to_localhost_whatever_the_shell_says(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)
    first, second = Slot(), Slot()
    assert first.environment()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert first.namespace != second.namespace
    assert first.domain != second.domain
    first.release()
    second.release()


def test_every_record_has_the_fields_of_its_message():
    from dataclasses import fields

    from hushfleet.messages.cdr import RECORD_TYPES
    from hushfleet_ros.fleet_node import ros_type

    for kind in RECORD_TYPES:
        assert [field.name for field in fields(kind) if field.init] == list(
            ros_type(kind).get_fields_and_field_types()
        )


@pytest.mark.parametrize("name", ["taxi", "spread", "warehouse"])
def test_rclpy_reads_what_the_codec_writes(name):
    from rclpy.serialization import deserialize_message, serialize_message

    from hushfleet import load_scenario
    from hushfleet.messages.cdr import decode, encode
    from hushfleet.sim.lockstep_loop import LockstepLoop
    from hushfleet_ros.fleet_node import ros_type

    for turn in LockstepLoop(load_scenario(name, {"steps": 12})).turns():
        for record in (turn.step, *turn.broadcasts, *(belief for _, belief in turn.beliefs)):
            message = deserialize_message(encode(record), ros_type(type(record)))
            # rclpy's buffer has spare room after an empty array of 8-byte numbers, which is never sent.
            written = serialize_message(message)[: len(encode(record))]
            assert encode(decode(written, type(record))) == encode(record)
