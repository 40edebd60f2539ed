"""A robot with a DQN of its own. It broadcasts transitions, and learns from its own and its teammates'."""

import numpy as np

from hushfleet.comms.confusion import confusion
from hushfleet.comms.experience import Experience, pack, stack, unpack
from hushfleet.comms.sharing import RANKINGS, choose
from hushfleet.knowledge import Blueprint, Broadcast, Knowledge
from hushfleet.learning.features import Encoder
from hushfleet.learning.policy import Policy
from hushfleet.records import Observation
from hushfleet.scenario import Scenario
from hushfleet.team.roles import Decision, Robot
from hushfleet.worlds.base import IDLE, World

_ROBOT_STREAM = 2


class SharingRobot(Robot):
    """With no policy it acts at random, learns nothing, and expects no reward."""

    def __init__(self, scenario: Scenario, index: int, world: World, policy: Policy | None) -> None:
        self._scenario, self._index = scenario, index
        self._senses, self._action_count = world.senses, world.action_count
        self._encode = Encoder(world.senses)
        self._random = np.random.default_rng([scenario.seed, _ROBOT_STREAM, index])
        self._exploration = 0.0 if policy else 1.0
        self.learner = None
        if policy and scenario.learning.online:
            from hushfleet.learning.dqn import Dqn  # only a robot that learns pays for torch

            self.learner = Dqn(policy, self._encode, scenario.learning.model_copy(update={"device": "cpu"}))
            policy = self.learner.policy()
            self._exploration = scenario.learning.online_exploration
        self._policy = policy
        self._step = -2
        self._seen = np.empty(0)
        self._values = np.zeros(world.action_count, np.float32)
        self._confusion = 0.0
        self._window: list[tuple[Experience, float]] = []

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        before, values_before = self._seen, self._values
        follows = observation.step == self._step + 1 and observation.last_action != IDLE
        self._step = observation.step
        self._seen = observation.values.astype(self._senses.dtype)
        self._values = self._evaluate(self._seen)
        self._confusion = 0.0
        if follows:
            self._remember(observation, before, values_before)
        if self.learner:
            replay, learning = self.learner.replays[0], self._scenario.learning
            for broadcast in heard:
                if told := unpack(broadcast.transitions, self._senses, self._action_count):
                    replay.add(told)
            if len(replay) >= learning.online_batch and self._step % learning.online_every == 0:
                self.learner.update(learning.online_batch, learning.online_rate, self._random)

    def plan_request(self) -> Knowledge | None:
        return None

    def adopt(self, blueprint: Blueprint) -> None:
        raise NotImplementedError("this robot asks for no blueprint")

    def act(self) -> Decision:
        explores = self._exploration and self._random.random() < self._exploration
        action = self._random.integers(self._action_count) if explores else self._values.argmax()
        return Decision(int(action), self._broadcast(), self._confusion)

    def _evaluate(self, seen: np.ndarray) -> np.ndarray:
        return self._policy.values(self._encode(seen[None, None]))[0, 0] if self._policy else self._values

    def _remember(self, observation: Observation, before: np.ndarray, values_before: np.ndarray) -> None:
        after, values_after = self._seen, self._values
        if observation.terminated or observation.truncated:
            after = observation.final_values.astype(self._senses.dtype)
            values_after = self._evaluate(after)
        reward, terminated = np.array(observation.reward, np.float32), np.array(observation.terminated)
        lived = Experience(before, np.array(observation.last_action), reward, after, terminated)
        self._confusion = float(confusion(lived, values_before, values_after, self._scenario.learning))
        if self.learner:
            self.learner.replays[0].add(lived.pick(np.newaxis))
        if self._scenario.protocol in RANKINGS:
            self._window.append((lived, self._confusion))

    def _broadcast(self) -> Broadcast | None:
        if len(self._window) < self._scenario.channel.window:
            return None
        lived, levels = zip(*self._window, strict=True)
        self._window = []
        chosen = stack([lived[index] for index in choose(self._scenario, np.array(levels), self._random)])
        return Broadcast(self._index, self._step, pack(chosen))
