"""Members fed by hand, with no world."""

from dataclasses import replace

import numpy as np
import pytest

from hushfleet.agents.roles import make_planner
from hushfleet.config.loading import load_scenario
from hushfleet.fleet.facts import Fact, Kind, report_of
from hushfleet.fleet.goals import seeded_goals
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.queues import late_places
from hushfleet.fleet.team_member import TeamMember
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.radio.payloads import PayloadCodec

SCENARIO = load_scenario("warehouse", {"map": "......\n" * 5, "agents": 3, "period": 4})
PLANNER, CODEC = make_planner(SCENARIO), PayloadCodec(SCENARIO)


def member(index, amend=None):
    joined = TeamMember(SCENARIO, index, amend, members=4)
    joined.begin(seeded_goals(SCENARIO)(0), 0, 0)
    return joined


def step_of(each, step, heard):
    each.hear(step, heard)
    while knowledge := each.plan_request():
        each.plan_sync.adopt(PLANNER.plan(knowledge))
    said = each.speak()
    return said and CODEC.decode(CODEC.encode(said), said.sender, step)


def converse(members, steps):
    air = []
    for step in steps:
        said = [step_of(each, step, [one for one in air if one.sender != each.index]) for each in members]
        air = [one for one in said if one]


def append_notes(knowledge, notes):
    text = knowledge.attachment.tobytes() + b"".join(bytes([sender]) + note for sender, note in notes)
    return replace(knowledge, attachment=np.frombuffer(text, np.uint8))


def news(sender, step, *facts):
    return Broadcast(sender, step, report=report_of(sender, frozenset(facts)))


def test_news_that_comes_late_or_twice_leads_to_the_same_blueprint():
    first, second = news(1, 2, Fact(Kind.LAG, 1, (2,))), news(2, 6, Fact(Kind.CELL, 9, (30,)))
    outcomes = []
    for arrivals in ({3: [first], 7: [second]}, {7: [second], 9: [second, first]}, {7: [second]}):
        listener = member(0)
        for step in range(10):
            listener.hear(step, arrivals.get(step, []))
            while knowledge := listener.plan_request():
                listener.plan_sync.adopt(PLANNER.plan(knowledge))
        outcomes.append(listener.plan_sync.plan.short_id)
    assert outcomes[0] == outcomes[1] != outcomes[2]


def test_a_stations_note_reaches_the_attachment_and_a_member_that_knows_nothing():
    members = [member(index, append_notes) for index in (0, 1, 3)]
    members[-1].post(b"go\0")
    converse(members, range(80))
    members.append(TeamMember(SCENARIO, 2, append_notes, members=4))
    converse(members, range(80, 92))
    assert {each.plan_sync.common.knowledge.attachment.tobytes() for each in members} == {b"\3go\0"}
    assert len({each.plan_sync.plan.short_id for each in members}) == 1


def test_broadcasts_from_long_ago_or_from_the_future_are_dropped_and_counted():
    listener, sound = member(0), news(1, 0, Fact(Kind.LAG, 1, (1,)))
    listener.hear(1, [replace(sound, step=2**32 - 1), replace(sound, step=-5)])
    assert listener.dropped == 2 and not listener.plan_sync.news


@pytest.mark.parametrize(
    ("lags", "places", "vertices"),
    [
        ({0: 1}, {}, {0: 4, 1: 3}),
        ({0: 2}, {}, {0: 3, 1: 2, 2: 1}),
        ({1: 1}, {}, {1: 3}),
        ({}, {0: (4, 0)}, {1: 3}),
    ],
)
def test_a_late_robot_holds_up_the_queue_behind_it(lags, places, vertices):
    convoy = np.array([[3, 2, 0], [4, 3, 1], [5, 4, 2]], np.int32).ravel()  # with a gap before the last
    blueprint = Blueprint(0, "ab" * 32, 3, np.empty(0), vertices=convoy, goal_numbers=0 * convoy)
    late = late_places(IndexedBlueprint(Knowledge(0, 0), blueprint), 2, 2, lags, places)
    assert {robot: vertex for robot, (vertex, _) in late.items()} == vertices
