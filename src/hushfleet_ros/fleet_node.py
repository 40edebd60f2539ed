"""What all of Hushfleet's nodes share: parameters, QoS, and topics that carry the core's records."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.context import Context
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile
from rclpy.subscription import Subscription
from rosbags.serde import SerdeError

from hushfleet.config.loading import load_scenario
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.cdr import decode, encode, type_name

# In lockstep, the simulator runs at most this many steps ahead of the recorder.
RECORDER_LAG = 64

# Every lockstep topic is reliable and transient-local, so that nodes may start in any order.
EVERYTHING = QoSProfile(history=HistoryPolicy.KEEP_ALL, durability=DurabilityPolicy.TRANSIENT_LOCAL)


_load_once = cache(load_scenario)  # for all the nodes of a process


def latest(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def publish_if_heard(publisher: Publisher, record: Any) -> None:
    """For a topic that only tools read."""
    if publisher.get_subscription_count():
        publisher.publish(encode(record))


def ros_type(kind: type) -> type:
    """The rosidl class of a record, or of a standard message from the typestore."""
    package, _, name = type_name(kind).split("/")
    return getattr(import_module(f"{package}.msg"), name)


class FleetNode(Node):
    """A node with a `scenario` parameter. Given `packed` parameters, it is one of many in its process."""

    def __init__(
        self,
        name: str,
        namespace: str | None = None,
        packed: dict[str, Any] | None = None,
        context: Context | None = None,
    ) -> None:
        if packed is None:
            super().__init__(name)
        else:
            # rclpy visits every service of every node at each wait, which would set a large fleet's pace.
            values = packed | {"start_type_description_service": False}
            super().__init__(
                name,
                namespace=namespace,
                context=context,
                use_global_arguments=False,
                enable_rosout=False,
                start_parameter_services=False,
                parameter_overrides=[Parameter(key, value=value) for key, value in values.items()],
            )
        self.finished = self.in_lockstep = False
        self.guests: list[FleetNode] = []  # further nodes to spin in this process
        self._warns_of_mismatches = packed is None

    def setting(self, name: str, default: Any, description: str) -> Any:
        descriptor = ParameterDescriptor(description=description, read_only=True)
        return self.declare_parameter(name, default, descriptor).value

    def scenario(self) -> Scenario:
        source = self.setting("scenario", "", "A scenario file, or a shipped name")
        if not source:
            raise InputError(f"{self.get_name()}: set the `scenario` parameter")
        scenario = _load_once(source)
        self.in_lockstep = not (scenario.rate or scenario.base)
        return scenario

    def robot_index(self, scenario: Scenario) -> int:
        index = self.setting("robot", 0, "Which of the scenario's robots this is, from 0")
        if not 0 <= index < scenario.agents:
            raise InputError(f"{self.get_name()}: robot: {index} is not from 0 to {scenario.agents - 1}")
        return index

    def fleet_topic(self, name: str) -> str:
        """For a node in a robot's namespace, a topic of the fleet around it."""
        return f"{self.get_namespace().rpartition('/')[0]}/{name}"

    def advertise(self, kind: type, topic: str, qos: QoSProfile) -> Publisher:
        """A publisher for the bytes that `encode` makes of this kind of record."""
        # A subscriber warns of a mismatch anyway, and each event handler slows every wait.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(ros_type(kind), topic, qos, event_callbacks=events)

    def listen(self, kind: type, topic: str, handle: Callable[[Any], None], qos: QoSProfile) -> Subscription:
        def receive(data: bytes) -> None:
            try:
                record: Any = decode(data, kind)
            except SerdeError:
                self.get_logger().warning(f"dropped a malformed message on {topic}", throttle_duration_sec=5)
            else:
                handle(record)

        return self.listen_raw(kind, topic, receive, qos)

    def listen_raw(
        self, kind: type, topic: str, receive: Callable[[bytes], None], qos: QoSProfile
    ) -> Subscription:
        events = SubscriptionEventCallbacks(use_default_callbacks=self._warns_of_mismatches)
        return self.create_subscription(ros_type(kind), topic, receive, qos, event_callbacks=events, raw=True)

    def close(self) -> None:
        """Called once, before the process ends."""
