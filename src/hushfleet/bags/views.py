"""A run in the standard messages that RViz and Foxglove draw."""

import math

import numpy as np
from rosbags.typesys.stores import ros2_jazzy as ros

from hushfleet.knowledge import Blueprint
from hushfleet.maps import Grid
from hushfleet.records import Item, Step

Clock = ros.rosgraph_msgs__msg__Clock
Int32 = ros.std_msgs__msg__Int32
Marker = ros.visualization_msgs__msg__Marker
MarkerArray = ros.visualization_msgs__msg__MarkerArray
OccupancyGrid = ros.nav_msgs__msg__OccupancyGrid
Path = ros.nav_msgs__msg__Path
_Colour = ros.std_msgs__msg__ColorRGBA
_Point = ros.geometry_msgs__msg__Point

FRAME = "map"
OCCUPIED = 100
_ROBOT, _SPEAKER = _Colour(0.0, 0.45, 0.7, 1.0), _Colour(0.84, 0.37, 0.0, 1.0)
_GOAL, _ITEM = _Colour(0.0, 0.62, 0.45, 0.6), _Colour(0.9, 0.62, 0.0, 0.8)
_NO_BYTES = np.empty(0, np.uint8)


def _time(nanoseconds: int) -> ros.builtin_interfaces__msg__Time:
    return ros.builtin_interfaces__msg__Time(*divmod(nanoseconds, 10**9))


def _header(nanoseconds: int) -> ros.std_msgs__msg__Header:
    return ros.std_msgs__msg__Header(_time(nanoseconds), FRAME)


def _pose(x: float, y: float, yaw: float = 0.0) -> ros.geometry_msgs__msg__Pose:
    turn = ros.geometry_msgs__msg__Quaternion(0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    return ros.geometry_msgs__msg__Pose(_Point(x, y, 0.0), turn)


def clock(nanoseconds: int) -> Clock:
    return Clock(_time(nanoseconds))


def occupancy(grid: Grid, nanoseconds: int) -> OccupancyGrid:
    info = ros.nav_msgs__msg__MapMetaData(
        _time(0), grid.resolution, grid.width, grid.height, _pose(*grid.origin)
    )
    return OccupancyGrid(
        _header(nanoseconds), info, np.where(grid.free[::-1], 0, OCCUPIED).astype(np.int8).ravel()
    )


def path(blueprint: Blueprint, robot: int, step_ns: int) -> Path:
    points = blueprint.positions.reshape(-1, blueprint.robots, 2)[:, robot].tolist()
    poses = [
        ros.geometry_msgs__msg__PoseStamped(_header((blueprint.step + ahead) * step_ns), _pose(x, y))
        for ahead, (x, y) in enumerate(points)
    ]
    return Path(_header(blueprint.step * step_ns), poses)


def markers(step: Step, nanoseconds: int) -> MarkerArray:
    """Robots (orange while they speak), their goals, and each kind of item, as one list marker each."""
    scene, header = step.scene, _header(nanoseconds)
    robots, items = scene.positions.reshape(-1, 2), scene.item_positions.reshape(-1, 2)
    goals = scene.goals.reshape(-1, 2)
    size = scene.robot_size
    speaking = [_SPEAKER if sent else _ROBOT for sent in step.sent_bytes.tolist()]
    return MarkerArray(
        [
            _dots(header, "robots", robots, size, _ROBOT, speaking),
            _dots(header, "goals", goals[~np.isnan(goals[:, 0])], size / 2, _GOAL, []),
            _dots(header, "items", items[scene.item_kinds != Item.BEAM], size / 2, _ITEM, []),
        ]
    )


def _dots(
    header: ros.std_msgs__msg__Header,
    name: str,
    points: np.ndarray,
    size: float,
    colour: _Colour,
    each: list[_Colour],
) -> Marker:
    return Marker(
        header=header,
        ns=name,
        id=0,
        type=Marker.SPHERE_LIST,
        action=Marker.ADD if len(points) else Marker.DELETE,
        pose=_pose(0.0, 0.0),
        scale=ros.geometry_msgs__msg__Vector3(size, size, size),
        color=colour,
        lifetime=ros.builtin_interfaces__msg__Duration(0, 0),
        frame_locked=False,
        points=[_Point(x, y, 0.0) for x, y in points.tolist()],
        colors=each,
        texture_resource="",
        texture=ros.sensor_msgs__msg__CompressedImage(header, "", _NO_BYTES),
        uv_coordinates=[],
        text="",
        mesh_resource="",
        mesh_file=ros.visualization_msgs__msg__MeshFile("", _NO_BYTES),
        mesh_use_embedded_materials=False,
    )
