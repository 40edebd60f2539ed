"""Plan agreement by itself: one robot of four, fed by hand."""

import pytest

from hushfleet import load_scenario
from hushfleet.agents.roles import make_planner
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.facts import Facts
from hushfleet.fleet.goals import seeded_goals
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.plan_sync import PlanSync
from hushfleet.fleet.sync_states import State

SCENARIO = load_scenario("warehouse", {"agents": 4, "period": 2})


def adopt(sync, knowledge):
    if knowledge:
        sync.plan = IndexedBlueprint.of(knowledge, make_planner(SCENARIO).plan(knowledge))


def settle(sync, answering=()):
    if sync.calls_roll:
        sync.hear(sync.checkpoint, 0, Facts(None, {}, roll_call=True))
    for robot in answering:
        sync.hear(sync.checkpoint, robot, Facts((100 + robot, 0), {}))
    adopt(sync, sync.settle()[1])
    return sync.state


@pytest.fixture
def sync():
    sync = PlanSync(Checkpoints.of(SCENARIO), 4, 0, always_roll=False)
    adopt(sync, sync.begin(seeded_goals(SCENARIO)(0), 0, 0))
    return sync


def test_silence_and_a_matching_digest_leave_a_robot_synced(sync):
    sync.hear(sync.checkpoint, 1, Facts(None, {}, sync.plan.digest))
    assert [settle(sync) for _ in range(20)] == [State.SYNCED] * 20


@pytest.mark.parametrize(
    ("answering", "state"),
    [([0, 1, 2], State.SYNCED), ([0, 1], State.MINORITY), ([1, 2, 3], State.MINORITY), ([0], State.ALONE)],
)
def test_another_digest_leads_to_a_roll_call_whose_turnout_decides(sync, answering, state):
    sync.hear(sync.checkpoint, 1, Facts(None, {}, sync.plan.digest ^ 1))
    assert sync.state is State.DOUBTING
    assert settle(sync) is State.ROLL_CALL and sync.is_roll and not sync.calls_roll
    assert settle(sync, answering) is state
    assert sync.calls_roll == (state is not State.SYNCED)
    if state is State.ALONE:
        assert sync.plan is None
    else:
        assert [robot for robot in range(4) if sync.plan.vertices[0, robot] == 100 + robot] == answering


@pytest.mark.parametrize(("reporting", "state"), [([1], State.SYNCED), ([], State.DOUBTING)])
def test_a_teammate_off_the_blueprint_must_report(sync, reporting, state):
    settle(sync)
    sync.suspect(sync.checkpoint - 2)
    assert settle(sync, reporting) is state


def test_a_robot_that_fell_behind_calls_until_the_team_answers(sync):
    sync.skip_to(100)
    assert [settle(sync, [0]) for _ in range(3)] == [State.ALONE] * 3
    settle(sync, range(4))
    assert settle(sync, range(4)) is State.SYNCED
    assert sync.plan.vertices[0].tolist() == [100, 101, 102, 103]
