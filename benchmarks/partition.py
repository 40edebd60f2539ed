"""The turtlebots mission with each robot in its own network namespace, on a network that fails.

python benchmarks/partition.py [--seeds 1]      # as root, with iproute2 and nftables

The kernel drops 20% of the packets between robots from before discovery on, and all of them for 10 s while
the obstacle is reported. The bodies and the recorder sit on the bridge and lose nothing: they are the wires
to each robot's own sensors and wheels. The namespaces have no route to anything else.
"""

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from sim.judge import judge

from hushfleet import load_scenario, shipped
from hushfleet.config.output_folder import read_summary
from hushfleet.robot import topics
from hushfleet_ros.bringup import prepare
from hushfleet_ros.graph import Process, simulation_graph
from hushfleet_ros.supervisor import supervise

LOSS_PERCENT, PARTITION_S = 20, 10.0
PARTITION_FROM_S = 7.5  # into the mission; the obstacle has just appeared
STEPS, ON_GOAL_M = 24, 0.1
FLEET, SUBNET = "/hushfleet", "10.77.0"
HUB = f"hushfleet-{os.getpid()}"
ENVIRONMENT = {
    "ROS_DOMAIN_ID": "0",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",  # shared memory would go round the network
}


def shell(command: str, given: str | None = None) -> str:
    return subprocess.run(command.split(), input=given, check=True, text=True, stdout=subprocess.PIPE).stdout


@contextmanager
def network(robots: int) -> Iterator[list[str]]:
    hosts = [f"{HUB}-{robot}" for robot in range(robots)]
    with ExitStack() as made:
        for name in (HUB, *hosts):
            shell(f"ip netns add {name}")
            made.callback(shell, f"ip netns delete {name}")
            shell(f"ip -n {name} link set lo up")
        shell(f"ip -n {HUB} link add wire type bridge mcast_snooping 0")
        for robot, host in enumerate(hosts):
            shell(f"ip -n {HUB} link add port{robot} up master wire type veth peer name wire netns {host}")
        for number, name in enumerate((HUB, *hosts)):
            shell(f"ip -n {name} address add {SUBNET}.{number + 1}/24 dev wire")
            shell(f"ip -n {name} link set wire up")
            shell(f"ip -n {name} route add 224.0.0.0/4 dev wire")
        yield hosts


def lose(hosts: list[str], percent: int) -> None:
    """Have each robot drop this share of the packets from the others, fragment by fragment."""
    for number, host in enumerate(hosts, 2):
        others = f"ip saddr != {{ {SUBNET}.1, {SUBNET}.{number} }} iifname wire"
        chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        rules = f"""
            add table ip air
            add counter ip air sent
            add counter ip air lost
            add chain ip air in {{ type filter hook prerouting priority -450; }}
            flush chain ip air in
            add rule ip air in {others} counter name sent {chance} counter name lost drop
        """
        shell(f"ip netns exec {host} nft -f -", rules)


def share_lost(hosts: list[str]) -> str:
    """Since the last call."""
    totals = {"sent": 0, "lost": 0}
    for host in hosts:
        for entry in json.loads(shell(f"ip netns exec {host} nft --json reset counters"))["nftables"]:
            if counter := entry.get("counter"):
                totals[counter["name"]] += counter["packets"]
    return f"{totals['lost']} of {totals['sent']}"


def enter(namespace: str) -> None:
    with Path("/run/netns", namespace).open() as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")
    os.environ.update(ENVIRONMENT)


def break_the_network(hosts: list[str]) -> None:
    import rclpy
    from geometry_msgs.msg import PoseArray

    enter(HUB)
    rclpy.init(args=[])
    node, stamps = rclpy.create_node("saboteur", namespace=FLEET), []
    node.create_subscription(PoseArray, topics.TRUTH, lambda truth: stamps.append(truth.header.stamp), 1)
    while not stamps or stamps[-1].sec + stamps[-1].nanosec / 1e9 < PARTITION_FROM_S:
        rclpy.spin_once(node)
    print(f"packets lost before the partition: {share_lost(hosts)}", flush=True)
    lose(hosts, 100)
    share_lost(hosts)
    time.sleep(PARTITION_S)
    print(f"packets lost during it: {share_lost(hosts)}", flush=True)
    lose(hosts, LOSS_PERCENT)
    share_lost(hosts)
    rclpy.shutdown()


def trial(seed: int, folder: Path) -> bool:
    scenario = load_scenario("turtlebots", {"seed": seed, "steps": STEPS})
    folder = prepare(scenario, folder)
    with network(scenario.agents) as hosts:

        def set_up(spec: Process) -> None:
            enter(hosts[spec.parameters["robot"]] if "robot" in spec.parameters else HUB)
            os.environ["ROS_LOG_DIR"] = str(folder / "log")

        lose(hosts, LOSS_PERCENT)
        saboteur = get_context("fork").Process(target=break_the_network, args=[hosts], daemon=True)
        saboteur.start()
        supervise(simulation_graph(scenario, folder, FLEET), set_up)
        saboteur.join(1)
        print(f"packets lost after it: {share_lost(hosts)}")
    run = read_summary(folder)
    verdict = judge(run["bag"], shipped.locate("maps", "lab"))
    print(
        f"seed {seed}: finished after {run['finished_s']} s, least gap {verdict.least_gap:.3f} m, "
        f"{run['messages']} broadcasts, blueprints apart for {run['blueprint_mismatches']} steps",
        flush=True,
    )
    return saboteur.exitcode == 0 and verdict.least_gap > 0 and verdict.farthest_from_goal < ON_GOAL_M


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    seeds = parser.parse_args().seeds
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        sys.exit("this makes network namespaces: run it as root, with iproute2 and nftables installed")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with tempfile.TemporaryDirectory() as folder:
        passed = sum(trial(seed, Path(folder, str(seed))) for seed in range(seeds))
    print(f"{passed} of {seeds} reached every goal and touched nothing")
    sys.exit(passed < seeds)


if __name__ == "__main__":
    main()
