"""The part of common knowledge that is about orders: the book, and what each robot is to do next."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from hushfleet.fleet.orders.assignment import Availability, assign_orders, assign_places
from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.codec import BookCodec
from hushfleet.fleet.orders.entries import EntryId, Reason
from hushfleet.fleet.orders.itinerary import Itinerary, ItineraryGoals, goals_of
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.travel import NO_WAY, Travel, travel_on
from hushfleet.maps import NO_VERTEX
from hushfleet.radio.digits import Unpacker, counted, packed
from hushfleet.worlds.warehouse.floor import Floor, floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

CONFIRM_STEPS = 8  # a guess at how long payload software takes
MOST_QUEUED = 4


class Site(NamedTuple):
    """What the scenario fixes."""

    floor: Floor
    robots: int
    parking: tuple[int, ...]
    charging: tuple[int, ...]

    @classmethod
    def of(cls, scenario: WarehouseScenario) -> Site:
        places = Places(scenario)
        return cls(floor_of(scenario), scenario.agents, tuple(places.parking), tuple(places.charging))

    @property
    def codec(self) -> BookCodec:
        return BookCodec(self.robots, len(self.floor.roadmap))

    def has_author(self, author: int) -> bool:
        return EntryId(author, 0).robot < self.robots


class Duty(NamedTuple):
    """A robot's goal number counts along its `queue`. An order leaves that only once it is reported ended."""

    queue: tuple[EntryId, ...] = ()
    rest: int = NO_VERTEX  # where it goes after those: to charge, to park, or out of a closed area


class Agenda:
    """It never changes. Two are equal if their bytes are."""

    def __init__(self, site: Site, book: OrderBook | None = None, duties: Sequence[Duty] = ()) -> None:
        self.site, self.book = site, book or OrderBook()
        self.duties = tuple(duties) or (Duty(),) * site.robots

    def advance(
        self,
        notes: Collection[bytes],
        vertices: Sequence[int],
        numbers: Sequence[int],
        blocked: Collection[int],
    ) -> tuple[Agenda, tuple[int, ...]]:
        """Take in a checkpoint's notes, and assign. Returns the goal numbers too, which may have changed.

        An absent robot's vertex is NO_VERTEX. `blocked` has the vertices that robots have found closed.
        """
        return _advanced(self, frozenset(notes), tuple(vertices), tuple(numbers), frozenset(blocked))

    @cached_property
    def goals(self) -> ItineraryGoals:
        orders = self.book.orders
        return ItineraryGoals([Itinerary([orders[id] for id in queue], rest) for queue, rest in self.duties])

    def closed(self, vertices: Collection[int]) -> frozenset[int]:
        """The closed areas, but for a way out for each robot that is in one."""
        closed = self.book.closed
        inside = closed.intersection(vertices) if closed else ()
        return (
            closed.difference(*map(travel_on(self.site.floor, closed).way_out, inside)) if inside else closed
        )

    @cached_property
    def data(self) -> bytes:
        digits = self.site.codec.digits(self.book.since(OrderBook()))
        index = {id: number for number, id in enumerate(self.book.orders)}
        for queue, rest in self.duties:
            digits += counted(len(queue), 2) + [(index[id], len(index)) for id in queue]
            digits += [(0, 2)] if rest == NO_VERTEX else [(1, 2), (rest, len(self.site.floor.roadmap))]
        return packed([*digits, (1, 2)])

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Agenda) and (self.site, self.data) == (other.site, other.data)
        )

    def __hash__(self) -> int:
        return hash(self.data)


@lru_cache(maxsize=4)
def agenda_from(site: Site, data: bytes) -> Agenda:
    """Raises ValueError for bytes that are no agenda's."""
    source = Unpacker(data)
    book = OrderBook().updated([site.codec.take(source)])
    ids, duties = list(book.orders), []
    for _ in range(site.robots):
        if (length := source.take_count(2)) > min(len(ids), MOST_QUEUED + 1):
            raise ValueError("not an agenda")
        queue = tuple(ids[source.take(len(ids))] for _ in range(length))
        duties.append(Duty(queue, source.take(len(site.floor.roadmap)) if source.take(2) else NO_VERTEX))
    if source.rest != 1:
        raise ValueError("not an agenda")
    return Agenda(site, book, duties)


@lru_cache(maxsize=8)  # robots in one process mostly know the same
def _advanced(
    old: Agenda,
    notes: frozenset[bytes],
    vertices: tuple[int, ...],
    numbers: tuple[int, ...],
    blocked: frozenset[int],
) -> tuple[Agenda, tuple[int, ...]]:
    site, updates = old.site, []
    for note in sorted(notes):
        with suppress(ValueError):
            updates.append(site.codec.decode(note))
    book = old.book.updated(updates)
    travel = travel_on(site.floor, book.closed)
    present = {robot: vertex for robot, vertex in enumerate(vertices) if vertex != NO_VERTEX}
    begun = {robot: _begun(old, book, robot, numbers[robot]) for robot in present}

    available = {}
    for robot, (queue, number) in begun.items():
        if robot not in book.unavailable and len(queue) < MOST_QUEUED:
            heading_for = next((id for id in old.duties[robot].queue if id not in queue), None)
            steps, end = _finish(book, queue, number, present[robot], travel)
            available[robot] = Availability(steps, end, heading_for)
    taken = book.progress.keys() | {id for queue, _ in begun.values() for id in queue}
    queues = {robot: queue for robot, (queue, _) in begun.items()}
    for robot, id in assign_orders(
        book, [id for id in book.orders if id not in taken], available, travel
    ).items():
        queues[robot] += (id,)

    rests = _rests(site, book, queues, present, blocked, travel)
    duties = tuple(Duty(queues.get(robot, ()), rests.get(robot, NO_VERTEX)) for robot in range(site.robots))
    agenda = old if book is old.book and duties == old.duties else Agenda(site, book, duties)
    return agenda, tuple(begun[robot][1] if robot in begun else 0 for robot in range(site.robots))


def _begun(old: Agenda, book: OrderBook, robot: int, number: int) -> tuple[tuple[EntryId, ...], int]:
    """The orders whose first stop the robot has reached, and its goal number along those."""
    queue, kept = [], 0
    for id in old.duties[robot].queue:
        along = min(number, goals_of(old.book.orders[id]))
        number -= along
        if along and not book.has_ended(id, robot):
            queue.append(id)
            kept += along
    if carried := book.carried.get(robot):  # what it has reported outranks what was foreseen
        if queue[:1] != [carried.order]:
            queue, kept = [carried.order], 0
        kept = max(kept, goals_of(book.orders[carried.order], carried.served))
    return tuple(queue), kept


def _finish(
    book: OrderBook, queue: tuple[EntryId, ...], number: int, vertex: int, travel: Travel
) -> tuple[int, int]:
    """In how many steps a robot will be through its queue, and where."""
    ahead, steps = [vertex], 0
    for order in (book.orders[id] for id in queue):
        for served, stop in enumerate(order.stops, start=1):
            if (left := goals_of(order, served) - number) > 0:
                ahead.append(stop.vertex)
                steps += CONFIRM_STEPS if stop.wait is None else min(left, stop.wait)
        number -= goals_of(order)
    steps += sum(int(travel.steps_to(end)[start]) for start, end in pairwise(ahead))
    return min(steps, NO_WAY), ahead[-1]


def _rests(
    site: Site,
    book: OrderBook,
    queues: dict[int, tuple[EntryId, ...]],
    present: dict[int, int],
    blocked: frozenset[int],
    travel: Travel,
) -> dict[int, int]:
    idle = {robot: vertex for robot, vertex in present.items() if not queues[robot]}
    low = {robot: at for robot, at in idle.items() if Reason.LOW_BATTERY in book.unavailable.get(robot, ())}
    unusable = (blocked - set(present.values())) | book.closed
    rests = assign_places([place for place in site.charging if place not in unusable], low, travel)
    if site.parking:
        unusable |= {
            stop.vertex for queue in queues.values() for id in queue for stop in book.orders[id].stops
        }
        others = {robot: vertex for robot, vertex in idle.items() if robot not in rests}
        parking = [place for place in site.parking if place not in unusable and place not in rests.values()]
        # A robot that is parked has no goal, so it still makes way.
        rests |= {r: place for r, place in assign_places(parking, others, travel).items() if place != idle[r]}
    for robot, vertex in idle.items():
        if vertex in book.closed and (way_out := travel.way_out(vertex)):
            rests[robot] = way_out[-1]
    return rests
