"""Worlds for tests, built from plain keys so that the shipped scenarios are free to change."""

import numpy as np

from hushfleet.config.loading import scenario_from
from hushfleet.envs.batch_env import BatchEnv
from hushfleet.worlds import make_world


def scenario(name, **keys):
    return scenario_from({"world": name, **keys}, "test")


def started(name, batch=1, seed=0, **keys):
    world = make_world(scenario(name, **keys), batch)
    world.seed(seed)
    world.reset()
    return world


def running(name, batch=1, seed=0, **keys):
    envs = BatchEnv(scenario(name, **keys), batch)
    envs.reset(seed)
    return envs


def act(world, *actions):
    """Give every world of the batch the same actions."""
    return world.advance(np.tile(actions, (world.batch, 1)))


def random_actions(world, steps, seed=0):
    return np.random.default_rng(seed).integers(world.action_count, size=(steps, world.batch, world.agents))


def drawn(*rows):
    return "\n".join(rows) + "\n"


def assert_rate(hits, trials, chance):
    """Within four standard deviations of a binomial's mean."""
    assert abs(hits - trials * chance) <= 4 * np.sqrt(trials * chance * (1 - chance))
