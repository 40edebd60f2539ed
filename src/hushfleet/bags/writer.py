"""Writing a run as a rosbag2 bag (MCAP), stamped in simulated time."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, Self, cast

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter
from zstandard import ZstdCompressor

from hushfleet.bags import views
from hushfleet.config.loading import scenario_text
from hushfleet.config.scenario import Scenario
from hushfleet.errors import RunError
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief, Blueprint
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import Encoded, encode, type_name, typestore
from hushfleet.messages.records import RunInfo, Step

FORMAT_VERSION = 1
FLUSH_S = 0.5
PATH_ROBOTS = 32  # the first robots, whose blueprints are also kept as `Path`s for viewers
PATH_STEPS = 10  # at least this many between two rounds of them
FLEET = "/hushfleet"  # whatever the live namespace was, so that one RViz configuration shows every bag

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=10,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NEVER,
    lifespan=_NEVER,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NEVER,
    avoid_ros_namespace_conventions=False,
)


def run_info(scenario: Scenario, robots: list[str]) -> RunInfo:
    return RunInfo(FORMAT_VERSION, scenario_text(scenario), robots, scenario.steps)


class BagWriter:
    """After a failed write, such as on a full disk, the bag stays readable up to its last flush."""

    def __init__(self, folder: Path, scenario: Scenario, robots: list[str], began_ns: int = 0) -> None:
        if folder.exists():
            raise RunError(f"{folder}: already exists, and a bag is never overwritten")
        self._step_ns = scenario.step_ns
        self._robots = robots
        self._connections: dict[str, Connection] = {}
        self._recent_beliefs: deque[tuple[int, bytes]] = deque(maxlen=4 * len(robots))
        self._recent_blueprints: deque[tuple[int, Blueprint]] = deque(maxlen=4 * len(robots))
        self._drawn: dict[int, int] = {}  # the blueprint in each robot's last `Path`
        self._paths_due = 0
        self._walls = b""
        self._failure: RunError | None = None
        self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        # rosbags writes no checksum of its own, so damage could otherwise pass for data.
        cast(McapWriter, self._writer.storage).compressor = ZstdCompressor(write_checksum=True).compress
        self.write(topics.RUN, began_ns, run_info(scenario, robots))
        if roadmap := views.lane_graph(scenario):
            self.write(topics.LANES, began_ns, views.lanes(roadmap))
        self.flush()

    def write(self, topic: str, nanoseconds: int, message: Any) -> None:
        """Add a record, a standard message or `Encoded` bytes. A relative topic is one of the fleet's."""
        if self._failure:
            raise self._failure
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic if topic.startswith("/") else f"{FLEET}/{topic}",
                type_name(message.kind if isinstance(message, Encoded) else type(message)),
                typestore=typestore(),
                offered_qos_profiles=[_LATCHED],
            )
        try:
            self._writer.write(self._connections[topic], nanoseconds, encode(message))
        except OSError as error:
            self._fail(error)

    def write_step(self, step: Step, broadcasts: list[Broadcast]) -> None:
        now = step.step * self._step_ns
        for broadcast in broadcasts:
            self.write(topics.RADIO, now, broadcast)
        self.write(topics.STEPS, now, step)
        self.write(topics.MARKERS, now, views.markers(step, now))
        if self._recent_blueprints and step.step >= self._paths_due:
            self._write_paths(step)
        if time.monotonic() - self._flushed > FLUSH_S:
            self.flush()

    def write_map(self, grid: views.OccupancyGrid) -> None:
        """Unless the walls are as they were."""
        if (walls := grid.data.tobytes()) != self._walls:
            self._walls = walls
            self.write(topics.MAP, views.stamp_ns(grid.header), grid)

    def write_belief(self, robot: int, belief: Belief) -> None:
        """Robots mostly agree, so a belief is kept once, under the first robot that had it."""
        blueprint = belief.blueprint
        identity = (blueprint.short_id, encode(belief.knowledge))
        if identity not in self._recent_beliefs:
            self._recent_beliefs.append(identity)
            self._recent_blueprints.append((blueprint.short_id, blueprint))
            self.write(f"{self._robots[robot]}/{topics.BLUEPRINT}", blueprint.step * self._step_ns, belief)

    def flush(self) -> None:
        """Hand what is written so far to the operating system, so that it outlives this process."""
        storage = cast(McapWriter, self._writer.storage)
        try:
            if storage and storage.chunk.msgs:
                storage.close_chunk()
            if storage:
                storage.bio.flush()
        except OSError as error:
            self._fail(error)
        self._flushed = time.monotonic()

    def _write_paths(self, step: Step) -> None:
        known = dict(self._recent_blueprints)
        for robot, held in enumerate(step.blueprints[:PATH_ROBOTS].tolist()):
            if held in known and self._drawn.get(robot) != held:
                self._drawn[robot], self._paths_due = held, step.step + PATH_STEPS
                route = views.path(known[held], robot, self._step_ns)
                self.write(f"{self._robots[robot]}/{topics.PATH}", step.step * self._step_ns, route)

    def _fail(self, error: OSError) -> NoReturn:
        with suppress(OSError):
            self._writer.abort()
        self._failure = RunError(
            f"{self._writer.path}: cannot write the bag: {error.strerror}. Free some space, or give --out "
            "a folder on another disk. `hushfleet report` can read what was written"
        )
        raise self._failure from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        try:
            if not self._failure:
                self._writer.close()
        except OSError as error:
            self._fail(error)
