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


def test_arms_share_their_start_and_their_perturbations(tiny):
    results = read_results(tiny[1])
    assert [row.seed for row in results.rows if row.phase == "train"] == [0, 1]
    silent, talking = (results.values(arm, "adapt", 200, "reference") for arm in ("=none", "mandatory"))
    assert (silent == talking).all()
    assert (silent[:, 0, 0] != results.values("=none", "adapt", 0, "reference")[:, 0, 0]).all()
    assert results.scores("=none", 200, "bytes").max() == 0
    # Two taxis send a 6-byte header and four transitions of 30 bytes every ten steps.
    assert (results.scores("mandatory", 200, "bytes") == 1000 * 2 * (6 + 4 * 30) / 10).all()
    assert "\n'=none," in (tiny[1] / "results.csv").read_text()
    assert len(list(tiny[1].glob("tensorboard/*/events.out.tfevents.*"))) == 6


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
        ({"k": []}, "needs `k` and `adapt_steps`"),
        ({"arms": {"a": {"protocol": "loud"}}}, "arm a: taxi: protocol"),
        ({"perturbation": {"kind": "river"}}, "`river` means nothing in this world"),
        ({"learning.algorithm": "qmix"}, "needs dqn or a3c"),
    ],
)
def test_a_wrong_study_is_refused_before_any_work(change, message, tiny, tmp_path):
    with pytest.raises(InputError, match=message):
        run_study(load_study(tiny[0], change), tmp_path / "out")
    assert not (tmp_path / "out").exists()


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
    *others, last = jobs_of(load_study(name, short))
    rows, policy = work(others[0])
    assert rows
    assert bool(policy) == (others[0].arm == SHARED)
    assert {row.arm for row in work(last, policy)[0]} == {list(study.arms)[-1]}
