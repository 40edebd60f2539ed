import numpy as np
import pytest

from hushfleet.config.loading import load_scenario
from hushfleet.errors import InputError
from hushfleet.fleet.route_follower import Manoeuvre
from hushfleet.learning.qmix import QmixTrainer
from hushfleet.learning.tasks import task_type
from hushfleet.sim.lockstep_loop import LockstepLoop

SHORT = {"episode_steps": 60, "learning.worlds": 2, "learning.batch": 60}


def goals(scenario):
    return sum(turn.step.utility for turn in LockstepLoop(scenario).turns())


def test_a_network_drives_robots_in_a_run_exactly_as_in_training(tmp_path):
    scenario = load_scenario("aisles", SHORT)
    trainer = QmixTrainer(scenario, np.random.default_rng(0))
    trainer.train_round(0)
    trainer.policy().save(tmp_path / "policy.safetensors")
    in_training = [trainer.evaluate(seed, episodes=1)["goals"] for seed in range(3)]
    keys = SHORT | {"policy": tmp_path / "policy.safetensors", "steps": 60}
    assert [goals(load_scenario("aisles", keys | {"seed": seed})) for seed in range(3)] == in_training
    assert min(in_training) > 0


def test_the_reward_is_progress_so_waiting_earns_less():
    scenario, returns = load_scenario("aisles", SHORT), []
    task = task_type(scenario)(scenario, 2)
    for manoeuvre in (Manoeuvre.FOLLOW, Manoeuvre.WAIT):
        task.reset(0)
        rewards, _, truncated = zip(
            *(task.advance(np.full((2, 6), manoeuvre)) for _ in range(60)), strict=True
        )
        assert np.abs(rewards).max() <= 1
        assert truncated[-1].all() and not np.any(truncated[:-1])
        returns.append(np.sum(rewards))
    assert returns[0] > returns[1] > 0


def test_the_shipped_network_has_learned_something():
    learned, rules, chance = (
        goals(load_scenario("aisles", {"policy": policy, "steps": 600}))
        for policy in ("warehouse", "blueprint", "random")
    )
    assert learned > 0.9 * rules > 1.2 * chance


def test_another_worlds_policy_is_refused():
    with pytest.raises(InputError, match="policy: taxi was trained with world = taxi"):
        LockstepLoop(load_scenario("warehouse", {"policy": "taxi"}))
