import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushfleet.config.loading import load_scenario
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.facts import Facts, Ledger, News, is_sound
from hushfleet.messages.broadcast import Broadcast, Report

small = st.integers(0, 5)
facts = st.builds(
    Facts,
    st.none() | st.tuples(small, small),
    st.dictionaries(small, small),
    st.none() | small,
    st.booleans(),
)


def merged(said):
    news = News()
    for sender, fact in said:
        news.merge(sender, fact)
    return news


@given(st.lists(st.tuples(small, facts), max_size=8), st.data())
def test_facts_merge_in_any_order_and_can_be_repeated(said, data):
    assert merged(data.draw(st.permutations(said + said[::2]))) == merged(said)


@given(facts)
def test_facts_survive_the_air_and_cost_what_they_hold(fact):
    report = fact.as_report()
    assert is_sound(report, vertices=6) and Facts.of(report) == fact
    size = 6 + 4 * bool(fact.place) + 4 * len(fact.cells) + 2 * (fact.digest is not None) + fact.roll_call
    assert Broadcast(0, 0, report=report).size_and_crc()[0] == size


@pytest.mark.parametrize(
    "parts",
    [
        {"place": [1]},
        {"place": [6, 0]},
        {"cells": [6], "closed_for": [1]},
        {"cells": [1, 2], "closed_for": [1]},
        {"digest": [1, 2]},
        {"roll_call": [1, 1]},
    ],
)
def test_malformed_reports_are_refused(parts):
    report = Report(**{name: np.array(values, np.uint16) for name, values in parts.items()})
    assert not is_sound(report, vertices=6)


def test_closures_expire_reopen_and_are_forgotten_at_a_roll_call():
    ledger = Ledger()
    ledger.news[4].merge(0, Facts(None, {1: 8, 2: 50, 3: 50}))
    ledger.news[8].merge(0, Facts(None, {2: 0}))
    ledger.news[12].merge(0, Facts(None, {}, roll_call=True))
    ledger.news[16].merge(0, Facts(None, {5: 9}))
    closed = []
    for checkpoint in (4, 8, 12, 16):
        ledger.settle(checkpoint)
        closed.append(set(ledger.closed_until))
    assert closed == [{1, 2, 3}, {1, 3}, {3}, {5}]


@given(st.integers(1, 300), st.sampled_from([0, 0.05, 0.3, 1]), st.integers(0, 30), st.integers(0, 500))
def test_every_report_is_made_under_one_blueprint_and_arrives_before_the_next(agents, loss, delay, step):
    keys = {"agents": agents, "channel.loss": loss, "channel.delay": delay}
    checkpoints = Checkpoints.of(load_scenario("warehouse", keys))
    checkpoint = checkpoints.first_to_open(step)
    window = [t for t in range(checkpoint + 1) if checkpoints.open_at(t) == checkpoint]
    assert len(window) == checkpoints.repeats and step <= window[0] < step + checkpoints.period
    assert window[0] >= checkpoint - checkpoints.period - 1
    assert window[-1] + 1 + delay == checkpoint - 1
