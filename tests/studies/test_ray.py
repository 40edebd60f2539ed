"""A real two-node Ray cluster, in a network namespace that has only loopback."""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from commands import HUSHFLEET, wait_until

ADDRESS = "127.0.0.1:6379"
ENVIRONMENT = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
ENVIRONMENT |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}


def kill_tree(process):
    if process.poll() is None:
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


@pytest.fixture
def inside():
    """Starts a command in the namespace. All that it started ends with the test."""
    pytest.importorskip("ray")
    script = "unshare --net sh -c 'ip link set lo up && echo up && exec sleep 600'"
    started = [subprocess.Popen(f"exec {script}", shell=True, stdout=subprocess.PIPE, text=True)]
    if started[0].stdout.readline() != "up\n":
        pytest.skip("needs unshare, ip and the right to make a network namespace")

    def start(*command, log):
        log.parent.mkdir()
        with log.open("w") as file:
            entered = ["nsenter", f"--net=/proc/{started[0].pid}/ns/net", *map(str, command)]
            started.append(
                subprocess.Popen(entered, env=ENVIRONMENT, cwd=log.parent, stdout=file, stderr=file)
            )
        return started[-1]

    with tempfile.TemporaryDirectory(
        ignore_cleanup_errors=True
    ) as start.scratch:  # Ray's socket paths must be short
        yield start
        for process in reversed(started):
            kill_tree(process)


def is_working(node):
    for each in psutil.Process(node.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "work" in "".join(each.cmdline()).removeprefix("ray::")[:40] and each.name().startswith(
                "ray::"
            ):
                return True
    return False


def test_a_cluster_that_loses_a_busy_node_gives_the_local_results(inside, tiny, tmp_path):
    def start_node(name, *options):
        log, ray = tmp_path / name / "log", Path(sys.executable).with_name("ray")
        common = ["--block", "--num-cpus=1", "--node-ip-address=127.0.0.1", f"--object-store-memory={2**27}"]
        node = inside(ray, "start", *common, *options, log=log)
        wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node

    start_node(
        "head", "--head", f"--temp-dir={inside.scratch}", "--include-dashboard=false", "--disable-usage-stats"
    )
    worker = start_node("worker", f"--address={ADDRESS}")
    log = tmp_path / "driver" / "log"
    study = inside(HUSHFLEET, "study", tiny[0], "--out", "results", "--ray", ADDRESS, log=log)
    wait_until(lambda: study.poll() is not None or is_working(worker))
    assert study.poll() is None, log.read_text()
    kill_tree(worker)
    assert study.wait(240) == 0, log.read_text()
    assert (log.parent / "results/results.csv").read_bytes() == (tiny[1] / "results.csv").read_bytes()
