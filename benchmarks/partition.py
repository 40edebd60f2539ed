"""Whether real nodes' blueprints come together after a partition, each robot in its own network namespace.

python benchmarks/partition.py [--seeds 1] [--loss 20]      # as root, with iproute2 and nftables

The kernel drops a share of the packets from the start, and all of them while a drum appears and is reported.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from robot.deployed import DeployedFleet
from robot.media import Network

from hushfleet.bags.metrics import blueprints_differ
from hushfleet.fleet.checkpoints import Checkpoints

CUT_STEP, MENDED_STEP, CHECKPOINTS = 2, 14, 3


def trial(seed: int, loss: int, folder: Path) -> bool:
    keys = {"seed": seed, "steps": 100, "goals": None, "lifelong": True}
    with Network(5) as network, DeployedFleet(folder, network, **keys) as fleet:
        allowed = CHECKPOINTS * Checkpoints.of(fleet.scenario).period
        network.lose(loss)
        fleet.bring_up()
        fleet.order("arm")
        for step, percent in ((CUT_STEP, 100), (MENDED_STEP, loss), (MENDED_STEP + allowed + 1, loss)):
            fleet.run_until(lambda step=step: len(fleet.steps) >= step, 300)
            network.lose(percent)
    apart = [blueprints_differ(step.blueprints) or not step.blueprints.all() for step in fleet.steps]
    after = apart[MENDED_STEP:]
    steps = None if all(after) else after.index(False)
    print(
        f"seed {seed}: apart at the end of it: {after[0]}; together after {steps} steps, of {allowed};"
        f" least gap {fleet.bases.metrics.least_gap_m} m; by step: {''.join('=x'[each] for each in apart)}"
    )
    return after[0] and steps is not None and not fleet.bases.metrics.collisions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--loss", type=int, default=20)
    options = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    passed = 0
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            passed += trial(seed, options.loss, Path(folder))
    print(f"{passed} of {options.seeds} diverged, came together in time and touched nothing")
    sys.exit(passed < options.seeds)


if __name__ == "__main__":
    main()
