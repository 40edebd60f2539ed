"""Whether a base's topics are what Hushfleet needs, judged from the ROS graph, and how to mend them."""

import math
from itertools import pairwise
from typing import NamedTuple

from hushfleet.messages.cdr import type_name
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.geometry import Scan
from hushfleet.robot.refusal import Cause, Refusal


class Finding(NamedTuple):
    subject: str
    ok: bool
    message: str  # of a fault, its cause and its mend


class Endpoint(NamedTuple):
    node: str  # with its namespace
    kind: str  # the message type's name
    latched: bool = False  # transient-local
    has_deadline: bool = False


class Topic(NamedTuple):
    name: str
    publishers: list[Endpoint]
    subscribers: list[Endpoint]


SENSOR_TYPES = {
    topics.ODOM: ros_messages.Odometry,
    topics.SCAN: ros_messages.LaserScan,
    topics.AMCL_POSE: ros_messages.AmclPose,
    topics.POSE: ros_messages.PoseStamped,
}


def command_fault(topic: Topic, safety_node: str, stamped: bool) -> Refusal | None:
    """What keeps the safety node from having the only word on `cmd_vel`."""
    if rivals := sorted({each.node for each in topic.publishers} - {safety_node}):
        return Refusal(
            Cause.WRONG_TOPIC,
            f"{', '.join(rivals)} also publishes {topic.name}; stop it, or remap its output",
        )
    sent, other = (type_name(ros_messages.twist_type(choice)) for choice in (stamped, not stamped))
    for each in topic.subscribers:
        if each.kind != sent:
            mend = "remap `cmd_vel` to the base's velocity topic"
            if each.kind == other:
                mend = f"set base.enable_stamped_cmd_vel={str(not stamped).lower()}"
            return Refusal(
                Cause.WRONG_TOPIC, f"{each.node} takes {each.kind} on {topic.name}, but gets {sent}; {mend}"
            )
        if each.latched or each.has_deadline:
            return Refusal(
                Cause.WRONG_TOPIC,
                f"{each.node} asks for transient-local durability or a deadline on {topic.name}, "
                "so no command reaches it; give it the default QoS",
            )
    return None


def sensor_fault(topic: Topic, role: str) -> Refusal | None:
    """Sensors are taken best-effort and volatile, which every publisher's QoS satisfies."""
    wanted = type_name(SENSOR_TYPES[role])
    if not topic.publishers:
        return Refusal(
            Cause.WRONG_TOPIC, f"nothing publishes {topic.name}; start the base's drivers, or remap `{role}`"
        )
    for each in topic.publishers:
        if each.kind != wanted:
            takers = [name for name, kind in SENSOR_TYPES.items() if type_name(kind) == each.kind]
            mend = f"give that topic as `{takers[0]}`" if takers else f"remap `{role}` to a topic that has it"
            return Refusal(
                Cause.WRONG_TOPIC, f"{each.node} publishes {each.kind} on {topic.name}, not {wanted}; {mend}"
            )
    if len(nodes := sorted({each.node for each in topic.publishers})) > 1:
        return Refusal(
            Cause.WRONG_TOPIC,
            f"{' and '.join(nodes)} publish {topic.name}; give each robot's base a namespace of its own",
        )
    return None


def flow_fault(name: str, arrivals: list[float], timeout: float) -> Refusal | None:
    if len(arrivals) < 2:
        return Refusal(
            Cause.WRONG_TOPIC,
            f"{name} has a publisher but is silent; check its driver, and give AMCL an initial pose",
        )
    if (gap := max(later - earlier for earlier, later in pairwise(arrivals))) > timeout:
        return Refusal(
            Cause.WRONG_TOPIC,
            f"{name} paused for {gap:.2f} s, which stops the robot; publish it more often than {timeout:g} s",
        )
    return None


def scan_fault(name: str, scan: Scan) -> Refusal | None:
    if scan.has_fixed_span:
        degrees = math.degrees(scan.span)
        return Refusal(
            Cause.WRONG_TOPIC,
            f"{name} spans {degrees:.0f} degrees; use an all-round laser, or merge two scans",
        )
    return None
