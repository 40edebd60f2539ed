"""A node that dies is restarted only so often, and a run that it ends has a non-zero status."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec

import psutil
import pytest
from commands import HUSHFLEET, wait_until

from hushfleet_ros.graph import MAX_RESTARTS, RESTART_DELAY_S

ALONE = ["agents=1", "starts=[[1,1]]", "goals=[[8,1]]", "perturbations=[]", "steps=1000"]
needs_launch = pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2")), reason="needs launch_ros and ros2"
)


@contextmanager
def running(how, name, assignments, folder):
    command = [HUSHFLEET, "run", name, "--out", folder / "run", *(f"--set={each}" for each in assignments)]
    if how == "launch":
        arguments = f"scenario:={name}", f"out:={folder / 'run'}", f"set:={' '.join(assignments)}"
        command = ["ros2", "launch", "hushfleet_ros", "sim.launch.py", *arguments]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # under a background shell, it is ignored
    with (folder / "log").open("w") as log:
        run = subprocess.Popen(command, stdout=log, stderr=log, process_group=0)
    try:
        yield run
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def node(run, executable, but=()):
    for child in psutil.Process(run.pid).children():
        with suppress(psutil.Error):
            if executable in " ".join(child.cmdline()).split() and child.pid not in but:
                return child
    return None


@pytest.mark.parametrize("how", ["run", pytest.param("launch", marks=needs_launch)])
def test_a_safety_node_is_restarted_after_a_delay_and_not_for_ever(how, tmp_path):
    with running(how, "turtlebots", ALONE, tmp_path) as run:
        killed = {}
        for _ in range(MAX_RESTARTS + 1):
            safety = wait_until(lambda: node(run, "safety", but=killed))
            assert time.monotonic() - max(killed.values(), default=0) >= RESTART_DELAY_S
            killed[safety.pid] = time.monotonic()
            safety.kill()
        assert run.wait(60) == 1
    assert f"safety was killed by SIGKILL after {MAX_RESTARTS} restarts" in (tmp_path / "log").read_text()


@needs_launch
@pytest.mark.parametrize(
    ("victim", "how", "status"),
    [("agent", signal.SIGKILL, 1), ("simulator", signal.SIGTERM, 1), (None, signal.SIGINT, 0)],
)
def test_ros2_launch_fails_if_a_vital_node_is_killed_but_not_on_ctrl_c(victim, how, status, tmp_path):
    with running("launch", "taxi", ["steps=1000000000", "policy=random", "agents=2"], tmp_path) as run:
        bag = tmp_path / "run/bag/bag.mcap"
        opened = wait_until(lambda: bag.exists() and bag.stat().st_size)
        wait_until(lambda: bag.stat().st_size > opened + 5000)
        if victim:
            node(run, victim).send_signal(how)
        else:
            os.killpg(run.pid, how)
        assert run.wait(60) == status
    log = (tmp_path / "log").read_text()
    assert "Traceback" not in log and ("which ended the run" in log) == bool(status)
    assert (tmp_path / "run/bag/metadata.yaml").exists()
