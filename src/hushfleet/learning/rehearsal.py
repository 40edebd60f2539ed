"""A robot's memory of the world as its scenario describes it.

Learning online from an empty replay buffer would make a robot forget all but its latest steps. So it first
plays the team's policy in its own copy of the unperturbed world.
"""

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.comms.symbols import SILENCE
from hushfleet.config.scenario import Scenario
from hushfleet.learning.acting import epsilon_greedy
from hushfleet.learning.features import Encoder
from hushfleet.learning.policy import Policy
from hushfleet.worlds import make_world

WORLDS, STEPS = 64, 128
EXPLORATION = 0.25  # so that the robot also knows the ways round that it does not normally take


def rehearse(scenario: Scenario, team: Policy, robot: int, random: np.random.Generator) -> Experience:
    world = make_world(scenario, WORLDS)
    world.seed(int(random.integers(2**32, 2**62)))
    world.reset()
    speakers = world.agents if team.speaker else 0
    encode, silence = (
        Encoder(world.senses, speakers),
        np.full((world.agents, WORLDS, speakers), SILENCE, np.uint8),
    )

    def observe() -> np.ndarray:
        return np.concatenate([world.flat_observations().swapaxes(0, 1), silence], axis=-1)

    steps = []
    for _ in range(STEPS):
        seen = observe()
        actions = epsilon_greedy(team.values(encode(seen)), EXPLORATION, random)
        outcome = world.advance(actions.T)
        steps.append(
            (seen[robot], actions[robot], outcome.rewards[:, robot], observe()[robot], outcome.terminated)
        )
        world.reset(outcome.terminated | outcome.truncated)
    return Experience(*map(np.concatenate, zip(*steps, strict=True)))
