"""A simulated base's sensors and wheels, on the topics of a real one."""

from importlib.util import find_spec

from rclpy.qos import QoSProfile

from hushfleet.messages.cdr import encode
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.geometry import Pose
from hushfleet.sim.bases import TICK_S, TICKS_PER_SCAN, SimulatedBases
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest


class BaseTopics:
    def __init__(self, node: FleetNode, namespace: str, bases: SimulatedBases, robot: int) -> None:
        self._bases, self._robot, self._body = bases, robot, bases.bodies[robot]
        sensors = {
            topics.ODOM: (ros_messages.Odometry, onboard.RELIABLE),
            topics.AMCL_POSE: (ros_messages.AmclPose, latest()),
            topics.SCAN: (ros_messages.LaserScan, onboard.NEWEST),
        }
        if find_spec("tf2_msgs"):
            sensors[topics.TF] = (ros_messages.TFMessage, QoSProfile(depth=100))
        self._publishers = {
            name: node.advertise(kind, f"{namespace}/{name}", qos) for name, (kind, qos) in sensors.items()
        }
        node.listen(
            ros_messages.twist_type(bases.base.enable_stamped_cmd_vel),
            f"{namespace}/{topics.CMD_VEL}",
            lambda message: self._body.obey(ros_messages.velocity_of(message)),
            QoSProfile(depth=1),
        )

    def sense(self, tick: int, stamp: float) -> None:
        body, base = self._body, self._bases.base
        self._publish(topics.ODOM, ros_messages.odometry(body.odometry, body.velocity, stamp))
        if tick % TICKS_PER_SCAN:
            return
        pose, scan = body.noisy_pose(), self._bases.scan(self._robot)
        self._publish(topics.AMCL_POSE, ros_messages.amcl_pose(pose, base.faults.pose_noise, stamp))
        self._publish(topics.SCAN, ros_messages.laser_scan(scan, TICK_S * TICKS_PER_SCAN, stamp))
        if topics.TF in self._publishers:
            self._publish(topics.TF, ros_messages.frames(pose, body.odometry, Pose(*base.laser), stamp))

    def _publish(self, topic: str, message: object) -> None:
        self._publishers[topic].publish(encode(message))
