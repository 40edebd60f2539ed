"""The radio node: the only one of a robot's nodes that touches the network."""

import math
from random import SystemRandom
from typing import Any

from hushfleet.messages import topics as run_topics
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.robot import topics
from hushfleet.robot.arming import Clearance, Team
from hushfleet.robot.robot_radio import RobotRadio
from hushfleet.sim.clocks import SkewedClock
from hushfleet_msgs import msg
from hushfleet_ros import onboard
from hushfleet_ros.arming_messages import team_message
from hushfleet_ros.link_node import LinkNode

HEARTBEAT_S = 0.5


class RadioNode(LinkNode):
    def __init__(self, key: bytes = b"", clock: SkewedClock | None = None, **placement: Any) -> None:
        """Only a simulation gives the key and the clock."""
        super().__init__("radio", **placement)
        self._skewed = clock or SkewedClock()
        scenario, key = self.scenario(), key or self.fleet_key()
        link = self.open_link(scenario, self.fleet_topic(""))
        robot = self.robot_index(scenario)
        self._radio = RobotRadio(scenario, robot, key, link.profile, self.now(), SystemRandom())
        self._told, self._told_at = Team(), -math.inf

        self._team = self.create_publisher(msg.Team, topics.TEAM, onboard.RELIABLE)
        self._heard = self.advertise(Broadcast, topics.HEARD, onboard.BROADCASTS)
        onboard.listen_to_clearance(self, topics.CLEARANCE, self._on_clearance)
        self.listen(Broadcast, self.fleet_topic(run_topics.RADIO), self._on_broadcast, onboard.BROADCASTS)
        self.run(self._radio, link)

    def now(self) -> float:
        return self._skewed.reading(self._node_clock())

    def _on_clearance(self, clearance: Clearance) -> None:
        if clearance.start is not None:
            clearance = clearance._replace(start=clearance.start + self.now() - self._node_clock())
        with self.lock:
            self._radio.on_clearance(self.now(), clearance)

    def _on_broadcast(self, broadcast: Broadcast) -> None:
        if broadcast.sender != self._radio.number:  # robots that share a DDS domain share this topic
            return
        try:
            with self.lock:
                self._radio.broadcast(broadcast)
        except ValueError as error:
            self.get_logger().warning(f"cannot send a broadcast: {error}", throttle_duration_sec=5)

    def after_frame(self, now: float) -> None:
        if (team := self._radio.team(now)) != self._told or now - self._told_at > HEARTBEAT_S:
            self._told, self._told_at = team, now
            if team.start is not None:
                team = team._replace(start=round(self._skewed.true_time(team.start, self._node_clock()), 3))
            self._team.publish(team_message(team))
        for broadcast in self._radio.take_broadcasts():
            self._heard.publish(encode(broadcast))
