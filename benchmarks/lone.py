"""Goals with no radio, beside the central planner's. The runs are those of `hushfleet run --no-ros`.

python benchmarks/lone.py PATH/one-lane-aisles.txt depot --csv lone.csv
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from radio import measure

from hushfleet.config.loading import load_scenario, parse_assignments
from hushfleet.resilience.intervals import mean_band

ARMS = {
    "local": {"policy": "local"},
    "lone": {"policy": "lone"},
    "lone-no-priors": {"policy": "lone-no-priors"},
    "default": {},
    "central": {},
}
FIGURES = ("goals", "collisions", "longest_wait")
FIRST_SEED = 5000  # nothing was tuned on these


def interval(values):
    return f"{values.mean():6.1f} ± {mean_band(values)[1] - values.mean():4.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("maps", nargs="+", help="shipped names or paths")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--csv", type=Path, help="where to write each run's figures")
    options, rows = parser.parse_args(), []
    print(f"map arm: goals ± 95% interval; over `{options.arms[0]}`, seed for seed; collisions, worst wait")
    for place in options.maps:
        goals = {}
        for arm in options.arms:
            keys = {"map": place, "steps": 500} | ({} if arm == "central" else {"protocol": "none"})
            keys |= ARMS[arm] | parse_assignments(options.set)
            runs = [
                {"map": Path(place).stem, "arm": arm, "seed": seed}
                | measure(load_scenario("warehouse", keys | {"seed": seed}), arm == "central", FIGURES)
                for seed in range(FIRST_SEED, FIRST_SEED + options.seeds)
            ]
            goals[arm] = np.array([run["goals"] for run in runs])
            print(
                f"{Path(place).stem} {arm:14}: {interval(goals[arm])}; "
                f"{interval(goals[arm] - goals[options.arms[0]])}; "
                f"{sum(run['collisions'] for run in runs)}, {max(run['longest_wait'] for run in runs)}",
                flush=True,
            )
            rows += runs
    if options.csv:
        with options.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
