"""What the radio node and the station share: a link, and a thread that runs a member of the fleet on it."""

import math
import queue
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Frame
from hushfleet.messages.topics import FRAMES_HEARD, FRAMES_SENT
from hushfleet.radio.keys import HOW_TO_MAKE_ONE, read_key
from hushfleet.radio.link_budget import FREE
from hushfleet.radio.link_profile import DDS
from hushfleet.radio.link_urls import DEFAULT_URL, parse_link
from hushfleet.radio.links import DeviceLink, Link
from hushfleet.robot import topics
from hushfleet.robot.member import Member
from hushfleet_msgs import msg
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode
from hushfleet_ros.node_clock import NodeClock

POLL_S = 0.02
WARN_S = 10.0  # after a frame was dropped


class TopicLink:
    """Frames on a topic that the whole fleet shares over DDS."""

    profile, fault = DDS, ""

    def __init__(self, node: FleetNode, topic: str) -> None:
        self._frames: queue.Queue[bytes] = queue.Queue(1024)
        self._publisher = node.create_publisher(msg.Frame, topic, onboard.ALL_FRAMES)
        node.create_subscription(msg.Frame, topic, self._on_frame, onboard.CALLS)

    def _on_frame(self, frame: msg.Frame) -> None:
        with suppress(queue.Full):
            self._frames.put_nowait(bytes(frame.data))

    def send(self, frame: bytes) -> None:
        self._publisher.publish(msg.Frame(data=frame))

    def receive(self, timeout: float) -> list[bytes]:
        try:
            return [self._frames.get(timeout=timeout)]
        except queue.Empty:
            return []

    def close(self) -> None:
        """The node owns the topic."""


class LinkNode(FleetNode):
    """rclpy cannot wait on a socket or a port, so a thread does. Hold `lock` to touch the member."""

    def __init__(self, name: str, **placement: Any) -> None:
        super().__init__(name, **placement)
        self.lock, self._node_clock = threading.Lock(), NodeClock(self)
        self._url = self.setting("radio", DEFAULT_URL, "udp://GROUP:PORT, serial://DEVICE?baud=N or ros")
        self._key_file = self.setting("key", "", "The file with the fleet's key")
        self._closing = threading.Event()
        self._failure: Exception | None = None
        self._fault, self._drops, self._dropped_at = "", 0, -math.inf

    def fleet_key(self) -> bytes:
        if not self._key_file:
            raise InputError(f"set the `key` parameter to the fleet's key; {HOW_TO_MAKE_ONE}")
        return read_key(Path(self._key_file))

    def now(self) -> float:
        return self._node_clock()

    def open_link(self, scenario: Scenario, fleet: str) -> Link:
        address = parse_link(self._url, scenario.channel.link)
        return DeviceLink(address) if address else TopicLink(self, f"{fleet.rstrip('/')}/{topics.FRAMES}")

    def run(self, member: Member, link: Link) -> None:
        self._member, self._link = member, link
        self._logs = {
            topic: self.advertise(Frame, topic, onboard.CALLS) for topic in (FRAMES_SENT, FRAMES_HEARD)
        }
        onboard.report_status(self, self._status)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def after_frame(self, now: float) -> None:
        """Called with the lock held, after each frame and at least every `POLL_S`."""

    def _serve(self) -> None:
        try:
            while not self._closing.is_set():
                arrived = self._link.receive(POLL_S)
                with self.lock:
                    now = self.now()
                    for frame in arrived:
                        if self._member.receive(now, frame):
                            self.after_frame(now)
                            self._record(FRAMES_HEARD, frame)
                    self.after_frame(now)
                    frames = self._member.poll(now)
                for frame in frames:
                    self._link.send(frame)
                    self._record(FRAMES_SENT, frame)
                self._log_fault()
        except Exception as error:
            self._failure = error

    def _record(self, topic: str, frame: bytes) -> None:
        """Dropped frames are only counted, so that a flood cannot fill the disk."""
        self._logs[topic].publish(encode(Frame(np.frombuffer(frame, np.uint8))))

    def _log_fault(self) -> None:
        if (fault := self._link.fault) != self._fault:
            self._fault = fault
            self.get_logger().warning(
                f"{self._url}: {fault}; trying again" if fault else f"{self._url} is up"
            )

    def _status(self) -> onboard.Status:
        if self._failure:  # only here can it end the process, which is then started again
            raise self._failure
        with self.lock:
            now, member = self.now(), self._member
            values: dict[str, object] = {"link": self._url, "absent": len(member.absent(now))}
            values |= member.traffic
            values |= {fault.value: count for fault, count in member.dropped.items()}
            drops, used = sum(member.dropped.values()), member.budget.used(now)
        values["duty_used"] = round(used, 3)
        if drops != self._drops:
            self._drops, self._dropped_at = drops, now
        if self._fault:
            return onboard.ERROR, f"{self._url} is down: {self._fault}", values
        if used > FREE:
            return onboard.WARN, f"{used:.0%} of the duty limit is used, so frames are held back", values
        level = onboard.WARN if now - self._dropped_at < WARN_S else onboard.OK
        return level, f"{drops} frames dropped", values

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._link.close()
