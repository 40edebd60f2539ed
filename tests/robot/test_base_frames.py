"""TF as real bases and Nav2 publish it. scipy composes the rotations that the results are held against."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation

from hushfleet.config.base import Base
from hushfleet.robot import ros_messages
from hushfleet.robot.base_frames import BaseFrames
from hushfleet.robot.frame_tree import FrameTree, Link
from hushfleet.robot.geometry import ORIGIN, STOP, Pose, Scan
from hushfleet.robot.refusal import Cause

ODOM_IN_MAP, DRIVEN = Pose(2.0, 1.0, math.pi / 2), Pose(1.0, 0.0, 0.0)
THERE = (2.0, 2.0, math.pi / 2)
RING = Scan(np.ones(360, np.float32), 0.0, math.tau / 360, 0.1, 8.0)


def link(parent, child, pose=ORIGIN, stamp=None, roll=0.0, pitch=0.0):
    rotation = Rotation.from_euler("xyz", [roll, pitch, pose.yaw]).as_quat()
    return Link(parent, child, (pose.x, pose.y, 0.1), tuple(rotation), stamp)


def scan_in(frame, scan=RING):
    message = ros_messages.laser_scan(scan, 0.2, 0.0)
    message.header.frame_id = frame
    return message


class Bringup:
    """A base at 20 Hz, and AMCL, which stamps `map` to `odom` a second ahead at each scan."""

    def __init__(self, prefix="", shared=False, **keys):
        self.frames, self.prefix, self.shared = BaseFrames(Base(**keys)), prefix, shared
        self.ticks, self.odom_in_map, self.by_wheels, self.amcl = 2000, ODOM_IN_MAP, DRIVEN, True

    @property
    def now(self):
        return self.ticks / 20

    def send(self, *links):
        self.frames.on_transforms(self.now, list(links), self.shared)

    def run(self, seconds=0.5, also=lambda: None):
        odom, base = f"{self.prefix}odom", f"{self.prefix}base_footprint"
        for _ in range(round(20 * seconds)):
            self.ticks += 1
            self.send(link(odom, base, DRIVEN, self.now))
            odometry = ros_messages.odometry(self.by_wheels, STOP, self.now)
            odometry.child_frame_id = base
            self.frames.on_odometry(self.now, odometry)
            if self.amcl and self.ticks % 4 == 0:
                self.send(link("map", odom, self.odom_in_map, self.now + 0.8))
            also()
        return self.frames.poses.fault(self.now)

    def track(self, pose, frame="map"):
        message = ros_messages.stamped_pose(pose, self.now)
        message.header.frame_id = frame
        self.frames.on_pose(self.now, message)

    @property
    def pose(self):
        return pytest.approx(self.frames.poses.odom_in_map.then(self.frames.poses.odometry.at()), abs=1e-6)


def test_any_two_frames_of_a_tree_are_located():
    random = np.random.default_rng(0)
    tree, in_root = FrameTree(), [RigidTransform.identity()]
    for child in range(1, 12):
        parent, shift, turn = random.integers(child), random.normal(size=3), Rotation.random(rng=random)
        tree.add([Link(str(parent), str(child), tuple(shift), tuple(3 * turn.as_quat()))])
        in_root.append(in_root[parent] * RigidTransform.from_components(shift, turn))
    for frame, within in random.integers(12, size=(40, 2)):
        found, true = tree.locate(str(frame), str(within)), in_root[within].inv() * in_root[frame]
        ahead, above = true.rotation.apply([[1, 0, 0], [0, 0, 1]])
        assert found.pose == pytest.approx((*true.translation[:2], math.atan2(ahead[1], ahead[0])))
        assert found.upright == pytest.approx(above[2])
    tree.add([link("a", "b"), link("b", "a")])
    assert tree.locate("a", "0") is None


@pytest.mark.parametrize(("prefix", "shared"), [("", False), ("", True), ("tb3_0/", True)])
def test_tf_alone_gives_the_pose(prefix, shared):
    robot = Bringup(prefix, shared)
    robot.by_wheels = Pose(5.0, -3.0, 1.0)  # TF's odometry is fused with a gyroscope, so they have parted
    assert (
        robot.run(3, lambda: robot.send(link("tb3_1/odom", "tb3_1/base_footprint", stamp=robot.now))) is None
    )
    assert robot.pose == THERE


def test_another_robots_frames_on_the_shared_topic_are_ignored():
    robot = Bringup()
    other = [link("map", "odom", Pose(9.0, 9.0, 0.0), 101.0)]
    assert robot.run(2, lambda: robot.frames.on_transforms(robot.now, other, True)) is None
    assert robot.pose == THERE


def test_a_localiser_that_has_not_begun_or_has_died_is_named():
    robot = Bringup()
    robot.amcl = False
    assert "TF ends at `odom`" in robot.run().message
    robot.amcl = True
    assert robot.run() is None
    robot.amcl = False
    assert robot.run(0.6) is None  # a lost scan or two
    assert "`map` to `odom` is old" in robot.run(1).message


def test_two_localisers_disagree_but_a_new_initial_pose_does_not():
    robot = Bringup()
    robot.run()
    robot.odom_in_map = ORIGIN
    assert [robot.run(0.05) for _ in range(30)] == [None] * 30
    rival = robot.run(1, lambda: robot.send(link("map", "odom", ODOM_IN_MAP, robot.now)))
    assert rival.cause == Cause.FRAMES_DISAGREE


def test_a_pose_topic_is_held_against_tf_and_needs_a_known_frame():
    robot, near = Bringup(), Pose(2.1, 2.0, 1.5)
    assert robot.run(1, lambda: robot.track(near)) is None
    assert robot.pose == near
    assert robot.run(1, lambda: robot.track(Pose(3.0, 2.0, 1.5))).cause == Cause.FRAMES_DISAGREE
    assert robot.run(1, lambda: robot.track(DRIVEN, "world")).cause == Cause.UNKNOWN_FRAME
    robot.send(link("map", "world", ODOM_IN_MAP))
    assert robot.run(1, lambda: robot.track(DRIVEN, "world")) is None
    assert robot.pose == THERE
    assert "pose is stale" in robot.run(1).message  # TF does not stand in for a tracker that is lost


@pytest.mark.parametrize(
    ("keys", "frame", "in_tf", "cause"),
    [
        ({}, "rplidar_link", None, Cause.UNKNOWN_FRAME),
        ({}, "base_scan", None, None),
        ({"laser": (0.1, 0, 3.14)}, "laser", None, None),
        ({"profile": "turtlebot4"}, "laser", {"pose": Pose(-0.04, 0, math.pi / 2)}, None),
        ({"profile": "turtlebot3_waffle"}, "laser", {"pose": Pose(-0.04, 0, 1.57)}, Cause.FRAMES_DISAGREE),
        ({}, "laser", {"pitch": 0.5}, Cause.FRAMES_DISAGREE),
        ({}, "laser", {"pose": Pose(math.nan, 0, 0)}, Cause.FRAMES_DISAGREE),
    ],
)
def test_a_laser_is_used_only_where_its_mount_is_known(keys, frame, in_tf, cause):
    robot = Bringup(**keys)
    robot.run()
    if in_tf:
        robot.send(link("base_footprint", frame, **in_tf))
    assert (robot.frames.read_scan(scan_in(frame)) is None) == bool(cause)
    assert getattr(robot.run(), "cause", None) == cause


@pytest.mark.parametrize("first", [0.0, -math.pi])
@pytest.mark.parametrize(("roll", "pitch"), [(0, 0), (math.pi, 0), (0, math.pi)])
def test_a_hit_is_where_the_lasers_frame_puts_it(first, roll, pitch):
    robot, mount = Bringup(), Pose(-0.04, 0.02, math.pi / 2)
    robot.run()
    robot.send(link("base_footprint", "base_link"), link("base_link", "laser", mount, roll=roll, pitch=pitch))
    ranges = np.where(np.arange(360) == 30, 1.0, np.inf).astype(np.float32)
    scan = robot.frames.read_scan(scan_in("laser", RING._replace(ranges=ranges, angle_min=first)))
    angle = first + math.radians(30)
    x, y, _ = Rotation.from_euler("xyz", [roll, pitch, mount.yaw]).apply(
        [math.cos(angle), math.sin(angle), 0]
    )
    hit = robot.frames.mount.placed(np.exp(1j * np.radians(scan.by_degree().argmin())))
    assert hit == pytest.approx(complex(mount.x + x, mount.y + y))
