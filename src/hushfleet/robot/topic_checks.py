"""Whether a base's topics are what Hushfleet needs, judged from the ROS graph, and how to mend them."""

import math
import statistics
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from hushfleet.messages.cdr import type_name
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.geometry import Scan
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.watchdog import LATENCY_S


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


NAV2_DRIVERS = {
    "collision_monitor",
    "docking_server",
    "velocity_smoother",
    "controller_server",
    "behavior_server",
}
SENSOR_TYPES = {
    topics.ODOM: ros_messages.Odometry,
    topics.SCAN: ros_messages.LaserScan,
    topics.AMCL_POSE: ros_messages.AmclPose,
    topics.POSE: ros_messages.PoseStamped,
}


def command_fault(topic: Topic, safety_node: str, stamped: bool) -> Refusal | None:
    """What keeps the safety node from having the only word on `cmd_vel`."""
    if rivals := sorted({each.node for each in topic.publishers} - {safety_node}):
        mend = "stop it, or remap its output"
        if any(rival.rpartition("/")[2] in NAV2_DRIVERS for rival in rivals):
            mend = "of Nav2, start only the localiser: ros2 launch nav2_bringup localization_launch.py"
        return Refusal(Cause.WRONG_TOPIC, f"{', '.join(rivals)} also publishes {topic.name}; {mend}")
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


def sensor_fault(topic: Topic, role: str, published: Iterable[str] = ()) -> Refusal | None:
    """Sensors are taken best-effort and volatile, which every publisher's QoS satisfies."""
    wanted = type_name(SENSOR_TYPES[role])
    if not topic.publishers:
        mend = f"start the base's drivers, or remap `{role}`"
        if bases := sorted(name.rpartition("/")[0] or "/" for name in published if name.endswith(f"/{role}")):
            mend = f"give the base's namespace, as {' or '.join(f'base:={base}' for base in bases[:4])}"
        return Refusal(Cause.WRONG_TOPIC, f"nothing publishes {topic.name}; {mend}")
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


def reach_fault(name: str) -> Refusal:
    """For a topic that the doctor hears, and whose publisher the robot's nodes have not found."""
    return Refusal(
        Cause.WRONG_TOPIC,
        f"{name} is published, but out of the reach of the robot's nodes, as from a base that is a second "
        "computer; launch them with discovery:=SUBNET",
    )


def clock_fault(name: str, ages: list[float], timeout: float, has_sim_clock: bool) -> Refusal | None:
    """`ages` are those of the topic's stamps by this computer's wall clock."""
    if abs(age := statistics.median(ages)) <= timeout + LATENCY_S:
        return None
    mend = (
        "a simulator publishes /clock, so launch with use_sim_time:=true"
        if has_sim_clock
        else "run chrony on the computer that publishes it, with this one as its server"
    )
    side = "behind" if age > 0 else "ahead of"
    return Refusal(
        Cause.STALE_INPUT, f"{name} is stamped {abs(age):.1f} s {side} this computer's clock; {mend}"
    )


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
