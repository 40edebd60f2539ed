"""A robot with a DQN of its own. It broadcasts transitions or symbols, and can keep learning."""

from pathlib import Path

import numpy as np

from hushfleet.agents.message_policy import MessagePolicy
from hushfleet.agents.roles import Decision, Robot, robot_random
from hushfleet.comms.confusion import confusion
from hushfleet.comms.experience import Experience, pack, stack, unpack
from hushfleet.comms.protocols import peers_in, sharing_of
from hushfleet.comms.told import Told
from hushfleet.config.extras import require_learn
from hushfleet.config.output_folder import LEARNED
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import masked
from hushfleet.learning.features import Encoder
from hushfleet.learning.policy import Policy
from hushfleet.learning.rehearsal import rehearse
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Observation
from hushfleet.worlds.base import IDLE, World


class DqnRobot(Robot):
    """With no policy it acts at random, learns nothing, and expects no reward."""

    def __init__(self, scenario: Scenario, index: int, world: World, team: Policy | None) -> None:
        self._scenario, self._index = scenario, index
        self._senses, self._action_count = world.senses, world.action_count
        self._peers = peers_in(world)[index]
        # Transitions are of no use to teammates whose spaces differ.
        self._sharing = sharing_of(scenario) if self._peers.any() or world.agents == 1 else None
        self._told = Told(world.senses) if self._sharing and not self._sharing.repeats else None
        self._random = robot_random(scenario, index)
        policy = team.of_robot(index) if team else None
        self._message_policy = (
            MessagePolicy(scenario, index, policy.speaker, self._random)
            if policy and policy.speaker
            else None
        )
        self._encode = Encoder(world.senses, speakers=scenario.agents if self._message_policy else 0)
        self._exploration = 0.0 if policy else 1.0
        self.learner = None
        if team and policy and scenario.learning.online:
            require_learn("`learning.online`", "torch")
            from hushfleet.learning.dqn import Dqn

            self.learner = Dqn(policy, self._encode, scenario, world, device="cpu")
            policy = self.learner.policy()
            self._exploration = scenario.learning.online_exploration
            if world.senses.has_cell:
                self.learner.memories[0].remember(rehearse(scenario, team, index, self._random))
        self._policy = policy
        self._step = -2
        self._seen = self._features = np.empty(0)
        self._values = np.zeros(world.action_count, np.float32)
        self._confusion = 0.0
        self._window: list[tuple[Experience, float]] = []
        self._surprise: Experience | None = None

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        before, values_before = self._seen, self._values
        follows = observation.step == self._step + 1 and observation.last_action != IDLE
        self._step, self._confusion, self._surprise = observation.step, 0.0, None
        self._seen = observation.values.astype(self._senses.dtype)
        if self._message_policy:
            self._seen = self._message_policy.listen(self._step, self._seen, heard)
        if self._policy:
            self._features = self._encode(self._seen[None, None])
            self._values = masked(self._policy.values(self._features)[0, 0], self._encode.allowed(self._seen))
        if follows:
            self._remember(observation, before, values_before)
        for broadcast in heard if self.learner or self._told else ():
            if len(broadcast.transitions.actions) and self._peers[broadcast.sender]:
                transitions = unpack(broadcast.transitions, self._senses)
                if self.learner:
                    self.learner.memories[0].remember(transitions)
                if self._told:
                    self._told.note(transitions)
        if self.learner:
            memory, learning = self.learner.memories[0], self._scenario.learning
            if len(memory) >= learning.online_batch and self._step % learning.online_every == 0:
                for _ in range(learning.online_updates):
                    self.learner.update(learning.online_batch, learning.online_rate, self._random)

    def act(self) -> Decision:
        explores = self._exploration and self._random.random() < self._exploration
        if not explores:
            action = self._values.argmax()
        elif (allowed := self._encode.allowed(self._seen)) is None:
            action = self._random.integers(self._action_count)
        else:
            action = self._random.choice(np.flatnonzero(allowed))
        return Decision(int(action), self._broadcast(), self._confusion)

    def keep(self, folder: Path) -> None:
        if self.learner:
            self.learner.policy().save_robot(folder / LEARNED, self._index)

    def _remember(self, observation: Observation, before: np.ndarray, values_before: np.ndarray) -> None:
        after, values_after = self._seen, self._values
        if observation.terminated or observation.truncated:
            after = after.copy()
            after[: len(observation.final_values)] = observation.final_values
            if self._policy:
                values_after = self._policy.values(self._encode(after[None, None]))[0, 0]
                values_after = masked(values_after, self._encode.allowed(after))
        reward, terminated = np.array(observation.reward, np.float32), np.array(observation.terminated)
        lived = Experience(before, np.array(observation.last_action), reward, after, terminated)
        self._confusion = float(confusion(lived, values_before, values_after, self._scenario.learning))
        if self.learner and self.learner.memories[0].remember(lived.pick(np.newaxis))[0]:
            self._surprise = lived
        if self._sharing:
            self._window.append((lived, self._confusion))

    def _broadcast(self) -> Broadcast | None:
        if self._message_policy:
            return self._message_policy.speak(self._step, self._features)
        if self._surprise and self._scenario.protocol == "surprise":
            return Broadcast(self._index, self._step, pack(self._surprise.pick(np.newaxis)))
        if not self._sharing or len(self._window) < self._scenario.channel.window:
            return None
        lived, levels = zip(*self._window, strict=True)
        self._window = []
        past, bandwidth = stack(lived), self._scenario.channel.bandwidth
        sent = past.pick(self._sharing.choose(past, np.array(levels), bandwidth, self._random))
        if self._told:
            sent = sent.pick(self._told.note(sent, bandwidth))
        return Broadcast(self._index, self._step, pack(sent)) if len(sent.actions) else None
