"""All that the fleet agrees on, as one value. The next one is a pure function of it and of the news."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.checkpoints import Checkpoints, Pace
from hushfleet.fleet.facts import Kind, News, by_kind, notes_in
from hushfleet.fleet.goals import Goals
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.queues import late_places
from hushfleet.fleet.waits import waits_at
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Knowledge
from hushfleet.messages.broadcast import DIGEST_HASHES, VERSION_HINTS, Snapshot
from hushfleet.messages.records import arrays_of

STEADY_CHECKPOINTS = 16  # with news and no repair, after which the fleet tries one echo fewer

# Called at every checkpoint with its notes, each with its member. It may change `attachment`, `vertices` and
# `goal_numbers`. Late news replays it, so it must be pure.
type Amendment = Callable[[Knowledge, list[tuple[int, bytes]]], Knowledge]


class Standing(NamedTuple):
    """Of two members that disagree, the one with the lower standing takes up the other's knowledge."""

    planned: bool
    version: int
    digest: int


@dataclass(frozen=True, eq=False)
class CommonKnowledge:
    knowledge: Knowledge  # what the planner is asked
    closed_until: dict[int, int] = field(default_factory=dict)
    version: int = 0  # how many facts have gone into it
    pace: Pace = Pace()  # noqa: RUF009
    roll_at: int = 0  # the checkpoint for which every robot is to report

    def __hash__(self) -> int:
        return hash(self._sha256)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CommonKnowledge) and self._sha256 == other._sha256

    @cached_property
    def _sha256(self) -> bytes:
        knowledge, ends = self.knowledge, sorted(self.closed_until.items())
        numbers = knowledge.step, knowledge.episode, ends, self.version, *self.pace, self.roll_at
        return hashlib.sha256(b"".join([repr(numbers).encode(), *map(bytes, arrays_of(knowledge))])).digest()

    @cached_property
    def present(self) -> list[int]:
        """The robots that are in the fleet now."""
        return np.flatnonzero(self.knowledge.vertices != NO_VERTEX).tolist()

    @cached_property
    def standing(self) -> Standing:
        digest = int.from_bytes(self._sha256) % DIGEST_HASHES * VERSION_HINTS + self.version % VERSION_HINTS
        return Standing(bool(self.present), self.version, digest)

    def opening(self, goals: Goals, episode: int, began: int) -> CommonKnowledge:
        """Robots spend an episode's first step signalling, so its first blueprint starts one step in."""
        starts, numbers = goals.starts.astype(np.int32), goals.first_numbers.astype(np.uint16)
        return self._from(began + 1, episode=episode, vertices=starts, goal_numbers=numbers)

    def without_robots(self, step: int) -> CommonKnowledge:
        return self._from(step, vertices=np.full_like(self.knowledge.vertices, NO_VERTEX))

    def snapshot(self, step: int) -> Snapshot:
        """For a broadcast at this step."""
        knowledge, start = self.knowledge, self.knowledge.step
        return Snapshot(
            step + 1 - start,
            knowledge.vertices,
            knowledge.goal_numbers,
            knowledge.waits,
            knowledge.attachment,
            knowledge.closed,
            np.array([self.closed_until[vertex] - start for vertex in knowledge.closed.tolist()], np.uint32),
            max(self.roll_at - start, 0),
            *self.pace,
        )

    @classmethod
    def of(cls, snapshot: Snapshot, step: int, episode: int, version: int) -> CommonKnowledge:
        """From a broadcast at this step."""
        start = step + 1 - snapshot.age
        lasting = zip(snapshot.closed.tolist(), snapshot.closed_for.tolist(), strict=True)
        closed_until = {vertex: start + steps for vertex, steps in lasting}
        known = Knowledge(start, episode, snapshot.vertices, snapshot.goal_numbers, _sorted(closed_until))
        return cls(
            replace(known, waits=snapshot.waits, attachment=snapshot.attachment),
            closed_until,
            version,
            Pace(snapshot.echoes, snapshot.delay, snapshot.steady),
            snapshot.roll_after and start + snapshot.roll_after,
        )

    def _from(self, step: int, vertices: np.ndarray, **changes: object) -> CommonKnowledge:
        closed_until = {vertex: end for vertex, end in self.closed_until.items() if end > step}
        fresh = {"closed": _sorted(closed_until), "waits": np.zeros(len(vertices), np.uint8)} | changes
        knowledge = replace(self.knowledge, step=step, vertices=vertices, **fresh)  # type: ignore[arg-type]
        return CommonKnowledge(knowledge, closed_until, self.version, self.pace)


@lru_cache(maxsize=64)  # robots in one process that know the same share the work
def advanced(
    common: CommonKnowledge,
    plan: IndexedBlueprint | None,
    step: int,
    news: News,
    checkpoints: Checkpoints,
    amend: Amendment | None,
) -> CommonKnowledge | None:
    """What the blueprint foresaw for this step, corrected by the news. None if the blueprint may stay.

    `checkpoints` are those of a perfect radio.
    """
    said, before = by_kind(news), common.knowledge
    foreseen = before.vertices, before.goal_numbers
    if plan:
        foreseen = plan.vertices[plan.row(step)], plan.goal_numbers[plan.row(step)]
    vertices, numbers = foreseen[0].copy(), foreseen[1].copy()
    places, lags = said[Kind.PLACE], {robot: lag for robot, (lag,) in said[Kind.LAG].items()}
    late = late_places(plan, step, checkpoints.at(common.pace).lead, lags, places) if plan else {}
    for robot, place in (late | places).items():
        vertices[robot], numbers[robot] = place
    if is_roll := 0 < common.roll_at <= step:
        answered = [*said[Kind.LAG], *said[Kind.PLACE]]
        vertices[~np.isin(np.arange(len(vertices)), answered)] = NO_VERTEX

    ends = common.closed_until | {vertex: step + steps for vertex, (steps,) in said[Kind.CELL].items()}
    closed_until = {vertex: end for vertex, end in ends.items() if end > step}
    waits = waits_at(step, numbers, before.step, before.goal_numbers, before.waits)
    knowledge = Knowledge(
        step, before.episode, vertices, numbers, _sorted(closed_until), waits, before.attachment
    )
    if amend:
        knowledge = amend(knowledge, notes_in(news))

    pace = _paced(common.pace, said) if news else common.pace
    roll_at = 0 if is_roll else common.roll_at
    if said[Kind.ROLL_CALL] and not (is_roll or roll_at):
        roll_at = checkpoints.at(pace).served_by(step + checkpoints.at(pace).lead - 3)
    if not (
        (plan and plan.is_stale(step, checkpoints.at(common.pace)))
        or any(said[kind] for kind in (Kind.CELL, Kind.ECHOES, Kind.DELAY))
        or roll_at != common.roll_at
        or not np.array_equal(knowledge.vertices, foreseen[0])
        or not np.array_equal(knowledge.goal_numbers, foreseen[1])
        or not np.array_equal(knowledge.attachment, before.attachment)
    ):
        return None
    version = common.version + len(notes_in(news)) + sum(len(said[kind]) for kind in _COUNTED)
    version += any(said[kind] for kind in (Kind.ROLL_CALL, Kind.ECHOES, Kind.DELAY))
    return CommonKnowledge(knowledge, closed_until, version, pace, roll_at)


_COUNTED = (Kind.LAG, Kind.PLACE, Kind.CELL)


def _paced(pace: Pace, said: dict[Kind, dict[int, tuple[int, ...]]]) -> Pace:
    echoes, steady = pace.echoes, pace.steady + 1
    if said[Kind.ECHOES]:
        echoes, steady = max(echoes, *said[Kind.ECHOES]), 0
    elif steady >= STEADY_CHECKPOINTS:
        echoes, steady = max(echoes - 1, 0), 0
    return Pace(echoes, max(said[Kind.DELAY], default=pace.delay), steady)


def _sorted(vertices: dict[int, int]) -> np.ndarray:
    return np.array(sorted(vertices), np.uint16)
