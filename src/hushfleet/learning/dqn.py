"""Independent double DQNs, one for each agent, with stacked weights so that they update in one pass."""

from dataclasses import replace

import numpy as np
import torch

from hushfleet.comms.experience import Experience, stack
from hushfleet.config.scenario import Scenario
from hushfleet.learning.features import Encoder
from hushfleet.learning.memory import Memory
from hushfleet.learning.networks import Trainable, forward, mask, open_device
from hushfleet.learning.policy import Policy
from hushfleet.worlds.base import World


class Dqn:
    """The same object trains a whole team, and lets one robot go on learning as a team of one."""

    def __init__(
        self, policy: Policy, encode: Encoder, scenario: Scenario, world: World, device: str
    ) -> None:
        learning = scenario.learning
        self._start = policy
        self._encode = encode
        self._learning = learning
        self._device = open_device(device)
        agents = len(policy.layers[0][0])
        self.network = Trainable(policy.layers, self._device)
        self.memories = [Memory(scenario, world, sharers=agents) for _ in range(agents)]

    def policy(self) -> Policy:
        return replace(self._start, layers=self.network.arrays())

    def update(self, batch: int, rate: float, random: np.random.Generator) -> None:
        errors = self.learn(stack([memory.sample(batch, random) for memory in self.memories]), rate)
        if self._learning.prioritised:
            for memory, own in zip(self.memories, errors.cpu().numpy(), strict=True):
                memory.note_errors(own)

    def learn(self, sample: Experience, rate: float) -> torch.Tensor:
        """One gradient step on transitions [agents, rows]. Returns their errors."""
        going_on = (self._learning.gamma * ~sample.terminated).astype(np.float32)
        before, after, actions, rewards, discounts = (
            torch.as_tensor(array, device=self._device)
            for array in (
                self._encode(sample.observations),
                self._encode(sample.next_observations),
                sample.actions.astype(np.int64)[..., None],
                sample.rewards[..., None] * np.float32(self._start.reward_scale),
                going_on[..., None],
            )
        )
        network = self.network
        with torch.no_grad():
            allowed = self._encode.allowed(sample.next_observations)
            best = mask(forward(network.layers, after), allowed).argmax(dim=-1, keepdim=True)
            targets = torch.addcmul(rewards, discounts, forward(network.target, after).gather(-1, best))
        values = forward(network.layers, before).gather(-1, actions)
        # A sum over agents, so that each one's gradient is what it would be alone.
        loss = (values - targets).square().sum() / values.shape[1]
        network.descend(loss, rate, self._learning.target_rate)
        return (targets - values.detach())[..., 0]
