"""The bag that a real robot or a station keeps for as long as it runs."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from hushfleet.bags import views
from hushfleet.bags.writer import BagWriter
from hushfleet.config.scenario import Scenario
from hushfleet.errors import RunError
from hushfleet.maps import Grid
from hushfleet.messages import topics

PART_BYTES = 64 * 2**20
RESERVE_BYTES = 256 * 2**20  # left free, since the member must still keep its stops and its orders


class MemberBag:
    """Each part is a whole bag, with the scenario and the map, so any may be moved away. None is deleted.

    Nothing here raises. When the disk is full, recording stops and `fault` says so.
    """

    def __init__(self, folder: Path, scenario: Scenario, robots: list[str], walls: Grid | None) -> None:
        self.fault = ""
        self._folder, self._scenario, self._robots, self._walls = folder, scenario, robots, walls
        self._writer: BagWriter | None = None
        self._part = folder
        self.flush()

    def write(self, topic: str, message: Any) -> None:
        """It is stamped by the wall clock."""
        try:
            if self._writer:
                self._writer.write(topic, time.time_ns(), message)
        except RunError as error:
            self._stop(error)

    def flush(self) -> None:
        """Call about twice a second. It also begins the next part, when this one is full."""
        if self.fault:
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
                self.close()
                self._stop(f"its disk has under {RESERVE_BYTES // 2**20} MiB free; make room, and restart")
            elif (
                self._writer is None
                or sum(file.stat().st_size for file in self._part.iterdir()) >= PART_BYTES
            ):
                self.close()
                self._begin_part()
            else:
                self._writer.flush()
        except (OSError, RunError) as error:
            self._stop(error)

    def _begin_part(self) -> None:
        last = max((int(part.name[5:]) for part in self._folder.glob("part_" + "[0-9]" * 6)), default=-1)
        self._part = self._folder / f"part_{last + 1:06}"
        self._writer = BagWriter(self._part, self._scenario, self._robots, began_ns=time.time_ns())
        if self._walls:
            self.write(topics.MAP, views.occupancy(self._walls, 0))

    def _stop(self, cause: object) -> None:
        self._writer, self.fault = (
            None,
            f"recording to {self._folder} has stopped, and all else goes on: {cause}",
        )

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with suppress(RunError):
                writer.__exit__()
