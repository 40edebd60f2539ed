"""Real nodes on real links, with simulated bases. docs/radio.md explains each trial.

python benchmarks/wire.py bytes [--robots 8] [--kbit 10]     # as root, with iproute2 and nftables
python benchmarks/wire.py junk                               # as root too
python benchmarks/wire.py serial
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from random import Random

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from robot.deployed import DeployedFleet
from robot.media import Modems, Network, inside, shell

from hushfleet.radio.frames import Fault
from hushfleet.radio.link_urls import DEFAULT_URL, parse_link
from hushfleet.radio.links import UdpPort

MOST_TO_START, MOST_A_SECOND = 5000, 15
STEPS, FLOOD_S, FLOOD_RATE = 60, 10, 10_000


def finish(fleet: DeployedFleet) -> bool:
    metrics = fleet.bases.metrics
    fleet.run_until(lambda: metrics.finished_s or fleet.bases.over, 3.5 * STEPS + 60)
    print(f"finished after {metrics.finished_s} s, with a least gap of {metrics.least_gap_m} m")
    assert "Traceback" not in fleet.log, fleet.log
    return bool(metrics.finished_s) and not metrics.collisions


def count_bytes(folder: Path, options: argparse.Namespace) -> bool:
    keys = {} if options.robots == 4 else {"agents": options.robots, "starts": None, "goals": None}
    with (
        Network(options.robots + 1, options.kbit) as network,
        DeployedFleet(folder, network, steps=STEPS, **keys) as fleet,
    ):
        fleet.bring_up()
        fleet.order("arm")
        fleet.run_until(lambda: fleet.bases.began and time.monotonic() > fleet.bases.began)
        began, to_start = time.monotonic(), np.array(network.counters())[:-1]
        finished = finish(fleet)
        rates = (np.array(network.counters())[:-1] - to_start) / (time.monotonic() - began)
        sockets = shell(f"ip netns exec {network.namespaces[0]} ss -Hlnut").splitlines()
    print("a robot listens on", sorted({line.split()[4].rpartition(":")[0] for line in sockets}))
    for name, column in (("sent", 0), ("received", 1)):
        print(
            f"{name}: to start {to_start[:, column].mean():.0f} B, most {to_start[:, column].max()};"
            f" in the mission {rates[:, column].mean():.1f} B/s, most {rates[:, column].max():.1f}"
        )
    return finished and to_start[:, 0].max() <= MOST_TO_START and rates[:, 0].max() <= MOST_A_SECOND


def serial(folder: Path, options: argparse.Namespace) -> bool:
    with Modems(5, folder, damage=0.004) as modems, DeployedFleet(folder, modems, steps=STEPS) as fleet:
        fleet.bring_up()
        fleet.order("arm")
        fleet.run_until(lambda: len(fleet.steps) == 2)  # the drum is about to be reported
        unplugged = fleet.robots[1]
        modems.unplug(1)
        fleet.run_for(10)
        print("unplugged:", unplugged.told["radio"]["message"])
        heard = int(unplugged.told["radio"]["frames_heard"])
        modems.plug(1)
        finished = finish(fleet)
        confirmed = fleet.ask("stop")["done"]
        print(f"plugged in: it heard {int(unplugged.told['radio']['frames_heard']) - heard} more frames")
        print(f"stop confirmed by {confirmed};", [each.told["radio"]["message"] for each in fleet.robots])
    return finished and len(confirmed) == 4


def flood(namespace: str, recording: list[bytes]) -> None:
    """Recorded frames, whole and damaged, and noise."""
    draw, (group, port, _) = Random(0), parse_link(DEFAULT_URL)
    with inside(namespace), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton("10.77.0.1"))
        began = time.monotonic()
        for number in range(FLOOD_S * FLOOD_RATE):
            frame = draw.choice(recording)
            damaged = (int.from_bytes(frame) ^ 1 << draw.randrange(8 * len(frame))).to_bytes(len(frame))
            sender.sendto(draw.choice([frame, damaged, draw.randbytes(draw.randrange(1400))]), (group, port))
            if number % 100 == 0:
                time.sleep(max(0, began + number / FLOOD_RATE - time.monotonic()))


def junk(folder: Path, options: argparse.Namespace) -> bool:
    keys = {"agents": 2, "starts": None, "goals": None, "lifelong": True, "steps": 1000}
    with Network(3) as network, DeployedFleet(folder, network, **keys) as fleet:
        with inside(network.hub):
            recorder = fleet.enter_context(closing(UdpPort(parse_link(DEFAULT_URL))))
        fleet.bring_up()
        fleet.order("arm", "stop", "release", "arm")
        fleet.run_for(5)
        recording = recorder.receive(0)
        fleet.end(0, 1, 2)
        fleet.bring_up()  # the next shift
        doctor = fleet.robots[0].start("doctor", stdout=subprocess.PIPE)
        fleet.run_until(lambda: doctor.poll() is not None)
        print(doctor.communicate()[0])

        stood = [body.pose for body in fleet.bases.bodies]
        sender = get_context("spawn").Process(target=flood, args=[network.hub, recording])
        sender.start()
        fleet.run_until(lambda: not sender.is_alive())
        fleet.run_for(2)
        still = stood == [body.pose for body in fleet.bases.bodies]
        still &= not any(each.clearance.armed for each in fleet.robots)
        print(f"{FLOOD_S * FLOOD_RATE} frames sent, from {len(recording)} recorded; all still: {still}")
        for each in fleet.computers:
            told = each.told.get("radio") or each.told["station"]
            print(told["message"], {fault.value: told[fault.value] for fault in Fault})

        fleet.order("arm")
        sender = get_context("spawn").Process(target=flood, args=[network.hub, recording])
        sender.start()
        fleet.run_for(FLOOD_S - 2)
        print(f"a stop during a flood took {(seconds := fleet.seconds_to_stop()):.2f} s")
        fleet.run_until(lambda: not sender.is_alive())
        assert "Traceback" not in fleet.log and "starts again" not in fleet.log, fleet.log
    return still and seconds < 0.5 and not doctor.returncode


def main() -> None:
    trials = {"bytes": count_bytes, "serial": serial, "junk": junk}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--robots", type=int, default=4)
    parser.add_argument("--kbit", type=int, default=10)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not trials[options.trial](Path(folder), options))


if __name__ == "__main__":
    main()
