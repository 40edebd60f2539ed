"""A run in the standard messages that RViz and Foxglove draw."""

import math

import numpy as np
from rosbags.typesys.stores import ros2_lyrical as ros

from hushfleet.bags import packing
from hushfleet.bags.packing import CUBE_LIST, FRAME, LINE_LIST, SPHERE_LIST, PointList
from hushfleet.config.scenario import Scenario
from hushfleet.maps import NO_VERTEX, Grid, Roadmap
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.cdr import Encoded
from hushfleet.messages.records import Item, Step
from hushfleet.worlds import colours

Clock = ros.rosgraph_msgs__msg__Clock
Header = ros.std_msgs__msg__Header
Int32 = ros.std_msgs__msg__Int32
MarkerArray = ros.visualization_msgs__msg__MarkerArray
OccupancyGrid = ros.nav_msgs__msg__OccupancyGrid
PoseArray = ros.geometry_msgs__msg__PoseArray
PoseStamped = ros.geometry_msgs__msg__PoseStamped
String = ros.std_msgs__msg__String
Path = ros.nav_msgs__msg__Path

OCCUPIED = 100
PLACES, LANES = "places", "lanes"  # the markers of a lane graph


def _rgba(colour: colours.Colour, alpha: float = 1.0) -> np.ndarray:
    return np.array([*np.divide(colour, 255), alpha], np.float32)


_SILENT_OR_SPEAKING = np.stack([_rgba(colours.BLUE), _rgba(colours.VERMILION)])
_GOAL, _LANE = _rgba(colours.GREEN, 0.6), _rgba(colours.GREY)
_ITEMS = np.tile(_rgba(colours.YELLOW), (256, 1))
_ITEMS[[Item.APPLE, Item.DESTINATION]] = _rgba(colours.GREEN)
_ITEMS[[Item.WASTE, Item.OBSTACLE, Item.LANDMARK]] = _rgba(colours.BLACK)
_ITEMS[Item.RIVER], _ITEMS[Item.STAND] = _rgba(colours.SKY, 0.5), _rgba(colours.PALE, 0.5)


def _time(nanoseconds: int) -> ros.builtin_interfaces__msg__Time:
    return ros.builtin_interfaces__msg__Time(*divmod(nanoseconds, 10**9))


def header(nanoseconds: int, frame: str = FRAME) -> Header:
    return Header(_time(nanoseconds), frame)


def stamp_ns(header: Header) -> int:
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)


def rotation(yaw: float) -> ros.geometry_msgs__msg__Quaternion:
    return ros.geometry_msgs__msg__Quaternion(0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def planar_pose(x: float, y: float, yaw: float) -> ros.geometry_msgs__msg__Pose:
    return ros.geometry_msgs__msg__Pose(ros.geometry_msgs__msg__Point(x, y, 0.0), rotation(yaw))


def planar(pose: ros.geometry_msgs__msg__Pose) -> tuple[float, float, float]:
    """The inverse of `planar_pose`."""
    return pose.position.x, pose.position.y, 2 * math.atan2(pose.orientation.z, pose.orientation.w)


def clock(nanoseconds: int) -> Clock:
    return Clock(_time(nanoseconds))


def occupancy(grid: Grid, nanoseconds: int) -> OccupancyGrid:
    corner = planar_pose(*grid.origin)
    return OccupancyGrid(
        header(nanoseconds),
        ros.nav_msgs__msg__MapMetaData(_time(0), grid.resolution, grid.width, grid.height, corner),
        np.where(grid.free[::-1], 0, OCCUPIED).astype(np.int8).ravel(),
    )


def grid_of(message: OccupancyGrid) -> Grid:
    """The inverse of `occupancy`."""
    info = message.info
    free = message.data.reshape(info.height, info.width)[::-1] == 0
    # The message holds a float32, and 0.05 must come back as 0.05.
    return Grid(free, float(str(np.float32(info.resolution))), planar(info.origin))


def path(blueprint: Blueprint, robot: int, step_ns: int) -> Encoded:
    """A `Path`. It is empty if the blueprint does not account for the robot."""
    points = blueprint.positions.reshape(-1, blueprint.robots, 2)[:, robot]
    return Encoded(Path, packing.path(points[~np.isnan(points[:, 0])], blueprint.step * step_ns, step_ns))


def markers(step: Step, nanoseconds: int) -> Encoded:
    """A `MarkerArray`: robots (vermilion while they speak), their goals, and items."""
    scene, size = step.scene, step.scene.robot_size
    goals, speaking = scene.goals.reshape(-1, 2), _SILENT_OR_SPEAKING.take(step.sent_bytes > 0, axis=0)
    lists = [
        PointList("robots", SPHERE_LIST, size, scene.positions.reshape(-1, 2), speaking),
        PointList("goals", SPHERE_LIST, size / 2, goals[~np.isnan(goals[:, 0])], _GOAL),
        PointList(
            "items", CUBE_LIST, 0.7 * size, scene.item_positions.reshape(-1, 2), _ITEMS[scene.item_kinds]
        ),
    ]
    return Encoded(MarkerArray, packing.marker_array(lists, nanoseconds))


def lane_graph(scenario: Scenario) -> Roadmap | None:
    """The roadmap, unless the `map` topic shows it. Bases see a finer map than the one they plan on."""
    if scenario.world != "warehouse":
        return None
    from hushfleet.worlds.warehouse.floor import floor_of
    from hushfleet.worlds.warehouse.scenario import warehouse_keys

    roadmap = floor_of(warehouse_keys(scenario)).roadmap
    return None if roadmap.grid and not scenario.base else roadmap


def lane_ends(roadmap: Roadmap) -> np.ndarray:
    """Metres [lanes, 2 ends, 2]."""
    tails, slots = np.nonzero(roadmap.neighbours != NO_VERTEX)
    return np.stack([roadmap.xy[tails], roadmap.xy[roadmap.neighbours[tails, slots]]], axis=1)


def lanes(roadmap: Roadmap) -> Encoded:
    """A `MarkerArray`: the vertices in the order of their numbers, and both ends of each lane."""
    lists = [
        PointList(PLACES, SPHERE_LIST, 0.1, roadmap.xy, _LANE),
        PointList(LANES, LINE_LIST, 0.02, lane_ends(roadmap).reshape(-1, 2), _LANE),
    ]
    return Encoded(MarkerArray, packing.marker_array(lists, 0))
