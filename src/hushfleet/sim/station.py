"""The station in a simulation: it takes the scenario's orders, and adds to each step's record."""

from collections.abc import Sequence

import numpy as np

from hushfleet.agents.agent import size_and_crc
from hushfleet.agents.roles import Planner, Robot
from hushfleet.config.scenario import Scenario
from hushfleet.fleet.orders.agenda import Site
from hushfleet.fleet.orders.arrivals import OrderFeed
from hushfleet.fleet.orders.records import State
from hushfleet.fleet.orders.robot import OrderRobot
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.fleet.orders.station_member import StationMember
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Action, Scene, Step
from hushfleet.radio.air_time import step_seconds
from hushfleet.radio.payloads import PayloadCodec
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys


class SimulatedStation:
    """Its radio is in the middle of the floor."""

    def __init__(self, scenario: WarehouseScenario, planner: Planner | None) -> None:
        site, self.step = Site.of(scenario), -1
        self._scenario, self._planner, self._state = scenario, planner, StateFile(None, site)
        self.restart()
        self._feed = OrderFeed(scenario, self.member.register)
        self._codec = PayloadCodec(scenario)
        metres = site.floor.roadmap.xy.astype(np.float32)
        self.position = (metres.min(axis=0) + metres.max(axis=0)) / 2
        # The senders and steps of what it now hears.
        self.arrivals = np.empty(0, np.int32), np.empty(0, np.int32)
        self.sent_bytes = self._placed = self._done = 0

    def restart(self) -> None:
        """Forget all that is not on its disk."""
        step_s = step_seconds(self._scenario)
        self.member = StationMember(
            self._scenario, self._state, lambda: max(self.step, 0) * step_s, self._planner
        )

    def turn(self, step: int, heard: list[Broadcast]) -> Broadcast | None:
        self.step = step
        self._feed.deliver(step, self.member.register)
        broadcast = self.member.turn(step, heard)
        self.sent_bytes = size_and_crc(self._codec, broadcast)[0] if broadcast else 0
        return broadcast

    def add_to(self, record: Step) -> None:
        counts = self.member.register.records.counts
        record.station_bytes, self.sent_bytes = self.sent_bytes, 0
        record.orders_placed, self._placed = counts.total() - self._placed, counts.total()
        record.orders_done, self._done = counts[State.DONE] - self._done, counts[State.DONE]
        record.utility = float(record.orders_done)


def show_goals(scenario: Scenario, scene: Scene, actions: Sequence[Action]) -> None:
    """The world knows nothing of orders, so robots say their goals. One with none is shown as being on it."""
    metres, goals = floor_of(warehouse_keys(scenario)).roadmap.xy, np.array([each.goal for each in actions])
    has_goal = (goals >= 0) & (goals < len(metres))
    shown = np.where(has_goal[:, None], metres[goals * has_goal], scene.positions.reshape(-1, 2))
    scene.goals = shown.astype(np.float32).ravel()


def simulated_station(scenario: Scenario, planner: Planner | None = None) -> SimulatedStation | None:
    return SimulatedStation(warehouse_keys(scenario), planner) if scenario.has_orders else None


def stand_in_for_payloads(robots: Sequence[Robot]) -> None:
    """With no ROS, no payload software can call a robot's service, so each stop is confirmed at once."""
    for robot in robots:
        assert isinstance(robot, OrderRobot)
        robot.orders.confirm(success=True)
