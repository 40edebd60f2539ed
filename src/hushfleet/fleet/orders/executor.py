"""One robot's work on its orders: what it has really done, and so where it goes next."""

from typing import NamedTuple

from hushfleet.fleet.orders.agenda import Agenda, Duty
from hushfleet.fleet.orders.book import Update
from hushfleet.fleet.orders.entries import EntryId, Failure, LowBattery, Progress, author_of
from hushfleet.fleet.orders.itinerary import Itinerary, ItineraryGoals, goals_of
from hushfleet.fleet.orders.replica import Replica, Store
from hushfleet.maps import NO_VERTEX


class Visit(NamedTuple):
    """A stop that the robot is on, or making for."""

    order: EntryId
    stop: int  # its index


class OrderExecutor:
    """The agenda foresees, and this knows. Each stop that is served is on disk before the robot leaves it."""

    def __init__(self, agenda: Agenda, robot: int, store: Store) -> None:
        self._robot = robot
        self.replica = Replica(store, author_of(robot, store.incarnation), agenda.site.codec)
        self._waited = 0  # steps on the present stop, counting the one of arrival
        self._visit: Visit | None = None
        self._agenda = agenda
        self.goals = ItineraryGoals({})  # this robot's alone, and kept current
        self._refresh()

    def agree(self, agenda: Agenda) -> None:
        """Call at each checkpoint."""
        self._agenda = agenda
        self.replica.agree(agenda.book)
        self._refresh()

    @property
    def goal(self) -> int:
        return self.itinerary.goal(self.number)

    @property
    def is_serving(self) -> bool:
        return self._waited > 0

    @property
    def awaited(self) -> Visit | None:
        """The stop at which the robot stands until its payload software confirms."""
        if (
            self._visit
            and self._waited
            and self.replica.book.orders[self._visit[0]].stops[self._visit[1]].wait is None
        ):
            return self._visit
        return None

    def stand_on(self, vertex: int) -> None:
        """Call once at each step."""
        if self._visit is None:
            return
        stop = self.replica.book.orders[self._visit.order].stops[self._visit.stop]
        waited = self._waited + 1 if vertex == stop.vertex else 0
        if stop.wait is not None and waited > stop.wait:
            self._report(self._visit.stop + 1)
        elif waited or self._waited:
            self._waited = min(waited, 1) if stop.wait is None else waited
            if self.awaited and self._robot not in self.replica.book.carried:
                self.replica.write(
                    Progress(self._visit.order, 0)
                )  # loading may begin, so nobody else may come
            self._refresh()

    def confirm(self, success: bool) -> bool:
        """The payload software's word. Returns whether the robot was waiting for it."""
        if not (visit := self.awaited):
            return False
        self._report(visit.stop + success, Failure.NONE if success else Failure.REFUSED)
        return True

    def give_up(self) -> None:
        """There has been no way to the goal for too long."""
        if self._visit:
            self._report(self._visit.stop, Failure.CUT_OFF)

    def note_battery(self, is_low: bool) -> None:
        written = self.replica.book.low_batteries.get(self._robot)
        if is_low and not written:
            self.replica.write(LowBattery())
        elif written and not is_low:
            self.replica.remove(written)
        else:
            return
        self._refresh()

    def note(self, step: int) -> bytes:
        """What to post for the next checkpoint. A robot that waits long says that it is still there."""
        waits_long = (
            self.awaited and self._agenda.duties[self._robot].owed_for(step) > self._agenda.site.overdue // 2
        )
        return self.replica.note(turn=1 + self._robot) or (
            self.replica.codec.encode(Update({}, {})) if waits_long else b""
        )

    def _report(self, served: int, failure: Failure = Failure.NONE) -> None:
        assert self._visit is not None
        self.replica.write(Progress(self._visit.order, served, failure))
        self._waited = 0
        self._refresh()

    def _refresh(self) -> None:
        """Work out the robot's true itinerary and its place in it. Usually these are the agenda's."""
        book, agreed, robot = self.replica.book, self._agenda.duties[self._robot], self._robot
        carried = book.carried.get(robot)
        begun = carried.order if carried else self._visit.order if self._visit and self._waited else None
        if begun and book.has_ended(begun, robot):
            begun = None
        ended = tuple(id for id in agreed.queue if id in book.orders and book.has_ended(id, robot))
        # Its own book may know better than the agenda that an order is gone, or another's.
        fresh = tuple(
            id
            for id in agreed.queue
            if id != begun
            and id in book.orders
            and id not in book.progress
            and robot not in book.low_batteries
        )
        to_do = (begun, *fresh) if begun else fresh
        visit = Visit(to_do[0], carried.served if carried else 0) if to_do else None
        self._visit, self._waited = visit, self._waited if visit == self._visit else 0

        self.on_agenda = ended + to_do == agreed.queue
        duty = agreed if self.on_agenda else Duty(ended + to_do, NO_VERTEX)
        orders = [book.orders[id] for id in duty.queue]
        self.itinerary = self._agenda.goals.itineraries[robot] if self.on_agenda else Itinerary(orders)
        self.goals.itineraries[robot] = self.itinerary
        self.number = sum(map(goals_of, orders[: len(ended)])) + self._waited
        if visit:
            self.number += goals_of(book.orders[visit.order], visit.stop)
