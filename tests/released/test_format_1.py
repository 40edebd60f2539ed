"""What the first release stored still opens whole. Never write `format-1` again: that release made it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import figures, hushfleet

from hushfleet import load_scenario, run
from hushfleet.bags.reader import read_run
from hushfleet.config.loading import dotted
from hushfleet.files import read_yaml
from hushfleet.learning import training
from hushfleet.learning.policy import load_policy
from hushfleet.studies.results import read_results

STORED = Path(__file__).with_name("format-1")
RUNS = ["warehouse", "bases", "taxi"]


@pytest.mark.parametrize("name", RUNS)
def test_a_scenario_keeps_its_values_and_runs(name, tmp_path):
    path = STORED / name / "scenario.yaml"
    scenario = load_scenario(path)
    now = dotted(scenario.model_dump(mode="json"), name)
    then = dotted(read_yaml(path), name)
    for key in then.keys() - {"version", "perturbations"}:
        assert now[key] == then[key], key
    assert run(scenario, tmp_path / "run")["steps"] == then["steps"]


@pytest.mark.parametrize("name", RUNS)
def test_a_bag_gives_the_figures_of_its_summary(name, tmp_path):
    summary = json.loads((STORED / name / "summary.json").read_text())
    report = figures("report", STORED / name, "--out", tmp_path / "page.html", "--csv", tmp_path / "csv")
    assert report["complete"]
    for key in ("steps", "utility", "collisions", "messages", "bytes", "perturbations", "trace_sha256"):
        assert report[key] == summary[key], key
    recording = read_run(STORED / name)
    assert len(recording.radio) == summary["messages"]
    assert recording.maps
    assert bool(recording.plans) == (name != "taxi")
    assert bool(recording.lanes) == (name == "bases")


@pytest.mark.parametrize("learner", ["dqn", "qmix"])
def test_a_policy_drives_a_team(learner, tmp_path):
    policy = STORED / f"{learner}.safetensors"
    assert load_policy(str(policy)).algorithm == learner
    scenario = load_scenario(STORED / f"unfinished-{learner}/scenario.yaml", {"policy": policy, "steps": 30})
    assert run(scenario, tmp_path / "run")["steps"] == 30


@pytest.mark.parametrize("learner", ["dqn", "qmix"])
def test_a_checkpoint_trains_on_to_the_policy_that_the_release_reached(learner, tmp_path):
    folder = shutil.copytree(STORED / f"unfinished-{learner}", tmp_path / "training")
    logged = (folder / "log.jsonl").read_text()
    reached = training.train(load_scenario(folder / "scenario.yaml"), folder, resume=True)["policy"]
    assert (folder / "log.jsonl").read_text().startswith(logged)
    ours, released = load_policy(reached), load_policy(str(STORED / f"{learner}.safetensors"))
    for (weights, _), (expected, _) in zip(ours.layers, released.layers, strict=True):
        np.testing.assert_allclose(weights, expected, atol=2e-3)


def test_a_study_reports_and_grows(tmp_path):
    folder = shutil.copytree(STORED / "study", tmp_path / "study")
    before = (folder / "results.csv").read_text()
    assert figures("report", folder, "--out", tmp_path / "page.html")["seeds"] == 2
    done = hushfleet("study", STORED / "small.yaml", "--out", folder, "--set", "seeds=3", "--workers", "1")
    assert done.returncode == 0, done.stderr
    assert len(read_results(folder).seeds) == 3
    assert (folder / "results.csv").read_text().startswith(before)
