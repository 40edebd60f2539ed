"""Training independent DQNs in a batch of worlds, sharing transitions by the scenario's protocol."""

import numpy as np

from hushfleet.comms.confusion import confusion
from hushfleet.comms.experience import Experience, stack
from hushfleet.comms.sharing import RANKINGS, choose
from hushfleet.errors import InputError
from hushfleet.learning.acting import epsilon_greedy, schedules
from hushfleet.learning.dqn import Dqn
from hushfleet.learning.features import Encoder, fit_of, flat_observations
from hushfleet.learning.networks import initial_layers
from hushfleet.learning.policy import Policy
from hushfleet.learning.storage import Arrays
from hushfleet.learning.tasks import episode_length
from hushfleet.scenario import Scenario
from hushfleet.worlds import make_world

ROUND_STEPS = 200


class DqnTrainer:
    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        if scenario.priors:
            raise InputError("priors: only QMIX takes them; set learning.algorithm=qmix or priors=false")
        self._scenario, self._random = scenario, random
        learning = scenario.learning
        self._world = world = make_world(scenario, learning.worlds)
        self._encode = Encoder(world.senses)
        layers = initial_layers(
            [self._encode.size, *learning.hidden, world.action_count], world.agents, random
        )
        start = Policy("dqn", layers, fit_of(scenario, world), learning.reward_scale)
        self.dqn = Dqn(start, self._encode, learning)

    def policy(self) -> Policy:
        return self.dqn.policy()

    def train_round(self, steps: int) -> tuple[int, dict[str, float]]:
        """Go on from `steps` in freshly seeded worlds. Returns the new count, and figures for the log."""
        world, learning, random = self._world, self._scenario.learning, self._random
        world.seed(int(random.integers(2**32, 2**62)))
        world.reset()
        window: list[Experience] = []
        reward = utility = 0.0
        length = min(
            max(ROUND_STEPS, self._scenario.channel.window), -((steps - learning.steps) // world.batch)
        )
        seen = flat_observations(world).swapaxes(0, 1)  # agents first, as the networks are
        for _ in range(length):
            epsilon, rate = schedules(learning, steps)
            actions = epsilon_greedy(self.policy().values(self._encode(seen)), epsilon, random)
            outcome = world.advance(actions.T)
            after = flat_observations(world).swapaxes(0, 1)
            ended = np.broadcast_to(outcome.terminated, actions.shape)
            experience = Experience(seen, actions, outcome.rewards.T, after, ended)
            for agent, replay in enumerate(self.dqn.replays):
                replay.add(experience.pick(agent))
            if self._scenario.protocol in RANKINGS:
                window.append(experience)
                if len(window) == self._scenario.channel.window:
                    self._share(stack(window))
                    window = []
            self.dqn.update(learning.batch, rate, random)
            world.reset(outcome.terminated | outcome.truncated)
            seen = flat_observations(world).swapaxes(0, 1)
            steps += world.batch
            reward += float(outcome.rewards.mean())
            utility += float(outcome.utility.mean())
        return steps, {"reward_per_step": reward / length, "utility_per_step": utility / length}

    def evaluate(self, seed: int, episodes: int) -> dict[str, float]:
        world, policy = make_world(self._scenario, episodes), self.policy()
        world.seed(seed)
        world.reset()
        returns, utility, running = np.zeros(episodes), np.zeros(episodes), np.ones(episodes, np.bool_)
        for _ in range(episode_length(self._scenario)):
            values = policy.values(self._encode(flat_observations(world).swapaxes(0, 1)))
            outcome = world.advance(values.argmax(axis=-1).T)
            returns += running * outcome.rewards.mean(axis=1)
            utility += running * outcome.utility
            running &= ~(outcome.terminated | outcome.truncated)
        return {"return_per_agent": float(returns.mean()), "utility_per_episode": float(utility.mean())}

    def snapshot(self) -> Arrays:
        arrays = self.dqn.network.snapshot()
        for agent, replay in enumerate(self.dqn.replays):
            arrays |= replay.snapshot(f"replay.{agent}")
        return arrays

    def resume(self, arrays: Arrays) -> None:
        self.dqn.network.resume(arrays)
        for agent, replay in enumerate(self.dqn.replays):
            replay.resume(arrays, f"replay.{agent}")

    def _share(self, window: Experience) -> None:
        """In each world, each agent sends its choice of a window [steps, agents, worlds] to the others."""
        policy, scenario = self.policy(), self._scenario
        q, next_q = (
            policy.values(self._encode(each)) for each in (window.observations, window.next_observations)
        )
        chosen = choose(scenario, confusion(window, q, next_q, scenario.learning), self._random)
        senders, worlds = np.indices(chosen.shape)[1:]
        for receiver, replay in enumerate(self.dqn.replays):
            heard = (senders != receiver) & (self._random.random(chosen.shape[1:]) >= scenario.channel.loss)
            replay.add(window.pick((chosen[heard], senders[heard], worlds[heard])))
