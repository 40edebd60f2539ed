"""The station node, on the operator's computer: arming and the stop, orders, the live page and the map."""

import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import SystemRandom
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import SetBool, Trigger

from hushfleet.agents.roles import robot_names
from hushfleet.bags import views
from hushfleet.messages import topics as run_topics
from hushfleet.messages.cdr import encode
from hushfleet.radio.frames import STATION
from hushfleet.robot import topics
from hushfleet.robot.member import member_name
from hushfleet.robot.station import Request, Station, Verb
from hushfleet.station.radio_fleet import Radio, RadioFleet
from hushfleet.station.server import kept_token, new_token
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import latest
from hushfleet_ros.link_node import POLL_S, LinkNode
from hushfleet_ros.nodes.orders import operated
from hushfleet_ros.station_log import StationLog

ANY_PORT = -1
_DONE = {Verb.ARM: "armed", Verb.DISARM: "disarmed", Verb.STOP: "stopped", Verb.RELEASE: "released"}


class StationNode(LinkNode):
    def __init__(self, simulated_key: bytes = b"") -> None:
        super().__init__("station")
        self._scenario, key = self.scenario(), simulated_key or self.fleet_key()
        port = self.setting(
            "port", ANY_PORT, "Of the live page, on localhost; -1 for the usual one if it is free"
        )
        self._stop_file = onboard.StopKeeper(self, STATION, "station")
        link = self.open_link(self._scenario, self.get_namespace())
        self._station = Station(self._scenario, key, link.profile, self.now(), SystemRandom())
        self._station.latch.merge(self._stop_file.stops)
        self._awaited: list[tuple[Request, Future]] = []
        self._news = ""

        waiting = ReentrantCallbackGroup()  # a stop must not queue behind a call that awaits its answer
        for robot, name in enumerate(robot_names(self._scenario)):
            arm, release = partial(self._on_arm, robot), partial(self._on_release, robot)
            self.create_service(SetBool, f"{name}/{topics.ARM}", arm, callback_group=waiting)
            self.create_service(Trigger, f"{name}/{topics.RELEASE}", release, callback_group=waiting)
        self.create_service(Trigger, topics.RELEASE, partial(self._on_release, None), callback_group=waiting)
        onboard.listen_to_estop(self, topics.ESTOP, lambda: self._request(Verb.STOP))
        onboard.every(self, 5 * POLL_S, self._tick)

        usual = Path(self.get_parameter("stop_file").value).with_name("orders.db")
        state_file = Path(
            self.setting("state_file", str(usual), "Where orders are kept; the token is beside it")
        )
        radio = Radio(self._station, link, self.lock, self.now)
        self._fleet = RadioFleet(self._scenario, radio, None if simulated_key else state_file)
        self._log = StationLog(self, self._fleet)
        if not simulated_key and isinstance(self._scenario, WarehouseScenario):  # a simulation has its own
            self._publish_map(self._scenario)
        token = new_token() if simulated_key else kept_token(state_file.with_name("token"))
        self._ending = ExitStack()
        self._ending.enter_context(
            operated(self._fleet, self.get_namespace(), token, None if port == ANY_PORT else port)
        )
        self.run(self._station, link)
        self._planning = threading.Thread(target=self._plan, daemon=True)
        self._planning.start()

    def _publish_map(self, scenario: WarehouseScenario) -> None:
        roadmap = floor_of(scenario).roadmap
        self.advertise(views.MarkerArray, run_topics.LANES, latest()).publish(encode(views.lanes(roadmap)))
        if walls := roadmap.walls or roadmap.grid:
            map_publisher = self.advertise(views.OccupancyGrid, run_topics.MAP, latest())
            map_publisher.publish(encode(views.occupancy(walls, 0)))

    def _plan(self) -> None:
        """On a thread of its own, so that neither the link nor a stop waits for a plan."""
        try:
            while not self._closing.wait(POLL_S):
                self._log.publish(self._fleet.work())
        except Exception as error:
            self._failure = error

    def after_frame(self, now: float) -> None:
        self._stop_file.keep(self._station.latch.stops)

    def _request(self, verb: Verb, robot: int | None = None) -> Request:
        with self.lock:
            return self._station.request(self.now(), verb, robot, time.time())

    async def _outcome(self, verb: Verb, robot: int | None, response: Any) -> Any:
        request = self._request(verb, robot)
        over: Future[None] = Future(executor=self.executor)
        self._awaited.append((request, over))
        await over
        failures = [f"{member_name(each)}: {why}" for each, why in request.outcomes.items() if why]
        response.success, response.message = not failures, "; ".join(failures) or _DONE[verb]
        return response

    async def _on_arm(
        self, robot: int, call: SetBool.Request, response: SetBool.Response
    ) -> SetBool.Response:
        return await self._outcome(Verb.ARM if call.data else Verb.DISARM, robot, response)

    async def _on_release(
        self, robot: int | None, _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        return await self._outcome(Verb.RELEASE, robot, response)

    def _tick(self) -> None:
        with self.lock:
            over = [each for each in self._awaited if not each[0].waiting]
            news = self._stop_news()
        for each in over:
            self._awaited.remove(each)
            each[1].set_result(None)
        if news != self._news:
            self._news = news
            self.get_logger().warning(news or "the emergency stop is released")

    def _stop_news(self) -> str:
        if not self._station.latch.stopped:
            return ""
        names = ", ".join(map(member_name, self._station.unconfirmed()))
        return (
            f"emergency stop: not yet confirmed by {names}" if names else "emergency stop: all have confirmed"
        )

    def _status(self) -> onboard.Status:
        level, message, values = super()._status()
        with self.lock:
            stopped, unconfirmed = self._station.latch.stopped, self._station.unconfirmed()
        values = {**values, "emergency_stop": stopped, "unconfirmed": " ".join(map(member_name, unconfirmed))}
        return onboard.ERROR if stopped else level, "; ".join(filter(None, (self._news, message))), values

    def close(self) -> None:
        self._ending.close()
        super().close()
        self._planning.join()
        self._fleet.close()
