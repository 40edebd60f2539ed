"""Training the network that a warehouse robot drives by when it is alone, by PPO on generated floors."""

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.local.drivers import FIT, LocalDrivers
from hushfleet.fleet.local.features import FEATURE_COUNT
from hushfleet.learning import ppo
from hushfleet.learning.acting import schedules, softmax
from hushfleet.learning.episodes import episode_limit
from hushfleet.learning.networks import Trainable, initial_layers, open_device
from hushfleet.learning.policy import Policy
from hushfleet.learning.returns import lambda_returns
from hushfleet.learning.scoring import scores_and_values
from hushfleet.learning.starting import starting_policy
from hushfleet.learning.storage import Arrays
from hushfleet.sim.generated_floors import generated_scenario
from hushfleet.sim.lone_rollouts import Progress, Rollout
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

WORLDS_A_FLOOR = 4
OWN_FLOOR_SHARE = 0.1
MOST_EVALUATED = 20  # episodes
LONGEST_EPISODE = 1000  # steps; a round is held in memory


class PpoTrainer:
    """All robots share one network. Each learns from its own progress, and from what it does to others'."""

    algorithm = "ppo"

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        if not isinstance(scenario, WarehouseScenario):
            raise InputError("learning.algorithm: `ppo` is for the warehouse; choose `dqn`, `qmix` or `a3c`")
        if not scenario.lifelong:
            raise InputError("lifelong: `ppo` trains on lifelong goals; its policy serves one-shot runs too")
        self._steps = min(episode_limit(scenario) or scenario.steps, LONGEST_EPISODE)
        # The world must not end an episode whose last step is still to be valued.
        keys = {"episode_steps": self._steps + 2, "perturbations": [], "orders": None}
        self._scenario, self._random = scenario.model_copy(update=keys), random
        self._learning = learning = scenario.learning
        self._fit = FIT | {"priors": scenario.priors}
        if learning.start:
            layers = starting_policy(learning, self.algorithm, self._fit).layers
        else:
            layers = initial_layers([FEATURE_COUNT, *learning.hidden, 2], 1, random)
        self._network = Trainable(layers, open_device(learning.device))

    def policy(self) -> Policy:
        return Policy(self.algorithm, self._network.arrays(), self._fit)

    def train_round(self, steps: int) -> tuple[int, dict[str, float]]:
        """Play one episode in each world, then learn. Returns the new step count, and figures for the log."""
        learning, random = self._learning, self._random
        played: list[ppo.Decisions] = []
        progress = []
        for first in range(0, learning.worlds, WORLDS_A_FLOOR):
            if random.random() < OWN_FLOOR_SHARE:
                scenario = self._scenario.model_copy(update={"seed": int(random.integers(2**32, 2**62))})
            else:
                scenario = generated_scenario(self._scenario, random)
            decisions, gained = self._play(scenario, min(WORLDS_A_FLOOR, learning.worlds - first))
            played += decisions
            progress.append(gained)
        rate = schedules(learning, steps)[1]
        entropies: list[float] = []
        batches = np.clip(sum(len(step.chosen) for step in played) // learning.batch, 1, len(played))
        while len(entropies) < learning.reuse * batches:
            parts = np.array_split(random.permutation(len(played)), batches)
            for part in parts[: int(np.ceil(learning.reuse * batches)) - len(entropies)]:
                entropies.append(ppo.learn(self._network, [played[i] for i in part], rate, learning.entropy))
        figures = {"progress_per_step": float(np.mean(progress)), "entropy": float(np.mean(entropies))}
        return steps + learning.worlds * self._steps, figures

    def _play(self, scenario: WarehouseScenario, worlds: int) -> tuple[list[ppo.Decisions], float]:
        """Each step's decisions, and the mean progress in moves."""
        learning, layers = self._learning, self._network.arrays()
        rollout, robots = Rollout(scenario, worlds), np.arange(worlds * scenario.agents)
        drivers = LocalDrivers(scenario, rollout.floor, self._random.integers(2**62, size=len(robots)))
        progress = Progress(rollout, drivers.conventions.inward)
        made = []
        rewards, values, errors = np.zeros((3, len(robots), self._steps + 1), np.float32)
        for step in range(self._steps + 1):
            sight = rollout.look()
            options = drivers.offer(sight, scenario.priors)
            scores, worths = scores_and_values(layers, options)
            chances = softmax(scores)
            values[:, step] = (chances * worths).sum(axis=1)
            if step:
                error = rewards[:, step - 1] + learning.gamma * values[:, step] - values[:, step - 1]
                # A teammate's surprise on meeting this robot is partly this robot's doing.
                errors[:, step - 1] = error + learning.team_share * rollout.sum_in_sight(error)
            chosen = (scores + self._random.gumbel(size=scores.shape)).argmax(axis=1)
            made.append((options, chosen, np.log(chances[robots, chosen])))
            rewards[:, step] = learning.reward_scale * progress.of_step(chosen)

        def summed(terms: np.ndarray, next_values: np.ndarray) -> np.ndarray:
            running = np.ones(next_values.shape, np.bool_)
            return lambda_returns(
                terms[:, :-1], next_values, ~running, running, learning.gamma, learning.td_lambda
            ).T

        advantages, returns = summed(errors, 0 * values[:, 1:]), summed(rewards, values[:, 1:])
        # How well a floor can be driven is not the robots' doing.
        advantages -= advantages.mean()
        decisions = [
            ppo.Decisions(*own, *rest) for own, *rest in zip(made, advantages, returns, strict=False)
        ]
        return decisions, float(rewards.mean()) / learning.reward_scale

    def evaluate(self, seed: int, episodes: int) -> dict[str, float]:
        """On the scenario's own floor, where the return is goals."""
        scenario, episodes = self._scenario.model_copy(update={"seed": seed}), min(episodes, MOST_EVALUATED)
        rollout, network = Rollout(scenario, episodes), self.policy()
        drivers = LocalDrivers(scenario, rollout.floor, np.arange(episodes * scenario.agents))
        steps = (rollout.advance(drivers.choose(rollout.look(), network)) for _ in range(self._steps))
        goals = sum(float(outcome.rewards.sum()) for outcome in steps) / episodes
        return {
            "return_per_agent": goals / scenario.agents,
            "utility_per_step": goals / self._steps,
            "episodes": episodes,
            "steps_per_episode": self._steps,
        }

    def snapshot(self) -> Arrays:
        return self._network.snapshot()

    def resume(self, arrays: Arrays) -> None:
        self._network.resume(arrays)
