"""The order book: a set that any member may add to and remove from, and whose copies merge in any order.

It is an observed-remove set with a version vector (Bieniusa et al. 2012). An entry whose number is below
its author's count, and which is not in the book, has been removed. So removals take no room.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hushfleet.fleet.orders.entries import Closure, Entry, EntryId, LowBattery, Order, Progress


class Update(NamedTuple):
    """What one copy of the book knows and another lacks."""

    spans: dict[int, range]  # by author: the numbers that it covers
    entries: dict[EntryId, Entry]  # those within the spans that have not been removed
    removed: frozenset[EntryId] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.spans or self.removed)


@dataclass(frozen=True)
class OrderBook:
    counts: Mapping[int, int] = field(default_factory=dict)  # how many entries each author has written
    entries: Mapping[EntryId, Entry] = field(default_factory=dict)

    def with_entry(self, author: int, entry: Entry) -> tuple[OrderBook, EntryId]:
        new = EntryId(author, self.counts.get(author, 0))
        return OrderBook({**self.counts, author: new.number + 1}, {**self.entries, new: entry}), new

    def without(self, ids: Iterable[EntryId]) -> OrderBook:
        return self.updated([Update({}, {}, frozenset(ids))])

    def has_seen(self, id: EntryId) -> bool:
        return id.number < self.counts.get(id.author, 0)

    def since(self, other: OrderBook) -> Update:
        """What to tell a holder of the other book."""
        if other is self:
            return Update({}, {})
        spans = {author: range(other.counts.get(author, 0), end) for author, end in self.counts.items()}
        entries = {
            id: self.entries[id] for id in self.entries.keys() - other.entries if not other.has_seen(id)
        }
        removed = frozenset(filter(self.has_seen, other.entries.keys() - self.entries))
        return Update({author: span for author, span in spans.items() if span}, entries, removed)

    def updated(self, updates: list[Update]) -> OrderBook:
        """The same object if nothing is new. A span that would leave a gap is ignored, and comes again."""
        if not any(updates):
            return self
        counts, entries = dict(self.counts), dict(self.entries)
        spans = [(author, span, update) for update in updates for author, span in update.spans.items()]
        for author, span, update in sorted(spans, key=lambda each: each[1].start):
            if span.start <= (count := counts.get(author, 0)):
                counts[author] = max(count, span.stop)
                entries |= {
                    id: entry
                    for id, entry in update.entries.items()
                    if id >= (author, count) and id[0] == author
                }
        for author, span, update in spans:
            for id in [id for id in entries if id.author == author and id.number in span]:
                if id not in update.entries:
                    del entries[id]
        for update in updates:
            for id in update.removed:
                entries.pop(id, None)
        same = counts == self.counts and len(entries) == len(self.entries)
        return self if same else OrderBook(counts, entries)

    def merged(self, other: OrderBook) -> OrderBook:
        """`other` itself if it knows all that this one does, so that equal copies share what they cache."""
        return self.updated([other.since(self)]) if self.since(other) else other

    def _of[Kind](self, kind: type[Kind]) -> Iterator[tuple[EntryId, Kind]]:
        return ((id, entry) for id in sorted(self.entries) if isinstance(entry := self.entries[id], kind))

    @cached_property
    def orders(self) -> dict[EntryId, Order]:
        return dict(self._of(Order))

    @cached_property
    def progress(self) -> dict[EntryId, dict[int, Progress]]:
        """For each order, the last word of each robot that has worked on it. Only a split makes it two."""
        latest: dict[EntryId, dict[int, Progress]] = {}
        for id, progress in sorted(self._of(Progress), key=lambda each: (each[1].served, each[1].failure)):
            latest.setdefault(progress.order, {})[id.robot] = progress
        return latest

    @cached_property
    def carried(self) -> dict[int, Progress]:
        """By robot: the order of which it has served some stops, and has more to serve."""
        return {
            robot: progress
            for id, order in self.orders.items()
            for robot, progress in self.progress.get(id, {}).items()
            if not progress.ends(order)
        }

    @cached_property
    def low_batteries(self) -> dict[int, list[EntryId]]:
        """By robot."""
        entries: dict[int, list[EntryId]] = {}
        for id, _ in self._of(LowBattery):
            entries.setdefault(id.robot, []).append(id)
        return entries

    @cached_property
    def closures(self) -> dict[EntryId, Closure]:
        return dict(self._of(Closure))

    @cached_property
    def closed(self) -> frozenset[int]:
        return frozenset(vertex for closure in self.closures.values() for vertex in closure.vertices)

    def has_ended(self, id: EntryId, robot: int) -> bool:
        """Whether there is nothing more for this robot to do on an order."""
        own = self.progress.get(id, {}).get(robot)
        return id not in self.orders or (own is not None and own.ends(self.orders[id]))
