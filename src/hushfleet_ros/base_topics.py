"""A simulated base's sensors and wheels, on the topics of a real one."""

import math

from rclpy.qos import QoSProfile

from hushfleet.messages.cdr import encode
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.geometry import Pose
from hushfleet.sim.bases import TICK_S, TICKS_PER_POSE, SimulatedBases
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest

TICKS_PER_BATTERY = round(1 / TICK_S)


class BaseTopics:
    def __init__(self, node: FleetNode, namespace: str, bases: SimulatedBases, robot: int) -> None:
        self._bases, self._robot, self._body = bases, robot, bases.bodies[robot]
        sensors = {
            topics.ODOM: (ros_messages.Odometry, onboard.RELIABLE),
            topics.AMCL_POSE: (ros_messages.AmclPose, latest()),
            topics.SCAN: (ros_messages.LaserScan, onboard.NEWEST),
            topics.BATTERY: (ros_messages.BatteryState, onboard.RELIABLE),
            topics.TF: (ros_messages.TFMessage, QoSProfile(depth=100)),
            topics.TF_STATIC: (ros_messages.TFMessage, latest()),
        }
        self._publishers = {
            name: node.advertise(kind, f"{namespace}/{name}", qos) for name, (kind, qos) in sensors.items()
        }
        self._publish(topics.TF_STATIC, ros_messages.laser_frame(Pose(*bases.base.laser), 0.0))
        node.listen(
            ros_messages.twist_type(bases.base.enable_stamped_cmd_vel),
            f"{namespace}/{topics.CMD_VEL}",
            lambda message: self._body.obey(ros_messages.velocity_of(message)),
            QoSProfile(depth=1),
        )

    def sense(self, tick: int, stamp: float) -> None:
        body, base = self._body, self._bases.base
        self._publish(topics.ODOM, ros_messages.odometry(body.odometry, body.velocity, stamp))
        if tick % TICKS_PER_POSE == 0:
            pose = body.noisy_pose()
            deviation = math.hypot(base.faults.pose_noise, base.faults.pose_wander)
            self._publish(topics.AMCL_POSE, ros_messages.amcl_pose(pose, deviation, stamp))
            self._publish(topics.TF, ros_messages.frames(pose, body.odometry, stamp))
        if (age := body.laser.take_age()) is not None:
            scan = self._bases.scan(self._robot)
            self._publish(topics.SCAN, ros_messages.laser_scan(scan, body.laser.model.period_s, stamp - age))
        if tick % TICKS_PER_BATTERY == 0:
            self._publish(topics.BATTERY, ros_messages.battery_state(body.charge, body.charging, stamp))

    def _publish(self, topic: str, message: object) -> None:
        self._publishers[topic].publish(encode(message))
