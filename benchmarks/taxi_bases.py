"""Whether taxis on bases that broadcast a new obstacle deliver more than silent ones, paired by seed.

Both teams learn alike, and correct their memory after a surprise. The settings were chosen on seeds 0 to 4.

python benchmarks/taxi_bases.py [--first 100] [--seeds 10]
"""

import argparse

import numpy as np

from hushfleet import load_scenario
from hushfleet.resilience.intervals import mean_estimate
from hushfleet.sim.base_loop import BaseLoop


def trial(seed: int, protocol: str) -> tuple[float, int, int]:
    """Deliveries, broadcasts and contacts."""
    team = BaseLoop(load_scenario("taxi-bases", {"seed": seed, "protocol": protocol}))
    broadcasts = sum(len(turn.broadcasts) for turn in team.turns())
    return team.metrics.utility, broadcasts, team.metrics.collisions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    print("| Seed | Deliveries, talking | Silent | Broadcasts | Contacts |\n" + "|---" * 5 + "|")
    rows = []
    for seed in range(options.first, options.first + options.seeds):
        talking, silent = trial(seed, "surprise"), trial(seed, "none")
        rows.append((talking[0], silent[0], talking[0] - silent[0]))
        print(
            f"| {seed} | {talking[0]:g} | {silent[0]:g} | {talking[1]} | {talking[2] + silent[2]} |",
            flush=True,
        )
    for name, samples in zip(("talking", "silent", "gain"), np.transpose(rows), strict=True):
        print(f"{name}: {mean_estimate(samples)}")


if __name__ == "__main__":
    main()
