"""The station's side of orders: it accepts them, writes them in the book, and records how each ended."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from hushfleet.agents.roles import robot_names
from hushfleet.config.settings import suggestion
from hushfleet.errors import InputError
from hushfleet.fleet.orders.agenda import Agenda, Site
from hushfleet.fleet.orders.areas import ClosedAreas
from hushfleet.fleet.orders.assignment import has_way
from hushfleet.fleet.orders.entries import EntryId, Failure, Order, Progress, Stop, author_of
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.records import QueueFullError, Record, Records, State
from hushfleet.fleet.orders.replica import Replica
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.fleet.orders.travel import NO_WAY, travel_on
from hushfleet.maps import NO_VERTEX
from hushfleet.radio.air_time import step_seconds
from hushfleet.worlds.warehouse.order_keys import CONFIRM, OrderRequest
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

FEWEST_OPEN, OPEN_PER_ROBOT = 200, 4  # limited, since a member that knows nothing is sent all open orders
BEGUN_TWICE = "each served its first stop, while the fleet was split"
TIDY_AT = 12  # ended orders leave the book along with a new one, or when there are so many
LONGEST_TICK_S = 120  # a longer gap between checkpoints is a clock that was set, or a laptop that slept


class OrderRegister:
    """For one thread at a time. `clock` gives seconds: since 1970 on a real station, or since a run began."""

    def __init__(self, scenario: WarehouseScenario, state: StateFile, clock: Callable[[], float]) -> None:
        self.places, self._site = Places(scenario), Site.of(scenario)
        self.replica = Replica(state, author_of(None, state.incarnation), self._site.codec)
        self.records = Records(state)
        self.areas = ClosedAreas(self.places, self.replica)
        self.most_open = max(FEWEST_OPEN, OPEN_PER_ROBOT * scenario.agents)
        self._scenario, self._state, self._clock = scenario, state, clock
        self._names = robot_names(scenario)
        self._agenda = Agenda(self._site)
        self._vertices: Sequence[int] = ()
        self._present: set[int] = set()
        self._missing_s: dict[int, float] = {}  # for robots that carry an order
        self._checked_s = clock()

    def add(self, request: OrderRequest) -> dict[str, Any]:
        """It is on disk when this returns. Raises InputError, with the reason, for one that is refused."""
        order = replace(self.checked(request), id=self.records.next_id())
        for stop in order.stops:
            if stop.vertex in self.replica.book.closed:
                raise InputError(f"{self.places.name(stop.vertex)} is in a closed area; reopen that first")
        if self._is_cut_off(order):
            raise InputError(
                "a closed area cuts the stops off from one another or from the robots; reopen it"
            )
        if len(self.records.open) >= self.most_open:
            raise QueueFullError(
                f"the queue is full, with {self.most_open} open orders; wait, or cancel some"
            )
        with self._state.transaction():
            self._tidy()
            record = self._accept(self.replica.write(order), order)
        return self._described(record)

    def checked(self, request: OrderRequest) -> Order:
        stops = []
        for stop in request.stops:
            wait = request.wait if stop.wait is None else stop.wait
            steps = None if wait == CONFIRM else math.ceil(float(wait) / step_seconds(self._scenario) - 1e-9)
            stops.append(Stop(self.places.vertex(stop.place), steps))
        if request.robot is None:
            return Order(tuple(stops), request.priority)
        if request.robot not in self._names:
            mend = suggestion(request.robot[:60], self._names[:50])
            raise InputError(f"robot: there is no `{request.robot[:60]}`; {mend}")
        return Order(tuple(stops), request.priority, self._names.index(request.robot))

    def cancel(self, id: int) -> dict[str, Any]:
        """A robot that finishes the order before it hears of this still makes it `done`."""
        if (record := self.records.with_id(id)).is_open:
            self._withdraw(record, State.CANCELLED, _how_far(record))
        elif record.state != State.CANCELLED:
            raise InputError(f"order {id} is already {record.state}, so it cannot be cancelled")
        return self.order(id)

    def order(self, id: int) -> dict[str, Any]:
        return self._described(self.records.with_id(id))

    def orders(self, ended: int = -1) -> list[dict[str, Any]]:
        """Those that are open, and the latest so many that have ended, or all. The oldest comes first."""
        records = [*self.records.open.values(), *self.records.ended(ended)]
        return [self._described(record) for record in sorted(records, key=lambda record: record.id)]

    def agree(self, agenda: Agenda, vertices: Sequence[int]) -> None:
        """Call whenever common knowledge changes, with where it has each robot."""
        self._agenda, self._vertices = agenda, vertices
        self._present = {robot for robot, vertex in enumerate(vertices) if vertex != NO_VERTEX}
        with self._state.transaction():
            before = self.replica.book
            self.replica.agree(agenda.book)
            if (book := self.replica.book) is not before:
                for entry in sorted(book.orders.keys() - before.orders):
                    if not self.records.of(entry):  # this station has lost its disk, or is a second one
                        self._accept(entry, book.orders[entry])
                for entry, reports in book.progress.items():
                    if reports != before.progress.get(entry) and (record := self.records.of(entry)):
                        self.records.put(self._with_progress(record, reports))
                for entry in self.records.open.keys() - book.orders:
                    reason = "another station ended it; see the record of that one"
                    self.records.put(self._ended(self.records.open[entry], State.FAILED, reason))
            self._fail_lost_robots()
            if len(self.replica.book.orders) - len(self.records.open) >= TIDY_AT:
                self._tidy()

    def _accept(self, entry: EntryId, order: Order) -> Record:
        step_s = step_seconds(self._scenario)
        record = Record(
            max(order.id, self.records.next_id()),
            entry,
            [self.places.name(stop.vertex) for stop in order.stops],
            [CONFIRM if stop.wait is None else stop.wait * step_s for stop in order.stops],
            order.priority,
            None if order.robot is None else self._names[order.robot],
            self._clock(),
        )
        return self.records.put(record)

    def _with_progress(self, record: Record, reports: dict[int, Progress]) -> Record:
        robot, best = max(reports.items(), key=lambda each: (each[1].served, not each[1].failure, -each[0]))
        began = {self._names[robot] for robot, report in reports.items() if report.served}
        began |= {record.robot} if record.served and record.robot else set()
        twice = f"{' and '.join(sorted(began))} {BEGUN_TWICE}"
        remark = twice if len(began) > 1 else ""
        if record.state == State.DONE:
            return replace(record, reason=remark or record.reason)
        if best.served >= record.served and (best.served or best.failure):
            record = replace(record, robot=self._names[robot], served=best.served)
        if record.served >= len(record.stops):
            late = (
                "" if record.is_open else f"its robot finished it before hearing that it was {record.state}"
            )
            return self._ended(record, State.DONE, remark or late)
        if record.is_open and all(report.failure for report in reports.values()):
            cause = "found no way to" if best.failure == Failure.CUT_OFF else "was told of a payload fault at"
            reason = f"{self._names[robot]} {cause} {record.stops[best.served]}"
            record = self._ended(record, State.FAILED, reason)
        if record.state == State.FAILED:  # each robot that began it may still hold a load
            return record if remark in record.reason else replace(record, reason=f"{record.reason}; {remark}")
        return replace(record, reason=remark or (record.reason if record.is_open else _how_far(record)))

    def _fail_lost_robots(self) -> None:
        """Time counts only while some robot is at work. Otherwise the station may be the one that is lost."""
        now, carried = self._clock(), self.replica.book.carried
        passed = min(max(now - self._checked_s, 0), LONGEST_TICK_S) if self._present else 0
        self._checked_s = now
        self._missing_s = {r: self._missing_s.get(r, 0) + passed for r in carried.keys() - self._present}
        lost = {robot for robot, seconds in self._missing_s.items() if seconds >= self._scenario.patience}
        for robot in sorted(lost):
            progress = carried[robot]
            carriers = {other for other, each in carried.items() if each.order == progress.order}
            if not progress.served:  # it took nothing, so another robot can do the order
                entries = self.replica.book.entries.items()
                self.replica.remove([id for id, entry in entries if id.robot == robot and entry == progress])
            elif carriers <= lost and (record := self.records.of(progress.order)):
                where, seconds = record.stops[progress.served - 1], self._missing_s[robot]
                reason = (
                    f"{self._names[robot]} was lost after it served {where}: not heard for {seconds:.0f} s"
                )
                self._withdraw(record, State.FAILED, reason)

    def _withdraw(self, record: Record, state: State, reason: str) -> None:
        with self._state.transaction():
            self.replica.remove([record.entry])
            if record.is_open:
                remark = f"; {record.reason}" if BEGUN_TWICE in record.reason else ""
                self.records.put(self._ended(record, state, reason + remark))

    def _ended(self, record: Record, state: State, reason: str) -> Record:
        return replace(record, state=state, reason=reason, finished_s=self._clock())

    def _tidy(self) -> None:
        """Remove from the book what is on record here, and what no robot still works on."""
        book = self.replica.book
        kept = self.records.open.keys() | {progress.order for progress in book.carried.values()}
        ids = [id for id in book.orders if id not in kept]
        for id, entry in book.entries.items():
            if isinstance(entry, Progress) and entry.order not in kept and book.has_seen(entry.order):
                ids.append(id)
        if ids:
            self.replica.remove(ids)

    def _is_cut_off(self, order: Order) -> bool:
        if not (closed := self.replica.book.closed):
            return False
        travel = travel_on(self._site.floor, closed)
        starts = [self._vertices[robot] for robot in self._present if order.robot in (None, robot)]
        steps = travel.steps_to(order.stops[0].vertex)
        far = starts and all(start not in closed and steps[start] == NO_WAY for start in starts)
        return bool(far) or order.stops[0].vertex in closed or not has_way(order, travel)

    def _described(self, record: Record) -> dict[str, Any]:
        if record.is_open:
            state, robot, waits_for = self._standing(record)
            record = replace(record, state=state, robot=robot, reason=record.reason or waits_for)
        return record.as_json()

    def _standing(self, record: Record) -> tuple[State, str | None, str]:
        """Of an open order: its state, its robot, and what holds it up."""
        at_work = record.robot in {self._names[robot] for robot in self._present}
        if record.served:
            return State.ACTIVE, record.robot, "" if at_work else f"{record.robot} is not at work"
        for name, duty in zip(self._names, self._agenda.duties, strict=True):
            if record.entry in duty.queue:
                first = duty.queue[0] == record.entry
                return (State.ACTIVE, name, "") if first else (State.WAITING, name, f"{name} takes it next")
        if record.robot and not at_work:
            return State.WAITING, record.robot, f"{record.robot} is not at work"
        if self._is_cut_off(self.replica.book.orders[record.entry]):
            return State.WAITING, record.robot, "a closed area is in its way"
        return State.WAITING, record.robot, "" if self._present else "no robot is at work"


def _how_far(record: Record) -> str:
    return f"{record.robot} had served {record.stops[record.served - 1]}" if record.served else ""
