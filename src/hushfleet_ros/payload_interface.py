"""What an agent node adds for orders: its state on disk, its battery, and its payload software."""

import json
import math
from pathlib import Path

from std_srvs.srv import SetBool

from hushfleet.bags.views import String
from hushfleet.errors import RunError
from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.executor import Visit
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.robot import OrderRobot
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.messages.cdr import encode
from hushfleet.robot import ros_messages, topics
from hushfleet.worlds.warehouse.scenario import WarehouseScenario
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest

MOST_SHARE = 1.5  # of a full charge; a higher reading is in per cent


class RobotStateFile(StateFile):
    """A robot works on when its disk fails. The fleet's book still has what it reports."""

    fault = ""

    def save(self, book: OrderBook) -> None:
        try:
            super().save(book)
            self.fault = ""
        except RunError as error:
            self.book, self.fault = book, str(error)


class PayloadInterface:
    def __init__(self, node: FleetNode, scenario: WarehouseScenario, robot: OrderRobot) -> None:
        self._full = 1
        self._robot, self._places = robot, Places(scenario)
        path = node.setting("state_file", "", "Where the order book is kept; empty for nowhere")
        self._file = RobotStateFile(Path(path), robot.site) if path else None
        if self._file:
            robot.use_store(self._file)
        self._stop, self._told = node.advertise(String, topics.STOP, latest()), ""
        self._stop.publish(encode(String("")))
        self._is_base, self._awaited = scenario.base is not None, robot.orders.awaited
        node.create_service(SetBool, topics.CONFIRM, self._on_confirm)
        if scenario.base:
            node.listen(ros_messages.BatteryState, topics.BATTERY, self._on_battery, onboard.NEWEST)

    @property
    def fault(self) -> str:
        return self._file.fault if self._file else ""

    def after_step(self) -> None:
        """Say which stop awaits confirmation, if any does."""
        before, self._awaited = self._awaited, self._robot.orders.awaited
        # A base is still rolling in the step in which it counts as having arrived.
        self._announce(None if self._is_base and self._awaited != before else self._awaited)

    def _announce(self, visit: Visit | None) -> None:
        text = ""
        if visit:
            order = self._robot.orders.replica.book.orders[visit.order]
            place = self._places.name(order.stops[visit.stop].vertex)
            text = json.dumps({"order": order.id, "stop": visit.stop, "place": place})
        if text != self._told:
            self._told = text
            self._stop.publish(encode(String(text)))

    def _on_confirm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success = bool(self._told) and self._robot.orders.confirm(request.data)
        response.message = "noted" if response.success else "the robot is not waiting for a confirmation"
        self._announce(None)
        return response

    def _on_battery(self, battery: ros_messages.BatteryState) -> None:
        """The message says 0 to 1, but a TurtleBot3 gives 0 to 100. Without a gauge, it is NaN or 0."""
        if math.isfinite(reading := battery.percentage) and (reading or battery.present):
            self._full = 100 if reading > MOST_SHARE else self._full
            self._robot.note_battery(reading / self._full)
