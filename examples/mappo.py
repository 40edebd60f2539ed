"""Trains MAPPO with TorchRL on blind `spread` with epistemic priors, and runs the result on ROS nodes.

pip install torchrl
python examples/mappo.py runs/mappo
"""

import argparse
import json
import subprocess
import sys
import warnings
from pathlib import Path

import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import hushfleet
from hushfleet.wrappers import Priors, export_policy

STEPS_A_ROUND, EPOCHS, BATCH, EPISODE = 1000, 5, 200, 25
OBSERVATION, LOGITS, ACTION, REWARD, VALUE, DONE, TERMINATED = (
    ("agent", name) for name in ("observation", "logits", "action", "reward", "value", "done", "terminated")
)


def perceptron(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, outputs)
    )


class CentralCritic(nn.Module):
    """Each agent's value, from the observations of all."""

    def __init__(self, agents, inputs):
        super().__init__()
        self.network = perceptron(agents * inputs, agents)

    def forward(self, observations):
        return self.network(observations.flatten(-2)).unsqueeze(-1)


def train(world, rounds):
    """Returns the network that all agents share."""
    env = PettingZooWrapper(world, seed=2**32)
    agents, inputs = env.observation_spec[OBSERVATION].shape
    network = perceptron(inputs, world.action_space("agent_0").n)
    actor = ProbabilisticActor(
        TensorDictModule(network, [OBSERVATION], [LOGITS]),
        in_keys=[LOGITS],
        out_keys=[ACTION],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(CentralCritic(agents, inputs), [OBSERVATION], [VALUE])
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True, normalize_advantage_exclude_dims=[-2])
    loss.set_keys(action=ACTION, reward=REWARD, value=VALUE, done=DONE, terminated=TERMINATED)
    loss.make_value_estimator(ValueEstimators.GAE, gamma=0.8, lmbda=0.5)
    optimiser = torch.optim.Adam(loss.parameters(), 1e-3)
    for number in range(rounds):
        with torch.no_grad():
            played = env.rollout(STEPS_A_ROUND, actor, break_when_any_done=False)
            loss.value_estimator(played, params=loss.critic_network_params)
        for _ in range(EPOCHS):
            for rows in torch.randperm(STEPS_A_ROUND).split(BATCH):
                terms = loss(played[rows])
                optimiser.zero_grad()
                (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
                optimiser.step()
        print(f"round {number}: {EPISODE * played['next', *REWARD].mean():.1f}", file=sys.stderr)
    return network


@torch.no_grad()
def greedy_return(world, network, episodes):
    """Per agent, in the episodes that a run of seed 0 has."""
    total = 0.0
    for episode in range(episodes):
        observations, _ = world.reset(seed=None if episode else 0)
        while world.agents:
            actions = {name: int(network(torch.tensor(seen)).argmax()) for name, seen in observations.items()}
            observations, rewards, *_ = world.step(actions)
            total += sum(rewards.values()) / len(rewards)
    return total / episodes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="a folder for the policy and the run")
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "PettingZoo in TorchRL")
    torch.manual_seed(0)
    world = Priors(hushfleet.parallel_env("spread", sensing="none"))
    network, policy = train(world, options.rounds), options.out / "policy.safetensors"
    export_policy(world, network, policy)
    command = [Path(sys.executable).with_name("hushfleet"), "run", "spread", "--set", f"policy={policy}"]
    done = subprocess.run(
        [*command, "--out", options.out / "run", "--json"], stdout=subprocess.PIPE, check=True
    )
    figures = json.loads(done.stdout)
    print(f"Return per agent in PettingZoo: {greedy_return(world, network, figures['steps'] // EPISODE):.1f}")
    print(f"Return per agent on the nodes: {EPISODE * figures['utility'] / figures['steps']:.1f}")


if __name__ == "__main__":
    main()
