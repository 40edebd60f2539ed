"""What the nodes on a robot share: clocks, diagnostics, and a view of the ROS graph."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from platformdirs import user_state_path
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.timer import Timer
from rclpy.topic_endpoint_info import TopicEndpointInfo

from hushfleet.messages.cdr import encode
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.arming import Clearance
from hushfleet.robot.stop_file import StopFile
from hushfleet.robot.stops import Stops
from hushfleet.robot.topic_checks import Endpoint, Topic
from hushfleet_msgs import msg
from hushfleet_ros.arming_messages import clearance_of
from hushfleet_ros.fleet_node import FleetNode, latest
from hushfleet_ros.node_clock import NodeClock

# Only the newest message counts, and any publisher's QoS will do.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# For what is repeated anyway, so that a lost message needs no resending.
CALLS = QoSProfile(depth=64, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=10)
BROADCASTS = QoSProfile(depth=256)  # a whole team may speak in one step
ALL_FRAMES = latest(256)  # a simulation counts even those that were sent before it listened
DIAGNOSTICS_S = 1.0
OK, WARN, ERROR = range(3)
_NO_DEADLINE_NS = 2**62

Status = tuple[int, str, Mapping[str, object]]


def every(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """In real seconds, which pass while a simulator is paused too."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def every_tick(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """In the seconds of a `NodeClock`, for what a watchdog awaits."""
    return (
        node.create_timer(seconds, callback) if NodeClock(node).simulated else every(node, seconds, callback)
    )


def wall_clock(node: FleetNode) -> Callable[[], int]:
    offset = node.setting("clock_offset", 0.0, "Seconds added to the wall clock, to simulate skew")
    return lambda: time.time_ns() + round(1e9 * offset)


def stamp_clock(node: Node) -> Callable[[], float]:
    """The clock that sensors stamp by: the wall's, or a simulator's under `use_sim_time`."""
    return lambda: node.get_clock().now().nanoseconds / 1e9


def listen_to_clearance(node: Node, topic: str, handle: Callable[[Clearance], None]) -> None:
    node.create_subscription(msg.Clearance, topic, lambda message: handle(clearance_of(message)), latest())


def listen_to_estop(node: FleetNode, topic: str, press: Callable[[], object]) -> None:
    def on_estop(pressed: ros_messages.Bool) -> None:
        if pressed.data:
            press()

    # The first is resent if it is lost, and the second matches a best-effort button.
    for qos in (RELIABLE, CALLS):
        node.listen(ros_messages.Bool, topic, on_estop, qos)


class StopKeeper(StopFile):
    """The file that a node's `stop_file` parameter names."""

    def __init__(self, node: FleetNode, author: int, subfolder: str = "") -> None:
        usual = user_state_path("hushfleet") / node.get_namespace().strip("/") / subfolder / "stops.json"
        path = node.setting("stop_file", str(usual), "Where emergency stops are kept")
        super().__init__(Path(path), author, time.time())
        self._logger = node.get_logger()

    def keep(self, stops: Stops) -> None:
        try:
            super().keep(stops)
        except OSError as error:  # the team must hear of the stop all the same
            self._logger.error(f"cannot keep emergency stops: {error}", throttle_duration_sec=10)


def report_status(
    node: FleetNode, status: Callable[[], Status], wall_ns: Callable[[], int] = time.time_ns
) -> Callable[[], None]:
    """Publish a node's status on `/diagnostics` from now on. Returns a function that does so at once."""
    publisher = node.advertise(ros_messages.DiagnosticArray, topics.DIAGNOSTICS, RELIABLE)
    name = node.get_fully_qualified_name()

    def publish() -> None:
        publisher.publish(encode(ros_messages.diagnostics(name, *status(), wall_ns() / 1e9)))

    every(node, DIAGNOSTICS_S, publish)
    return publish


def survey(node: Node, topic: str) -> Topic:
    def endpoint(info: TopicEndpointInfo) -> Endpoint:
        return Endpoint(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}",
            info.topic_type,
            info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
            0 < info.qos_profile.deadline.nanoseconds < _NO_DEADLINE_NS,
        )

    name = node.resolve_topic_name(topic)
    ends = node.get_publishers_info_by_topic(name), node.get_subscriptions_info_by_topic(name)
    return Topic(name, *([endpoint(info) for info in side] for side in ends))
