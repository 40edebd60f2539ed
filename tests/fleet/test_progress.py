"""No collision, no freeze and no starved robot, on floors that invite all three.

Set HUSHFLEET_FLOORS to try more floors than the usual few.
"""

import os

import numpy as np
import pytest
from hard_floors import KINDS, draw_keys

from hushfleet import load_scenario
from hushfleet.sim.central_planner import CentralTeam
from hushfleet.sim.lockstep_loop import LockstepLoop

FLOORS = int(os.environ.get("HUSHFLEET_FLOORS", 2 * len(KINDS)))
ROUGH = {"slip": 0.03, "channel.loss": 0.1, "perturbations": []}
STARVED = 400  # steps without a goal
FROZEN = 150  # steps in which no robot reaches one
AISLES = {
    "six robots": (6, [[0, 0], [0, 8], [9, 0], [21, 4]], 10, 9),
    "two stations": (4, [[0, 0], [15, 2]], 4, 5),
}


def longest_gap(paid):
    return np.diff([-1, *np.flatnonzero(paid), len(paid)]).max() - 1


def judge(steps):
    """Collisions, the longest time in which no robot reached a goal, and the longest for any one robot."""
    steps = list(steps)
    paid = np.array([step.rewards > 0 for step in steps])
    return (
        sum(step.collisions for step in steps),
        longest_gap(paid.any(axis=1)),
        max(map(longest_gap, paid.T)),
    )


def played(keys):
    return (turn.step for turn in LockstepLoop(load_scenario("warehouse", keys)).turns())


@pytest.mark.parametrize("seed", range(FLOORS))
def test_every_robot_keeps_reaching_goals_with_slips_and_loss(seed, tmp_path):
    collisions, frozen, starved = judge(played(draw_keys(seed, tmp_path) | ROUGH | {"steps": 600}))
    print(f"{collisions=} {frozen=:d} {starved=:d}")
    assert collisions == 0 and frozen < FROZEN and starved < STARVED


@pytest.mark.parametrize("name", AISLES)
def test_robots_take_turns_at_a_station_deep_in_a_dead_end(name):
    robots, stations, width, height = AISLES[name]
    rows = ["." * width + ("." if y == height // 2 else "#") * 12 + "\n" for y in range(height)]
    keys = {"map": "".join(rows), "agents": robots, "stations": stations, "slip": 0, "perturbations": []}
    steps = list(played(keys | {"steps": 1000}))
    collisions, _, starved = judge(steps)
    goals = sum(step.rewards for step in steps)
    assert collisions == 0 and starved < STARVED / 2 and goals.min() >= goals.max() / 2


def test_the_central_planner_keeps_queues_moving_when_their_leaders_slip(tmp_path):
    scenario = load_scenario("warehouse", draw_keys(2, tmp_path) | ROUGH | {"slip": 0.2, "steps": 300})
    collisions, frozen, _ = judge(CentralTeam(scenario).steps())
    assert collisions == 0 and frozen < FROZEN
