"""The planner beside its C++ peers, on the MovingAI benchmark.

python benchmarks/planning.py optimal FOLDER [--cbsh2 BINARY]
python benchmarks/planning.py scalable FOLDER [--lacam BINARY] [--lacam3 BINARY]
python benchmarks/planning.py calls FOLDER

FOLDER holds the maps, the scenarios and optimal.csv. Times are CPU time on one core.
"""

import argparse
import csv
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from hushfleet.maps import Grid, load_map
from hushfleet.planning import Problem, read_movingai, solve, validate, warm_up

CROWDS = [("random-32-32-20", 100), ("random-32-32-20", 200), ("random-32-32-20", 400)]
WAREHOUSE = ("warehouse-20-40-10-2-2", 1000)
SLOW_ENOUGH_S = 0.02  # quicker rows mostly time the peer's start-up
REPEATS = 7
LACAM3_CPU_S = 3


def timed(job):
    """Run in a new thread, where the planner has no distances or arrays left from earlier problems."""

    def measure():
        began = time.process_time()
        return job(), time.process_time() - began

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(measure).result()


def run_program(*arguments):
    """Its output, CPU seconds and peak megabytes."""
    with subprocess.Popen(
        [str(argument) for argument in arguments], stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def files_of(folder, name):
    return folder / f"{name}.map", folder / f"{name}-random-1.scen"


def run_cbsh2(binary, map_path, scen_path, agents):
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "result.csv"
        _, seconds, _ = run_program(binary, "-m", map_path, "-a", scen_path, "-k", agents, "-o", table)
        return int(next(csv.DictReader(table.read_text().splitlines()))["solution cost"]), seconds


def run_lacam(binary, map_path, scen_path, agents, limit_s):
    """The cost, and the seconds of search: by its own clock, or its whole CPU time if load made that less."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "result.txt"
        arguments = ["-m", map_path, "-i", scen_path, "-N", agents, "-t", limit_s, "-o", log, "--log_short"]
        _, seconds, _ = run_program(binary, *arguments)
        fields = dict(line.split("=", 1) for line in log.read_text().splitlines() if "=" in line)
    return int(fields["soc"]), min(seconds, float(fields["comp_time"]) / 1000)


def run_lacam3(binary, *instance):
    """It stops by the wall clock, so on a busy machine its limit is raised until it gets its CPU time."""
    limit_s = LACAM3_CPU_S
    while True:
        cost, seconds = run_lacam(binary, *instance, limit_s)
        if seconds >= 0.95 * LACAM3_CPU_S or limit_s > 10 * LACAM3_CPU_S:
            return cost, seconds
        limit_s = math.ceil(limit_s * LACAM3_CPU_S / max(seconds, 0.3))


def optimal(options):
    """Both times include reading the files. Only the peer's includes starting a process."""
    rows = list(csv.DictReader((options.folder / "optimal.csv").read_text().splitlines()))
    matched, ours, theirs, maps = 0, [], [], []
    for row in rows:
        instance = options.folder / row["map"], options.folder / row["scen"], int(row["agents"])
        blueprint, seconds = timed(lambda instance=instance: solve(read_movingai(*instance), "cbs"))
        matched += blueprint.sum_of_costs == int(row["sum_of_costs"]) and not validate(
            blueprint.problem, blueprint
        )
        ours.append(seconds)
        maps.append(row["map"])
        if options.cbsh2:
            cost, seconds = run_cbsh2(options.cbsh2, *instance)
            assert cost == int(row["sum_of_costs"]), f"the peer disagrees on {row}"
            theirs.append(seconds)
    print(f"{matched} of {len(rows)} costs matched in {sum(ours):.1f} s; the slowest took {max(ours):.1f} s")
    if options.cbsh2:
        print(f"CBSH2-RTC took {sum(theirs):.1f} s. Speed-up on its rows of {SLOW_ENOUGH_S} s or more:")
        ratios, slow = np.divide(theirs, ours), np.array(theirs) >= SLOW_ENOUGH_S
        print("| Map | Rows | Geometric mean | Worst row |\n|---|---|---|---|")
        for name in [*dict.fromkeys(maps), "all"]:
            chosen = ratios[slow & ((np.array(maps) == name) | (name == "all"))]
            if len(chosen):
                mean = statistics.geometric_mean(chosen)
                print(f"| {name} | {len(chosen)} | {mean:.1f}x | {chosen.min():.1f}x |")
    return matched == len(rows)


def scalable(options):
    """Times leave out reading the files. Costs are over the sum of shortest paths."""
    print("| Instance | First plan | LaCAM | Default budget | lacam3 |\n|---|---|---|---|---|")
    sound = True
    for name, agents in [*CROWDS, WAREHOUSE]:
        instance = (*files_of(options.folder, name), agents)
        problem = read_movingai(*instance)
        first_runs, lacam_runs = [], []
        for _ in range(REPEATS):
            first, seconds = timed(lambda problem=problem: solve(problem, budget=0))
            first_runs.append((first.sum_of_costs, seconds))
            lacam_runs += [run_lacam(options.lacam, *instance, 10)] if options.lacam else []
        best, seconds = timed(lambda problem=problem: solve(problem))
        lacam3_runs = [run_lacam3(options.lacam3, *instance)] if options.lacam3 else []
        sound &= not validate(problem, first) and not validate(problem, best)
        columns = (first_runs, lacam_runs, [(best.sum_of_costs, seconds)], lacam3_runs)
        print(f"| {name}, {agents} |", " | ".join(summary(runs, first.lower_bound) for runs in columns), "|")
    return sound


def summary(runs, shortest):
    if not runs:
        return "not run"
    cost, seconds = np.median(runs, axis=0)
    return f"{cost / shortest:.3f} in {seconds * 1000:,.1f} ms" if cost else "no plan"


def calls(options):
    """What a caller pays: the command, a tiny problem, and a window of the lifelong warehouse."""
    print("| Call | CPU time | Peak memory |\n|---|---|---|")
    for name, agents in [("random-32-32-20", 10), WAREHOUSE]:
        command = [Path(sys.executable).with_name("hushfleet"), "plan", *files_of(options.folder, name)]
        runs = [run_program(*command, "--agents", agents, "--json") for _ in range(3)]
        assert len({json.loads(output)["sha256"] for output, _, _ in runs}) == 1
        seconds, megabytes = np.median([run[1:] for run in runs], axis=0)
        print(f"| `hushfleet plan`, {name}, {agents} agents | {seconds:.2f} s | {megabytes:.0f} MB |")

    rng, hall = np.random.default_rng(0), load_map(Grid(np.ones((8, 8), bool)))
    ends = [(rng.permutation(64)[:3], rng.permutation(64)[:3]) for _ in range(20_000)]
    _, seconds = timed(lambda: [solve(Problem(hall, *pair), "cbs").sum_of_costs for pair in ends])
    print(f"| `cbs`, 3 robots on a reused 8x8 grid, mean | {seconds / len(ends) * 1e6:.0f} µs | |")

    floor = load_map(options.folder / "warehouse-10-20-10-2-1.map")
    for robots in (32, 200):
        seconds = np.percentile(
            [timed(lambda robots=robots: window(floor, robots, rng))[1] for _ in range(200)], 99
        )
        print(f"| `horizon=20`, {robots} robots, 99th percentile | {seconds * 1000:.1f} ms | |")
    return True


def window(floor, robots, rng):
    """Two goals each, no following, and five newly closed cells, so that no distance is known yet."""
    vertices = rng.permutation(len(floor))
    problem = Problem(
        floor.closing(vertices[-5:]), vertices[:robots], vertices[robots : 3 * robots].reshape(-1, 2)
    )
    return solve(problem, following=False, horizon=20)


if __name__ == "__main__":
    benchmarks = {"optimal": optimal, "scalable": scalable, "calls": calls}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("folder", type=Path)
    for peer in ("cbsh2", "lacam", "lacam3"):
        parser.add_argument(f"--{peer}", type=Path, metavar="BINARY")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warm_up()
    sys.exit(0 if benchmarks[options.benchmark](options) else 1)
