"""The ROS loop against a bare lockstep echo, with start-up time, memory and idle CPU.

python benchmarks/ros_loop.py
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from hushfleet_ros.graph import Slot

HUSHFLEET = Path(sys.executable).with_name("hushfleet")
ECHO_STEPS = 3000
RUNS = [
    (3, "spread", ["steps=5000"]),
    (3, "taxi", ["steps=5000", "learning.online=false"]),
    (3, "taxi", ["steps=3000"]),
    (10, "warehouse", ["agents=10", "steps=2000"]),
    (None, "warehouse", []),
    (None, "warehouse", ["agents=100", "steps=500"]),
]


def echo(index: int | None, agents: int, rates: "multiprocessing.Queue[float]") -> None:
    """One agent that returns 64 floats or, with no index, the hub that waits for all of them."""
    import array

    import rclpy
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from std_msgs.msg import Float32MultiArray

    rclpy.init()
    node = rclpy.create_node("hub" if index is None else f"echo_{index}")
    qos, message = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL), Float32MultiArray()
    message.data = array.array("f", range(64))
    if index is not None:
        back = node.create_publisher(Float32MultiArray, f"back_{index}", qos)
        node.create_subscription(Float32MultiArray, f"out_{index}", back.publish, qos)
        rclpy.spin(node)
    answers: list[Float32MultiArray] = []
    outs = [node.create_publisher(Float32MultiArray, f"out_{each}", qos) for each in range(agents)]
    for each in range(agents):
        node.create_subscription(Float32MultiArray, f"back_{each}", answers.append, qos)
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    for step in range(ECHO_STEPS + 1):
        if step == 1:
            started = time.perf_counter()
        for out in outs:
            out.publish(message)
        while len(answers) < agents:
            executor.spin_once()
        answers.clear()
    rates.put(ECHO_STEPS / (time.perf_counter() - started))


def echo_rate(agents: int) -> float:
    slot, rates, before = Slot(), multiprocessing.Queue(), dict(os.environ)
    os.environ.update(slot.environment())
    nodes = [
        multiprocessing.Process(target=echo, args=(each, agents, rates)) for each in [*range(agents), None]
    ]
    try:
        for node in nodes:
            node.start()
        return rates.get(timeout=300)
    finally:
        for node in nodes:
            node.kill()
            node.join()
        slot.release()
        os.environ.clear()
        os.environ.update(before)


def command(name: str, keys: list[str], scratch: str, *options: str) -> list[str]:
    out = tempfile.mkdtemp(dir=scratch)
    return [str(HUSHFLEET), "run", name, "--json", "--out", out, *options, *(f"--set={key}" for key in keys)]


def timed(words: list[str]) -> tuple[float, float]:
    """Steps a second, and the seconds spent outside the steps."""
    started = time.perf_counter()
    figures = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    return figures["steps_per_s"], time.perf_counter() - started - figures["steps"] / figures["steps_per_s"]


def watch(words: list[str], settle_s: float, watch_s: float) -> list[tuple[str, float, float, float]]:
    """For each node: its name, its own memory before and after (MiB), and its share of a core between."""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        time.sleep(settle_s)
        nodes = psutil.Process(run.pid).children()
        before = [(node.memory_full_info().uss / 2**20, node.cpu_percent()) for node in nodes]
        time.sleep(watch_s)
        seen = [
            (
                " ".join(node.cmdline()).split()[-1],
                memory,
                node.memory_full_info().uss / 2**20,
                node.cpu_percent(),
            )
            for node, (memory, _) in zip(nodes, before, strict=True)
        ]
        run.terminate()
    return seen


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        echoes = {agents: echo_rate(agents) for agents in (3, 10)}
        print("bare echo:", ", ".join(f"{rate:.0f} steps/s with {agents}" for agents, rate in echoes.items()))
        for agents, name, keys in RUNS:
            rate, outside = timed(command(name, keys, scratch))
            alone, _ = timed(command(name, keys, scratch, "--no-ros"))
            share = f" ({rate / echoes[agents]:.2f} of the echo)" if agents else ""
            print(
                f"{name} {' '.join(keys)}: {rate:.0f} steps/s{share}, {outside:.1f} s to start and stop;",
                end=" ",
            )
            print(f"{alone:.0f} steps/s with --no-ros", flush=True)
        idle = watch(command("spread", ["rate=0.01"], scratch), 5, 5)
        print(f"idle: at most {max(cpu for *_, cpu in idle):.1f}% of a core for a node")
        for name, before, after, _ in watch(command("spread", ["steps=1000000000"], scratch), 10, 60):
            print(f"{name}: {before:.1f} MiB after 10 s of lockstep, {after:.1f} MiB after 70 s")


if __name__ == "__main__":
    main()
