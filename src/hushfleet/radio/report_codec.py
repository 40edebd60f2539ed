"""A warehouse report as bytes. `_layout` gives the order of its digits once, for writing and for reading."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hushfleet.maps import NO_VERTEX
from hushfleet.messages.broadcast import (
    DIGEST_HASHES,
    MOST_ATTACHMENT_BYTES,
    MOST_DELAY,
    MOST_ECHOES,
    MOST_NOTE_BYTES,
    VERSION_HINTS,
    Report,
    Snapshot,
)
from hushfleet.messages.records import arrays_of
from hushfleet.radio.digits import Digits, Reader, Writer, packed
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

OCTET, SHORT, WORD = 2**8, 2**16, 2**32
_LAG, _NEITHER, _PLACE = range(3)  # so a report of the usual lag, and no more, is an empty payload
_DIGESTS = VERSION_HINTS * DIGEST_HASHES
_BLANK = Report()

type Column = tuple[int, int]  # how many values there usually are, and how many at most


class ReportCodec:
    def __init__(self, scenario: WarehouseScenario) -> None:
        self._robots, self._vertices = robots, vertices = scenario.agents, len(floor_of(scenario).roadmap)
        self._most_cells = vertices if scenario.protocol == "full" else scenario.channel.bandwidth
        self._by_surprise = scenario.protocol == "surprise"
        self._robot, self._member = (robots, robots), (robots + 1, robots + 1)
        self._vertex, self._number, self._steps = (vertices, vertices), (32, SHORT), (128, SHORT)
        self.most_bytes = MOST_ATTACHMENT_BYTES + 16 * (robots + vertices)

    def encode(self, report: Report) -> bytes:
        writer = Writer()
        if (
            not _same(self._layout(writer, report), report)
            or len(data := packed(writer.digits)) > self.most_bytes
        ):
            raise ValueError("no member of this fleet could have made this report")
        return data

    def decode(self, data: bytes) -> Report | None:
        reader = Reader(data)
        try:
            report = self._layout(reader, _BLANK)
        except ValueError:
            return None
        return None if reader.rest or data.endswith(b"\0") else report

    def _layout(self, digits: Digits, given: Report) -> Report:
        """Returns what was written or read. A reader ignores what is `given`."""
        found = Report()
        if self._by_surprise:  # most reports have one
            digest = digits.digit(1 + int(given.digest.sum()) if len(given.digest) else 0, 1 + _DIGESTS)
            found.digest = np.array([digest - 1] if digest else [], np.uint16)
        own = digits.digit(_PLACE if len(given.place) else _LAG if len(given.lag) else _NEITHER, 3)
        if not self._by_surprise:
            found.digest = _optional(digits, given.digest, (_DIGESTS, _DIGESTS))
        if digits.flag(len(given.cells)):
            cells = np.column_stack([given.cells, given.closed_for]).ravel()
            cells = _table(digits, cells, [self._vertex, self._steps], self._most_cells, least=1)
            found.cells, found.closed_for = cells[::2].copy(), cells[1::2].copy()
        relays = given.relayed_lags, given.relayed_places, given.relayed_cells
        rare = given.roll_call, given.echoes, given.delay, given.note_members, given.version
        if digits.flag(given.early or any(map(len, relays + rare))):
            found.early = digits.count(given.early, 8, OCTET)
            if digits.flag(any(map(len, relays))):
                self._relays(digits, given, found)
            if digits.flag(any(map(len, rare))):
                self._rare_facts(digits, given, found)
                self._repair(digits, given, found)
        if own == _PLACE:
            found.place = _table(digits, given.place, [self._vertex, self._number], 1, least=1)
        elif own == _LAG:
            usual = int(self._by_surprise)
            found.lag = _table(digits, given.lag ^ usual, [(OCTET, OCTET)], 1, least=1) ^ usual
        return found

    def _relays(self, digits: Digits, given: Report, found: Report) -> None:
        lag, place = [self._robot, (4, OCTET)], [self._robot, self._vertex, self._number]
        found.relayed_lags = _table(digits, given.relayed_lags, lag, self._robots)
        found.relayed_places = _table(digits, given.relayed_places, place, self._robots)
        found.relayed_cells = _table(digits, given.relayed_cells, [self._vertex, self._steps], self._vertices)

    def _rare_facts(self, digits: Digits, given: Report, found: Report) -> None:
        found.roll_call = np.ones(int(digits.flag(len(given.roll_call))), np.bool_)
        found.echoes = _optional(digits, given.echoes, (MOST_ECHOES + 1,) * 2)
        found.delay = _optional(digits, given.delay, (MOST_DELAY + 1,) * 2)
        found.note_members = _table(digits, given.note_members, [self._member], OCTET)
        notes = len(found.note_members)
        found.note_lengths = _table(digits, given.note_lengths, [(16, MOST_NOTE_BYTES + 1)], notes, notes)
        found.note_bytes = _octets(digits, given.note_bytes, int(found.note_lengths.sum()))

    def _repair(self, digits: Digits, given: Report, found: Report) -> None:
        found.version = _optional(digits, given.version, (OCTET, 2**64))
        if not len(found.version):
            return
        if not len(found.digest):
            raise ValueError("a version comes with its digest")
        found.unplanned = digits.flag(given.unplanned)
        found.asks = _optional(digits, given.asks, self._member)
        if digits.flag(len(given.snapshot.vertices)):
            found.snapshot = self._snapshot(digits, given.snapshot)

    def _snapshot(self, digits: Digits, given: Snapshot) -> Snapshot:
        robots, found = self._robots, Snapshot()
        found.age = digits.count(given.age, 16, WORD)
        found.roll_after = digits.count(given.roll_after, 2, WORD)
        found.echoes = digits.digit(given.echoes, MOST_ECHOES + 1)
        found.delay = digits.digit(given.delay, MOST_DELAY + 1)
        found.steady = digits.count(given.steady, 16, OCTET)
        places = (self._vertices + 1,) * 2
        found.vertices = _table(digits, given.vertices - NO_VERTEX, [places], robots, robots) + NO_VERTEX
        found.goal_numbers = _alike(digits, given.goal_numbers, robots, SHORT)
        found.waits = _alike(digits, given.waits, robots, OCTET)
        found.closed = _table(digits, given.closed, [self._vertex], self._vertices)
        closed = len(found.closed)
        found.closed_for = _table(digits, given.closed_for, [(128, WORD)], closed, closed)
        size = digits.count(len(given.attachment), 2, MOST_ATTACHMENT_BYTES + 1)
        found.attachment = _octets(digits, given.attachment, size)
        return found


def _table(digits: Digits, given: np.ndarray, columns: Sequence[Column], most: int, least: int = 0) -> Any:
    """From `least` to `most` rows, in a flat array."""
    width = len(columns)
    rows = least + digits.count(len(given) // width - least, 2, most + 1 - least)
    values = given.tolist() + [0] * (rows * width - len(given))
    found = [digits.count(values[index], *columns[index % width]) for index in range(rows * width)]
    return np.array(found, given.dtype)


def _optional(digits: Digits, given: np.ndarray, column: Column) -> Any:
    return _table(digits, given, [column], 1)


def _alike(digits: Digits, given: np.ndarray, length: int, limit: int) -> Any:
    """Numbers that lie close together, as offsets from the least."""
    values = given.tolist() or [0]
    least = digits.count(min(values), 16, limit)
    spread = 1 + digits.count(max(values) - least, 16, limit - least)
    return _table(digits, given - least, [(spread, spread)], length, length) + least


def _octets(digits: Digits, given: np.ndarray, length: int) -> Any:
    number = digits.digit(int.from_bytes(given.tobytes(), "little"), OCTET**length)
    return np.frombuffer(number.to_bytes(length, "little"), np.uint8)


def _same(one: Report, other: Report) -> bool:
    pairs = zip(arrays_of(one), arrays_of(other), strict=True)
    return one.unplanned == other.unplanned and all(a.tolist() == b.tolist() for a, b in pairs)
