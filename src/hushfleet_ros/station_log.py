"""What a station on a radio publishes for its recorder."""

import json

from hushfleet.bags import views
from hushfleet.fleet.orders.records import Record
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.robot.topics import HEARD
from hushfleet.station.radio_fleet import RadioFleet, Work
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest


class StationLog:
    def __init__(self, node: FleetNode, fleet: RadioFleet) -> None:
        self._fleet = fleet
        self._heard = node.advertise(Broadcast, HEARD, onboard.BROADCASTS)
        self._beliefs = node.advertise(Belief, topics.BLUEPRINT, latest())
        self._orders = node.advertise(views.String, topics.ORDER_LOG, latest(1024))
        # A simulation's recorder takes all broadcasts from this one.
        self._radio = node.advertise(Broadcast, topics.RADIO, latest(8)) if fleet.simulated else None
        if fleet.register:
            fleet.register.records.on_change = self._on_record

    def publish(self, work: Work) -> None:
        for broadcast in filter(None, [*work.heard, work.said]):
            self._heard.publish(encode(broadcast))
        if self._radio and work.said:
            self._radio.publish(encode(work.said))
        for belief in work.beliefs:
            self._beliefs.publish(encode(belief))

    def _on_record(self, record: Record) -> None:
        entry = record.as_json() | {"step": max(self._fleet.step, 0)}
        self._orders.publish(encode(views.String(json.dumps(entry))))
