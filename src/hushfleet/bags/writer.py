"""Writing a run as a rosbag2 bag (MCAP), stamped in simulated time."""

import time
from collections import deque
from pathlib import Path
from typing import Any, Self, cast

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

from hushfleet.bags import topics, views
from hushfleet.bags.codec import encode, type_name, typestore
from hushfleet.belief import Belief
from hushfleet.errors import RunError
from hushfleet.knowledge import Broadcast
from hushfleet.loading import scenario_text
from hushfleet.records import RunInfo, Step
from hushfleet.scenario import Scenario

FORMAT_VERSION = 1
FLUSH_S = 1.0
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
    def __init__(self, folder: Path, scenario: Scenario, robots: list[str]) -> None:
        if folder.exists():
            raise RunError(f"{folder}: already exists, and a bag is never overwritten")
        self._step_ns = scenario.step_ns
        self._robots = robots
        self._connections: dict[str, Connection] = {}
        self._recent_beliefs: deque[tuple[str, bytes]] = deque(maxlen=4 * len(robots))
        self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._write(topics.RUN, 0, run_info(scenario, robots))
        self.flush()

    def write_step(self, step: Step, broadcasts: list[Broadcast]) -> None:
        now = step.step * self._step_ns
        for broadcast in broadcasts:
            self._write(topics.RADIO, now, broadcast)
        self._write(topics.STEPS, now, step)
        self._write(topics.MARKERS, now, views.markers(step, now))
        if time.monotonic() - self._flushed > FLUSH_S:
            self.flush()

    def write_map(self, grid: views.OccupancyGrid) -> None:
        self._write(topics.MAP, grid.header.stamp.sec * 10**9 + grid.header.stamp.nanosec, grid)

    def write_belief(self, robot: int, belief: Belief) -> None:
        """Robots mostly agree, so a belief is kept once, under the first robot that had it."""
        identity = (belief.blueprint.sha256, encode(belief.knowledge))
        if identity not in self._recent_beliefs:
            self._recent_beliefs.append(identity)
            self._write(
                f"{self._robots[robot]}/{topics.BLUEPRINT}", belief.blueprint.step * self._step_ns, belief
            )

    def flush(self) -> None:
        """Hand what is written so far to the operating system, so that it outlives this process."""
        storage = cast(McapWriter, self._writer.storage)
        if storage.chunk.msgs:
            storage.close_chunk()
            storage.bio.flush()
        self._flushed = time.monotonic()

    def _write(self, topic: str, now: int, message: Any) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                f"{FLEET}/{topic}",
                type_name(type(message)),
                typestore=typestore(),
                offered_qos_profiles=[_LATCHED],
            )
        self._writer.write(self._connections[topic], now, encode(message))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self._writer.close()
