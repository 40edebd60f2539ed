"""A robot with an A3C policy, and perhaps a message policy."""

import numpy as np

from hushfleet.agents.message_policy import MessagePolicy
from hushfleet.agents.roles import Decision, Robot, robot_random
from hushfleet.comms.confusion import reward_error
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import sample, softmax
from hushfleet.learning.actors import LstmActor
from hushfleet.learning.features import Encoder
from hushfleet.learning.policy import Policy
from hushfleet.learning.recurrent import Thought
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Observation
from hushfleet.worlds.base import IDLE, World


class A3cRobot(Robot):
    def __init__(self, scenario: Scenario, index: int, world: World, team: Policy) -> None:
        self._policy = policy = team.of_robot(index)
        self._learning, self._dtype = scenario.learning, world.senses.dtype
        self._random = robot_random(scenario, index)
        self._message_policy = (
            MessagePolicy(scenario, index, policy.speaker, self._random) if policy.speaker else None
        )
        encode = Encoder(world.senses, speakers=scenario.agents if self._message_policy else 0)
        self._think = LstmActor(policy, world.senses, encode)
        self._step, self._episode = -2, -1

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        self._confusion = 0.0
        if observation.step == self._step + 1 and observation.last_action != IDLE:
            expected = self._thought.rewards.numpy()[0, 0] / self._policy.reward_scale
            reward, action = np.array(observation.reward), np.array(observation.last_action)
            self._confusion = float(reward_error(reward, expected, action, self._learning))
        if observation.episode != self._episode:
            self._think.forget()
        self._step, self._episode = observation.step, observation.episode
        seen: np.ndarray = observation.values.astype(self._dtype)
        self._thought: Thought = self._think(
            self._message_policy.listen(self._step, seen, heard) if self._message_policy else seen
        )

    def act(self) -> Decision:
        action = int(sample(softmax(self._thought.logits.numpy()[0, 0]), self._random))
        broadcast = (
            self._message_policy.speak(self._step, self._thought.hidden.numpy())
            if self._message_policy
            else None
        )
        return Decision(action, broadcast, self._confusion)
