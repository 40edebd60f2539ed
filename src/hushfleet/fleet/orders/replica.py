"""One member's own copy of the order book, and what it says until the fleet's copy has all of it."""

from typing import Protocol

from hushfleet.fleet.orders.book import OrderBook, Update
from hushfleet.fleet.orders.codec import BookCodec
from hushfleet.fleet.orders.entries import Entry, EntryId, Progress

MOST_NOTE_BYTES = 200
RELAY_CHECKPOINTS = 3  # how long an author has to speak for itself


class Store(Protocol):
    """Where a member's book outlasts the member."""

    book: OrderBook
    incarnation: int

    def save(self, book: OrderBook) -> None:
        """It is safe from a crash once this returns."""


class MemoryStore:
    """A simulated member's disk."""

    def __init__(self, incarnation: int = 0) -> None:
        self.book, self.incarnation = OrderBook(), incarnation

    def save(self, book: OrderBook) -> None:
        self.book = book


class Replica:
    """A note may be lost, and plan agreement may replace the agenda by one that never had it.

    So nothing is sent once and trusted. A member compares its book with the agreed one at each checkpoint.
    """

    def __init__(self, store: Store, author: int, codec: BookCodec) -> None:
        self._store, self._author, self.codec = store, author, codec
        self._agreed = OrderBook()
        self._unshared_for = 0  # checkpoints for which the agreed book has lacked something
        self._removed_by_me: set[EntryId] = set()

    @property
    def book(self) -> OrderBook:
        return self._store.book

    def write(self, entry: Entry) -> EntryId:
        book, id = self.book.with_entry(self._author, entry)
        self._store.save(book)
        return id

    def remove(self, ids: list[EntryId]) -> None:
        self._store.save(self.book.without(ids))
        self._removed_by_me.update(ids)

    def is_agreed(self, id: EntryId) -> bool:
        return self._agreed.has_seen(id)

    def agree(self, agreed: OrderBook) -> None:
        """Call at each checkpoint."""
        self._agreed = agreed
        if (book := self.book.merged(agreed)) is not self.book:
            if closed := _closed_orders(self.book, book):
                book = book.without(closed)
                self._removed_by_me.update(closed)
            self._store.save(book)
        if self._removed_by_me:
            self._removed_by_me &= agreed.entries.keys()
        self._unshared_for = self._unshared_for + 1 if book is not agreed and self._others_news() else 0

    def note(self, turn: int) -> bytes:
        """Empty if there is nothing to say. Members relay others' entries in the order of their `turn`."""
        update = self.book.since(self._agreed)
        if update and self._unshared_for < RELAY_CHECKPOINTS + turn:
            spans = {author: span for author, span in update.spans.items() if author == self._author}
            update = Update(spans, update.entries, update.removed & self._removed_by_me)
        most = MOST_NOTE_BYTES // 4
        while (
            update and len(note := self.codec.encode(_shortened(update, most))) > MOST_NOTE_BYTES and most > 1
        ):
            most //= 2
        return note if update else b""

    def _others_news(self) -> bool:
        update = self.book.since(self._agreed)
        return bool(update.spans.keys() - {self._author} or update.removed - self._removed_by_me)


def _closed_orders(before: OrderBook, after: OrderBook) -> list[EntryId]:
    """The station removes a report only with its order, but news of the one may come ahead of the other."""
    gone = (before.entries[id] for id in before.entries.keys() - after.entries)
    reports = (entry for entry in gone if isinstance(entry, Progress) and (entry.served or entry.failure))
    return [report.order for report in reports if report.order in after.entries]


def _shortened(update: Update, most: int) -> Update:
    """Robots' entries go before the station's, so that an order never arrives ahead of its progress."""
    spans: dict[int, range] = {}
    ids: list[EntryId] = []
    for author in sorted(update.spans, key=lambda author: (EntryId(author, 0).robot < 0, author)):
        if (room := most - len(ids)) <= 0 or len(spans) == most:
            break
        own, span = sorted(id for id in update.entries if id.author == author), update.spans[author]
        spans[author] = range(span.start, own[room].number) if len(own) > room else span
        ids += own[:room]
    return Update(spans, {id: update.entries[id] for id in ids}, frozenset(sorted(update.removed)[:most]))
