"""The warehouse's figures.

python benchmarks/warehouse.py arms depot PATH/warehouse-10-20-10-2-1.map --csv warehouse.csv
python benchmarks/warehouse.py replanning depot PATH/warehouse-10-20-10-2-1.map
python benchmarks/warehouse.py world depot
"""

import argparse
import csv
import time
from itertools import groupby
from pathlib import Path

import numpy as np

from hushfleet.bags.metrics import Metrics
from hushfleet.config.loading import load_scenario, parse_assignments
from hushfleet.resilience.intervals import mean_band
from hushfleet.sim.central_planner import CentralTeam
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds import make_world

JAM_START, JAM_END = 400, 500
CLOSURES = [change.model_dump(exclude_defaults=True) for change in load_scenario("warehouse").perturbations]
CALM = {"slip": 0, "perturbations": []}
LOSSY = {"channel.loss": 0.3, "channel.delay": 2}
ARMS = {
    "central": {},
    "full": {"protocol": "full"},
    "surprise": {},
    "none": {"protocol": "none"},
    "surprise-learned": {"policy": "warehouse"},
    "central-calm": CALM,
    "surprise-calm": CALM,
    "surprise-lossy": LOSSY,
    "surprise-jammed": {"channel.jamming": [[JAM_START, JAM_END]]},
    "surprise-breakdown": {"perturbations": [*CLOSURES, {"kind": "breakdown", "robot": 0, "step": 200}]},
}


def measure(arm, scenario):
    """One run. `longest_wait` is the most steps that a working robot went without a goal."""
    began = time.process_time()
    team = CentralTeam(scenario) if arm.startswith("central") else LockstepLoop(scenario)
    steps = team.steps() if isinstance(team, CentralTeam) else (turn.step for turn in team.turns())
    metrics, waits, longest, agreed = Metrics(), np.zeros(scenario.agents, int), 0, []
    for step in steps:
        metrics.add(step)
        waits = np.where((step.rewards > 0) | team.simulation.world.broken, 0, waits + 1)
        longest = max(longest, int(waits.max()))
        agreed.append(len(set(step.blueprints.tolist()) - {0}) == 1)
    return {
        "goals": int(metrics.utility),
        "messages": metrics.messages,
        "bytes": metrics.bytes,
        "collisions": metrics.collisions,
        "mismatched_steps": metrics.blueprint_mismatches,
        "longest_wait": longest,
        "steps_to_agree": [*agreed[JAM_END:], True].index(True) if scenario.channel.jamming else 0,
        "cpu_s": round(time.process_time() - began, 2),
    }


def arms(options):
    rows = []
    print("map arm: goals ± 95% interval, bytes, messages; collisions; worst wait and steps to agree")
    runs = (
        (place, arm, seed) for place in options.maps for arm in options.arms for seed in range(options.seeds)
    )
    for (place, arm), group in groupby(runs, key=lambda run: run[:2]):
        results = []
        for *_, seed in group:
            scenario = load_scenario(
                "warehouse", {"map": place, "seed": seed} | ARMS[arm] | options.overrides
            )
            results.append({"map": Path(place).stem, "arm": arm, "seed": seed} | measure(arm, scenario))
        print(summary(results), flush=True)
        rows += results
    if options.csv:
        with options.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def summary(results):
    of = {key: np.array([result[key] for result in results]) for key in results[0]}
    margin = mean_band(of["goals"])[1] - of["goals"].mean()
    return (
        f"{of['map'][0]} {of['arm'][0]:18}: {of['goals'].mean():7.1f} ± {margin:4.1f}, "
        f"{of['bytes'].mean():9,.0f} B, {of['messages'].mean():6,.0f}; {of['collisions'].sum()}; "
        f"{of['longest_wait'].max()}, {of['steps_to_agree'].max()} "
        f"({of['mismatched_steps'].mean():.0f} steps apart, {of['cpu_s'].mean():.1f} s a run)"
    )


def replanning(options):
    """CPU time of one planner's calls over whole runs, its caches as cold as a robot's would be."""
    for place in options.maps:
        for agents in (32, 100, 200):
            times = []
            for seed in range(options.seeds):
                keys = {"map": place, "agents": agents, "seed": seed} | options.overrides
                times += planning_times(LockstepLoop(load_scenario("warehouse", keys)))
            middle, high = np.percentile(times[1:], [50, 99]) * 1000  # the first call loads the kernels
            print(
                f"{Path(place).stem}, {agents} robots: {len(times) // options.seeds} replans a run, "
                f"median {middle:.1f} ms, 99th percentile {high:.1f} ms",
                flush=True,
            )


def planning_times(team):
    times, plan = [], team.planner.plan

    def timed(knowledge):
        began = time.process_time()
        blueprint = plan(knowledge)
        times.append(time.process_time() - began)
        return blueprint

    team.planner.plan = timed
    for _ in team.turns():
        pass
    return times


def world(options):
    """The batched kernel under random actions, observations included."""
    for place in options.maps:
        for agents, batch in ((32, 64), (320, 64), (32, 640)):
            worlds = make_world(load_scenario("warehouse", {"map": place, "agents": agents}), batch)
            worlds.seed(0)
            worlds.reset()
            actions = np.random.default_rng(0).integers(worlds.action_count, size=(101, batch, agents))
            marks = []
            for now in actions:
                worlds.advance(now)
                worlds.observe()
                marks.append(time.process_time())
            rate = 100 * batch * agents / (marks[-1] - marks[0])
            print(f"{Path(place).stem}, {agents} robots, batch {batch}: {rate / 1e6:.1f} M robot steps/s")


def main():
    jobs = {job.__name__: job for job in (arms, replanning, world)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("maps", nargs="+", help="shipped names or paths")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--csv", type=Path, help="where to write each run's figures")
    options = parser.parse_args()
    options.overrides = parse_assignments(options.set)
    jobs[options.job](options)


if __name__ == "__main__":
    main()
