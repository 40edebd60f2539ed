"""The facts that robots share. They merge in any order, and a repeat changes nothing."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hushfleet.messages.broadcast import Report

Place = tuple[int, int]  # a vertex and a goal number


class Facts(NamedTuple):
    """A `Report` in plain values."""

    place: Place | None
    cells: dict[int, int]  # for how long each vertex is to be taken as closed; 0 if it is open
    digest: int | None = None
    roll_call: bool = False

    def as_report(self) -> Report:
        return Report(
            np.array(self.place or (), np.uint16),
            np.array(list(self.cells), np.uint16),
            np.array(list(self.cells.values()), np.uint16),
            np.array([] if self.digest is None else [self.digest], np.uint16),
            np.ones(int(self.roll_call), np.bool_),
        )

    @classmethod
    def of(cls, report: Report) -> Facts:
        """Of a report that is sound."""
        place, cells, digest = report.place.tolist(), report.cells.tolist(), report.digest.tolist()
        return cls(
            (place[0], place[1]) if place else None,
            dict(zip(cells, report.closed_for.tolist(), strict=True)) if cells else {},
            digest[0] if digest else None,
            True in report.roll_call.tolist(),
        )


def is_sound(report: Report, vertices: int) -> bool:
    """Whether a robot on a map of that size could have sent it."""
    return (
        len(report.place) in (0, 2)
        and len(report.cells) == len(report.closed_for)
        and max(len(report.digest), len(report.roll_call)) <= 1
        and max(report.place[:1].tolist() + report.cells.tolist(), default=0) < vertices
    )


@dataclass(slots=True)
class News:
    """All that was said for one checkpoint."""

    places: dict[int, Place] = field(default_factory=dict)  # by robot
    cells: dict[int, int] = field(default_factory=dict)
    roll_call: bool = False

    def merge(self, sender: int, facts: Facts) -> None:
        # Where two facts disagree the greater stands, which no order of arrival can change.
        if facts.place:
            self.places[sender] = max(facts.place, self.places.get(sender, facts.place))
        for vertex, steps in facts.cells.items():
            self.cells[vertex] = max(steps, self.cells.get(vertex, 0))
        self.roll_call |= facts.roll_call


class Ledger:
    """News for the checkpoints to come, and the closed vertices that earlier news left."""

    def __init__(self) -> None:
        self.news: defaultdict[int, News] = defaultdict(News)
        self.closed_until: dict[int, int] = {}
        self.roll_called = False  # for the next checkpoint

    def drop_news(self) -> None:
        self.news.clear()
        self.roll_called = False

    def settle(self, checkpoint: int) -> News:
        """Take in a checkpoint's news. At a roll call, nothing that was known before it counts."""
        news = self.news.pop(checkpoint, None) or News()
        ends = {} if self.roll_called else self.closed_until
        self.roll_called = news.roll_call
        ends |= {vertex: checkpoint + steps for vertex, steps in news.cells.items()}
        self.closed_until = {vertex: end for vertex, end in ends.items() if end > checkpoint}
        return news
