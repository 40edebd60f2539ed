"""Tunes the numbers in the local rules on generated floors, by an evolution strategy.

python benchmarks/lone_tuning.py --pairs 1000
"""

import argparse

import numpy as np

from hushfleet.config.loading import load_scenario
from hushfleet.fleet.local.drivers import LocalDrivers
from hushfleet.fleet.local.tuning import Tuning
from hushfleet.sim.generated_floors import generated_scenario
from hushfleet.sim.lone_rollouts import Rollout

SPREAD, RATE, WORLDS = 0.5, 0.25, 2


def tuning_at(point):
    return Tuning(*np.rint(np.expm1(point).clip(0)).astype(int).tolist())


def log_goals(scenario, point):
    rollout = Rollout(scenario, WORLDS)
    drivers = LocalDrivers(scenario, rollout.floor, np.arange(WORLDS * scenario.agents), tuning_at(point))
    steps = (rollout.advance(drivers.choose(rollout.look())) for _ in range(scenario.steps))
    return np.log1p(sum(outcome.rewards.sum() for outcome in steps))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=1000, help="of trials, each pair on a new floor")
    pairs = parser.parse_args().pairs
    random, point = np.random.default_rng(0), np.log1p(Tuning())
    for pair in range(1, pairs + 1):
        scenario = generated_scenario(load_scenario("warehouse", {"steps": 300}), random)
        change = SPREAD * random.choice((-1, 1), len(point))
        gain = log_goals(scenario, point + change) - log_goals(scenario, point - change)
        point += RATE * (1.2 - pair / pairs) * gain.clip(-0.3, 0.3) * change / SPREAD
        if pair % 100 == 0:
            print(pair, tuning_at(point), flush=True)


if __name__ == "__main__":
    main()
