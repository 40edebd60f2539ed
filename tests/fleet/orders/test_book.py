from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushfleet.fleet.orders.book import OrderBook
from hushfleet.fleet.orders.codec import BookCodec
from hushfleet.fleet.orders.entries import (
    Closure,
    EntryId,
    Failure,
    LowBattery,
    Order,
    Progress,
    Stop,
    author_of,
)
from hushfleet.fleet.orders.replica import MOST_NOTE_BYTES, MemoryStore, Replica

CODEC = BookCodec(robots=4, vertices=500)
AUTHORS = [author_of(None, 0), author_of(0, 0), author_of(3, 40_000), author_of(None, 7)]


def any_entry(random):
    stops = [
        Stop(random.randrange(500), random.choice([None, 0, 3, 1440])) for _ in range(random.randint(1, 8))
    ]
    order = EntryId(random.choice(AUTHORS), random.choice([200, 300, 2**40]))
    return random.choice(
        [
            Order(tuple(stops), random.randrange(10), random.choice([None, 0, 3])),
            Progress(order, random.randrange(9), random.choice(list(Failure))),
            Closure(tuple(sorted(random.sample(range(20), 7)))),
            LowBattery(),
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_copies_end_as_all_that_was_written_less_all_that_was_removed(seed):
    """Notes are lost, and the agreed book is replaced by older ones, as when a split fleet joins again."""
    random = Random(seed)
    members = [Replica(MemoryStore(), author, CODEC) for author in AUTHORS]
    history, truth = [OrderBook()], {}

    def checkpoint(speakers, hearers, book):
        notes = [member.note(members.index(member)) for member in speakers]
        assert all(len(note) <= MOST_NOTE_BYTES for note in notes)
        random.shuffle(notes)
        history.append(book.updated([CODEC.decode(note) for note in notes if note]))
        for member in hearers:
            member.agree(history[-1])
        return any(notes)

    for _ in range(150):
        member = random.choice(members)
        if random.random() < 0.7:
            entry = any_entry(random)
            truth[member.write(entry)] = entry
        elif member.book.entries:
            member.remove([id := random.choice(sorted(member.book.entries))])
            truth.pop(id, None)
        checkpoint(random.sample(members, 2), random.sample(members, 2), random.choice(history[-20:]))
    spoke = [checkpoint(members, members, history[-1]) for _ in range(40)]
    assert history[-1].entries == truth and all(member.book.entries == truth for member in members)
    assert not any(spoke[-5:])


def test_a_member_relays_what_an_absent_author_wrote():
    station, robot = (Replica(MemoryStore(), author, CODEC) for author in AUTHORS[:2])
    station.write(Order((Stop(3, 0),)))
    robot.agree(station.book)
    notes = [(robot.agree(OrderBook()), robot.note(turn=1))[1] for _ in range(5)]
    assert not notes[0] and CODEC.decode_book(notes[-1]) == station.book


def test_a_robot_that_hears_only_that_its_report_is_gone_does_not_take_the_order_again():
    station, robot = (Replica(MemoryStore(), author, CODEC) for author in AUTHORS[:2])
    order = station.write(Order((Stop(3, 0),)))
    robot.agree(station.book)
    robot.write(Progress(order, 1))
    robot.agree(OrderBook({AUTHORS[1]: 1}))
    assert not robot.book.entries


@given(st.binary(max_size=60))
def test_any_bytes_are_refused_or_are_an_update_that_can_be_sent_on(data):
    with suppress(ValueError):
        update = CODEC.decode(data)
        assert CODEC.decode(CODEC.encode(update)) == update
        OrderBook().updated([update])


def test_an_order_and_its_completion_take_a_few_bytes():
    book, id = OrderBook().with_entry(AUTHORS[0], Order((Stop(17, 2), Stop(400, 2))))
    done, _ = book.with_entry(AUTHORS[1], Progress(id, 2))
    assert len(CODEC.encode_book(book)) <= 9 and len(CODEC.encode(done.since(book))) <= 6
