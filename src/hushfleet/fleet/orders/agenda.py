"""The part of common knowledge that is about orders: the book, and what each robot is to do next."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.codec import BookCodec
from hushfleet.fleet.orders.entries import EntryId
from hushfleet.fleet.orders.itinerary import Itinerary, ItineraryGoals
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.travel import travel_on
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Knowledge
from hushfleet.radio.digits import Unpacker, counted, packed
from hushfleet.worlds.warehouse.floor import Floor, floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

STEP_HINTS = 2**11
OVERDUE_STEPS = 36
MOST_QUEUED = 4


class Site(NamedTuple):
    """What the scenario fixes."""

    floor: Floor
    robots: int
    parking: tuple[int, ...]
    charging: tuple[int, ...]
    overdue: int  # steps for which a robot may owe a report before it is taken to have left

    @classmethod
    def of(cls, scenario: WarehouseScenario) -> Site:
        places = Places(scenario)
        overdue = max(OVERDUE_STEPS, 6 * Checkpoints.of(scenario).period)
        return cls(
            floor_of(scenario), scenario.agents, tuple(places.parking), tuple(places.charging), overdue
        )

    @property
    def codec(self) -> BookCodec:
        return BookCodec(self.robots, len(self.floor.roadmap))

    def has_author(self, author: int) -> bool:
        return EntryId(author, 0).robot < self.robots


class Duty(NamedTuple):
    """A robot's goal number counts along its `queue`. An order leaves that only once it is reported ended."""

    queue: tuple[EntryId, ...] = ()
    rest: int = NO_VERTEX  # where it goes after those: to charge, to park, or out of a closed area
    owed_since: int | None = None  # the step, modulo STEP_HINTS, since which it has owed the fleet a report

    def owed_for(self, step: int) -> int:
        return 0 if self.owed_since is None else (step - self.owed_since) % STEP_HINTS


class Agenda:
    """It never changes. It travels as the `attachment` of common knowledge."""

    def __init__(self, site: Site, book: OrderBook | None = None, duties: Sequence[Duty] = ()) -> None:
        self.site, self.book = site, book or OrderBook()
        self.duties = tuple(duties) or (Duty(),) * site.robots

    @cached_property
    def goals(self) -> ItineraryGoals:
        orders = self.book.orders
        return ItineraryGoals(
            {
                robot: Itinerary([orders[id] for id in duty.queue], duty.rest)
                for robot, duty in enumerate(self.duties)
            }
        )

    def closed(self, vertices: Collection[int]) -> frozenset[int]:
        """The closed areas, but for a way out for each robot that is in one."""
        closed = self.book.closed
        if not (closed and (inside := closed.intersection(vertices))):
            return closed
        return closed.difference(*map(travel_on(self.site.floor, closed).way_out, inside))

    def attachment(self) -> np.ndarray:
        digits = self.site.codec.digits(self.book.since(OrderBook()))
        index = {id: number for number, id in enumerate(self.book.orders)}
        for queue, rest, owed_since in self.duties:
            digits += counted(len(queue), 2) + [(index[id], len(index)) for id in queue]
            digits += [(0, 2)] if rest == NO_VERTEX else [(1, 2), (rest, len(self.site.floor.roadmap))]
            digits += [(0, 2)] if owed_since is None else [(1, 2), (owed_since, STEP_HINTS)]
        return np.frombuffer(packed(digits), np.uint8)


def agenda_in(site: Site, knowledge: Knowledge) -> Agenda:
    """An attachment that is no agenda counts as an empty one, which members fill from their own books."""
    try:
        return _decoded(site, knowledge.attachment.tobytes())
    except ValueError:
        return _decoded(site, b"")


@lru_cache(maxsize=16)  # members in one process mostly know the same
def _decoded(site: Site, data: bytes) -> Agenda:
    source = Unpacker(data)
    book = OrderBook().updated([site.codec.take(source)])
    ids, duties = list(book.orders), []
    for _ in range(site.robots):
        if (length := source.take_count(2)) > min(len(ids), MOST_QUEUED):
            raise ValueError("not an agenda")
        queue = tuple(ids[source.take(len(ids))] for _ in range(length))
        rest = source.take(len(site.floor.roadmap)) if source.take(2) else NO_VERTEX
        duties.append(Duty(queue, rest, source.take(STEP_HINTS) if source.take(2) else None))
    return Agenda(site, book, duties)
