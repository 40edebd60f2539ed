"""The warehouse's figures.

python benchmarks/warehouse.py replanning depot PATH/warehouse-10-20-10-2-1.map
python benchmarks/warehouse.py robots PATH/warehouse-20-40-10-2-2.map --set steps=100
python benchmarks/warehouse.py world depot
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from hushfleet.config.loading import load_scenario, parse_assignments
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds import make_world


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


def robots(options):
    """CPU time of all but the planner, which should be the same for each robot in any fleet."""
    for place in options.maps:
        for agents in (100, 1000):
            team = LockstepLoop(
                load_scenario("warehouse", {"map": place, "agents": agents} | options.overrides)
            )
            team.turn()  # it loads the kernels
            began, steps = time.process_time(), team.scenario.steps - 1
            planning = sum(planning_times(team)) / steps
            rest = (time.process_time() - began) / steps - planning
            print(
                f"{Path(place).stem}, {agents} robots: {1e6 * rest / agents:.0f} µs a robot and step, "
                f"{1e3 * planning:.0f} ms of planning a step, {1 / (planning + rest):.1f} steps/s, "
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
                flush=True,
            )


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
    jobs = {job.__name__: job for job in (replanning, robots, world)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("maps", nargs="+", help="shipped names or paths")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    options.overrides = parse_assignments(options.set)
    jobs[options.job](options)


if __name__ == "__main__":
    main()
