"""From a base's messages and its TF to its pose and its laser's mount, or to why they cannot be trusted.

No frame's name is configured. Odometry names the base's, a scan names the laser's, and the map's is `map`,
with or without a prefix.
"""

import math
from collections import deque

from hushfleet.config.base import Base
from hushfleet.robot import ros_messages
from hushfleet.robot.frame_tree import FrameTree, Link
from hushfleet.robot.geometry import ORIGIN, Pose, Scan, all_finite
from hushfleet.robot.pose_source import PoseFromTopics
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.watchdog import Clock

TF, TOPIC = "TF", "a pose topic"
USUAL_MOUNT = Pose(*Base.model_fields["laser"].default)  # a TurtleBot3 Burger's, which claims nothing
MOUNT_M, MOUNT_RAD = 0.1, 0.1  # by which TF and the `laser` key may differ
LEVEL = math.cos(math.radians(10))
CORRECTION_S = 1.0  # how long a localiser's link holds, as by AMCL's `transform_tolerance`
AGREE_M, AGREE_RAD, AGREE_S = 0.5, 0.5, 3.0  # between TF and a pose topic's message of at most that age
LEAP_M, LEAP_RAD = 0.25, 0.5
LEAPS, LEAPS_S = 4, 1.0  # so many in so short a time come from two publishers


class BaseFrames:
    """The pose comes from a `PoseStamped` topic if there is one, else from TF, else from `amcl_pose`."""

    def __init__(self, base: Base, stamp_clock: Clock | None = None) -> None:
        self.poses = PoseFromTopics(base.timeout, stamp_clock, self.fault)
        self.mount = self._given_mount = Pose(*base.laser)
        self.pose_source = self.mount_source = ""  # for the operator
        self._timeout, self._stamp_clock = base.timeout, stamp_clock
        self._own, self._shared = FrameTree(), FrameTree()
        self._base_frame = ""
        self._tracked = False  # whether a `PoseStamped` has come
        self._moving: list[Link] = []  # between the base and the map
        self._renewed: dict[str, tuple[float | None, float]] = {}  # each one's stamp, and when that came
        self._early: deque[tuple[float, Pose]] = deque(maxlen=64)  # TF's poses, until odometry catches up
        self._by_tf: Pose | None = None  # odometry's frame in the map
        self._by_topic, self._topic_at = ORIGIN, -math.inf
        self._leaps: deque[float] = deque([-math.inf] * LEAPS, maxlen=LEAPS)
        self._mount_fault: Refusal | None = None
        self._pose_fault: Refusal | None = None

    @property
    def _tree(self) -> FrameTree:
        """Where a base has a `tf` of its own, the same names on `/tf` are another robot's."""
        return self._own or self._shared

    def on_odometry(self, now: float, message: ros_messages.Odometry) -> None:
        self.poses.on_odometry(now, ros_messages.stamp_of(message.header), ros_messages.pose_of(message))
        self._base_frame = ros_messages.frame_name(message.child_frame_id) or ros_messages.BASE_LINK
        self._catch_up(now)

    def on_transforms(self, now: float, links: list[Link], shared: bool) -> None:
        tree = self._shared if shared else self._own
        tree.add(links)
        if tree is not self._tree or not self._base_frame:
            return
        lineage = tree.lineage(self._base_frame)
        if not any(link.child in lineage for link in links):
            return
        found = (map_frame := self._map_frame()) and tree.locate(self._base_frame, map_frame)
        if not (found and found.moving):
            self._moving, self._by_tf = [], None
            return
        self._moving = found.moving
        for link in found.moving:
            if link.stamp != self._renewed.get(link.child, (None,))[0]:
                self._renewed[link.child] = link.stamp, now
        # The link nearest the base dates the pose. The others are corrections, which AMCL stamps ahead.
        stamp = found.moving[0].stamp
        assert stamp is not None
        self._early.append((stamp, found.pose))
        if stamp > self._stamp_now(now) + self._timeout:  # odometry will not catch up with a wrong clock
            self._take_tf_pose(now, *self._early.pop())
        self._catch_up(now)

    def on_pose(self, now: float, message: ros_messages.AmclPose | ros_messages.PoseStamped) -> None:
        tracked = isinstance(message, ros_messages.PoseStamped)
        self._tracked |= tracked
        if self._tracked and not tracked:
            return
        stamp, pose = ros_messages.stamp_of(message.header), ros_messages.pose_of(message)
        if (frame := ros_messages.frame_name(message.header.frame_id)) and not _is_map(frame):
            map_frame = self._map_frame() or ros_messages.MAP
            if not (found := self._tree.locate(frame, map_frame)):
                self._pose_fault = Refusal(
                    Cause.UNKNOWN_FRAME,
                    f"the pose is in `{frame}`, which TF does not join to `{map_frame}`; "
                    "publish a static transform between them",
                )
                return
            pose = found.pose.then(pose) if all_finite(pose) else pose
        self._pose_fault = None
        if self.poses.odometry and all_finite(pose):
            self._by_topic, self._topic_at = self._odom_in_map(stamp, pose), now
        if tracked or self._by_tf is None:
            self.pose_source = TOPIC
            self.poses.on_pose(now, stamp, pose)

    def read_scan(self, message: ros_messages.LaserScan) -> Scan | None:
        """The scan as a laser that stands upright at `mount` would give it. None if that is not known."""
        if not self._base_frame:
            return None
        frame, scan = ros_messages.frame_name(message.header.frame_id), ros_messages.scan_of(message)
        # A driver that is told nothing of the robot may stamp its scans with the base's own frame.
        found = self._tree.locate(frame, self._base_frame) if frame != self._base_frame else None
        given = self._given_mount != USUAL_MOUNT
        self._mount_fault = None
        if not found:
            self.mount, self.mount_source = self._given_mount, "base.laser"
            usual = frame.rpartition("/")[2] in ("", ros_messages.BASE_SCAN) or frame == self._base_frame
            if not (given or usual):
                self._mount_fault = Refusal(
                    Cause.UNKNOWN_FRAME,
                    f"TF does not join the laser's frame `{frame}` to `{self._base_frame}`; "
                    "start robot_state_publisher, remap `tf_static`, or set base.laser",
                )
        elif not (all_finite(found.pose) and abs(found.upright) > LEVEL):
            self._mount_fault = Refusal(
                Cause.FRAMES_DISAGREE, f"by TF, the laser `{frame}` is not level; mend its mount or the URDF"
            )
        elif given and not found.pose.is_near(self._given_mount, MOUNT_M, MOUNT_RAD):
            self._mount_fault = Refusal(
                Cause.FRAMES_DISAGREE,
                f"TF has the laser at {_text(found.pose)}, but base.laser is {_text(self._given_mount)}; "
                "choose the robot's own base.profile, or mend one of them",
            )
        else:
            self.mount, self.mount_source = found.pose, "TF" if found.upright > 0 else "TF, upside down"
            scan = scan if found.upright > 0 else _mirrored(scan)
        return None if self._mount_fault else scan

    def _map_frame(self) -> str | None:
        return next(filter(_is_map, self._tree.lineage(self._base_frame)), None)

    def _stamp_now(self, now: float) -> float:
        return self._stamp_clock() if self._stamp_clock else now

    def _odom_in_map(self, stamp: float, pose: Pose) -> Pose:
        """The `odom` topic's frame, which is not TF's `odom` where a filter fuses it with a gyroscope."""
        return pose.then(self.poses.odometry.at(stamp).inverse())

    def _catch_up(self, now: float) -> None:
        odometry = self.poses.odometry
        while odometry and self._early and self._early[0][0] <= odometry.latest_stamp:
            self._take_tf_pose(now, *self._early.popleft())

    def _take_tf_pose(self, now: float, stamp: float, pose: Pose) -> None:
        if self.poses.odometry and all_finite(pose):
            before, self._by_tf = self._by_tf, self._odom_in_map(stamp, pose)
            if before and not self._agree(before, self._by_tf, LEAP_M, LEAP_RAD):
                self._leaps.append(now)
        if not self._tracked:
            self.pose_source = TF
            self.poses.on_pose(now, stamp, pose)

    def _agree(self, odom_in_map: Pose, other: Pose, metres: float, radians: float) -> bool:
        odometry = self.poses.odometry.at()
        return odom_in_map.then(odometry).is_near(other.then(odometry), metres, radians)

    def fault(self, now: float) -> Refusal | None:
        return self._mount_fault or self._pose_fault or self._tf_fault(now) or self._disagreement(now)

    def _tf_fault(self, now: float) -> Refusal | None:
        if self._tracked:
            return None
        if self.poses.odometry and not self.pose_source and not self._moving:
            top = self._tree.lineage(self._base_frame)[-1]
            advice = (
                f"TF ends at `{top}`, not at `map`; start the localiser, and give it an initial pose"
                if top != self._base_frame
                else f"TF does not have `{top}`; start the localiser, or remap `tf` or `pose`"
            )
            return Refusal(Cause.NO_INPUT, f"no pose yet: {advice}")
        if now - self._leaps[0] < LEAPS_S:
            return Refusal(
                Cause.FRAMES_DISAGREE,
                f"TF moves `{self._base_frame}` to and fro, as when two nodes publish one transform; "
                "run one localiser, and give each robot its own `tf` topic or frame prefix",
            )
        for link in self._moving[1:]:
            assert link.stamp is not None
            age = max(now - self._renewed[link.child][1], self._stamp_now(now) - link.stamp)
            if age > CORRECTION_S + self._timeout:
                return Refusal(
                    Cause.STALE_INPUT,
                    f"the pose is stale: TF's `{link.parent}` to `{link.child}` is old; check the localiser",
                )
        return None

    def _disagreement(self, now: float) -> Refusal | None:
        if not self._by_tf or now - self._topic_at > AGREE_S:
            return None
        if self._agree(self._by_tf, self._by_topic, AGREE_M, AGREE_RAD):
            return None
        by_tf, by_topic = (
            _text(each.then(self.poses.odometry.at())) for each in (self._by_tf, self._by_topic)
        )
        return Refusal(
            Cause.FRAMES_DISAGREE,
            f"TF has the robot at {by_tf}, but its pose topic at {by_topic}; run one localiser",
        )


def _is_map(frame: str) -> bool:
    return frame.rpartition("/")[2] == ros_messages.MAP


def _text(pose: Pose) -> str:
    return "[{:.2f}, {:.2f}, {:.2f}]".format(*pose)


def _mirrored(scan: Scan) -> Scan:
    """The rays keep their order in time, and a scan from 0 to a full turn stays within those angles."""
    first = (math.tau if scan.angle_min >= 0 else 0.0) - scan.angle_min
    return scan._replace(angle_min=first, angle_increment=-scan.angle_increment)
