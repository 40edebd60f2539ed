"""The station's table of every order that it has accepted."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import StrEnum, auto
from typing import Any

from hushfleet.errors import InputError
from hushfleet.fleet.orders.entries import EntryId
from hushfleet.fleet.orders.state_file import StateFile


class State(StrEnum):
    WAITING = auto()
    ACTIVE = auto()
    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()


class UnknownIdError(InputError):
    pass


class QueueFullError(InputError):
    pass


@dataclass(frozen=True, slots=True)
class Record:
    """Places and robots are by name, so that it still reads true after the map has changed."""

    id: int
    entry: EntryId
    stops: list[str]
    waits: list[float | str]  # seconds, or "confirm"
    priority: int
    robot: str | None  # the one that was asked for, until one has served a stop
    placed_s: float
    state: State = State.WAITING  # until it ends; which open orders are active is for the agenda to say
    served: int = 0
    reason: str = ""
    finished_s: float | None = None

    @property
    def is_open(self) -> bool:
        return self.finished_s is None

    def as_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "entry"}


class Records:
    """Only open orders are kept in memory."""

    def __init__(self, state: StateFile) -> None:
        self._state = state
        self.on_change: Callable[[Record], None] = lambda _: None
        columns = "id integer primary key, author, number, state, record, unique (author, number)"
        state.query(f"create table if not exists orders ({columns})")
        self._load()
        state.on_rollback.append(self._load)

    def _load(self) -> None:
        self.counts = Counter(dict(self._state.query("select state, count(*) from orders group by state")))
        self.open = {record.entry: record for record in self._select("where state = ?", State.WAITING)}

    def next_id(self) -> int:
        return self._state.query("select coalesce(max(id), 0) + 1 from orders")[0][0]

    def with_id(self, id: int) -> Record:
        if not (0 <= id < 2**63 and (found := self._select("where id = ?", id))):
            raise UnknownIdError(f"there is no order {id}; `hushfleet order list` shows those there are")
        return found[0]

    def of(self, entry: EntryId) -> Record | None:
        return self.open.get(entry) or next(
            iter(self._select("where author = ? and number = ?", *entry)), None
        )

    def ended(self, most: int) -> list[Record]:
        """The latest so many, or all if it is negative."""
        return self._select("where state != ? order by id desc limit ?", State.WAITING, most)

    def put(self, record: Record) -> Record:
        if before := self.of(record.entry):
            self.counts[before.state] -= 1
        values = record.id, *record.entry, record.state, json.dumps(record.as_json())
        self._state.query("replace into orders values (?, ?, ?, ?, ?)", *values)
        self.counts[record.state] += 1
        if record.is_open:
            self.open[record.entry] = record
        else:
            self.open.pop(record.entry, None)
        self.on_change(record)
        return record

    def _select(self, condition: str, *values: Any) -> list[Record]:
        rows = self._state.query(f"select author, number, state, record from orders {condition}", *values)
        return [
            Record(entry=EntryId(author, number), **json.loads(record) | {"state": State(state)})
            for author, number, state, record in rows
        ]
