"""Perturbations of a user's own environment, and its resilience study."""

import numpy as np
import pytest
from worlds.making import running

from hushfleet.errors import InputError
from hushfleet.resilience import c_k
from hushfleet.studies.running import run_study
from hushfleet.studies.study import load_study

TRIO, DOORS = "own_worlds:Trio", "own_worlds:Doors"


def rewards_of(envs, action, steps=10):
    return np.array([envs.step(np.full((envs.batch, envs.agents), action))[1] for _ in range(steps)])


def test_k_is_the_share_of_actions_that_do_something_else():
    envs = running(TRIO, 200, perturbations=[{"kind": "actions", "k": 200}])
    rewards = rewards_of(envs, 0)
    assert (rewards != -3).mean(axis=(0, 1)) == pytest.approx([0.2] * 3, abs=0.03)
    assert len(np.unique(rewards[..., 2])) == 2  # always the same other action
    rewards_of(running(DOORS, 20, perturbations=[{"kind": "actions", "k": 1000}]), 2)  # it opens no shut door


def test_k_is_the_mean_share_that_rewards_lose():
    kept = [
        rewards_of(running(TRIO, seed=seed, perturbations=[{"kind": "rewards", "k": 200}]), 0, 1)
        for seed in range(60)
    ]
    assert np.mean(kept) == pytest.approx(-3.6, abs=0.08) and -4.2 <= np.min(kept) <= np.max(kept) <= -3


def test_k_is_the_weight_of_another_entry_in_an_observation():
    envs = running(TRIO)
    assert "20%" in envs.perturb(kind="observations", k=200)
    seen = envs.step([[0, 0, 0]])[0][0]
    assert np.diag(seen) == pytest.approx([0.8] * 3) and np.sort(seen) == pytest.approx(
        np.array([[0, 0.2, 0.8]] * 3)
    )
    assert envs.reset(seed=0)[0][0].tolist() == np.eye(3).tolist()


def test_options_change_from_the_next_episode_and_runs_still_repeat():
    keys = {
        "options": {"pay": 1.0},
        "perturbations": [{"kind": "options", "options": {"pay": 3.0}, "k": 250}],
    }
    assert rewards_of(running(TRIO, **keys), 1, 20)[:, 0, 0].tolist() == [-2] * 10 + [-1] * 10
    assert np.array_equal(*(rewards_of(running(DOORS, **keys), 2, 40) for _ in range(2)))


def test_a_hook_acts_at_once_and_a_seeded_reset_undoes_it():
    envs = running(TRIO)
    envs.perturb(kind="hook", hook="own_worlds:pay_less", k=500)
    assert (rewards_of(envs, 1, 15) == -3).all()
    envs.reset(seed=0)
    assert (rewards_of(envs, 1) == -2).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kind": "mixed", "k": 1001}, "at most 1000"),
        ({"kind": "mixed", "k": 5, "measure": "song"}, "measure"),
        ({"kind": "options", "options": {"colour": 1}}, "cannot be called"),
        ({"kind": "options", "options": {"mask_in": "info"}}, "keep its agents and their spaces"),
        ({"kind": "options", "options": {"pay": 2}, "k": 10}, "options.pay"),
        ({"kind": "hook", "hook": "own_worlds:nothing", "k": 10}, "cannot load"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(change, words):
    with pytest.raises(InputError, match=words):
        running(DOORS, perturbations=[change | {"step": 500}])


def test_c_k_of_negative_returns_counts_from_a_random_team():
    found = c_k([-10, -12, -11], [[-20, -45], [-22, -47], [-21, -46]], random=-41)
    assert (found.expected.value, found.worst_case.value) == pytest.approx((0.25, -1 / 6))
    assert found.original.value == -11 and found.worst_case.low < -1 / 6
    assert c_k(-50, [-60], random=-41).expected.value is None


@pytest.mark.parametrize(
    "perturbation", ["{kind: hook, hook: 'own_worlds:pay_less'}", "{kind: options, options: {pay: 0.0}}"]
)
def test_a_study_gives_the_c_k_that_follows_from_the_rules(perturbation, tmp_path):
    (tmp_path / "trio.yaml").write_text(
        f"world: {TRIO}\noptions: {{pay: 1.0}}\n"
        "learning: {steps: 4000, worlds: 4, hidden: [16], rate: 0.01, gamma: 0.5}"
    )
    (path := tmp_path / "study.yaml").write_text(
        "kind: resilience\nscenario: trio.yaml\nseeds: 1\nadapt_steps: 1\nk: [100]\narms: {none: {}}\n"
        f"perturbation: {perturbation}"
    )
    results = run_study(load_study(path), tmp_path / "out", workers=1)
    best, random = 8 / 3, 11 / 6  # the mean actions
    assert results.tables()[0].rows[0][1].value == pytest.approx(
        (0.9 * best - random) / (best - random), abs=0.02
    )
