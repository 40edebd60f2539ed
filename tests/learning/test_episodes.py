"""Training plays episodes to their true ends, however long they turn out to be."""

import numpy as np
import pytest

from hushfleet import load_scenario
from hushfleet.config.loading import scenario_from
from hushfleet.config.output_folder import claim_folder
from hushfleet.errors import InputError
from hushfleet.learning import episodes, training
from hushfleet.learning.episode_replay import EpisodeReplay, Episodes
from hushfleet.learning.policy import load_policy
from hushfleet.learning.spread_task import SpreadView
from hushfleet.sim.lockstep_loop import LockstepLoop

LEARNERS = ["qmix", "dqn", "a3c"]


@pytest.fixture(autouse=True)
def short_evaluation(monkeypatch):
    monkeypatch.setattr(training, "EVALUATION_STEPS", 400)


def shift(algorithm, options, learning=None, **keys):
    small = {} if algorithm == "a3c" else {"hidden": [16], "batch": 64}
    learning = {"algorithm": algorithm, "steps": 3000, "worlds": 4, "rate": 0.01} | small | (learning or {})
    return scenario_from(
        {"world": "learning.shift:Shift", "options": options, "learning": learning, **keys}, "test"
    )


def trainer_of(scenario):
    return training.make_trainer(scenario, np.random.default_rng(0))


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_the_return_is_that_of_a_run_though_an_idle_team_is_cut_short(algorithm, tmp_path):
    figures = training.train(shift(algorithm, {}), tmp_path)
    ran = LockstepLoop(shift(algorithm, {}, policy=figures["policy"], steps=100))
    assert figures["steps_per_episode"] == 20
    assert figures["return_per_agent"] == pytest.approx(20, abs=0.2)
    assert sum(turn.step.utility for turn in ran.turns()) == pytest.approx(100, abs=1)


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_long_episode_is_played_whole_in_training_and_in_evaluation(algorithm):
    trainer = trainer_of(shift(algorithm, {"length": 1100, "patience": 2000}, {"worlds": 1}))
    assert trainer.train_round(0)[0] == 1100
    assert trainer.evaluate(0, 1)["steps_per_episode"] == 1100


def test_a_dqn_learns_from_the_late_steps_of_our_own_worlds():
    keys = {"episode_steps": 300, "learning.worlds": 1, "learning.hidden": [8], "protocol": "none"}
    assert trainer_of(load_scenario("taxi", keys)).train_round(0)[0] == 300


def test_episodes_that_terminate_early_cost_no_padding(monkeypatch):
    def batches(terminate):
        trainer = trainer_of(shift("qmix", {"length": 3, "terminate": terminate}, {"recurrent": True}))
        shapes = []
        monkeypatch.setattr(trainer, "learn", lambda batch, rate: shapes.append(batch.running.shape))
        trainer.train_round(0)
        return shapes

    assert batches(terminate=True) == batches(terminate=False) == [(21, 3)]


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_world_that_never_ends_needs_episode_steps(algorithm, monkeypatch):
    monkeypatch.setattr(episodes, "LONGEST_UNSTATED", 210)
    endless = {"length": -1, "patience": -1}
    with pytest.raises(InputError, match=r"episode_steps: .* has not ended"):
        trainer_of(shift(algorithm, endless, {"worlds": 1})).train_round(0)
    limited = shift(algorithm, endless, episode_steps=7, steps=15)
    assert trainer_of(limited).evaluate(0, 2)["steps_per_episode"] == 7
    assert [turn.step.episode for turn in LockstepLoop(limited).turns()] == [0] * 7 + [1] * 7 + [2]


def test_the_replay_keeps_the_latest_episodes_as_they_grow_and_resumes():
    def episode(steps):
        longer, marks = np.ones((1, steps + 1, 1)), np.full((1, steps), steps)
        return Episodes(longer, longer, marks, marks, marks < 0, marks > 0, longer[..., :0])

    replay, resumed = EpisodeReplay(18), EpisodeReplay(18)
    for steps in (4, 1, 1, 2, 3, 6):
        replay.add(episode(steps))
    resumed.resume(replay.snapshot("replay"), "replay", 0)
    for each in (replay, resumed):
        each.add(episode(1))
        sample = each.sample(50, np.random.default_rng(0))
        assert set(sample.running.sum(axis=1)) == {3, 6, 1}
        assert np.array_equal(sample.rewards, sample.running * sample.running.sum(axis=1, keepdims=True))
        assert each.episodes_in(20) == 6


QMIX = {"learning.steps": 400, "learning.worlds": 8, "learning.batch": 50}


def test_qmix_goes_on_from_a_policy(tmp_path):
    keys = QMIX | {"learning.start": "spread", "learning.rate": 1e-4}
    figures = training.train(load_scenario("spread", keys), tmp_path)
    before, after = (load_policy(name).layers[0][0] for name in ("spread", figures["policy"]))
    assert 0 < abs(after - before).max() < 0.01
    assert figures["return_per_agent"] > -12  # a new network returns less than -20


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("spread", {"learning.hidden": [8]}, r"learning.hidden: .*\[64, 64\]"),
        ("spread", {"learning.recurrent": True}, "learning.start: this is a qmix policy"),
        ("taxi", {"learning.hidden": [8]}, r"learning.hidden: .*\[96, 96\]"),
        ("taxi", {"learning.reward_scale": 2}, "learning.reward_scale: .*0.05"),
    ],
)
def test_keys_that_a_starting_policy_fixes_are_refused(name, keys, message):
    with pytest.raises(InputError, match=message):
        trainer_of(load_scenario(name, keys | {"learning.start": name}))


def test_a_folder_that_holds_an_idle_key_still_resumes(tmp_path):
    scenario = load_scenario("spread", QMIX | {"learning.entropy": 0.5})
    with pytest.raises(InputError, match=r"learning\.entropy: has no effect"):
        training.train(scenario, tmp_path, resume=True)
    claim_folder(tmp_path, scenario)  # as a release that took the key left it
    assert training.train(scenario, tmp_path, resume=True)["steps_per_episode"] == 25


def test_a_resumed_training_takes_more_steps_but_not_fewer(tmp_path):
    def train(steps):
        training.train(load_scenario("spread", QMIX | {"learning.steps": steps}), tmp_path, resume=True)
        return len((tmp_path / training.LOG).read_text().splitlines())

    assert [train(400), train(800)] == [2, 4]
    assert load_scenario(tmp_path / "scenario.yaml").learning.steps == 800
    with pytest.raises(InputError, match="another `learning"):
        train(400)


def test_what_was_trained_before_robots_compared_distances_runs_resumes_and_trains_on(tmp_path, monkeypatch):
    keys, old = QMIX | {"sensing": "full", "priors": False}, tmp_path / "old"
    scenario = load_scenario("spread", keys | {"policy": old, "steps": 50})
    with monkeypatch.context() as patch:
        patch.setattr(SpreadView, "completed", lambda view, features: features)
        training.train(load_scenario("spread", keys), old)
        actions = [turn.step.actions.tolist() for turn in LockstepLoop(scenario).turns()]
    assert [turn.step.actions.tolist() for turn in LockstepLoop(scenario).turns()] == actions
    before = load_policy(str(old)).layers[0][0]
    slowly = keys | {"learning.start": old, "learning.rate": 1e-5}
    onward = training.train(load_scenario("spread", slowly), tmp_path / "new")["policy"]
    resumed = training.train(load_scenario("spread", keys | {"learning.steps": 600}), old, resume=True)[
        "policy"
    ]
    assert load_policy(onward).layers[0][0] == pytest.approx(before, abs=0.02)
    after = load_policy(resumed).layers[0][0]
    assert after[:, :-9] == pytest.approx(before, abs=0.02) and 0 < abs(after[:, -9:]).max() < 0.02
