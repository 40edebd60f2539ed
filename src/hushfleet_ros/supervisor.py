"""Starting a node graph without `ros2 launch`, and leaving no process behind."""

import gc
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from setproctitle import setproctitle

from hushfleet.config.scenario import Scenario
from hushfleet.errors import RunError
from hushfleet_ros import process
from hushfleet_ros.graph import RESTART_DELAY_S, Process, Slot, simulation_graph

GRACE_S = 3.0


def ros_arguments(spec: Process) -> list[str]:
    """The command line that gives a process its name, namespace and parameters."""
    arguments = ["--ros-args", "-r", f"__node:={spec.name}", "-r", f"__ns:={spec.namespace}"]
    for key, value in spec.parameters.items():
        arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    for name, to in spec.remappings:
        arguments += ["-r", f"{name}:={to}"]
    return arguments


def run_graph(scenario: Scenario, folder: Path, display: str = "") -> None:
    slot = Slot()
    graph = simulation_graph(scenario, folder, slot.namespace, display=display)
    print(f"{len(graph)} processes under {slot.namespace}, ROS_DOMAIN_ID={slot.domain}", file=sys.stderr)
    environment = slot.environment() | {"ROS_LOG_DIR": str(folder / "log")}
    try:
        supervise(graph, lambda spec: os.environ.update(environment))
    finally:
        slot.release()


def supervise(graph: list[Process], set_up: Callable[[Process], None]) -> None:
    """Run until the graph's first process ends. Each new process calls `set_up` before ROS starts there.

    Nodes are forked, so they share the imports and kernels that are already loaded.
    """
    for spec in graph:
        process.node_type(spec.executable)
    gc.freeze()  # a collection in a child would copy every page that holds an object
    fork = multiprocessing.get_context("fork")
    children: dict[BaseProcess, Process] = {}

    def start(specs: list[Process]) -> None:
        with _signals_held():
            for spec in specs:
                child = fork.Process(target=_become, args=(spec, set_up))
                child.start()
                children[child] = spec

    try:
        start(graph)
        _watch(children, graph[0], start)
    finally:
        with _signals_held():
            _stop(list(children))
    for each, spec in children.items():
        if spec.name == "recorder" and each.exitcode:
            raise RunError(f"{spec.fate(each.exitcode)} before it closed the bag")


@contextmanager
def _signals_held() -> Iterator[None]:
    """Signals wait while children start and stop, so that none is left half done."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, process.STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _become(spec: Process, set_up: Callable[[Process], None]) -> None:
    setproctitle(f"hushfleet {spec.executable} {spec.label}")
    set_up(spec)
    os.dup2(2, 1)  # standard output belongs to the result
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.exit(process.main(spec.executable, ros_arguments(spec)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _watch(
    children: dict[BaseProcess, Process], leader: Process, start: Callable[[list[Process]], None]
) -> None:
    restarted: Counter[str] = Counter()
    while True:
        running = {child.sentinel: child for child in children}
        for sentinel in wait(list(running)):
            child = running[sentinel]  # type: ignore[index]
            child.join()
            spec, status = children[child], child.exitcode or 0
            if spec is leader and status == 0:
                return
            spec.check_exit(status, restarted[spec.label])
            sequel = "it starts again" if spec.restarts else "the run goes on"
            print(f"hushfleet: {spec.fate(status)}; {sequel}", file=sys.stderr)
            del children[child]
            if spec.restarts:
                restarted[spec.label] += 1
                time.sleep(RESTART_DELAY_S)
                start([spec])


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_S
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()
        child.join()
