"""Steps pieced together from the bags of robots and of their station, where no simulator told the truth."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.bags import views
from hushfleet.messages import topics
from hushfleet.messages.cdr import decode
from hushfleet.messages.records import Action, Frame, Scene, Step, pack_alone
from hushfleet.radio.frames import STATION, BadFrameError, Kind, read_header
from hushfleet.worlds.base import IDLE

TOPICS: dict[str, type] = {
    topics.ACTION: Action,
    topics.STEP_POSE: views.PoseStamped,
    topics.FRAMES_SENT: Frame,
    topics.ORDER_LOG: views.String,
}


class MemberSteps:
    """Members' clocks differ, so all is joined by step numbers. What several bags hold counts once."""

    def __init__(self) -> None:
        self.malformed = 0
        self.conflict = False  # whether a robot did two things in one step, and so in two runs
        self.actions: dict[tuple[int, int], Action] = {}  # by step and robot
        self.orders: dict[int, dict] = {}  # by id, as last logged
        self._poses: dict[tuple[int, str], tuple[float, float, float]] = {}  # by stamp and robot's name
        self._control_frames: set[bytes] = set()
        self._first_logged: dict[tuple[int, bool], int] = {}  # by id and whether done: the step

    def take(self, member: str, leaf: str, data: bytes) -> None:
        try:
            message: Any = decode(data, TOPICS[leaf])
            if isinstance(message, Action):
                self.conflict |= (
                    self.actions.setdefault((message.step, message.robot), message).action != message.action
                )
            elif isinstance(message, Frame):
                self._take_frame(message.data.tobytes())
            elif isinstance(message, views.PoseStamped):
                self._poses[views.stamp_ns(message.header), member] = views.planar(message.pose)
            else:
                order = json.loads(message.data)
                id, step = int(order["id"]), int(order["step"])
                self.orders[id] = order
                for done in {False, order["state"] == "done"}:
                    self._first_logged.setdefault((id, done), step)
        except SerdeError, ValueError, KeyError, TypeError, OverflowError:
            self.malformed += 1

    def _take_frame(self, frame: bytes) -> None:
        """A robot's broadcasts are counted from its actions."""
        with suppress(BadFrameError):
            if (header := read_header(frame)).kind != Kind.BROADCAST or header.sender == STATION:
                self._control_frames.add(frame)

    def steps(self, robots: list[str], step_ns: int, places: np.ndarray | None) -> list[Step]:
        steps = {
            number: _blank_step(number, len(robots)) for number in sorted({step for step, _ in self.actions})
        }
        for (number, robot), action in sorted(self.actions.items()):
            if robot >= len(robots):
                continue
            step = steps[number]
            step.actions[robot], step.confusion[robot] = action.action, action.confusion
            step.blueprints[robot], step.sent_bytes[robot] = action.blueprint, action.sent_bytes
            step.alone = np.append(step.alone, pack_alone([action]))
            if pose := self._poses.get((number * step_ns, robots[robot])):
                step.scene.positions[2 * robot : 2 * robot + 2], step.scene.headings[robot] = (
                    pose[:2],
                    pose[2],
                )
            if places is not None and self.orders and 0 <= action.goal < len(places):
                step.scene.goals[2 * robot : 2 * robot + 2] = places[action.goal]
        if not (numbers := list(steps)):
            return []
        first = steps[numbers[0]]
        first.control_frames, first.control_bytes = (
            len(self._control_frames),
            sum(map(len, self._control_frames)),
        )
        events = Counter((done, step) for (_, done), step in self._first_logged.items())
        for (done, number), count in events.items():
            step = steps[numbers[min(int(np.searchsorted(numbers, number)), len(numbers) - 1)]]
            step.orders_done += count * done
            step.orders_placed += count * (not done)
        return list(steps.values())


def _blank_step(number: int, robots: int) -> Step:
    def unknown(size: int) -> np.ndarray:
        return np.full(size, np.nan, np.float32)

    return Step(
        step=number,
        episode=0,
        scene=Scene(unknown(2 * robots), unknown(robots), unknown(2 * robots)),
        actions=np.full(robots, IDLE, np.int32),
        rewards=unknown(robots),
        utility=np.nan,
        collisions=0,
        confusion=np.zeros(robots, np.float32),
        blueprints=np.zeros(robots, np.uint64),
        sent_bytes=np.zeros(robots, np.uint32),
        sent_crcs=np.zeros(robots, np.uint32),
        observation_crc=0,
        perturbations=[],
    )
