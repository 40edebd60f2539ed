import numpy as np
import pytest

from hushfleet import load_scenario
from hushfleet.agents.roles import make_planner
from hushfleet.bags.metrics import Metrics
from hushfleet.learning.spread_task import SpreadTask
from hushfleet.learning.training import make_trainer
from hushfleet.messages.belief import Knowledge
from hushfleet.messages.cdr import encode
from hushfleet.sim.lockstep_loop import LockstepLoop


def test_the_shipped_team_covers_its_landmarks_blind_and_silent():
    scenario, metrics = load_scenario("spread", {"steps": 300 * 25}), Metrics()
    assert (scenario.sensing, scenario.priors, scenario.policy) == ("none", True, "spread")
    for turn in LockstepLoop(scenario).turns():
        metrics.add(turn.step)
    assert metrics.utility / 300 >= -9.5
    assert metrics.messages == metrics.blueprint_mismatches == 0


@pytest.mark.parametrize("keys", [{"agents": 1}, {"agents": 3}, {"agents": 7, "obstacles": [[0, 0, 0.2]]}])
def test_a_team_that_follows_its_blueprint_is_exactly_where_it_planned_to_be(keys):
    for turn in LockstepLoop(load_scenario("spread", keys | {"policy": "blueprint", "steps": 100})).turns():
        for _, belief in turn.beliefs:
            blueprint = belief.blueprint
        planned = blueprint.positions.reshape(26, -1)[turn.step.step - blueprint.step]
        assert np.array_equal(turn.step.scene.positions, planned)


def test_a_blueprint_does_not_depend_on_what_was_asked_before():
    scenario = load_scenario("spread")
    used = make_planner(scenario)
    for episode in (4, 1, 1, 2):
        knowledge = Knowledge(25 * episode, episode)
        assert encode(used.plan(knowledge)) == encode(make_planner(scenario).plan(knowledge))


def test_a_prior_stands_in_for_an_unseen_teammate_and_a_sighting_replaces_it():
    task = SpreadTask(load_scenario("spread", {"sensing": 0.8}), batch=50)
    task.reset(0)
    random = np.random.default_rng(0)
    for _ in range(6):
        task.advance(random.integers(5, size=(50, 3)))
    truth = task.world.positions[:, 1:] - task.world.positions[:, :1]
    prior = task.plan[:, 6, 1:] - task.world.positions[:, :1]
    near = np.linalg.norm(truth, axis=-1, keepdims=True) <= 0.8
    assert 0 < near.sum() < 100
    for features, offsets, seen in zip(
        task.features()[:, 0], np.where(near, truth, prior), near, strict=True
    ):
        nearest_first = np.linalg.norm(offsets, axis=-1).argsort()
        assert features[10:14] == pytest.approx(offsets[nearest_first].ravel(), abs=1e-5)
        assert (features[-5:-3] == seen[nearest_first, 0]).all()
    assert task.metrics()["prior_error"] > 0.05


def test_a_policy_keeps_its_order_of_landmarks_under_other_sensing(tmp_path):
    keys = {"priors": False, "steps": 50}
    trained = load_scenario("spread", keys | {"sensing": "full"})
    make_trainer(trained, np.random.default_rng(0)).policy().save(tmp_path / "policy.safetensors")
    teams = [
        LockstepLoop(load_scenario("spread", keys | {"policy": tmp_path, "sensing": far}))
        for far in ("full", 99)
    ]
    first, second = ([turn.step.actions.tolist() for turn in team.turns()] for team in teams)
    assert first == second
