"""The fleet's `radio` topic, for the agent nodes of one process.

They share one publisher and one subscription, since DDS matches every pair of them, and delivers to each.
"""

from collections.abc import Callable

from hushfleet.config.scenario import Scenario
from hushfleet.messages.broadcast import Broadcast
from hushfleet.robot import topics as base_topics
from hushfleet.robot.inbox import Screen
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import EVERYTHING, RECORDER_LAG, FleetNode, latest

RECENT_BROADCASTS = 4


class RadioTopic:
    def __init__(self, node: FleetNode, scenario: Scenario, topic: str, robots: int = 1) -> None:
        self.screen = Screen(scenario)
        self.listeners: list[Callable[[bytes], None]] = []
        kept = RECENT_BROADCASTS if scenario.base else robots * (scenario.channel.delay + 2 * RECORDER_LAG)
        self.publish = node.advertise(Broadcast, topic, latest(kept)).publish
        if scenario.base:  # only what its own radio node has taken off the link
            node.listen_raw(Broadcast, base_topics.HEARD, self._on_broadcast, onboard.BROADCASTS)
        else:
            node.listen_raw(Broadcast, topic, self._on_broadcast, EVERYTHING)

    def _on_broadcast(self, data: bytes) -> None:
        for listener in self.listeners:
            listener(data)
