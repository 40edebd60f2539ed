"""The CPU and memory that `hushfleet robot` takes on a robot's computer, while four bases drive.

python benchmarks/onboard.py [--seconds 40] [--map MAP.yaml]    # as root, for network namespaces
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from robot.deployed import DeployedFleet
from robot.media import Network

ROBOTS = 4
ENDLESS = {"starts": None, "goals": None, "lifelong": True, "steps": 1000, "perturbations": []}


def cpu_s(process):
    return sum(process.cpu_times()[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--map", default="lab")
    options = parser.parse_args()
    keys = ENDLESS | {"map": options.map, "base__profile": "turtlebot3_burger"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Network(ROBOTS + 1) as network,
        DeployedFleet(Path(folder), network, **keys) as fleet,
    ):
        fleet.bring_up()
        fleet.order("arm")
        fleet.run_until(lambda: len(fleet.steps) > 2)
        launcher = psutil.Process(fleet.processes[0].pid)
        before = {each: cpu_s(each) for each in (launcher, *launcher.children(recursive=True))}
        fleet.run_for(options.seconds)
        shares, shared, own = [], {}, 0
        for process, began in before.items():
            shares.append((cpu_s(process) - began) / options.seconds)
            print(f"{process.name()}: {shares[-1]:.1%}, {process.memory_info().rss / 1e6:.0f} MB resident")
            own += (
                int(re.search(r"Pss_Anon: +(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_text())[1])
                << 10
            )
            # The other robots here share its libraries, so each file is counted in full, and once.
            for mapped in process.memory_maps():
                shared[mapped.path] = max(shared.get(mapped.path, 0), mapped.rss - mapped.anonymous)
        print(f"together: {sum(shares):.1%} of a core, {own / 1e6:.0f} MB of data")
        print(f"libraries' pages, which the kernel may drop: {sum(shared.values()) / 1e6:.0f} MB")
        print(f"{sum(step.utility for step in fleet.steps):g} goals in {len(fleet.steps)} steps")


if __name__ == "__main__":
    main()
