"""The subscriptions to a base's sensors and TF. The driver and the safety node each have their own."""

from collections.abc import Callable
from functools import partial

from rclpy.qos import QoSProfile, ReliabilityPolicy

from hushfleet.robot import ros_messages, topics
from hushfleet.robot.base_frames import BaseFrames
from hushfleet.robot.driver import BaseDriver
from hushfleet.robot.safety import Safety
from hushfleet.robot.watchdog import Clock
from hushfleet_ros.fleet_node import FleetNode, latest
from hushfleet_ros.onboard import NEWEST

# As deep as tf2's listener has them: many nodes publish there.
TRANSFORMS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
STATIC_TRANSFORMS = latest(100)


def listen_to_base(
    node: FleetNode,
    clock: Clock,
    frames: BaseFrames,
    user: BaseDriver | Safety,
    after_odometry: Callable[[float, float], None] = lambda now, stamp: None,
) -> None:
    def on_odometry(message: ros_messages.Odometry) -> None:
        frames.on_odometry(now := clock(), message)
        after_odometry(now, ros_messages.stamp_of(message.header))

    def on_pose(message: ros_messages.AmclPose | ros_messages.PoseStamped) -> None:
        frames.on_pose(clock(), message)

    def on_scan(message: ros_messages.LaserScan) -> None:
        if scan := frames.read_scan(message):
            user.surroundings.mount = frames.mount
            user.on_scan(clock(), ros_messages.stamp_of(message.header), scan)

    def on_transforms(static: bool, shared: bool, message: ros_messages.TFMessage) -> None:
        frames.on_transforms(clock(), ros_messages.links_of(message, static), shared)

    node.listen(ros_messages.Odometry, topics.ODOM, on_odometry, NEWEST)
    node.listen(ros_messages.AmclPose, topics.AMCL_POSE, on_pose, NEWEST)
    node.listen(ros_messages.PoseStamped, topics.POSE, on_pose, NEWEST)
    node.listen(ros_messages.LaserScan, topics.SCAN, on_scan, NEWEST)
    for topic, static, qos in ((topics.TF, False, TRANSFORMS), (topics.TF_STATIC, True, STATIC_TRANSFORMS)):
        node.listen(ros_messages.TFMessage, topic, partial(on_transforms, static, False), qos)
        if node.resolve_topic_name(topic) != node.resolve_topic_name(f"/{topic}"):
            node.listen(ros_messages.TFMessage, f"/{topic}", partial(on_transforms, static, True), qos)
