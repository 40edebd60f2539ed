"""From one agenda to the next. Every member does this at each checkpoint, and gets the same."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hushfleet.fleet.orders.agenda import MOST_QUEUED, STEP_HINTS, Agenda, Duty, Site, agenda_in
from hushfleet.fleet.orders.assignment import Availability, Rule, assign_orders, assign_places
from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.entries import EntryId
from hushfleet.fleet.orders.itinerary import goals_of
from hushfleet.fleet.orders.travel import NO_WAY, Travel, travel_on
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Knowledge

CONFIRM_STEPS = 8  # a guess at how long payload software takes

type Queue = tuple[EntryId, ...]


@dataclass(frozen=True)
class Dispatch:
    """The `Amendment` of common knowledge in a fleet with orders. Only comparisons change the `rule`."""

    site: Site
    rule: Rule = assign_orders

    def __call__(self, knowledge: Knowledge, notes: list[tuple[int, bytes]]) -> Knowledge:
        site, step = self.site, knowledge.step
        old, updates = agenda_in(site, knowledge), []
        for _, note in notes:
            with suppress(ValueError):
                updates.append(site.codec.decode(note))
        book = old.book.updated(updates)
        travel, speakers = travel_on(site.floor, book.closed), {member for member, _ in notes}

        vertices, numbers = knowledge.vertices.tolist(), knowledge.goal_numbers.tolist()
        present, queues, owed, available = {}, {}, {}, {}
        for robot, (vertex, duty) in enumerate(zip(vertices, old.duties, strict=True)):
            queue, number = _begun(old, book, robot, numbers[robot])
            if _owes_report(book, robot, queue, number):
                since = None if robot in speakers else duty.owed_since
                owed[robot] = step % STEP_HINTS if since is None else since
            # In silence, a dead robot would seem to work on for ever. A live one just reports again.
            if vertex == NO_VERTEX or Duty(owed_since=owed.get(robot)).owed_for(step) > site.overdue:
                vertices[robot], numbers[robot] = NO_VERTEX, 0
                continue
            present[robot], queues[robot], numbers[robot] = vertex, queue, number
            if robot not in book.low_batteries and len(queue) < MOST_QUEUED:
                heading_for = next((id for id in duty.queue if id not in queue), None)
                available[robot] = Availability(*_finish(book, queue, number, vertex, travel), heading_for)

        taken = book.progress.keys() | {id for queue in queues.values() for id in queue}
        for robot, id in self.rule(
            book, [id for id in book.orders if id not in taken], available, travel
        ).items():
            queues[robot] += (id,)
        rests = _rests(site, book, queues, present, knowledge.closed.tolist(), travel)
        duties = [
            Duty(queues[robot], rests.get(robot, NO_VERTEX), owed.get(robot)) if robot in present else Duty()
            for robot in range(site.robots)
        ]
        same = book is old.book and tuple(duties) == old.duties
        return replace(
            knowledge,
            vertices=np.array(vertices, np.int32),
            goal_numbers=np.array(numbers, np.uint16),
            attachment=knowledge.attachment if same else Agenda(site, book, duties).attachment(),
        )


def _begun(old: Agenda, book: OrderBook, robot: int, number: int) -> tuple[Queue, int]:
    """The orders whose first stop the robot has reached, and its goal number along those."""
    queue, kept = [], 0
    for id in old.duties[robot].queue:
        along = min(number, goals_of(old.book.orders[id]))
        number -= along
        if along and not book.has_ended(id, robot) and book.progress.get(id, {robot: 0}).keys() >= {robot}:
            queue.append(id)
            kept += along
    if carried := book.carried.get(robot):  # what it has reported outranks what was foreseen
        if queue[:1] != [carried.order]:
            queue, kept = [carried.order], 0
        kept = max(kept, goals_of(book.orders[carried.order], carried.served))
    return tuple(queue), kept


def _owes_report(book: OrderBook, robot: int, queue: Queue, number: int) -> bool:
    """Whether it is thought to have served a stop that it has not reported, or to be waiting on one."""
    if not queue:
        return False
    order, served = book.orders[queue[0]], book.carried[robot].served if robot in book.carried else 0
    return number >= goals_of(order, served + 1) - (order.stops[served].wait is None)


def _finish(book: OrderBook, queue: Queue, number: int, vertex: int, travel: Travel) -> tuple[int, int]:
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
    queues: dict[int, Queue],
    present: dict[int, int],
    blocked: Collection[int],
    travel: Travel,
) -> dict[int, int]:
    """Where each robot with no order is to go, if anywhere."""
    idle = {robot: vertex for robot, vertex in present.items() if not queues[robot]}
    low = {robot: vertex for robot, vertex in idle.items() if robot in book.low_batteries}
    unusable = set(blocked).difference(present.values()) | book.closed
    rests = assign_places([place for place in site.charging if place not in unusable], low, travel)
    if site.parking:
        stops = (stop for queue in queues.values() for id in queue for stop in book.orders[id].stops)
        unusable |= {stop.vertex for stop in stops}.union(rests.values())
        others = {robot: vertex for robot, vertex in idle.items() if robot not in rests}
        parked = assign_places([place for place in site.parking if place not in unusable], others, travel)
        # A robot that is parked has no goal, so it still makes way.
        rests |= {robot: place for robot, place in parked.items() if place != idle[robot]}
    for robot, vertex in idle.items():
        if vertex in book.closed and (way_out := travel.way_out(vertex)):
            rests[robot] = way_out[-1]
    return rests
