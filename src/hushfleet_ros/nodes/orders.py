"""The orders node: the `order` action and the station's markers. It lives in the station's process.

It has a thread and an executor of its own, since it waits whenever the station plans, and a stop must not.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.executors import SingleThreadedExecutor
from visualization_msgs.msg import MarkerArray

from hushfleet.station.operations import Operations
from hushfleet.station.running_fleet import RunningFleet
from hushfleet.station.server import say_where, serving
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest
from hushfleet_ros.order_action import OrderAction
from hushfleet_ros.station_markers import StationMarkers

MARKERS, SIMULATED_MARKERS = "markers", "station/markers"  # a simulator's `markers` show the truth
TICK_S = 0.25


class OrdersNode(FleetNode):
    def __init__(self, namespace: str, operations: Operations) -> None:
        super().__init__("orders", namespace, packed={})
        self._operations = operations
        self._action = OrderAction(self, operations)
        onboard.every(self, TICK_S, self._action.tick)
        if operations.fleet.register and operations.floor and operations.places:
            self._markers = StationMarkers(operations.floor, operations.places, operations.names)
            topic = SIMULATED_MARKERS if operations.fleet.simulated else MARKERS
            self._publisher = self.create_publisher(MarkerArray, topic, latest())
            self._drawn: object = None
            onboard.every(self, TICK_S, self._draw)

    def serve_until(self, closing: threading.Event) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while not closing.is_set():
            executor.spin_once(timeout_sec=TICK_S)
        self._action.let_go()
        deadline = time.monotonic() + TICK_S
        while time.monotonic() < deadline:  # for the last results to go out
            executor.spin_once(timeout_sec=TICK_S / 10)
        executor.shutdown()
        self._action.destroy()
        self.destroy_node()

    def _draw(self) -> None:
        if self._drawn and not self._publisher.get_subscription_count():
            return
        status = self._operations.fleet.status()
        with self._operations.register() as register:
            closed = sorted(register.replica.book.closed)
        if (status.step, closed) != self._drawn:
            self._drawn = status.step, closed
            self._publisher.publish(self._markers.of(status, closed))


@contextmanager
def operated(fleet: RunningFleet, namespace: str, token: str, port: int | None = None) -> Iterator[None]:
    """Serve a fleet's operator, over HTTP and over ROS."""
    operations, closing = Operations(fleet), threading.Event()
    with serving(operations, token, port) as address:
        node = OrdersNode(namespace, operations)
        thread = threading.Thread(target=node.serve_until, args=[closing], daemon=True)
        thread.start()
        say_where(address)
        try:
            yield
        finally:
            closing.set()
            thread.join()
