"""`python -m hushfleet.sim.warm_up` compiles every kernel now, so that no later command waits for it."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

from hushfleet import planning, shipped
from hushfleet.config.base import Base
from hushfleet.config.loading import load_scenario
from hushfleet.config.registry import WORLDS, world_type
from hushfleet.envs.batch_env import BatchEnv
from hushfleet.maps import Grid, load_map
from hushfleet.maps.fitting import fit_roadmap
from hushfleet.planning.lifelong.traffic import Jobs, Traffic
from hushfleet.sim.recorded_run import make_team
from hushfleet.worlds.warehouse.floor_plan import lane_sizes


def compile_worlds() -> None:
    """Compile every world's kernels into the disk cache, so that no run has to wait for them."""
    quirk = {"kind": "reward", "cells": [(0, 0)], "action": 0, "amount": 1}
    for name in WORLDS:
        keys = {
            "world": name,
            "perturbations": [quirk, {"kind": "wall", "k": 50}] if name == "spread" else [],
        }
        envs = BatchEnv(world_type(name).scenario_type.model_validate(keys), 1)
        envs.reset()
        envs.step(np.zeros((1, envs.agents), np.int64))
    rooms = np.ones((40, 80), np.bool_)
    rooms[8:, 20] = rooms[:, 55] = False  # a door to go through, and a room to report
    fit_roadmap(Grid(rooms, 0.05), lane_sizes(Base()))


def compile_traffic() -> None:
    """The lifelong planner, with a closed vertex so that a table of costs is repaired too."""
    row = load_map("....\n")
    traffic = Traffic(row.neighbours, np.arange(len(row)), 1, following=True)
    for closed in ([], [0]):
        traffic.plan(Jobs([1], [[3]], np.zeros(1, np.int64)), closed, 1, used=1, seed=0)


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(each) for each in (planning.warm_up, compile_worlds, compile_traffic)]:
            job.result()
    for name in shipped.catalogue("scenarios"):
        next(make_team(load_scenario(name)).turns())
    for _ in make_team(load_scenario("warehouse", {"steps": 300})).turns():
        pass  # long enough for a robot to need a detour
    next(make_team(load_scenario("warehouse", {"policy": "local"})).turns())


if __name__ == "__main__":
    main()
