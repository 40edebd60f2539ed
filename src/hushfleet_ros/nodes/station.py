"""The station node: the fleet's `arm`, `estop` and `release_estop`, on the operator's computer."""

import time
from functools import partial
from random import SystemRandom
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import SetBool, Trigger

from hushfleet.agents.roles import robot_names
from hushfleet.errors import InputError
from hushfleet.radio.frames import STATION
from hushfleet.robot import topics
from hushfleet.robot.member import member_name
from hushfleet.robot.station import Request, Station, Verb
from hushfleet_ros import onboard
from hushfleet_ros.graph import robot_number
from hushfleet_ros.link_node import POLL_S, LinkNode
from hushfleet_ros.station_socket import StationServer

_DONE = {Verb.ARM: "armed", Verb.DISARM: "disarmed", Verb.STOP: "stopped", Verb.RELEASE: "released"}


class StationNode(LinkNode):
    def __init__(self) -> None:
        super().__init__("station")
        self._scenario, key = self.scenario(), self.fleet_key()
        self._server = StationServer(self._on_request)
        self._stop_file = onboard.StopKeeper(self, STATION, "station")
        link = self.open_link(self._scenario, self.get_namespace())
        self._station = Station(self._scenario, key, link.profile, time.monotonic(), SystemRandom())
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
        self.run(self._station, link)
        self._server.start()

    def after_frame(self, now: float) -> None:
        self._stop_file.keep(self._station.latch.stops)

    def _request(self, verb: Verb, robot: int | None = None) -> Request:
        with self.lock:
            return self._station.request(time.monotonic(), verb, robot, time.time())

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

    def _on_request(self, verb: str, name: str | None) -> dict[str, Any]:
        """From `hushfleet fleet`, on a thread of its own."""
        robot = None if name is None else robot_number(self._scenario, name)
        if verb != "status" and verb not in Verb:
            raise InputError(f"the station knows no `{verb[:20]}`")
        outcomes: dict[str, str] = {}
        if verb != "status":
            request = self._request(Verb(verb), robot)
            while request.waiting:
                time.sleep(POLL_S)
            with self.lock:
                outcomes = {member_name(each): why for each, why in sorted(request.outcomes.items())}
        with self.lock:
            status = self._station.status(time.monotonic())
        if name and verb == "status":
            status["robots"] = {name: status["robots"][name]}
        failures = {each: why for each, why in outcomes.items() if why}
        done = [each for each in outcomes if each not in failures]
        return {"ok": not failures, "done": done, "failed": failures, **status, "link_fault": self._fault}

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
        self._server.shutdown()
        self._server.server_close()
        super().close()
