"""Action masks, and agents whose spaces differ."""

import numpy as np
import pytest
from own_worlds import Doors, Trio

import hushfleet
from hushfleet.config.loading import scenario_from
from hushfleet.errors import InputError
from hushfleet.learning.acting import epsilon_greedy
from hushfleet.learning.training import make_trainer
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.sim.team import Team

QUICK = {"worlds": 8, "hidden": [16], "batch": 64, "replay": 2000, "gamma": 0.5, "rate": 0.01, "steps": 6000}


def trained(world, folder, learning=(), **keys):
    scenario = scenario_from(
        {"world": f"own_worlds:{world}", "learning": QUICK | dict(learning)} | keys, "test"
    )
    trainer, steps = make_trainer(scenario, np.random.default_rng(0)), 0
    while steps < scenario.learning.steps:
        steps, _ = trainer.train_round(steps)
    trainer.policy().save(folder / "policy.safetensors")
    return scenario.model_copy(update={"policy": str(folder), "steps": 600}), trainer


def test_exploration_is_even_over_the_allowed_actions():
    allowed = np.tile([False, True, False, True, True, False], (30_000, 1))
    picked = epsilon_greedy(np.zeros(allowed.shape), 1.0, np.random.default_rng(0), allowed)
    assert np.bincount(picked, minlength=6) / len(picked) == pytest.approx(allowed[0] / 3, abs=0.01)


@pytest.mark.parametrize("mask_in", ["observation", "info"])
@pytest.mark.parametrize("algorithm", ["dqn", "qmix", "a3c"])
def test_a_team_picks_the_best_open_door(algorithm, mask_in, tmp_path):
    scenario, _ = trained("Doors", tmp_path, {"algorithm": algorithm}, options={"mask_in": mask_in})
    steps = [turn.step for turn in LockstepLoop(scenario).turns()]
    assert all((step.rewards == step.actions).all() for step in steps)  # so the world replaced none
    assert np.mean([step.utility for step in steps]) == pytest.approx(5 / 3, abs=0.08)
    env, team = Doors(mask_in), Team(scenario)
    observations, infos = env.reset(seed=0)
    while env.agents:
        observations, *_, infos = env.step(team.act(observations, infos))


def test_learning_targets_leave_out_masked_actions(tmp_path):
    _, trainer = trained(
        "Doors", tmp_path, {"steps": 16_000, "exploration": 0.5}, options={"mask_in": "info"}
    )
    values = trainer.policy().values(np.array([[[1, 0]]] * 2, np.float32))
    # The future is worth 5/3 at this discount, and would be worth 2 with every door open.
    assert values.mean(axis=(0, 1)) == pytest.approx(np.arange(3) + 5 / 3, abs=0.12)


def test_a_random_team_keeps_to_the_mask():
    steps = [turn.step for turn in LockstepLoop(scenario_from({"world": "own_worlds:Doors"}, "test")).turns()]
    assert all((step.rewards == step.actions).all() for step in steps)


def test_unlike_agents_keep_to_their_own_actions_and_transitions(tmp_path):
    scenario, trainer = trained("Trio", tmp_path, protocol="full")
    for memory, sources, actions in zip(trainer.dqn.memories, ([0, 1], [0, 1], [2]), (2, 2, 4), strict=True):
        seen, taken, *_ = memory.replay.columns()
        assert np.unique(seen[:, :3].argmax(axis=1)).tolist() == sources and taken.max() == actions - 1
    turns = list(LockstepLoop(scenario).turns())
    assert {each.sender for turn in turns for each in turn.broadcasts} == {0, 1}
    assert Team(scenario).act(Trio().reset()[0]) == {"a": 2, "b": 2, "c": 4}


def test_sharing_is_refused_where_nobody_could_learn_from_it():
    keys = {"world": "mpe2.simple_speaker_listener_v4:parallel_env", "protocol": "mandatory"}
    with pytest.raises(InputError, match="no two agents have the same spaces"):
        make_trainer(scenario_from(keys, "test"), np.random.default_rng(0))


@pytest.mark.parametrize("algorithm", ["dqn", "qmix"])
def test_a_checkpoint_from_before_masks_trains_on(algorithm, tmp_path):
    scenario, trainer = trained("Trio", tmp_path, {"algorithm": algorithm, "steps": 1})
    old = trainer.snapshot()
    if algorithm == "qmix":
        del old["replay.6"]
        old["replay.counts"][1] = 6
    else:
        old |= {key: old[key][:, :3] for key in (f"replay.{i}.{j}" for i in range(3) for j in (0, 3))}
    resumed = make_trainer(scenario, np.random.default_rng(0))
    resumed.resume(old)
    assert resumed.train_round(1)[0] > 1


def test_environments_pass_the_mask_on(tmp_path):
    (path := tmp_path / "trio.yaml").write_text("world: own_worlds:Trio")
    masks = [[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 1]]
    assert [
        info["action_mask"].tolist() for info in hushfleet.parallel_env(path).reset()[1].values()
    ] == masks
    assert hushfleet.batch_env(path).reset()[1]["action_mask"].tolist() == [masks]
