"""Training independent DQNs in a batch of worlds, under any protocol."""

from functools import partial

import numpy as np

from hushfleet.comms.confusion import confusion
from hushfleet.comms.experience import Experience, stack
from hushfleet.comms.protocols import peers_in, sharing_of
from hushfleet.comms.told import Told
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import epsilon_greedy, masked, schedules, softmax
from hushfleet.learning.dqn import Dqn
from hushfleet.learning.episodes import episode_steps
from hushfleet.learning.independent import IndependentTrainer
from hushfleet.learning.networks import initial_layers
from hushfleet.learning.policy import Layers, Policy
from hushfleet.learning.speakers import CREDIT_WORLDS
from hushfleet.learning.storage import Arrays
from hushfleet.radio.transition_codec import TransitionCodec

ROUND_STEPS = 200
TEMPERATURE = 0.1  # turns scaled values into the probabilities that social influence compares


class DqnTrainer(IndependentTrainer):
    algorithm = "dqn"
    symbol_layer = 0

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        super().__init__(scenario, random)
        self.dqn = Dqn(self.start, self.encode, scenario, self.world, self.learning.device)
        self.network = self.dqn.network
        self._sharing, self._peers = sharing_of(scenario), peers_in(self.world)
        remembers = self._sharing is not None and not self._sharing.repeats
        self._told = [Told(self.world.senses) for _ in range(self.world.agents * remembers)]
        self._codec = TransitionCodec(self.world.senses, self.world.action_count)

    def fresh_layers(self) -> Layers:
        sizes = [self.encode.size, *self.learning.hidden, self.world.action_count]
        return initial_layers(sizes, self.world.agents, self.random)

    def speaker_inputs(self, layers: Layers) -> int:
        return self.encode.size

    def play(self, steps: int | None) -> None:
        """A round lasts until every world has ended an episode, so that late steps are learned from too."""
        world, learning, channel = self.world, self.learning, self.scenario.channel
        shortest = max(ROUND_STEPS, 2 * (channel.window + channel.delay))
        running, in_first_episode = np.ones((2, world.batch), np.bool_)
        window: list[Experience] = []
        for step in episode_steps(self.episode_limit and max(self.episode_limit, shortest)):
            epsilon, rate = (0.0, 0.0) if steps is None else schedules(learning, steps + self.played)
            policy, seen = self.dqn.policy(), self.observe()
            features = self.encode(seen)
            actions = epsilon_greedy(policy.values(features), epsilon, self.random, self.encode.allowed(seen))
            if self.speakers:
                self.speakers.speak(features)
            outcome = self.advance(actions, running)
            ended = outcome.terminated | outcome.truncated
            if steps is None:
                running &= ~ended
                if running.any():
                    continue
                break
            terminated = np.broadcast_to(outcome.terminated, actions.shape)
            lived = Experience(seen, actions, outcome.rewards.T, self.observe(), terminated)
            surprising = [
                memory.remember(lived.pick(agent)) for agent, memory in enumerate(self.dqn.memories)
            ]
            if self.speakers:
                self.speakers.credit(partial(self._respond, policy, lived), lived.rewards, running)
            elif self.scenario.protocol != "none":
                self._share(policy, lived, np.array(surprising), window)
            self.dqn.update(learning.batch, rate, self.random)
            world.reset(ended)
            in_first_episode &= ~ended
            if step >= shortest and not in_first_episode.any():
                break

    def snapshot(self) -> Arrays:
        arrays = super().snapshot()
        for agent, memory in enumerate(self.dqn.memories):
            arrays |= memory.snapshot(f"replay.{agent}")
        for agent, told in enumerate(self._told):
            arrays[f"told.{agent}"] = np.array(sorted(told.keys), np.int64)
        return arrays

    def resume(self, arrays: Arrays) -> None:
        super().resume(arrays)
        for agent, memory in enumerate(self.dqn.memories):
            memory.resume(arrays, f"replay.{agent}")
        for agent, told in enumerate(self._told):
            told.keys = set(arrays[f"told.{agent}"].tolist())

    def _share(
        self, policy: Policy, lived: Experience, surprising: np.ndarray, window: list[Experience]
    ) -> None:
        """Broadcasts are transitions [items, agents, worlds], with a mask of those that are really sent."""
        scenario, size = self.scenario, self._codec.size
        if surprising.any() and scenario.protocol == "surprise":
            self.air.send((lived.pick(np.newaxis), surprising[np.newaxis]), size(1) * surprising)
        if self._sharing:
            window.append(lived)
        if self._sharing and len(window) == scenario.channel.window:
            past = stack(window)
            window.clear()
            q, next_q = (self._values(policy, each) for each in (past.observations, past.next_observations))
            levels = confusion(past, q, next_q, self.learning)
            bandwidth = scenario.channel.bandwidth
            chosen = self._sharing.choose(past, levels, bandwidth, self.random)
            sent = past.pick((chosen, *np.indices(chosen.shape)[1:]))
            wanted = np.broadcast_to(self._peers.any(axis=1)[:, None], chosen.shape).copy()
            for agent, told in enumerate(self._told):
                for world in range(self.world.batch):
                    wanted[:, agent, world] &= told.note(sent.pick(np.s_[:, agent, world]), bandwidth)
            self.air.send((sent, wanted), size(wanted.sum(axis=0)))
        for (sent, mask), reached in self.air.deliver():
            for agent, (links, peers) in enumerate(zip(reached, self._peers, strict=True)):
                self.dqn.memories[agent].remember(heard := sent.pick(mask & (links & peers).T))
                if self._told:
                    self._told[agent].note(heard)

    def _values(self, policy: Policy, seen: np.ndarray) -> np.ndarray:
        return masked(policy.values(self.encode(seen)), self.encode.allowed(seen))

    def _respond(self, policy: Policy, lived: Experience, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        agents, variants, rows, speakers = heard.shape
        lived = lived.pick(np.s_[:, np.newaxis, :CREDIT_WORLDS])
        seen = np.repeat(lived.observations, variants, axis=1)
        seen[..., -speakers:] = heard
        q = self._values(policy, seen.reshape(agents, variants * rows, -1)).reshape(
            agents, variants, rows, -1
        )
        next_q = self._values(policy, lived.next_observations[:, 0])[:, np.newaxis]
        log_policy = np.log(softmax(q * policy.reward_scale / TEMPERATURE) + 1e-30)
        return log_policy, confusion(lived, q, next_q, self.learning)
