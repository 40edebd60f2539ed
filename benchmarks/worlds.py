"""The worlds' speed beside their peers', and how their cost grows.

python benchmarks/worlds.py speed [--peers PYTHON]
python benchmarks/worlds.py scaling

Steps include observations and resets, and take random actions. Times are CPU time on one core.
"""

import argparse
import os
import subprocess
import sys
import tracemalloc
from itertools import cycle
from pathlib import Path

import numpy as np
from world_peers import best_rate, pettingzoo_rate

import hushfleet

# World, agents, batch, the peer of the batch, and the peer of the PettingZoo view.
CONTESTS = [
    ("spread", 3, 1024, "jaxmarl", "mpe2"),
    ("taxi", 2, 1024, "multi_taxi", "multi_taxi"),
    ("taxi", 3, 1024, "multi_taxi", "multi_taxi"),
    ("cleanup", 5, 64, "socialjax", "social_dilemmas"),
    ("harvest", 5, 64, "socialjax", "social_dilemmas"),
    ("apples", 2, 1024, None, None),
]
SIDE, TEN_TIMES_THE_AREA = 30, 95
AGENTS, BATCH = 5, 128


def plain_keys(world, agents):
    keys = {"agents": agents, "perturbations": []}
    return keys | {"spread": {"sensing": "full"}, "taxi": {"passengers": agents}}.get(world, {})


def batch_rate(envs):
    envs.reset(seed=0)
    actions = cycle(np.random.default_rng(0).integers(envs.action_count, size=(101, envs.batch, envs.agents)))

    def run():
        for _ in range(25):
            envs.step(next(actions))

    return best_rate(run, 25 * envs.batch)


def peer_rate(python, peer, world, agents, batch):
    """None if the peer does not run under that Python, with the reason on standard error."""
    command = [python, Path(__file__).with_name("world_peers.py"), peer, world, str(agents), str(batch)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{peer} did not run: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
        return None
    return float(done.stdout.split()[-1])


def speed(python):
    print("| World | Agents | Form | Steps/s | Peer | Its steps/s | Ratio |\n" + "|---" * 7 + "|")
    for world, agents, batch, *peers in CONTESTS:
        keys = plain_keys(world, agents)
        rates = {
            f"batch of {batch:,}": batch_rate(hushfleet.batch_env(world, batch, **keys)),
            "PettingZoo": pettingzoo_rate(hushfleet.parallel_env(world, **keys)),
        }
        for (form, rate), peer in zip(rates.items(), peers, strict=True):
            theirs = peer and peer_rate(python, peer, world, agents, batch)
            beside = f"{peer} | {theirs:,.0f} | {rate / theirs:,.1f}" if theirs else " | | "
            print(f"| {world} | {agents} | {form} | {rate:,.0f} | {beside} |", flush=True)


def square_map(world, side):
    """Open floor. In cleanup and harvest the river and the orchard grow with it."""
    drawing = np.full((side, side), ".")
    if world == "apples":
        drawing[0, :10] = "A"
    if world in ("cleanup", "harvest"):
        drawing[:, -side // 4 :] = "A"
    if world == "cleanup":
        drawing[:, : side // 4] = "R"
    return "\n".join("".join(row) for row in drawing)


def cost(world, agents=AGENTS, side=SIDE, batch=BATCH):
    """Seconds for a step of the batch, peak bytes, and values observed."""
    keys = plain_keys(world, agents) | ({} if world == "spread" else {"map": square_map(world, side)})
    rate = batch_rate(hushfleet.batch_env(world, batch, **keys))
    tracemalloc.start()
    envs = hushfleet.batch_env(world, batch, **keys)
    envs.reset(seed=0)
    observed = envs.step(np.zeros((batch, agents), np.int64))[0].size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([batch / rate, peak, observed])


def scaling():
    print("| World | Ten times the | Time | Memory | Values observed |\n" + "|---" * 5 + "|")
    growths = {
        "agents": {"agents": 10 * AGENTS},
        "area": {"side": TEN_TIMES_THE_AREA},
        "batch": {"batch": 10 * BATCH},
    }
    for world in dict.fromkeys(contest[0] for contest in CONTESTS):
        base = cost(world)
        for name, growth in growths.items():
            if (world, name) != ("spread", "area"):
                factors = " | ".join(f"{factor:.1f}" for factor in cost(world, **growth) / base)
                print(f"| {world} | {name} | {factors} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["speed", "scaling"])
    parser.add_argument("--peers", default=sys.executable, help="a Python in which the peers can be imported")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # peers inherit it, so that JAX starts no idle threads
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    speed(arguments.peers) if arguments.table == "speed" else scaling()
