"""A base's standard ROS messages, to and from plain geometry."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from rosbags.typesys.stores import ros2_lyrical as ros

from hushfleet.bags.views import Header, PoseArray, header, planar_pose, rotation, stamp_ns
from hushfleet.robot.frame_tree import Link
from hushfleet.robot.geometry import Pose, Scan, Velocity

DiagnosticArray = ros.diagnostic_msgs__msg__DiagnosticArray
DiagnosticStatus = ros.diagnostic_msgs__msg__DiagnosticStatus
AmclPose = ros.geometry_msgs__msg__PoseWithCovarianceStamped
PoseStamped = ros.geometry_msgs__msg__PoseStamped
Twist = ros.geometry_msgs__msg__Twist
TwistStamped = ros.geometry_msgs__msg__TwistStamped
Odometry = ros.nav_msgs__msg__Odometry
BatteryState = ros.sensor_msgs__msg__BatteryState
LaserScan = ros.sensor_msgs__msg__LaserScan
Bool = ros.std_msgs__msg__Bool
Empty = ros.std_msgs__msg__Empty
TFMessage = ros.tf2_msgs__msg__TFMessage
_Vector = ros.geometry_msgs__msg__Vector3

MAP, ODOM, BASE_LINK, BASE_SCAN = "map", "odom", "base_link", "base_scan"
NOWHERE = Pose(math.nan, math.nan, math.nan)
_EXACT = np.zeros(36)


def _header(seconds: float, frame: str) -> Header:
    return header(round(seconds * 1e9), frame)


def stamp_of(stamped: Header) -> float:
    return stamp_ns(stamped) / 1e9


def pose_of(message: Odometry | AmclPose | PoseStamped) -> Pose:
    """A quaternion of zeros, as from a tracker that has lost its marker, gives NaN."""
    pose = message.pose if isinstance(message, PoseStamped) else message.pose.pose
    x, y, z, w = pose.orientation.x, pose.orientation.y, pose.orientation.z, pose.orientation.w
    if not (x or y or z or w):
        return NOWHERE
    yaw = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return Pose(pose.position.x, pose.position.y, yaw)


def frame_name(frame_id: str) -> str:
    """As tf2, which drops the slash that ROS 1 wrote."""
    return frame_id.removeprefix("/")


def links_of(message: TFMessage, static: bool) -> list[Link]:
    links = []
    for each in message.transforms:
        shift, turn = each.transform.translation, each.transform.rotation
        names = frame_name(each.header.frame_id), frame_name(each.child_frame_id)
        stamp = None if static else stamp_of(each.header)
        links.append(Link(*names, (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w), stamp))
    return links


def twist_type(stamped: bool) -> type:
    return TwistStamped if stamped else Twist


def twist(velocity: Velocity) -> Twist:
    return Twist(_Vector(velocity.speed, 0.0, 0.0), _Vector(0.0, 0.0, velocity.turn))


def stamped_twist(velocity: Velocity, seconds: float) -> TwistStamped:
    return TwistStamped(_header(seconds, BASE_LINK), twist(velocity))


def velocity_of(message: Twist | TwistStamped) -> Velocity:
    plain = message.twist if isinstance(message, TwistStamped) else message
    return Velocity(plain.linear.x, plain.angular.z)


def odometry(pose: Pose, velocity: Velocity, seconds: float) -> Odometry:
    return Odometry(
        _header(seconds, ODOM),
        BASE_LINK,
        ros.geometry_msgs__msg__PoseWithCovariance(planar_pose(*pose), _EXACT),
        ros.geometry_msgs__msg__TwistWithCovariance(twist(velocity), _EXACT),
    )


def amcl_pose(pose: Pose, deviation: float, seconds: float) -> AmclPose:
    covariance = np.diag(np.array([1, 1, 0, 0, 0, 1]) * deviation**2).ravel()
    return AmclPose(
        _header(seconds, MAP), ros.geometry_msgs__msg__PoseWithCovariance(planar_pose(*pose), covariance)
    )


def stamped_pose(pose: Pose, seconds: float) -> PoseStamped:
    return PoseStamped(_header(seconds, MAP), planar_pose(*pose))


def pose_array(poses: Sequence[Pose], seconds: float) -> PoseArray:
    return PoseArray(_header(seconds, MAP), [planar_pose(*pose) for pose in poses])


def laser_scan(scan: Scan, period: float, seconds: float) -> LaserScan:
    return LaserScan(
        header=_header(seconds, BASE_SCAN),
        angle_min=scan.angle_min,
        angle_max=scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1),
        angle_increment=scan.angle_increment,
        time_increment=scan.time_increment,
        scan_time=period,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=scan.ranges,
        intensities=scan.ranges[:0],
    )


def scan_of(message: LaserScan) -> Scan:
    return Scan(
        message.ranges,
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
        message.time_increment,
    )


def frames(in_map: Pose, in_odom: Pose, seconds: float) -> TFMessage:
    """The chain of REP 105."""
    return _transforms({(MAP, ODOM): in_map.then(in_odom.inverse()), (ODOM, BASE_LINK): in_odom}, seconds)


def laser_frame(mount: Pose, seconds: float) -> TFMessage:
    return _transforms({(BASE_LINK, BASE_SCAN): mount}, seconds)


def _transforms(links: Mapping[tuple[str, str], Pose], seconds: float) -> TFMessage:
    return TFMessage(
        [
            ros.geometry_msgs__msg__TransformStamped(
                _header(seconds, parent),
                child,
                ros.geometry_msgs__msg__Transform(_Vector(x, y, 0.0), rotation(yaw)),
            )
            for (parent, child), (x, y, yaw) in links.items()
        ]
    )


def battery_state(share: float, charging: bool, seconds: float) -> BatteryState:
    """What is not measured is NaN, as the message asks."""
    kind = BatteryState
    return kind(
        header=_header(seconds, BASE_LINK),
        **dict.fromkeys(
            ("voltage", "temperature", "current", "charge", "capacity", "design_capacity"), math.nan
        ),
        percentage=share,
        power_supply_status=kind.POWER_SUPPLY_STATUS_CHARGING
        if charging
        else kind.POWER_SUPPLY_STATUS_DISCHARGING,
        power_supply_health=kind.POWER_SUPPLY_HEALTH_GOOD,
        power_supply_technology=kind.POWER_SUPPLY_TECHNOLOGY_UNKNOWN,
        present=True,
        cell_voltage=np.empty(0, np.float32),
        cell_temperature=np.empty(0, np.float32),
        location="",
        serial_number="",
    )


def diagnostics(
    name: str, level: int, summary: str, values: Mapping[str, object], seconds: float
) -> DiagnosticArray:
    pairs = [ros.diagnostic_msgs__msg__KeyValue(key, str(value)) for key, value in values.items()]
    return DiagnosticArray(
        _header(seconds, ""), [DiagnosticStatus(level, name, summary, name.rpartition("/")[0], pairs)]
    )
