"""What robots, planners and the simulator tell each other.

Each class has the fields of the `hushfleet_msgs` message of its name, in order, and that file explains them.
Arrays are flat and have the message's element type.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, is_dataclass
from enum import IntEnum
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Shorts = NDArray[np.uint16]
Octets = NDArray[np.uint8]
NO_VERTICES = np.empty(0, np.uint16)


def empty(dtype: type) -> Any:
    return field(default_factory=lambda: np.empty(0, dtype))


def arrays_of(record: Any) -> list[np.ndarray]:
    """Every array in a record and in the records that it holds."""
    found = []
    for member in fields(record):
        value = getattr(record, member.name)
        if is_dataclass(value):
            found += arrays_of(value)
        elif isinstance(value, np.ndarray):
            found.append(value)
    return found


class Item(IntEnum):
    """What a scene shows besides robots and walls."""

    LANDMARK = 0
    STAND = 1
    PASSENGER = 2
    DESTINATION = 3
    APPLE = 4
    RIVER = 5
    WASTE = 6
    BEAM = 7
    OBSTACLE = 8


@dataclass(slots=True)
class Scene:
    positions: Floats
    headings: Floats = empty(np.float32)
    goals: Floats = empty(np.float32)
    item_kinds: NDArray[np.uint8] = empty(np.uint8)
    item_positions: Floats = empty(np.float32)
    item_sizes: Floats = empty(np.float32)
    robot_size: float = 0.8


@dataclass(slots=True)
class View:
    """`visible`, `closed` and `robots` hold the arrays again as plain values, which are quicker to search."""

    vertex: int = -1
    target: int = -1
    goal: int = -1
    goal_number: int = 0
    visible_vertices: Ints = empty(np.int32)
    closed_vertices: Ints = empty(np.int32)
    robot_vertices: Ints = empty(np.int32)
    robot_targets: Ints = empty(np.int32)
    visible: list[int] = field(init=False)
    closed: list[int] = field(init=False)
    robots: dict[int, int] = field(init=False)  # from the vertex of each to the one that it is signalling

    def __post_init__(self) -> None:
        self.visible, self.closed = self.visible_vertices.tolist(), self.closed_vertices.tolist()
        self.robots = dict(zip(self.robot_vertices.tolist(), self.robot_targets.tolist(), strict=False))


NO_VIEW = View()


@dataclass(slots=True)
class Observation:
    step: int
    episode: int
    values: Floats
    last_action: int = -1
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    final_values: Floats = empty(np.float32)
    heard_senders: Ints = empty(np.int32)
    heard_steps: Ints = empty(np.int32)
    episode_step: int = 0
    view: View = field(default_factory=View)


@dataclass(slots=True)
class Action:
    step: int
    robot: int
    action: int
    confusion: float = 0.0
    blueprint: int = 0
    sent_bytes: int = 0
    sent_crc: int = 0
    goal: int = -1
    closed: Shorts = field(default_factory=lambda: NO_VERTICES)


@dataclass(slots=True)
class Observations:
    observations: list[Observation]


@dataclass(slots=True)
class Actions:
    actions: list[Action]


@dataclass(slots=True)
class Step:
    step: int
    episode: int
    scene: Scene
    actions: Ints
    rewards: Floats
    utility: float
    collisions: int
    confusion: Floats
    blueprints: NDArray[np.uint64]
    sent_bytes: NDArray[np.uint32]
    sent_crcs: NDArray[np.uint32]
    observation_crc: int
    perturbations: list[str]
    air_shares: Floats = empty(np.float32)
    control_frames: int = 0
    control_bytes: int = 0
    station_bytes: int = 0
    orders_placed: int = 0
    orders_done: int = 0
    alone: Shorts = empty(np.uint16)
    least_gap_m: Floats = empty(np.float32)
    finished_s: Floats = empty(np.float32)


@dataclass(slots=True)
class Frame:
    data: Octets


def lone_blueprint(robot: int) -> int:
    """A robot that drives alone has a plan that nobody shares, and an id to match."""
    return robot + 1


def pack_alone(actions: Iterable[Action]) -> Shorts:
    """As `Step.alone`."""
    alone = [each for each in actions if each.blueprint == lone_blueprint(each.robot)]
    return np.array(
        [n for each in alone for n in (each.robot, len(each.closed), *each.closed.tolist())], np.uint16
    )


def unpack_alone(step: Step) -> dict[int, list[int]]:
    """By robot, the vertices that it takes as closed."""
    found, numbers = {}, iter(step.alone.tolist())
    for robot in numbers:
        found[robot] = list(islice(numbers, next(numbers, 0)))
    return found


def senders_in(step: Step) -> list[int]:
    """The members whose broadcasts went out. The station's number follows the robots'."""
    return step.sent_bytes.nonzero()[0].tolist() + [len(step.sent_bytes)] * bool(step.station_bytes)


@dataclass(slots=True)
class RunInfo:
    format_version: int
    scenario: str
    robots: list[str]
    steps: int
