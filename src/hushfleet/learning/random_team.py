"""What a team that acts at random earns, which is the zero for utilities that have no natural one."""

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import epsilon_greedy
from hushfleet.learning.episodes import episode_limit, episode_steps
from hushfleet.worlds import make_world

WORLDS = 32
STEPS, MOST_ROUNDS = 5000, 16  # it plays whole rounds of episodes until it has reached either


def random_team(scenario: Scenario, seed: int) -> dict[str, float]:
    """Its `return_per_agent` and `utility_per_step` in the unperturbed world."""
    world, random = make_world(scenario, WORLDS), np.random.default_rng([scenario.seed, seed])
    world.seed(seed)
    reward, utility, steps, rounds = 0.0, 0.0, 0, 0
    while steps < STEPS and rounds < MOST_ROUNDS:
        world.reset()
        running = np.ones(WORLDS, np.bool_)
        for _ in episode_steps(episode_limit(scenario)):
            allowed = world.allowed()
            outcome = world.advance(epsilon_greedy(np.zeros(allowed.shape), 1.0, random, allowed))
            reward += float(outcome.rewards[running].mean(axis=1).sum())
            utility, steps = utility + float(outcome.utility[running].sum()), steps + int(running.sum())
            running &= ~(outcome.terminated | outcome.truncated)
            if not running.any():
                break
        rounds += 1
    return {"return_per_agent": reward / (rounds * WORLDS), "utility_per_step": utility / steps}
