"""The ROS loop against a bare lockstep echo, with start-up time, memory and idle CPU.

python benchmarks/ros_loop.py [memory]
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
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
LONG_RUNS = [("spread", []), ("taxi", ["learning.online=false"]), ("warehouse", ["agents=3"])]


def echo(index: int | None, agents: int, rates: multiprocessing.Queue[float]) -> None:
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


def idle_share(words: list[str]) -> float:
    """The most that any node takes of a core, in percent."""
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        time.sleep(5)
        nodes = psutil.Process(run.pid).children()
        for node in nodes:
            node.cpu_percent()
        time.sleep(5)
        share = max(node.cpu_percent() for node in nodes)
        run.terminate()
    return share


def memory(words: list[str]) -> dict[str, list[float]]:
    """Each node's own memory in MiB, every second of a run."""
    samples = defaultdict(list)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            time.sleep(1)
            with suppress(psutil.Error):
                for node in psutil.Process(run.pid).children():
                    if title := " ".join(node.cmdline()).split():
                        samples[title[-1]].append(node.memory_full_info().uss / 2**20)
    assert run.returncode == 0
    return samples


def long_runs() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, keys in LONG_RUNS:
            for node, sizes in memory(command(name, ["steps=100000", *keys], scratch)).items():
                if len(sizes) > 10:
                    shown = ", ".join(f"{sizes[int(share * len(sizes))]:.1f}" for share in (0.25, 0.6, 0.95))
                    print(f"{name} {node}: {shown} MiB at 25%, 60% and 95% of 100,000 steps", flush=True)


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
        print(
            f"idle: at most {idle_share(command('spread', ['rate=0.01'], scratch)):.1f}% of a core for a node"
        )


if __name__ == "__main__":
    long_runs() if sys.argv[1:] == ["memory"] else main()
