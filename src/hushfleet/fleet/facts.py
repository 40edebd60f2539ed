"""The facts that members share. A checkpoint's news is a set of them, so order and repeats change nothing."""

from collections.abc import Iterable
from enum import IntEnum, auto
from itertools import accumulate, batched
from typing import NamedTuple

import numpy as np

from hushfleet.messages.broadcast import Report

Place = tuple[int, int]  # a vertex and a goal number


class Kind(IntEnum):
    """Of each, the fact's subject and then its value."""

    LAG = auto()  # a robot; by how many steps it will be behind its blueprint
    PLACE = auto()  # a robot; its `Place`
    CELL = auto()  # a vertex; for how many steps to take it as closed, or 0 if it is open
    ROLL_CALL = auto()
    ECHOES = auto()  # the number that a member proposes
    DELAY = auto()  # likewise
    NOTE = auto()  # a member; bytes that only the attachment's owner understands


class Fact(NamedTuple):
    kind: Kind
    subject: int = 0
    value: tuple[int, ...] = ()


type News = frozenset[Fact]
NO_NEWS: News = frozenset()


def by_kind(facts: Iterable[Fact]) -> dict[Kind, dict[int, tuple[int, ...]]]:
    """Values by subject, in ascending order. Where two facts disagree, the greater stands."""
    found: dict[Kind, dict[int, tuple[int, ...]]] = {kind: {} for kind in Kind}
    for kind, subject, value in sorted(facts):
        found[kind][subject] = value
    return found


def notes_in(facts: Iterable[Fact]) -> list[tuple[int, bytes]]:
    return sorted((member, bytes(value)) for kind, member, value in facts if kind is Kind.NOTE)


def report_of(sender: int, own: News, relayed: News = NO_NEWS) -> Report:
    if not (own or relayed):
        return Report()
    mine, theirs, both = by_kind(own), by_kind(relayed - own), by_kind(own | relayed)
    notes = notes_in(own | relayed)
    return Report(
        place=np.array(mine[Kind.PLACE].get(sender, ()), np.uint16),
        cells=np.array(list(mine[Kind.CELL]), np.uint16),
        closed_for=np.array([steps for (steps,) in mine[Kind.CELL].values()], np.uint16),
        roll_call=np.ones(len(both[Kind.ROLL_CALL]), np.bool_),
        lag=np.array(mine[Kind.LAG].get(sender, ()), np.uint8),
        echoes=np.array(list(both[Kind.ECHOES])[-1:], np.uint8),
        delay=np.array(list(both[Kind.DELAY])[-1:], np.uint8),
        note_members=np.array([member for member, _ in notes], np.uint16),
        note_lengths=np.array([len(note) for _, note in notes], np.uint8),
        note_bytes=np.frombuffer(b"".join(note for _, note in notes), np.uint8),
        relayed_lags=_rows(theirs[Kind.LAG]),
        relayed_places=_rows(theirs[Kind.PLACE]),
        relayed_cells=_rows(theirs[Kind.CELL]),
    )


def facts_in(sender: int, report: Report) -> News:
    """Of a report that is sound."""
    facts = [Fact(Kind.LAG, sender, (lag,)) for lag in report.lag.tolist()]
    if len(report.place):
        facts.append(Fact(Kind.PLACE, sender, tuple(report.place.tolist())))
    cells = zip(report.cells.tolist(), report.closed_for.tolist(), strict=True)
    facts += [Fact(Kind.CELL, vertex, (steps,)) for vertex, steps in cells]
    facts += [Fact(Kind.ROLL_CALL)] * len(report.roll_call)
    facts += [Fact(Kind.ECHOES, echoes) for echoes in report.echoes.tolist()]
    facts += [Fact(Kind.DELAY, delay) for delay in report.delay.tolist()]
    lengths, text = report.note_lengths.tolist(), report.note_bytes.tolist()
    for member, length, end in zip(report.note_members.tolist(), lengths, accumulate(lengths), strict=True):
        facts.append(Fact(Kind.NOTE, member, tuple(text[end - length : end])))
    for kind, flat, width in (
        (Kind.LAG, report.relayed_lags, 2),
        (Kind.PLACE, report.relayed_places, 3),
        (Kind.CELL, report.relayed_cells, 2),
    ):
        facts += [Fact(kind, row[0], row[1:]) for row in batched(flat.tolist(), width, strict=True)]
    return frozenset(facts)


def _rows(values: dict[int, tuple[int, ...]]) -> np.ndarray:
    return np.array([(subject, *value) for subject, value in values.items()], np.uint16).ravel()
