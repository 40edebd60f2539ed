import json

import numpy as np
import pytest
from commands import figures, hushfleet, settings

from hushfleet import load_scenario, run
from hushfleet.errors import InputError
from hushfleet.learning import training
from hushfleet.learning.storage import restore, store

SMALL = {"learning.worlds": 8, "learning.hidden": [16], "learning.batch": 50, "learning.replay": 2000}
DQN = SMALL | {"learning.steps": 6400}
CASES = {
    "taxi": DQN,
    "taxi surprise": DQN | {"protocol": "surprise"},
    "apples influence": DQN | {"protocol": "influence", "channel.delay": 1, "channel.loss": 0.2},
    "spread": SMALL | {"learning.steps": 800},
    "spread gru": SMALL | {"learning.steps": 800, "learning.recurrent": True},
    "harvest-small": {
        "learning.worlds": 8,
        "learning.steps": 800,
        "episode_steps": 25,
        "protocol": "emergent-self",
    },
}


@pytest.fixture(autouse=True)
def short_evaluation(monkeypatch):
    monkeypatch.setattr(training, "EVALUATION_STEPS", 250)


@pytest.mark.parametrize("name", CASES)
def test_an_interrupted_training_resumes_to_the_uninterrupted_result(name, tmp_path, monkeypatch):
    scenario = load_scenario(name.split()[0], CASES[name])
    whole = training.train(scenario, tmp_path / "whole")
    monkeypatch.setattr(training, "CHECKPOINT_S", 0.0)
    rounds = []

    def interrupt(row):
        rounds.append(row)
        monkeypatch.setattr(training, "CHECKPOINT_S", 0.0 if len(rounds) < 2 else np.inf)
        if len(rounds) == 3:  # one round past the last checkpoint
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.train(scenario, tmp_path / "cut", on_round=interrupt)
    resumed = training.train(scenario, tmp_path / "cut", resume=True)
    assert resumed["return_per_agent"] == whole["return_per_agent"]
    assert (tmp_path / "cut" / training.POLICY).read_bytes() == (
        tmp_path / "whole" / training.POLICY
    ).read_bytes()
    whole_log, cut_log = (
        [
            json.loads(line) | {"cpu_s": 0}
            for line in (tmp_path / folder / training.LOG).read_text().splitlines()
        ]
        for folder in ("whole", "cut")
    )
    assert cut_log == whole_log
    deployed = scenario.model_copy(update={"policy": resumed["policy"], "steps": 30})
    assert run(deployed, tmp_path / "run")["steps"] == 30


def test_qmix_learns_spread_from_the_command_line_and_its_policy_runs(tmp_path):
    keys = {"sensing": 0.5}
    trained = figures("train", "spread", "--out", tmp_path / "t", *settings(learning__steps=200_000, **keys))
    assert trained["return_per_agent"] > -14  # standing still returns -24
    ran = figures(
        "run", "spread", "--no-ros", *settings(policy=trained["policy"], steps=5000, **keys), cwd=tmp_path
    )
    assert ran["utility"] / 200 == pytest.approx(trained["return_per_agent"], abs=1.0)


def test_a_users_pettingzoo_world_trains_with_both_learners(tmp_path):
    (tmp_path / "own.yaml").write_text("world: mpe2.simple_spread_v4:parallel_env\nsteps: 30\n")
    for algorithm in ("dqn", "qmix"):
        keys = SMALL | {"learning.steps": 400, "learning.algorithm": algorithm}
        trained = training.train(load_scenario(tmp_path / "own.yaml", keys), tmp_path / algorithm)
        assert -80 < trained["return_per_agent"] < -5
        scenario = load_scenario(tmp_path / "own.yaml", {"policy": trained["policy"]})
        assert run(scenario, tmp_path / f"{algorithm}-run")["steps"] == 30


def test_a_training_folder_is_never_overwritten_or_mixed_up(tmp_path):
    scenario = load_scenario("spread", CASES["spread"])
    training.train(scenario, tmp_path)
    with pytest.raises(InputError, match="already holds files"):
        training.train(scenario, tmp_path)
    with pytest.raises(InputError, match="another `seed`"):
        training.train(scenario.model_copy(update={"seed": 1}), tmp_path, resume=True)
    checkpoint = tmp_path / training.CHECKPOINT
    arrays, header = restore(checkpoint, "checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-20] + bytes(range(20)))
    with pytest.raises(InputError, match=r"checkpoint\.safetensors: corrupt"):
        training.train(scenario, tmp_path, resume=True)
    store(checkpoint, "checkpoint", arrays, header | {"version": 99})
    with pytest.raises(InputError, match="format 99 is newer"):
        training.train(scenario, tmp_path, resume=True)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"checkpoint\.safetensors: corrupt"):
        training.train(scenario, tmp_path, resume=True)


def test_a_missing_gpu_is_named(tmp_path):
    done = hushfleet("train", "taxi", "--out", tmp_path / "t", *settings(learning__device="cuda:99"))
    assert done.returncode == 2
    assert "learning.device" in done.stderr
    assert not (tmp_path / "t").exists()
