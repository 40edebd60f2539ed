"""What an operator can ask of a fleet, in plain values. HTTP and the ROS action both come through here."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock
from typing import Any

from hushfleet.agents.roles import robot_names
from hushfleet.config.settings import check, suggestion
from hushfleet.errors import InputError, RunError
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.maps import NO_VERTEX
from hushfleet.report.symbols import ROUTE_STEPS
from hushfleet.station.running_fleet import Outcome, RadioUse, RobotStatus, RunningFleet
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.order_keys import OrderRequest
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

RECENT_S = 60.0  # radio use is averaged over this long
POLL_S = 0.02


class Operations:
    """Any thread may call it."""

    def __init__(self, fleet: RunningFleet) -> None:
        self.fleet, scenario = fleet, fleet.scenario
        self.names = robot_names(scenario)
        self.places, self.floor = None, None
        if isinstance(scenario, WarehouseScenario):
            self.places, self.floor = Places(scenario), floor_of(scenario)
        self.closing = Event()
        self._latest: tuple[str, Callable[[], Outcome]] | None = None
        self._radio_past: deque[RadioUse] = deque([RadioUse()])
        self._radio_lock = Lock()

    @contextmanager
    def register(self) -> Iterator[OrderRegister]:
        with self.fleet.lock:
            if self.closing.is_set():
                raise RunError("the station is closing")
            if self.fleet.register is None:
                raise InputError(
                    f"{self.fleet.scenario.name} takes no orders and closes no areas; add `orders: []` to it"
                )
            yield self.fleet.register

    def add_order(self, values: Any) -> dict[str, Any]:
        request = check(OrderRequest, values, "order")
        with self.register() as register:
            return register.add(request)

    def command(self, verb: str, name: str | None, wait: bool) -> dict[str, Any]:
        if verb not in self.fleet.commands:
            raise InputError(
                f"this fleet has no `{verb[:20]}`; it takes {' and '.join(self.fleet.commands)}"
                + ", since its robots are simulated without bases" * (verb in ("arm", "disarm"))
            )
        # A mistyped name must not keep a fleet from stopping.
        follow = self.fleet.command(verb, None if name is None or verb == "stop" else self._robot(name))
        self._latest = verb, follow
        while wait and follow().waiting and not self.closing.wait(POLL_S):
            pass
        return self.status() | self._described(follow())

    def status(self, name: str | None = None) -> dict[str, Any]:
        status = self.fleet.status()
        robots = range(len(self.names)) if name is None else [self._robot(name)]
        latest = self._latest
        return {
            **self._described(Outcome([], {})),
            "step": status.step,
            "emergency_stop": status.emergency_stop,
            "unconfirmed": [self.names[robot] for robot in status.unconfirmed],
            "robots": {self.names[robot]: self._robot_status(status.robots[robot]) for robot in robots},
            "blocked": list(status.blocked),
            "radio": self._radio_use(status.radio),
            "link_fault": status.link_fault,
            "faults": list(status.faults),
            "last_command": latest and {"verb": latest[0], **self._described(latest[1]())},
        }

    def _robot(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"robot: there is no `{name[:60]}`; {suggestion(name[:60], self.names[:50])}")
        return self.names.index(name)

    def _described(self, outcome: Outcome) -> dict[str, Any]:
        answers = {self.names[robot]: why for robot, why in sorted(outcome.answers.items())}
        failed = {name: why for name, why in answers.items() if why}
        return {
            "ok": not (failed or outcome.waiting),
            "done": [name for name in answers if name not in failed],
            "failed": failed,
            "waiting": [self.names[robot] for robot in outcome.waiting],
        }

    def _robot_status(self, robot: RobotStatus) -> dict[str, Any]:
        return {
            "present": robot.present,
            "heard_s_ago": _tenths(robot.heard_s_ago),
            "armed": robot.armed,
            "started": robot.started,
            "stopped": robot.stopped,
            "fault": robot.fault,
            "activity": robot.activity,
            "predicted": self._place(robot.route[0] if robot.route else NO_VERTEX),
            "route": list(robot.route[: ROUTE_STEPS + 1]),
            "goal": self._place(robot.goal),
            "reported": self._place(robot.reported),
            "reported_s_ago": _tenths(robot.reported_s_ago),
        }

    def _place(self, vertex: int) -> dict[str, Any] | None:
        if vertex == NO_VERTEX or not (self.places and self.floor):
            return None
        x, y = self.floor.roadmap.xy[vertex].round(3).tolist()
        return {"place": self.places.name(vertex), "vertex": vertex, "x": x, "y": y}

    def _radio_use(self, now: RadioUse) -> dict[str, Any]:
        with self._radio_lock:
            past = self._radio_past
            if now.seconds >= past[-1].seconds + 1:
                past.append(now)
            while len(past) > 1 and past[1].seconds <= now.seconds - RECENT_S:
                past.popleft()
            seconds, sent = now.seconds - past[0].seconds, now.bytes - past[0].bytes
        return now._asdict() | {"bytes_per_s": round(sent / seconds, 2) if seconds > 0 else 0.0}


def _tenths(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 1)
