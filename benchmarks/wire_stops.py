"""Seconds from the station's emergency stop until every robot has latched it, at 30% loss.

python benchmarks/wire_stops.py model [--trials 1000] [--robots 8]   # the nodes' logic, on simulated time
python benchmarks/wire_stops.py udp [--trials 100]                   # real nodes; as root
python benchmarks/wire_stops.py lora-sf7 [--trials 100]              # real nodes, on pseudo-terminals
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from robot.air import Air
from robot.deployed import DeployedFleet
from robot.media import Modems, Network

from hushfleet.radio.air_time import MODEMS

LOSS = 0.3
LIMITS_S = {"udp": 0.5, "lora-sf7": 3.0}


def modelled(link: str, robots: int, trials: int) -> list[float]:
    air, seconds = Air(robots, link).start(), []
    air.loss = LOSS
    for _ in range(trials):
        seconds.append(air.seconds_to_stop())
        air.run_until(lambda: not air.station.member.unconfirmed(), 600)
        while air.ask("release"):
            pass
        if air.link.duty < 1:
            air.run_for(300, 5.0)  # twelve stops an hour are within the duty limit
    return seconds


def real(link: str, robots: int, trials: int, folder: Path) -> list[float]:
    from std_srvs.srv import Trigger

    if link == "udp":
        medium = Network(robots + 1)
        medium.lose(round(100 * LOSS))
    else:
        medium = Modems(robots + 1, folder, MODEMS[link].seconds, LOSS, baud=57600)
    seconds = []
    with medium, DeployedFleet(folder, medium, agents=robots, starts=None, goals=None) as fleet:
        fleet.bring_up()
        for _ in range(trials):
            seconds.append(fleet.seconds_to_stop())
            while not fleet.call(Trigger, "release_estop").success:
                pass
            fleet.run_until(lambda: not any(each.stopped_at for each in fleet.robots))
    return seconds


def judge(link: str, seconds: list[float]) -> bool:
    in_time = sum(each < LIMITS_S[link] for each in seconds)
    median, most = np.median(seconds), max(seconds)
    print(
        f"{link}: {in_time} of {len(seconds)} within {LIMITS_S[link]} s; median {median:.2f}, most {most:.2f}"
    )
    return in_time >= 0.99 * len(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link", choices=["model", *LIMITS_S])
    parser.add_argument("--robots", type=int, default=4)
    parser.add_argument("--trials", type=int, default=100)
    link, robots, trials = vars(parser.parse_args()).values()
    os.environ.update(OMP_NUM_THREADS="1", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    if link == "model":
        sys.exit(sum(not judge(each, modelled(each, robots, trials)) for each in LIMITS_S))
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not judge(link, real(link, robots, trials, Path(folder))))


if __name__ == "__main__":
    main()
