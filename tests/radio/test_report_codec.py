import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushfleet import load_scenario
from hushfleet.fleet.facts import Fact, Kind, facts_in, report_of
from hushfleet.messages.broadcast import Broadcast, Report
from hushfleet.messages.cdr import encode
from hushfleet.radio.payloads import PayloadCodec
from hushfleet.radio.sizes import frame_sizes
from hushfleet.sim.lockstep_loop import LockstepLoop

ROOM = {"map": "......\n" * 5, "agents": 5}
SCENARIO = load_scenario("warehouse", ROOM)
CODEC = PayloadCodec(SCENARIO)
VERTEX, SHORT = st.integers(0, 29), st.integers(0, 2**16 - 1)


def facts(kind, subjects, *values):
    found = st.dictionaries(subjects, st.tuples(*values), max_size=3)
    return found.map(lambda by_subject: {Fact(kind, *each) for each in by_subject.items()})


@given(
    facts(Kind.PLACE, st.just(0), VERTEX, SHORT),
    facts(Kind.CELL, VERTEX, SHORT),
    facts(Kind.LAG, st.integers(1, 4), st.integers(0, 255)),
    facts(Kind.PLACE, st.integers(1, 4), VERTEX, SHORT),
    st.sets(
        st.builds(Fact, st.just(Kind.NOTE), st.integers(0, 5), st.binary(max_size=9).map(tuple)), max_size=3
    ),
    st.sets(st.sampled_from([Fact(Kind.ROLL_CALL), Fact(Kind.ECHOES, 12), Fact(Kind.DELAY, 0)])),
)
def test_facts_survive_the_air(place, cells, lags, places, notes, others):
    own, relayed = frozenset(place | cells | others), frozenset(lags | places | notes)
    data = CODEC.encode(Broadcast(0, 7, report=report_of(0, own, relayed)))
    assert facts_in(0, CODEC.decode(data, 0, 7).report) == own | relayed


def test_all_that_a_fleet_says_survives_the_air_and_is_counted_as_its_frames():
    keys = ROOM | {"slip": 0.1, "steps": 120, "channel.loss": 0.4}
    team, sent, snapshots = LockstepLoop(load_scenario("warehouse", keys)), 0, 0
    for turn in team.turns():
        for said in turn.broadcasts:
            data = CODEC.encode(said)
            assert encode(CODEC.decode(data, said.sender, said.step)) == encode(said)
            sent, snapshots = (
                sent + sum(frame_sizes(len(data))),
                snapshots + bool(len(said.report.snapshot.vertices)),
            )
    assert team.metrics.bytes == sent and snapshots


@given(st.binary(max_size=60))
def test_any_bytes_are_refused_or_decode_to_what_a_member_can_take_in(data):
    if heard := CODEC.decode(data, 1, 0):
        assert len(CODEC.encode(heard)) <= len(data)
        robot = LockstepLoop(SCENARIO)
        robot.look()
        robot.robots[0].member.hear(1, [heard])


@pytest.mark.parametrize(
    "parts",
    [
        {"place": [30, 0]},
        {"place": [1]},
        {"cells": [1, 2], "closed_for": [1]},
        {"relayed_lags": [5, 1]},
        {"asks": [1]},
    ],
)
def test_a_report_that_no_member_could_make_is_refused(parts):
    report = Report(**{name: np.array(values, np.uint16) for name, values in parts.items()})
    with pytest.raises(ValueError):
        CODEC.encode(Broadcast(0, 0, report=report))


@pytest.mark.parametrize(("protocol", "lag"), [("surprise", 1), ("periodic", 0), ("full", 0)])
def test_the_usual_report_is_a_bare_frame(protocol, lag):
    codec = PayloadCodec(load_scenario("warehouse", {"protocol": protocol}))
    assert codec.encode(Broadcast(0, 0, report=report_of(0, frozenset({Fact(Kind.LAG, 0, (lag,))})))) == b""
