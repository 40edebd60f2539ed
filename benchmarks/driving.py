"""How simulated bases drive, judged from their true poses and MuJoCo's contacts. See docs/driving.md.

python benchmarks/driving.py speed|missions|convoys [--seeds N] [--depot MAP.yaml] [--set KEY=VALUE]...
"""

import argparse
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from maps.floors import save, two_rooms
from robot.making import POOR, hall

from hushfleet import load_scenario
from hushfleet.config.loading import parse_assignments
from hushfleet.sim.base_loop import BaseLoop

type Keys = dict[str, Any]

BURGER = {"base.profile": "turtlebot3_burger"}
POOR_POSE = {f"base.faults.{key}": value for key, value in POOR.items()}
ENDLESS = {"starts": None, "goals": None, "lifelong": True, "perturbations": [], "base.faults": {}}
SAMPLE_TICKS = 10  # half a second, so that a wobble adds nothing to a path
HOUR_S = 3600


def team_of(seed: int, *keys: Keys) -> BaseLoop:
    return BaseLoop(
        load_scenario("turtlebots", {"seed": seed} | {k: v for some in keys for k, v in some.items()})
    )


def places(team: BaseLoop) -> np.ndarray:
    return np.array([complex(*body.pose.point) for body in team.bases.bodies])


def speed(options: argparse.Namespace) -> None:
    """Metres driven by robots that always have a goal, over what their top speed would have covered."""
    floor = {"map": hall(20), "cell_size": 0.5, "agents": 4, "steps": 61}
    for name, faults in (("sound", {}), ("poor", POOR_POSE)):
        shares, contacts = [], 0
        for seed in options.seeds:
            team, times, track = team_of(seed, ENDLESS, BURGER, floor, faults, options.keys), [], []
            while not team.bases.over:
                for _ in range(SAMPLE_TICKS):
                    team.tick()
                if team.bases.metrics.steps:  # in step 0, robots only signal
                    times.append(team.now)
                    track.append(places(team))
            metres = abs(np.diff(track, axis=0)).sum(axis=0).mean()
            shares.append(metres / (times[-1] - times[0]) / team.bases.base.max_speed)
            contacts += team.bases.metrics.collisions
        print(
            f"{name}: {np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%}), {contacts} contacts",
            flush=True,
        )


def _missions(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, Keys]]:
    yield "turtlebots", {}
    west, east = ["1m,2m", "1m,4m"], ["5m,4m", "5m,2m"]
    door = {"map": save(folder, two_rooms(0.8, 3.01 + 3.12j)), "perturbations": [], "steps": 80}
    yield "door", door | {"starts": west + east, "goals": east + west}
    if options.depot:
        yield (
            "depot",
            {
                "map": str(options.depot),
                "starts": None,
                "goals": None,
                "perturbations": [],
                "steps": 150,
                "agents": 2,
            },
        )


def missions(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, keys in _missions(options, Path(folder)):
            seconds, gaps = [], []
            for seed in options.seeds:
                team = team_of(seed, BURGER, POOR_POSE, keys, options.keys)
                metrics = team.bases.metrics
                while not (team.bases.over or metrics.finished_s):
                    team.tick()
                gaps.append(metrics.least_gap_m)
                if metrics.finished_s and not metrics.collisions:
                    seconds.append(metrics.finished_s)
                else:
                    print(f"{name}: seed {seed} failed, with {metrics.collisions} contacts", flush=True)
            print(
                f"{name}: {len(seconds)} of {len(gaps)}, after {min(seconds, default=0):.0f} to "
                f"{max(seconds, default=0):.0f} s; least gap {min(gaps):.3f} m",
                flush=True,
            )


def convoys(options: argparse.Namespace) -> None:
    """An hour of 32 bases in the aisles between shelves."""
    shelves, aisle = "#" + "..###" * 4 + "..#", "#" + "." * 22 + "#"
    floor = "\n".join(["#" * 24, *[aisle, aisle, shelves] * 4, aisle, aisle, "#" * 24]) + "\n"
    keys = {
        "map": floor,
        "cell_size": 0.5,
        "agents": 32,
        "protocol": "none",
        "steps": math.ceil(HOUR_S / 2.48),
    }
    faults = {"base.faults.stalls": 0.5, "base.faults.people": 1}
    death = {"perturbations": [{"kind": "breakdown", "robot": 0, "step": 20}]}
    for seed in options.seeds:
        team, began = (
            team_of(seed, ENDLESS, BURGER, POOR_POSE, keys, faults, death, options.keys),
            time.process_time(),
        )
        metrics, following = team.bases.metrics, []
        for _ in team.turns():
            at, bodies = places(team), team.bases.bodies
            moving = np.array([body.velocity.speed > 0.1 for body in bodies])
            ahead = at + 0.5 * np.exp(1j * np.array([body.pose.yaw for body in bodies]))
            following.append(np.mean(moving & (abs(ahead[:, None] - at[moving]) < 0.25).any(axis=1)))
            if metrics.steps % 50 == 0 or team.bases.over:
                print(
                    f"{metrics.steps * team.bases.base.step_s / 60:.1f} min: {metrics.utility:.0f} goals, "
                    f"{team.bases.physics.engine.contacts or 'no'} contacts, "
                    f"least gap {metrics.least_gap_m:.3f} m, "
                    f"{np.mean(following):.0%} following, {time.process_time() - began:.0f} s of CPU",
                    flush=True,
                )


def main() -> None:
    trials = {trial.__name__: trial for trial in (speed, missions, convoys)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--depot", type=Path, help="Nav2's depot.yaml")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    options.seeds, options.keys = (
        range(options.seed, options.seed + options.seeds),
        parse_assignments(options.set),
    )
    trials[options.trial](options)


if __name__ == "__main__":
    main()
