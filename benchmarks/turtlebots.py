"""`hushfleet run turtlebots` over ROS in real time, for many seeds, judged from the true poses in each bag.

python benchmarks/turtlebots.py [--map MAP.yaml] [--seeds 10] [--at-once 2]
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from commands import figures
from sim.judge import judge

from hushfleet import shipped

ON_GOAL_M = 0.1


def trial(map_yaml: Path, seed: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        run = figures(
            "run", "turtlebots", "--seed", seed, "--set", f"map={map_yaml}", "--out", f"{folder}/run"
        )
        verdict = judge(run["bag"], map_yaml)
    print(
        f"| {seed} | {run['finished_s']} | {verdict.least_gap:.3f} | {verdict.farthest_from_goal:.3f} "
        f"| {verdict.longest_stride:.3f} | {sorted(verdict.reporters)} | {run['messages']} |",
        flush=True,
    )
    return verdict.least_gap > 0 and verdict.farthest_from_goal < ON_GOAL_M and bool(verdict.reporters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", type=Path, default=shipped.locate("maps", "lab"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--at-once", type=int, default=2)
    options = parser.parse_args()
    print("| Seed | Finished, s | Least gap, m | Off goal, m | Stride, m | Reported by | Broadcasts |")
    print("|---" * 7 + "|")
    with ThreadPoolExecutor(options.at_once) as pool:
        passed = sum(pool.map(lambda seed: trial(options.map, seed), range(options.seeds)))
    print(f"{passed} of {options.seeds} reached every goal, reported the obstacle and touched nothing")
    sys.exit(passed < options.seeds)


if __name__ == "__main__":
    main()
