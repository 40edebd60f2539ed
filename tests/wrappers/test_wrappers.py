import subprocess
import sys
from pathlib import Path

import pytest
import torch
from own_worlds import Doors
from pettingzoo.test import parallel_api_test, parallel_seed_test
from signalling import Signalling

import hushfleet
from hushfleet.errors import InputError
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.wrappers import Priors, Radio, export_policy


def blind():
    return hushfleet.parallel_env("spread", sensing="none")


@pytest.mark.parametrize(
    "make",
    [
        lambda: Priors(blind()),
        lambda: Radio(Priors(blind()), symbols=3, loss=0.3, delay=1, range=1.0),
        lambda: Radio(hushfleet.parallel_env("taxi"), symbols=2, link="lora-sf7"),
    ],
)
def test_they_conform(make):
    parallel_api_test(make(), num_cycles=60)
    parallel_seed_test(make, num_cycles=30)


@pytest.mark.parametrize(("loss", "won"), [(0.0, 19), (1.0, 9.5)])
def test_a_scripted_team_wins_the_signalling_game_unless_all_is_lost(loss, won):
    env, earned = Radio(Signalling(), symbols=2, loss=loss, byte_cost=0.01), []
    for seed in range(40):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            actions = {"seer": 2 * (1 + seen["seer"][:2].argmax()), "guesser": seen["guesser"][3:].argmax()}
            seen, rewards, _, _, infos = env.step(actions)
            earned.append(rewards["guesser"])
            assert (infos["seer"]["bytes"], infos["guesser"]["bytes"]) == (9, 0)
            assert round(rewards["seer"] + 0.09, 9) in (0, 1)
    assert sum(earned) / 40 == pytest.approx(won, abs=0.9)


def test_payloads_come_late_and_cost_their_frames():
    env, heard = Radio(Signalling(), delay=2, jamming=[[1, 2]]), []
    env.reset(seed=0)
    for step in range(5):
        env.send("seer", bytes([step]) * 300)
        infos = env.step({"seer": 0, "guesser": 0})[4]
        assert infos["seer"]["bytes"] == 300 + 2 * 8 and not env.received("seer")
        heard.append([(sender, payload[0]) for sender, payload in env.received("guesser")])
    assert heard == [[], [], [("seer", 0)], [], [("seer", 2)]]


def test_a_mask_covers_every_symbol():
    env = Radio(Doors(), symbols=2)
    assert env.reset(seed=0)[1]["a"]["action_mask"].tolist() == 3 * env.unwrapped.mask.tolist()


@pytest.mark.parametrize("keys", [{"loss": 2}, {"window": 3}, {"symbols": 256}, {"range": 1}])
def test_bad_radio_keys_are_named(keys):
    with pytest.raises(InputError, match=next(iter(keys))):
        Radio(Signalling(), **keys)


@pytest.mark.parametrize(("world", "priors", "shared"), [("spread", True, True), ("taxi", False, False)])
def test_robots_act_as_the_exported_networks_do(world, priors, shared, tmp_path):
    env = Priors(blind()) if priors else hushfleet.parallel_env(world)
    size, actions = env.observation_space("agent_0").shape[0], env.action_space("agent_0").n
    torch.manual_seed(0)
    networks = [
        torch.nn.Sequential(torch.nn.Linear(size, 32), torch.nn.ReLU(), torch.nn.Linear(32, actions))
        for _ in env.possible_agents
    ]
    export_policy(env, networks[0] if shared else networks, path := tmp_path / "new" / "policy.safetensors")
    keys = {"policy": path, "steps": 25, "seed": 4, "protocol": "none", "learning.online": False}
    seen, _ = env.reset(seed=4)
    for turn in LockstepLoop(hushfleet.load_scenario(world, keys)).turns():
        inputs = [torch.tensor(own).float() for own in seen.values()]
        chosen = [int(networks[0 if shared else i](own).argmax()) for i, own in enumerate(inputs)]
        assert turn.step.actions.tolist() == chosen
        seen = env.step(dict(zip(seen, chosen, strict=True)))[0]
    networks[0][1] = torch.nn.Tanh()
    with pytest.raises(InputError, match="ReLU"):
        export_policy(env, networks[0], path)


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
def test_torchrl_takes_the_infos_when_a_perturbation_fires():
    from torchrl.envs import PettingZooWrapper

    env = hushfleet.parallel_env("taxi", perturbations=[{"kind": "wall", "k": 100, "step": 3}])
    played = PettingZooWrapper(Radio(env, symbols=2), seed=0).rollout(6)
    assert played["next", "agent", "info", "perturbations"][:, 0].tolist() == [0, 0, 1, 0, 0, 0]


def test_mappo_trains_with_torchrl_and_runs_on_agent_nodes(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "mappo.py"
    done = subprocess.run(
        [sys.executable, example, tmp_path, "--rounds", "2"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    in_pettingzoo, on_nodes = (float(line.split()[-1]) for line in done.stdout.splitlines())
    assert on_nodes == pytest.approx(in_pettingzoo, abs=0.2)
    assert len({line.split()[-1] for line in done.stderr.splitlines() if line.startswith("round")}) == 2
