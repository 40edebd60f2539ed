from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from robot.making import scenario

from hushfleet import load_scenario
from hushfleet.messages.broadcast import Broadcast, Report
from hushfleet.messages.cdr import encode
from hushfleet.robot.inbox import Inbox
from hushfleet.sim.lockstep_loop import LockstepLoop


def shorts(*numbers):
    return np.array(numbers, np.uint16)


NEWS = Broadcast(1, 10, report=Report(cells=shorts(3), closed_for=shorts(9)))
TURTLEBOTS = scenario()
TAXI = load_scenario("taxi", {"protocol": "mandatory"})


@pytest.fixture(scope="module")
def experience():
    return replace(
        next(turn for turn in LockstepLoop(TAXI).turns() if turn.broadcasts).broadcasts[1], step=10
    )


def fate(mission, data):
    inbox = Inbox(mission, 0)
    inbox.due(10)
    inbox.receive(data)
    return [fault for fault, count in inbox.dropped.items() for _ in range(count)], len(inbox.due(11))


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "malformed"),
        (encode(NEWS)[:-9], "malformed"),
        (encode(replace(NEWS, report=Report(cells=shorts(9999), closed_for=shorts(1)))), "malformed"),
        (encode(replace(NEWS, report=Report(cells=shorts(1, 2), closed_for=shorts(1)))), "malformed"),
        (encode(NEWS) + bytes(10**7), "oversized"),
        (encode(replace(NEWS, step=13)), "stale"),
        (encode(replace(NEWS, step=2**32 - 1)), "stale"),
        (encode(replace(NEWS, sender=4)), "foreign"),
        (encode(replace(NEWS, sender=0)), "foreign"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_bad_report_is_dropped_and_counted(data, fault):
    assert fate(TURTLEBOTS, data) == ([fault], 0)


def test_bad_transitions_are_dropped_and_counted(experience):
    def changed(**parts):
        return encode(replace(experience, transitions=replace(experience.transitions, **parts)))

    sound = experience.transitions
    assert fate(TAXI, changed()) == ([], 1)
    assert fate(TAXI, changed(rewards=sound.rewards * np.nan)) == (["malformed"], 0)
    assert fate(TAXI, changed(actions=sound.actions + 100)) == (["malformed"], 0)
    assert fate(TAXI, changed(observations=sound.observations[1:])) == (["malformed"], 0)
    assert fate(TAXI, changed(actions=np.tile(sound.actions, 2))) == (["malformed"], 0)
    assert fate(TAXI, encode(NEWS)) == (["malformed"], 0)
    assert fate(TURTLEBOTS, changed()) == (["malformed"], 0)


def test_a_sound_broadcast_is_heard_once_and_an_echo_is_no_fault():
    inbox, own = Inbox(TURTLEBOTS, 0), encode(replace(NEWS, sender=0))
    inbox.due(9)
    inbox.note_sent(own)
    assert [inbox.receive(data) for data in (own, encode(NEWS), encode(NEWS))] == [True, True, False]
    assert [[sent.sender for sent in inbox.due(step)] for step in (10, 11, 12)] == [[], [1], []]


@given(st.lists(st.tuples(st.integers(0, 10**3), st.integers(0, 255)), max_size=4), st.integers(0, 200))
def test_no_damage_to_a_broadcast_raises(damage, length):
    data = bytearray(encode(NEWS))
    for where, byte in damage:
        data[where % len(data)] = byte
    faults, heard = fate(TURTLEBOTS, bytes(data[:length]))
    assert len(faults) + heard <= 1
