"""Fitted roadmaps: whether tight doors stay open, how real maps are covered, and what a large map costs.

python benchmarks/roadmaps.py doors [--trials 150] [--seed 100]
python benchmarks/roadmaps.py maps MAP.yaml...
python benchmarks/roadmaps.py large [--side 100]
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from maps import floors

from hushfleet.maps import Grid
from hushfleet.maps.fitting import fit_roadmap
from hushfleet.maps.map_server import read_map_server
from hushfleet.worlds.warehouse.floor_plan import lane_sizes

BASES = {profile: floors.base_of(profile) for profile in floors.PROFILES}


def doors(trials: int, seed: int) -> None:
    for profile, base in BASES.items():
        random, offsets = np.random.default_rng(seed), []
        for _ in range(trials):
            middle, angle, thickness = floors.random_door(random)
            grid = floors.two_rooms(2 * base.half_width + 0.15, middle, angle, thickness)
            roadmap, _ = fit_roadmap(grid, lane_sizes(base))
            floors.check_safe(grid, roadmap, base)
            if (offset := floors.door_offset(roadmap, middle, angle)) is not None:
                offsets.append(offset)
        print(f"{profile}: {len(offsets)} of {trials} open, at most {max(offsets):.3f} m from the middle")


def maps(paths: list[Path]) -> None:
    for path in paths:
        for profile, base in BASES.items():
            grid, began = read_map_server(path), time.process_time()
            roadmap, cut_off = fit_roadmap(grid, lane_sizes(base))
            seconds, lengths = time.process_time() - began, roadmap.lane_lengths()
            floors.check_safe(grid, roadmap, base)
            print(
                f"{path.name}, {profile}: {len(roadmap)} vertices in {seconds:.2f} s; "
                f"{np.mean(abs(lengths / np.median(lengths) - 1) < 0.05):.0%} of lanes within 5% of "
                f"{np.median(lengths):.2f} m; floor at most "
                f"{floors.farthest_from_lanes(grid, roadmap, base):.2f} m from a vertex",
                *cut_off,
                sep="\n    ",
            )


def large(side: int) -> None:
    """Rooms of 10 m, with a door of 0.8 m somewhere in each wall."""
    free, random = np.ones((20 * side, 20 * side), bool), np.random.default_rng(0)
    for view in (free, free.T):
        for wall in range(200, len(free), 200):
            view[wall : wall + 3] = False
            for room in range(0, len(free) - 199, 200):
                view[wall : wall + 3, (door := room + random.integers(10, 170)) : door + 16] = True
    began, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    roadmap, cut_off = fit_roadmap(Grid(free, 0.05), lane_sizes(BASES["turtlebot3_burger"]))
    memory = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    print(
        f"{len(roadmap)} vertices in {time.process_time() - began:.1f} s and {memory:.0f} MB more; "
        f"{len(cut_off)} parts cut off"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["doors", "maps", "large"])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--side", type=int, default=100)
    options = parser.parse_args()
    fit_roadmap(floors.two_rooms(0.4), lane_sizes(BASES["turtlebot3_burger"]))  # loads the kernels
    if options.what == "doors":
        doors(options.trials, options.seed)
    elif options.what == "maps":
        maps(options.paths)
    else:
        large(options.side)
