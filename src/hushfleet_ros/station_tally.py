"""The station's share of each step's record, in a run on simulated bases, from the topics that it logs to."""

import json

from hushfleet.agents.agent import size_and_crc
from hushfleet.bags import views
from hushfleet.config.scenario import Scenario
from hushfleet.fleet.orders.records import State
from hushfleet.messages import topics
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Step
from hushfleet.radio.payloads import PayloadCodec
from hushfleet_ros.fleet_node import EVERYTHING, FleetNode


class StationTally:
    def __init__(self, node: FleetNode, scenario: Scenario) -> None:
        self._station, self._codec = scenario.agents, PayloadCodec(scenario)
        self._sent_bytes: dict[int, int] = {}  # by step
        self._placed = self._counted_placed = self._counted_done = 0
        self._done: set[int] = set()
        node.listen(Broadcast, topics.RADIO, self._on_broadcast, EVERYTHING)
        node.listen(views.String, topics.ORDER_LOG, self._on_record, EVERYTHING)

    def add_to(self, step: Step) -> None:
        step.station_bytes = self._sent_bytes.pop(step.step, 0)
        step.orders_placed, self._counted_placed = self._placed - self._counted_placed, self._placed
        step.orders_done, self._counted_done = len(self._done) - self._counted_done, len(self._done)
        step.utility = float(step.orders_done)

    def _on_broadcast(self, broadcast: Broadcast) -> None:
        if broadcast.sender == self._station:
            self._sent_bytes[broadcast.step] = size_and_crc(self._codec, broadcast)[0]

    def _on_record(self, entry: views.String) -> None:
        record = json.loads(entry.data)
        self._placed = max(self._placed, record["id"])
        if record["state"] == State.DONE:
            self._done.add(record["id"])
