"""However a run ends, it leaves a readable bag, no traceback and no process."""

import os
import signal

import psutil
import pytest
from commands import bag_messages, settings, start, wait_until

STOP_S = 20  # far above the usual time, so that a loaded machine does not fail the test


@pytest.fixture
def endless(tmp_path):
    started = []

    def begin(**keys):
        process = start("run", "taxi", "--out", tmp_path, *settings(steps=10**9, policy="random", **keys))
        started.append(process)
        bag = tmp_path / "bag" / "bag.mcap"
        opened = wait_until(lambda: bag.exists() and bag.stat().st_size)
        wait_until(lambda: bag.stat().st_size > opened + 5000)
        return process, {
            "".join(child.cmdline()).split("/", 2)[-1].strip(): child
            for child in psutil.Process(process.pid).children()
        }

    yield begin
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def gone(node):
    return not node.is_running() or node.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("how", "status"),
    [("ctrl-c", 130), ("sigterm", 143), ("sigkill", -9), ("robot_1/agent", 1), ("simulator", 1)],
)
def test_every_way_of_ending_is_clean(how, status, endless, tmp_path):
    process, nodes = endless()
    assert len(nodes) == 5
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    elif how in nodes:
        nodes[how].kill()
    else:
        process.send_signal(signal.Signals[how.upper()])
    _, errors = process.communicate(timeout=STOP_S)
    assert process.returncode == status
    assert "Traceback" not in errors
    assert how not in nodes or f"{how} was killed by SIGKILL" in errors
    wait_until(lambda: all(map(gone, nodes.values())), STOP_S)
    steps = [step.step for step in bag_messages(tmp_path / "bag", "steps")]
    assert steps == list(range(len(steps))) != []
    assert (tmp_path / "bag" / "metadata.yaml").exists()


def test_a_paced_run_goes_on_without_a_dead_robot(endless, tmp_path):
    process, nodes = endless(rate=50)
    nodes["robot_1/agent"].kill()
    bag = tmp_path / "bag" / "bag.mcap"
    for _ in range(3):
        size = bag.stat().st_size
        wait_until(lambda size=size: bag.stat().st_size > size)
    process.terminate()
    _, errors = process.communicate(timeout=STOP_S)
    assert "the run goes on" in errors
    last = bag_messages(tmp_path / "bag", "steps")[-20:]
    assert all(step.actions[1] == -1 for step in last)
    assert any(step.actions[0] >= 0 for step in last)
