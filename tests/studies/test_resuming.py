"""Work goes on only from the inputs that it began with."""

import json
import shutil
import sys
import time
from concurrent.futures import Future
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from hushfleet import shipped
from hushfleet.config.loading import load_scenario
from hushfleet.errors import InputError
from hushfleet.learning import training
from hushfleet.learning.inputs import changed_input, input_digests
from hushfleet.learning.policy import load_policy
from hushfleet.learning.source_files import source_files
from hushfleet.learning.storage import restore, store
from hushfleet.studies.jobs import work
from hushfleet.studies.running import run_study
from hushfleet.studies.study import load_study
from hushfleet.studies.workers import Workers

OPEN, WALLED = "A...A\n.P.P.\n..A..\nA...A\n", "A#..A\n.P#P.\n.#A..\nA...A\n"
SCENARIO = "world: apples\nagents: 2\nsteps: 200\nmap: floor.txt\nepisode_steps: 20\n"
SMALL = {"learning.steps": 1200, "learning.worlds": 2, "learning.hidden": [8], "learning.batch": 8}


@pytest.fixture(autouse=True)
def worked(tmp_path, monkeypatch):
    """The jobs that were done. They run in this process, which is much quicker."""
    done = []

    def submit(job, policy):
        done.append((job.arm, job.seed))
        future = Future()
        future.set_result(work(job, policy))
        return future

    monkeypatch.setattr(
        "hushfleet.studies.running.local_workers", contextmanager(lambda _: (yield Workers(submit, 1)))
    )
    monkeypatch.setattr(training, "EVALUATION_STEPS", 100)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "floor.txt").write_text(OPEN)
    (tmp_path / "own.yaml").write_text(SCENARIO)
    (tmp_path / "study.yaml").write_text("kind: runs\nscenario: own.yaml\narms: {a: {}}\n")
    return done


def study(seeds, out="out", **keys):
    return run_study(load_study("study.yaml", {"seeds": seeds} | keys), out)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_changed_map_is_refused_until_it_is_put_back(tmp_path, worked):
    study(1)
    before = contents(tmp_path / "out")
    (tmp_path / "floor.txt").write_text(WALLED)
    with pytest.raises(InputError, match=r"other contents of `map` \(.*floor\.txt\)"):
        study(2)
    assert contents(tmp_path / "out") == before
    (tmp_path / "floor.txt").write_text(OPEN)
    resumed = study(2)
    assert worked == [("a", 0), ("a", 1)]
    assert resumed.rows == study(2, "whole").rows


def test_a_map_that_only_a_later_arm_names_is_checked(tmp_path):
    arms = {"a": {}, "b": {"map": "other.txt"}}
    (tmp_path / "other.txt").write_text(OPEN)
    study(1, arms=arms)
    (tmp_path / "other.txt").write_text(WALLED)
    with pytest.raises(InputError, match=r"other\.txt"):
        study(2, arms=arms)


@pytest.mark.parametrize(
    ("digests", "message"), [(True, "its `agents` differs"), (False, "`agents` .* may have")]
)
def test_a_scenario_key_that_the_first_arm_overrides_is_checked(tmp_path, digests, message):
    arms = {"a": {"agents": 1}, "b": {}}
    (tmp_path / "own.yaml").write_text("world: apples\nagents: 2\nsteps: 200\n")
    study(1, arms=arms)
    if not digests:
        (tmp_path / "out" / "inputs.json").unlink()
    (tmp_path / "own.yaml").write_text("world: apples\nagents: 1\nsteps: 200\n")
    with pytest.raises(InputError, match=message):
        study(2, arms=arms)


def test_a_map_that_changes_while_the_study_runs_stops_it(tmp_path):
    def edit(done, total):
        if done:
            (tmp_path / "floor.txt").write_text(WALLED)

    with pytest.raises(InputError, match="changed while the study ran"):
        run_study(load_study("study.yaml", {"seeds": 2}), "out", on_progress=edit)
    assert [path.name for path in tmp_path.glob("out/jobs/*")] == ["seed-0-arm-0.csv"]


@pytest.mark.parametrize(
    "keys",
    [{}, {"kind": "resilience", "k": [100], "adapt_steps": 1, "set": SMALL | {"learning.steps": 1}}],
    ids=["runs", "resilience"],
)
def test_a_folder_without_digests_is_checked_by_doing_its_jobs_again(tmp_path, worked, keys):
    study(1, **keys)
    (tmp_path / "out" / "inputs.json").unlink()
    before = contents(tmp_path / "out")
    (tmp_path / "floor.txt").write_text(WALLED)
    with pytest.raises(InputError, match=r"floor\.txt\) may have changed"):
        study(2, **keys)
    assert contents(tmp_path / "out") == before
    (tmp_path / "floor.txt").write_text(OPEN)
    assert study(2, **keys).rows == study(2, "whole", **keys).rows
    worked.clear()
    study(2, **keys)
    assert worked == []


def test_file_times_vouch_for_a_map_only_in_the_folder_where_the_study_ran(tmp_path, worked):
    study(1)
    (tmp_path / "out" / "inputs.json").unlink()
    shutil.copytree(tmp_path / "out", tmp_path / "kept")
    study(2)
    assert worked == [("a", 0), ("a", 1)]
    (tmp_path / "floor.txt").write_text(WALLED)
    time.sleep(1.1)  # TensorBoard's times are whole seconds
    shutil.copytree(tmp_path / "kept", tmp_path / "copy", copy_function=shutil.copy)  # newer than the map
    with pytest.raises(InputError, match="may have changed"):
        study(2, "copy")


def test_an_old_map_that_is_moved_into_place_is_noticed_without_digests(tmp_path):
    for name, text in (("maps", OPEN), ("spare", WALLED)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "floor.txt").write_text(text)
    study(1, map="maps/floor.txt")
    (tmp_path / "out" / "inputs.json").unlink()
    (tmp_path / "maps").rename(tmp_path / "former")
    (tmp_path / "spare").rename(tmp_path / "maps")
    with pytest.raises(InputError, match="may have changed"):
        study(2, map="maps/floor.txt")


def test_a_folder_without_digests_goes_straight_on_with_shipped_files(tmp_path, worked):
    study(1, scenario="taxi", steps=20)
    (tmp_path / "out" / "inputs.json").unlink()
    stored = tmp_path / "out" / "study.yaml"
    stored.write_text(stored.read_text().replace("samples: 1", "samples: 3"))  # once accepted, to no effect
    assert study(2, scenario="taxi", steps=20).seeds == [0, 1]
    assert worked == [("a", 0), ("a", 1)]


@pytest.mark.parametrize(("text", "message"), [("[", "corrupt"), ('{"version": 2}', "format 2 is newer")])
def test_an_unreadable_record_is_refused(tmp_path, text, message):
    study(1)
    (tmp_path / "out" / "inputs.json").write_text(text)
    with pytest.raises(InputError, match=message):
        study(2)


@pytest.mark.parametrize(
    ("keys", "trains", "edited"),
    [
        ({"map": "room.yaml"}, False, "room.yaml"),
        ({"map": "room.yaml"}, False, "room.png"),
        ({"policy": "trained"}, False, "trained/policy.safetensors"),
        ({"policy": "learned"}, False, "learned/robot_1.safetensors"),
        ({"learning.start": "trained/policy.safetensors"}, True, "trained/policy.safetensors"),
        ({"protocol": "own_code:SHARING"}, False, "own_code.py"),
        ({"learning.algorithm": "own_code:Trainer"}, True, "own_helper.py"),
    ],
)
def test_every_kind_of_input_is_noticed(tmp_path, keys, trains, edited):
    (tmp_path / "room.yaml").write_text("image: room.png\n")
    Image.new("L", (4, 4)).save(tmp_path / "room.png")
    load_policy("taxi").save(tmp_path / "trained" / "policy.safetensors")
    for robot in range(2):
        load_policy("taxi").save_robot(tmp_path / "learned", robot)
    (tmp_path / "own_code.py").write_text("import numpy\nfrom own_helper import RATE\n")
    (tmp_path / "own_helper.py").write_text("RATE = 1\n")
    scenario = load_scenario("own.yaml")
    learning = {key.removeprefix("learning."): value for key, value in keys.items() if "." in key}
    scenario = scenario.model_copy(
        update={"learning": scenario.learning.model_copy(update=learning)} if learning else keys
    )
    before = input_digests(scenario, trains)
    assert changed_input(before, input_digests(scenario, trains)) is None
    with (tmp_path / edited).open("ab") as file:
        file.write(b"\n")
    assert changed_input(before, input_digests(scenario, trains)).startswith(f"`{next(iter(keys))}`")


def test_a_users_world_and_the_files_in_its_options_are_checked(tmp_path):
    (tmp_path / "own_world.py").write_text(
        "from mpe2.simple_spread_v4 import parallel_env\n\ndef make(layout):\n    return parallel_env()\n"
    )
    (tmp_path / "own.yaml").write_text("world: own_world:make\nsteps: 5\noptions: {layout: floor.txt}\n")
    study(1)
    for name, key in (("floor.txt", "options"), ("own_world.py", "world")):
        with (tmp_path / name).open("a") as file:
            file.write("\n")
        with pytest.raises(InputError, match=f"other contents of `{key}`"):
            study(2)


def test_a_packages_own_imports_are_followed_and_libraries_are_not(tmp_path):
    sources = {
        "lab/__init__.py": "",
        "lab/world.py": "import os, numpy\nfrom . import rules\nfrom .parts.walls import WALLS\n",
        "lab/rules.py": "from lab import world\nimport hushfleet\n",
        "lab/parts/walls.py": "WALLS = 1\n",
        "lab/unrelated.py": "",
    }
    (tmp_path / "lab" / "parts").mkdir(parents=True)
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    assert set(source_files("lab.world").values()) == {tmp_path / name for name in list(sources)[:-1]}


def test_a_worlds_default_map_counts_as_an_input():
    scenario = load_scenario("taxi").model_copy(update={"map": None})
    assert list(input_digests(scenario, True)["map"]) == [f"shipped:{shipped.locate('maps', 'taxi').name}"]


@pytest.mark.parametrize("digests", [True, False])
def test_a_training_resumes_only_on_the_map_that_it_began_with(tmp_path, monkeypatch, digests):
    def interrupt(row):
        raise KeyboardInterrupt

    scenario, checkpoint = load_scenario("own.yaml", SMALL), tmp_path / "cut" / training.CHECKPOINT
    monkeypatch.setattr(training, "CHECKPOINT_S", 0.0)
    with pytest.raises(KeyboardInterrupt):
        training.train(scenario, "cut", on_round=interrupt)
    arrays, header = restore(checkpoint, "checkpoint")
    assert header["progress"]["steps"] < scenario.learning.steps
    if not digests:
        del header["inputs"]
        store(checkpoint, "checkpoint", arrays, header)
    before = contents(tmp_path / "cut")
    (tmp_path / "floor.txt").write_text(WALLED)
    with pytest.raises(InputError, match=r"`map` \(.*floor\.txt\)"):
        training.train(scenario, "cut", resume=True)
    assert contents(tmp_path / "cut") == before
    (tmp_path / "floor.txt").write_text(OPEN)
    training.train(scenario, "cut", resume=True)
    training.train(scenario, "whole")
    for ours, theirs in zip(load_policy("cut").layers, load_policy("whole").layers, strict=True):
        np.testing.assert_array_equal(ours[0], theirs[0])
    logs = [(tmp_path / name / training.LOG).read_text().splitlines() for name in ("cut", "whole")]
    assert [json.loads(line)["steps"] for line in logs[0]] == [json.loads(line)["steps"] for line in logs[1]]


def test_a_map_that_changes_during_a_training_stops_it(tmp_path):
    with pytest.raises(InputError, match="changed during the training"):
        training.train(
            load_scenario("own.yaml", SMALL),
            "out",
            on_round=lambda _: (tmp_path / "floor.txt").write_text(WALLED),
        )
    assert not (tmp_path / "out" / training.POLICY).exists()
