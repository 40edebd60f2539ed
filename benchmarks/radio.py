"""Goals against bytes, for docs/surprise.md. Each run is kept in the CSV file, and is not made again.

python benchmarks/radio.py protocols depot PATH/one-lane-aisles.txt
python benchmarks/radio.py periodic depot PATH/one-lane-aisles.txt [--slip 0.1]
python benchmarks/radio.py modems PATH/warehouse-10-20-10-2-1.map
python benchmarks/radio.py faults depot
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from hushfleet.bags.metrics import Metrics, blueprints_differ
from hushfleet.config.loading import load_scenario
from hushfleet.resilience.intervals import mean_band
from hushfleet.sim.central_planner import CentralTeam
from hushfleet.sim.lockstep_loop import LockstepLoop

PERIODS = (1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 21, 24, 30, 36, 48, 60, 100)
MISSES = 2  # periods in a row that fall short, after which no longer one is tried
WITHIN = 0.01
JAM_START, JAM_END = 100, 200
KEYS = ("map", "slip", "steps", "agents", "arm", "seed")
FIGURES = ("goals", "bytes", "messages", "collisions", "air_share", "worst_duty", "steps_to_agree")


def measure(scenario, central, names=FIGURES):
    steps = (
        CentralTeam(scenario).steps() if central else (turn.step for turn in LockstepLoop(scenario).turns())
    )
    metrics, apart = Metrics(), []
    for step in steps:
        metrics.add(step)
        apart.append(blueprints_differ(step.blueprints))
    figures = metrics.figures() | {"goals": int(metrics.utility)}
    if scenario.channel.jamming:
        figures["steps_to_agree"] = [*apart[JAM_END:], False].index(False)
    return {name: figures.get(name, 0) for name in names}


class Runs:
    def __init__(self, options):
        self._options, self._rows = options, {}
        self.steps = options.steps
        if options.csv.exists():
            with options.csv.open(newline="") as file:
                self._rows = {tuple(row[key] for key in KEYS): row for row in csv.DictReader(file)}
        else:
            options.csv.write_text(",".join(KEYS + FIGURES) + "\n")

    def arm(self, place, name, agents=32, **keys):
        """Prints the arm's line, and returns each figure by seed."""
        options, rows = self._options, []
        for seed in range(options.seeds):
            key = tuple(map(str, (Path(place).stem, options.slip, options.steps, agents, name, seed)))
            if key not in self._rows:
                common = {"map": place, "slip": options.slip, "steps": options.steps, "agents": agents}
                scenario = load_scenario("warehouse", common | {"seed": seed} | keys)
                self._rows[key] = row = measure(scenario, name == "central")
                with options.csv.open("a", newline="") as file:
                    csv.writer(file, lineterminator="\n").writerow([*key, *row.values()])
            rows.append(self._rows[key])
        of = {figure: np.array([float(row[figure]) for row in rows]) for figure in FIGURES}
        goals = of["goals"].mean()
        margin = mean_band(of["goals"])[1] - goals
        print(
            f"{Path(place).stem}, {agents} robots, {name}: {goals:.1f} ± {margin:.1f} "
            f"goals, {of['bytes'].mean():,.0f} B in {of['messages'].mean():,.0f} frames, "
            f"{of['collisions'].sum():.0f} collisions; at worst {of['air_share'].max():.1%} of the air, "
            f"{of['worst_duty'].max():.2%} duty, {of['steps_to_agree'].max():.0f} steps to agree",
            flush=True,
        )
        return of


def protocols(runs, place):
    runs.arm(place, "central")
    for protocol in ("surprise", "full", "none"):
        runs.arm(place, protocol, protocol=protocol)


def periodic(runs, place):
    """Finds the longest period that comes within 1% of the goals of `surprise`."""
    surprise, tried = runs.arm(place, "surprise"), {}

    def is_within(index):
        period = PERIODS[index]
        if period not in tried:
            tried[period] = runs.arm(place, f"periodic-{period}", protocol="periodic", period=period)
        return tried[period]["goals"].mean() >= (1 - WITHIN) * surprise["goals"].mean()

    # From the period that sends five times the bytes, down to one that is good enough and then up.
    bare = 8 * 32 * runs.steps / (5 * surprise["bytes"].mean())
    best = min(range(len(PERIODS)), key=lambda index: abs(PERIODS[index] - bare))
    while best >= 0 and not is_within(best):
        best -= 1
    while longer := [n for n in range(best + 1, min(best + 1 + MISSES, len(PERIODS))) if is_within(n)]:
        best = longer[-1]
    ratio = tried[PERIODS[max(best, 0)]]["bytes"].mean() / surprise["bytes"].mean()
    found = f"period {PERIODS[best]} is the longest" if best >= 0 else "no period is"
    print(f"{found} within {WITHIN:.0%}; it sends {ratio:.1f} times the bytes")


def modems(runs, place):
    for agents, link, loss in ((100, "lora-sf7", 0.1), (32, "lora-sf9", 0.3)):
        central = runs.arm(place, "central", agents)["goals"].mean()
        fleet = runs.arm(place, link, agents, **{"channel.link": link, "channel.loss": loss})["goals"].mean()
        print(f"{link}: {fleet / central:.1%} of the central planner's goals")


def faults(runs, place):
    runs.arm(place, "surprise")
    runs.arm(place, "lossy", **{"channel.loss": 0.3, "channel.delay": 2})
    runs.arm(place, "jammed", **{"channel.jamming": [[JAM_START, JAM_END]]})


def main():
    jobs = {job.__name__: job for job in (protocols, periodic, modems, faults)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("maps", nargs="+", help="shipped names or paths")
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--slip", type=float, default=0.01)
    parser.add_argument("--csv", type=Path, default=Path(__file__).parent / "results" / "radio.csv")
    options = parser.parse_args()
    runs = Runs(options)
    for place in options.maps:
        jobs[options.job](runs, place)


if __name__ == "__main__":
    main()
