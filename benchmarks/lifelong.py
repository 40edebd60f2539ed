"""The lifelong fleet beside its C++ peers, on the same starts and goals.

python benchmarks/lifelong.py peers FOLDER [--epibt BINARY] [--rhcr BINARY] [--results FILE] [--seeds N]
python benchmarks/lifelong.py maze FOLDER

FOLDER holds the MovingAI maps. Runs that FILE already has are not made again.
"""

import argparse
import csv
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
from lifelong_peers import EPIBT_LANES, Instance, Result, epibt, rhcr

from hushfleet import load_scenario
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.fleet.goals import seeded_goals
from hushfleet.fleet.planner import WarehousePlanner
from hushfleet.planning.distances import atlas_of
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.warehouse.floor import floor_of

FLEETS = {
    "random-32-32-20": (50, 100, 200, 400),
    "room-32-32-4": (50, 100),
    "maze-32-32-2": (50, 100),
    "warehouse-10-20-10-2-1": (200, 600),
}
STEPS, GOALS = 500, 100
RHCR_MOST_ROBOTS = 100  # with more it needs many times the others' time
COLUMNS = ["floor", "robots", "seed", "arm", *Result._fields]


class TimedPlanner(WarehousePlanner):
    seconds = 0.0

    def plan(self, knowledge):
        began = time.process_time()
        blueprint = super().plan(knowledge)
        self.seconds += time.process_time() - began
        return blueprint


def hushfleet(scenario, **options):
    """The whole fleet. Its robots know the same, so the time is that of each one's planner."""
    team, planner = LockstepLoop(scenario), TimedPlanner(scenario, seeded_goals(scenario), **options)
    team.planner = SharedPlanner(planner)
    for _ in team.turns():
        pass
    assert team.metrics.collisions == 0
    return Result(team.metrics.utility / scenario.steps, 1000 * planner.seconds / scenario.steps)


def instance_of(scenario):
    floor, dealt = floor_of(scenario), seeded_goals(scenario)(0)
    stops = np.empty((scenario.agents, 1 + GOALS), int)
    for robot, own in enumerate(stops):
        own[0], number = dealt.starts[robot], 0
        for index in range(GOALS):
            number = dealt.number_after(robot, number, own[index])
            own[index + 1] = dealt.goal(robot, number)
    atlas = atlas_of(floor.roadmap)
    rows = np.vectorize(atlas.rows(stops.ravel().tolist()).get)(stops)
    moves = atlas.distances[rows[:, 1:], stops[:, :-1]]
    vertex_at = floor.roadmap.vertex_at
    cells = np.argsort(vertex_at, axis=None)[-len(floor.roadmap) :][stops]
    return Instance(vertex_at >= 0, cells[:, 0], cells[:, 1:], moves, scenario.steps)


def arms_for(scenario, floor, given):
    arms = {
        "Hushfleet": partial(hushfleet, scenario),
        "Hushfleet, one goal": partial(hushfleet, scenario, sight=1),
    }
    if given.epibt:
        for planner in ("PIBT", "EPIBT_LNS"):
            for lanes in EPIBT_LANES if planner == "EPIBT_LNS" else ["none"]:
                if lanes != "own" or floor == "random-32-32-20":
                    arms[f"{planner}/{lanes}"] = lambda planner=planner, lanes=lanes: epibt(
                        given.epibt.resolve(), instance_of(scenario), planner, lanes
                    )
    if given.rhcr and scenario.agents <= RHCR_MOST_ROBOTS:
        arms["RHCR"] = lambda: rhcr(given.rhcr.resolve(), instance_of(scenario))
    return {name: run for name, run in arms.items() if name.startswith(given.only)}


def measure(given):
    """Adds to the results file. A run that did not finish has no figures."""
    if not given.results.exists():
        given.results.write_text(",".join(COLUMNS) + "\n")
    with given.results.open("r+", newline="") as file:
        known = {tuple(row[:4]) for row in csv.reader(file)}
        if "Hushfleet".startswith(given.only[:9]):
            hushfleet(load_scenario("warehouse", {"steps": 30}))  # loads the kernels
        for seed in range(given.seeds):
            for floor, robots in ((floor, robots) for floor, sizes in FLEETS.items() for robots in sizes):
                keys = {"map": given.folder / f"{floor}.map", "agents": robots, "seed": seed, "steps": STEPS}
                scenario = load_scenario("warehouse", keys | {"slip": 0, "perturbations": []})
                for arm, run in arms_for(scenario, floor, given).items():
                    if (row := (floor, str(robots), str(seed), arm)) not in known:
                        figures = [round(figure, 3) for figure in run() or ()]
                        csv.writer(file, lineterminator="\n").writerow([*row, *(figures or ["", ""])])
                        file.flush()


def tabulate(results):
    """Means over seeds. EPIBT-LNS gets whichever of its lane preferences does best on each row."""
    import pandas as pd

    runs = pd.read_csv(results).groupby(["floor", "robots", "arm"], sort=False)[list(Result._fields)]
    names, ratios = ["Hushfleet", "Hushfleet, one goal", "EPIBT_LNS", "RHCR", "PIBT"], []
    print("| Floor | Robots |", " | ".join(names), "| Over the best peer |\n" + "|---" * 8 + "|")
    for (floor, robots), arms in runs.mean(skipna=False).groupby(["floor", "robots"], sort=False):
        best = {}
        for (*_, arm), rate, ms in arms.dropna().sort_values("goals_per_step").itertuples():
            best[arm.split("/")[0]] = Result(rate, ms)
        cells = ["{:.3f} ({:.1f})".format(*best[name]) if name in best else "-" for name in names]
        peer = max((best[name].goals_per_step for name in names[2:] if name in best), default=np.nan)
        ratios.append([best[name].goals_per_step / peer if name in best else np.nan for name in names[:2]])
        print(f"| {floor} | {robots} |", " | ".join(cells), f"| {ratios[-1][0]:.3f} |")
    for name, column in zip(names, np.transpose(ratios), strict=False):
        print(f"{name}: {statistics.geometric_mean(column):.3f} of the best peer, on the geometric mean")


def maze(folder):
    """48 robots, with the shipped slips and closures."""
    keys = {"map": folder / "maze-32-32-2.map", "agents": 48, "steps": 10_000}
    team = LockstepLoop(load_scenario("warehouse", keys))
    goals = np.array([turn.step.utility for turn in team.turns()])
    print("goals in each 1,000 steps:", *goals.reshape(10, -1).sum(axis=1).astype(int))
    print(team.metrics.figures())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trial", choices=["peers", "maze"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epibt", type=Path, help="bin/main of lunjohnzhang/EPIBT, built without rotation")
    parser.add_argument("--rhcr", type=Path, help="`lifelong` of Jiaoyang-Li/RHCR")
    parser.add_argument("--results", type=Path, default=Path("lifelong.csv"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", help="run only the arms whose names start so")
    given = parser.parse_args()
    if given.trial == "maze":
        maze(given.folder)
    else:
        measure(given)
        tabulate(given.results)


if __name__ == "__main__":
    main()
