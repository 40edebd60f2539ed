"""The life of one node process: start, spin, and stop cleanly on a signal."""

import gc
import os
import signal
import sys
import threading
import time
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from hushfleet.errors import InputError, RunError

if TYPE_CHECKING:
    from hushfleet_ros.fleet_node import FleetNode

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
NODES = {
    "simulator": "simulator:SimulatorNode",
    "recorder": "recorder:RecorderNode",
    "agent": "agent:AgentNode",
    "planner": "planner:PlannerNode",
    "watch": "watch:WatchNode",
    "robots": "robots:RobotsNode",
    "driver": "driver:DriverNode",
    "safety": "safety:SafetyNode",
    "radio": "radio:RadioNode",
    "radios": "radios:RadiosNode",
    "station": "station:StationNode",
    "base_station": "base_station:BaseStationNode",
    "bodies": "bodies:BodiesNode",
    "member_recorder": "member_recorder:MemberRecorderNode",
    "base_recorder": "base_recorder:BaseRecorderNode",
}
LAST_WORDS_S = 0.1  # how long the recorder goes on taking messages that were already on their way


def node_type(executable: str) -> type[FleetNode]:
    from hushfleet_ros.interfaces import ensure_interfaces

    ensure_interfaces()
    return resolve_name(f"hushfleet_ros.nodes.{NODES[executable]}")


def main(executable: str, arguments: list[str]) -> int:
    # Signals are taken by a thread of ours, so that none lands in an import or halfway through a callback.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        _spin(executable, arguments)
    except (InputError, RunError, OSError) as error:
        print(f"hushfleet {executable}: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


def _spin(executable: str, arguments: list[str]) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from hushfleet_ros.lockstep import spin_in_lockstep

    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    executor = SingleThreadedExecutor()
    stopping = threading.Event()

    def await_signal() -> None:
        signal.sigwait(STOP_SIGNALS)
        stopping.set()
        executor.create_task(lambda: None)  # a bare wake would not make `spin_once` return

    threading.Thread(target=await_signal, daemon=True).start()
    node = node_type(executable)()  # type: ignore[call-arg]
    nodes = [node, *node.guests]

    def done() -> bool:
        return stopping.is_set() or node.finished

    gc.freeze()  # walking all that was imported would stall a callback now and then, and slow the exit
    try:
        for each in nodes:
            executor.add_node(each)
        if node.in_lockstep:
            spin_in_lockstep(executor, nodes, done)
        while not done():
            executor.spin_once()
        deadline = time.monotonic() + LAST_WORDS_S
        while executable.endswith("recorder") and time.monotonic() < deadline:
            executor.spin_once(timeout_sec=LAST_WORDS_S / 4)
    finally:
        for each in nodes:
            each.close()
        # This also frees the shared-memory segments of DDS.
        for each in nodes:
            each.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
