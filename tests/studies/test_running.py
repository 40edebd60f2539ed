import shutil

import psutil
import pytest
from commands import hushfleet, start, wait_until

from hushfleet import shipped
from hushfleet.errors import InputError
from hushfleet.studies.jobs import SHARED, jobs_of, work
from hushfleet.studies.results import read_results
from hushfleet.studies.running import run_study
from hushfleet.studies.study import load_study
from hushfleet.studies.unused_keys import refuse_unused, unused_keys


def test_arms_share_their_start_and_their_perturbations(tiny):
    results = read_results(tiny[1])
    assert [row.seed for row in results.rows if row.phase == "train"] == [0, 1]
    silent, talking = (results.values(arm, "adapt", 200, "reference") for arm in ("=none", "mandatory"))
    assert (silent == talking).all()
    assert (silent[:, 0, 0] != results.values("=none", "adapt", 0, "reference")[:, 0, 0]).all()
    assert results.scores("=none", 200, "bytes").max() == 0
    # Every ten steps, two taxis each send four transitions of 104 bits, in a frame that adds 8 bytes.
    assert (results.scores("mandatory", 200, "bytes") == 1000 * 2 * (8 + 4 * 104 / 8) / 10).all()
    assert "\n'=none," in (tiny[1] / "results.csv").read_text()
    assert len(list(tiny[1].glob("tensorboard/*/events.out.tfevents.*"))) == 6


def test_an_arm_may_train_its_own_team_before_the_perturbation_or_after_it(tiny):
    arms = {"none": {}, "same": {}, "three": {"agents": 3}, "retrained": {}}
    keys = {"seeds": 1, "arms": arms, "own_training": ["same", "three"], "retraining": ["retrained"]}
    shared, *jobs = jobs_of(load_study(tiny[0], keys))
    first, policy = work(shared)
    none, same, three, retrained = ([row._replace(arm="") for row in work(job, policy)[0]] for job in jobs)
    assert same == first + none  # its own training, under the same keys, is the shared one
    assert {row.phase for row in three} == {"train", "settle", "adapt"}
    assert [row for row in retrained if not row.k] == [row for row in none if not row.k]
    assert {row.k for row in retrained if row.phase == "train"} == {200}


def test_a_killed_study_goes_on_to_the_uninterrupted_results(tiny, tmp_path):
    process = start("study", tiny[0], "--out", tmp_path, "--workers", 1)
    wait_until(lambda: len(list(tmp_path.glob("jobs/*.csv"))) >= 2)
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.communicate()
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers), 20)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("jobs/*.csv")}
    assert len(kept) < 6
    done = hushfleet("study", tiny[0], "--out", tmp_path, "--workers", 1)
    assert "C_K in expectation" in done.stdout, done.stderr
    assert (tmp_path / "results.csv").read_bytes() == (tiny[1] / "results.csv").read_bytes()
    assert all(path.stat().st_mtime_ns == when for path, when in kept.items())


def test_another_study_is_refused_the_folder(tiny, tmp_path):
    folder = shutil.copytree(tiny[1], tmp_path / "copy")
    for change in ({"k": [50]}, {"seeds": 1}, {"learning.gamma": 0.5}):
        with pytest.raises(InputError, match="holds a study with another"):
            run_study(load_study(tiny[0], change), folder)
    assert (folder / "results.csv").read_bytes() == (tiny[1] / "results.csv").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seds": 3}, "unknown key `seds`"),
        ({"retraining": ["other"]}, "retraining: there is no arm `other`"),
        ({"k": []}, "needs `k` and `adapt_steps`"),
        ({"arms": {"a": {"protocol": "loud"}}}, "arm a: taxi: protocol"),
        ({"perturbation": {"kind": "river"}}, "`river` means nothing in this world"),
        ({"learning.algorithm": "qmix"}, "needs dqn or a3c"),
        ({"perturbation.step": 5}, "perturbation.step: a study perturbs once"),
        ({"perturbation.every": 2}, "perturbation.every: a study perturbs once"),
        ({"perturbation.k": 5}, "`perturbation.k` has no effect"),
        ({"perturbation.seed": 5}, "`perturbation.seed` has no effect"),
        ({"steps": 7}, "`set.steps` has no effect"),
        ({"processes": 2}, "`set.processes` has no effect"),
        ({"learning.entropy": 0.5}, "learning.entropy: has no effect"),
        ({"perturbations": [{"kind": "wall", "k": 50}]}, "`set.perturbations` has no effect"),
        ({"adapt.learning.hidden": [4]}, "`adapt.learning.hidden` has no effect"),
        ({"arms": {"a": {"learning.steps": 9}}}, "`arms.a.learning.steps` has no effect"),
        ({"arms": {"a": {"policy": "random"}}}, "`arms.a.policy` has no effect"),
        ({"arms": {"a": {"learning.rate": 0.1}}, "adapt.learning.rate": 0.2}, "every arm overrides it"),
    ],
)
def test_a_wrong_study_is_refused_before_any_work(change, message, tiny, tmp_path):
    with pytest.raises(InputError, match=message):
        run_study(load_study(tiny[0], change), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samples": 3}, "`samples` has no effect"),
        ({"perturbation.kind": "wall"}, "`perturbation` has no effect"),
        ({"learning.steps": 5}, "`set.learning.steps` has no effect"),
        ({"scenario": "turtlebots", "set": {}, "arms": {"a": {}}}, "base: a study does not simulate bases"),
    ],
)
def test_a_study_of_runs_refuses_what_it_would_ignore(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_study(load_study("warehouse", {"agents": 2} | change), tmp_path / "out")


def test_a_key_that_only_spells_out_its_value_is_accepted(tiny):
    assert (
        list(unused_keys(jobs_of(load_study(tiny[0], {"processes": 0, "adapt.learning.hidden": [8]})))) == []
    )


@pytest.mark.parametrize("name", shipped.catalogue("studies"))
def test_every_key_of_a_shipped_study_has_an_effect(name, monkeypatch):
    monkeypatch.setattr("hushfleet.studies.jobs._rehearse", lambda job: None)
    jobs = jobs_of(load_study(name))
    refuse_unused(jobs)
    assert list(unused_keys(jobs)) == []


@pytest.mark.parametrize("name", shipped.catalogue("studies"))
def test_every_shipped_study_runs_its_first_and_last_arm_when_cut_short(name, monkeypatch):
    monkeypatch.setattr("hushfleet.learning.training.EVALUATION_STEPS", 100)
    study = load_study(name)
    short = {"seeds": 1, "learning.steps": 1, "learning.worlds": 2, "episode_steps": 10, "steps": 10}
    if study.kind == "resilience":
        short |= {
            "settle_steps": 0,
            "adapt_steps": 1,
            "samples": 1,
            "k": study.k[-1:],
            "adapt.learning.worlds": 2,
        }
    # The arm `blueprint` sets its own length.
    first, *_, last = (job for job in jobs_of(load_study(name, short)) if job.arm != "blueprint")
    rows, policy = work(first)
    assert rows
    assert bool(policy) == (first.arm == SHARED)
    assert {row.arm for row in work(last, policy)[0]} == {last.arm}
