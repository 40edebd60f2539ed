"""Updates of the order book as bytes, for the radio and the disk."""

from itertools import groupby

from hushfleet.fleet.orders.book import OrderBook, Update
from hushfleet.fleet.orders.entries import (
    MEMBER_CODES,
    Closure,
    Entry,
    EntryId,
    Failure,
    LowBattery,
    Order,
    Progress,
    Stop,
)
from hushfleet.radio.digits import Digit, Unpacker, counted, packed
from hushfleet.worlds.warehouse.order_keys import MAX_PRIORITY, MAX_STOPS

_KINDS = (Progress, Order, Closure, LowBattery)
MOST_ZERO_ITEMS = 4  # an item that is all zeros takes no room at the end
_FEW, _SOME, _MANY = 2, 16, 256  # bases for counts that are usually below them


class BookCodec:
    """It takes only the bits that this floor and fleet need. Decoding raises ValueError for unsound bytes."""

    def __init__(self, robots: int, vertices: int) -> None:
        self._robots, self._vertices = robots, vertices

    def encode(self, update: Update) -> bytes:
        return packed([*self.digits(update), (1, 2)])

    def decode(self, data: bytes) -> Update:
        source = Unpacker(data)
        update = self.take(source)
        if source.rest != 1:
            raise ValueError("not an update of the order book")
        return update

    def encode_book(self, book: OrderBook) -> bytes:
        return self.encode(book.since(OrderBook()))

    def decode_book(self, data: bytes) -> OrderBook:
        return OrderBook().updated([self.decode(data)])

    def size_of(self, entry: Entry) -> int:
        return len(packed([*self._entry(entry), (1, 2)]))

    def digits(self, update: Update) -> list[Digit]:
        digits = counted(len(update.spans), _FEW)
        written = {author: list(ids) for author, ids in groupby(sorted(update.entries), lambda id: id.author)}
        for author, span in sorted(update.spans.items()):
            ids, number = written.get(author, []), span.start
            digits += self._id(EntryId(author, number)) + counted(len(ids), _FEW)
            for id in ids:
                digits += counted(id.number - number, _FEW) + self._entry(update.entries[id])
                number = id.number + 1
            digits += counted(span.stop - number, _FEW)
        digits += counted(len(update.removed), _FEW)
        for id in sorted(update.removed):
            digits += self._id(id)
        return digits

    def take(self, source: Unpacker) -> Update:
        spans, entries = {}, {}
        for _ in self._times(source):
            author, number = first = self._take_id(source)
            for _ in self._times(source):
                number += source.take_count(_FEW) + 1
                entries[EntryId(author, number - 1)] = self._take_entry(source)
            if author in spans or (end := number + source.take_count(_FEW)) >= 2**62:
                raise ValueError("not an update of the order book")
            spans[author] = range(first.number, end)
        return Update(spans, entries, frozenset(self._take_id(source) for _ in self._times(source)))

    @staticmethod
    def _times(source: Unpacker) -> range:
        count = source.take_count(_FEW)
        if count > max(source.rest.bit_length(), MOST_ZERO_ITEMS):
            raise ValueError("more items than bits")
        return range(count)

    def _id(self, id: EntryId) -> list[Digit]:
        incarnation, member = divmod(id.author, MEMBER_CODES)
        who = [(0, 2)] if member == 0 else [(1, 2), (member - 1, self._robots)]
        when = [(0, 2)] if incarnation == 0 else [(1, 2), *counted(incarnation, 2**16)]
        return who + when + counted(id.number, _MANY)

    def _take_id(self, source: Unpacker) -> EntryId:
        member = source.take(2) and source.take(self._robots) + 1
        incarnation = source.take(2) and source.take_count(2**16)
        return EntryId(incarnation * MEMBER_CODES + member, source.take_count(_MANY))

    def _entry(self, entry: Entry) -> list[Digit]:
        digits = [(_KINDS.index(type(entry)), len(_KINDS))]
        match entry:
            case Progress(order, served, failure):
                digits += [*self._id(order), (served, MAX_STOPS + 1), (failure, len(Failure))]
            case Order(stops, priority, robot, id):
                digits += [(len(stops) - 1, MAX_STOPS), (priority, MAX_PRIORITY + 1), *counted(id, _MANY)]
                digits += [(0, 2)] if robot is None else [(1, 2), (robot, self._robots)]
                for vertex, wait in stops:
                    digits += [(vertex, self._vertices), *counted(0 if wait is None else wait + 1, _SOME)]
            case Closure(vertices):
                runs = [list(run) for _, run in groupby(enumerate(vertices), lambda each: each[1] - each[0])]
                digits += counted(len(runs), _FEW)
                for run in runs:
                    digits += [(run[0][1], self._vertices), *counted(len(run), _SOME)]
        return digits

    def _take_entry(self, source: Unpacker) -> Entry:
        kind = _KINDS[source.take(len(_KINDS))]
        if kind is Progress:
            return Progress(
                self._take_id(source), source.take(MAX_STOPS + 1), Failure(source.take(len(Failure)))
            )
        if kind is Order:
            count, priority = source.take(MAX_STOPS) + 1, source.take(MAX_PRIORITY + 1)
            id = source.take_count(_MANY)
            robot = source.take(self._robots) if source.take(2) else None
            stops = [(source.take(self._vertices), source.take_count(_SOME)) for _ in range(count)]
            if id >= 2**62 or max(wait for _, wait in stops) > 2**13:
                raise ValueError("not an order")
            return Order(
                tuple(Stop(at, wait - 1 if wait else None) for at, wait in stops), priority, robot, id
            )
        if kind is LowBattery:
            return LowBattery()
        vertices: list[int] = []
        for _ in self._times(source):
            first, length = source.take(self._vertices), source.take_count(_SOME)
            if first + length > self._vertices or (vertices and first <= vertices[-1]):
                raise ValueError("not an area of this floor")
            vertices += range(first, first + length)
        return Closure(tuple(vertices))
