"""`learning.device: cuda`, where there is a GPU."""

import numpy as np
import pytest
import torch

from hushfleet import load_scenario
from hushfleet.learning.training import make_trainer, train
from hushfleet.sim.lockstep_loop import LockstepLoop

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")
SMALL = {"learning.worlds": 8, "episode_steps": 20}
NARROW = {"learning.hidden": [16], "learning.batch": 50}
CASES = [
    ("taxi", NARROW | {"protocol": "mandatory"}),
    ("taxi", NARROW | {"protocol": "emergent-self"}),
    ("spread", NARROW),
    ("spread", NARROW | {"learning.recurrent": True}),
    ("spread", NARROW | {"sensing": "full", "priors": False}),
    ("lone", NARROW),
    ("harvest-small", {}),
    ("cleanup-small", {"protocol": "influence"}),
]


@pytest.mark.parametrize(("name", "keys"), CASES)
def test_a_gpu_makes_the_gradients_that_the_cpu_does(name, keys):
    averages = []
    for device in ("cpu", "cuda"):
        # At this rate the weights hardly move, so both play the same episodes.
        scenario = load_scenario(name, SMALL | keys | {"learning.device": device, "learning.rate": 1e-9})
        trainer = make_trainer(scenario, np.random.default_rng(0))
        trainer.train_round(0)
        averages.append(trainer.snapshot()["mean"])
    assert np.linalg.norm(averages[0] - averages[1]) < 0.05 * np.linalg.norm(averages[0])


@pytest.mark.parametrize(("name", "keys"), CASES)
def test_a_policy_trained_on_a_gpu_resumes_and_runs(name, keys, tmp_path, monkeypatch):
    monkeypatch.setattr("hushfleet.learning.training.EVALUATION_STEPS", 100)
    scenario = load_scenario(name, SMALL | keys | {"learning.device": "cuda", "learning.steps": 400})
    train(scenario, tmp_path)
    before = (tmp_path / "policy.safetensors").read_bytes()
    train(scenario, tmp_path, resume=True)
    assert (tmp_path / "policy.safetensors").read_bytes() == before
    assert (
        len(list(LockstepLoop(scenario.model_copy(update={"policy": str(tmp_path), "steps": 5})).turns()))
        == 5
    )
