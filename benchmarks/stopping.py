"""Seconds from each fault to a zero on `cmd_vel`, over ROS, for a base at full speed.

python benchmarks/stopping.py [--trials 5]
"""

import argparse
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from robot.rig import Rig

LIMIT_S = 0.5
RESTART = "safety node killed"  # it waits for DDS discovery, so only the base's own timeout can bound it
FAULTS = {
    "agent killed": lambda rig: rig.process("agent").kill,
    "agent frozen": lambda rig: rig.process("agent").suspend,
    "driver killed": lambda rig: rig.process("driver").kill,
    "driver frozen": lambda rig: rig.process("driver").suspend,
    "pose cut": lambda rig: partial(rig.cut.add, "amcl_pose"),
    "scan cut": lambda rig: partial(rig.cut.add, "scan"),
    "emergency stop": lambda rig: rig.estop_button(),
    "Ctrl-C": lambda rig: rig.interrupt,
    RESTART: lambda rig: rig.process("safety").kill,
}


def trial(name: str, seed: int) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        Rig(Path(folder, "run"), f"seed={seed}", relays="cut" in name) as rig,
    ):
        rig.spin_until(lambda: rig.told("safety") == "armed")
        fault = FAULTS[name](rig)
        rig.wait_for_motion(0.2)
        rig.spin(random.Random(seed).uniform(0.1, 0.4))  # at any phase of the nodes' timers
        assert rig.commands[-1][1] > 0.15, "the base was not under way"
        seconds = rig.seconds_to_zero(fault)
        rig.commands.clear()
        rig.spin(1.0)
        assert not any(speed or turn for _, speed, turn in rig.commands), f"{name}: the base moved again"
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5)
    trials, worst = parser.parse_args().trials, 0.0
    print("| Fault | Least, s | Most, s |\n|---|---|---|")
    for name in FAULTS:
        seconds = [trial(name, seed) for seed in range(trials)]
        print(f"| {name} | {min(seconds):.2f} | {max(seconds):.2f} |", flush=True)
        worst = worst if name == RESTART else max(worst, *seconds)
    sys.exit(worst > LIMIT_S)


if __name__ == "__main__":
    main()
