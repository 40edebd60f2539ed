"""Starting a node graph without `ros2 launch`, and leaving no process behind."""

import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from setproctitle import setproctitle

from hushfleet.errors import RunError
from hushfleet.scenario import Scenario
from hushfleet_ros import process
from hushfleet_ros.graph import Process, Slot, simulation_graph

GRACE_S = 3.0


def ros_arguments(spec: Process) -> list[str]:
    """The command line that gives a process its name, namespace and parameters."""
    arguments = ["--ros-args", "-r", f"__node:={spec.name}", "-r", f"__ns:={spec.namespace}"]
    for key, value in spec.parameters.items():
        arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments


def run_graph(scenario: Scenario, folder: Path, watch: bool = False) -> None:
    """Run to the end. Nodes are forked, so they share the imports and kernels that are already loaded."""
    slot = Slot()
    graph = simulation_graph(scenario, folder, slot.namespace, watch=watch)
    for spec in graph:
        process.node_type(spec.executable)
    print(f"{len(graph)} processes under {slot.namespace}, ROS_DOMAIN_ID={slot.domain}", file=sys.stderr)
    environment = slot.environment() | {"ROS_LOG_DIR": str(folder / "log")}
    fork = multiprocessing.get_context("fork")
    children: dict[BaseProcess, Process] = {}
    # Signals wait while children start and stop, so that none is left half done.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, process.STOP_SIGNALS)
    try:
        for spec in graph:
            child = fork.Process(target=_become, args=(spec, environment))
            child.start()
            children[child] = spec
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        _watch(children)
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, process.STOP_SIGNALS)
        _stop(list(children))
        slot.release()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    for each, spec in children.items():
        if spec.executable == "recorder" and each.exitcode:
            raise RunError(f"{spec.label} {_fate(each)} before it closed the bag")


def _become(spec: Process, environment: dict[str, str]) -> None:
    setproctitle(f"hushfleet {spec.executable} {spec.label}")
    os.environ.update(environment)
    os.dup2(2, 1)  # standard output belongs to the result
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.exit(process.main(spec.executable, ros_arguments(spec)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _watch(children: dict[BaseProcess, Process]) -> None:
    running = {child.sentinel: child for child in children}
    while True:
        for sentinel in wait(list(running)):
            child = running.pop(sentinel)  # type: ignore[arg-type]
            child.join()
            spec = children[child]
            if spec.executable == "simulator" and child.exitcode == 0:
                return
            if spec.vital:
                raise RunError(f"{spec.label} {_fate(child)}, which ended the run")
            print(f"hushfleet: {spec.label} {_fate(child)}; the run goes on", file=sys.stderr)


def _fate(child: BaseProcess) -> str:
    code = child.exitcode or 0
    return f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_S
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()
        child.join()
