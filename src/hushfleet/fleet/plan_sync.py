"""How a robot keeps its blueprint the same as its teammates', and finds its way back when it is not."""

from typing import NamedTuple

import numpy as np

from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.facts import Facts, Ledger, News, Place
from hushfleet.fleet.goals import Goals
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Blueprint, Knowledge


class IndexedBlueprint(NamedTuple):
    """A blueprint, laid out for look-up."""

    start: int
    vertices: np.ndarray  # [time, robots]
    goal_numbers: np.ndarray
    closed: set[int]
    short_id: int

    @classmethod
    def of(cls, knowledge: Knowledge, blueprint: Blueprint) -> IndexedBlueprint:
        shape = (-1, blueprint.robots)
        vertices, numbers = blueprint.vertices.reshape(shape), blueprint.goal_numbers.reshape(shape)
        return cls(blueprint.step, vertices, numbers, set(knowledge.closed.tolist()), blueprint.short_id)

    @property
    def digest(self) -> int:
        return self.short_id % 2**16

    def row(self, step: int) -> int:
        return min(max(step - self.start, 0), len(self.vertices) - 1)

    def is_stale(self, step: int, checkpoints: Checkpoints) -> bool:
        """Whether to replan with no news. A one-shot blueprint that reaches every goal is kept to its end."""
        return (
            step % checkpoints.refresh == 0
            and self.start + len(self.vertices) - 1 - step <= checkpoints.horizon
        )

    def place(self, step: int, robot: int) -> Place:
        row = self.row(step)
        return self.vertices.item(row, robot), self.goal_numbers.item(row, robot)

    def strangers(self, step: int, robots: dict[int, int]) -> list[int]:
        """Of robots in sight, those that the blueprint does not have there, giving that signal."""
        now, after = self.vertices[self.row(step)].tolist(), self.vertices[self.row(step + 1)]
        return [
            vertex
            for vertex, target in robots.items()
            if vertex not in now
            or after.item(now.index(vertex)) != (vertex if target == NO_VERTEX else target)
        ]

    def expects_another(self, robot: int, vertex: int, step: int) -> bool:
        """Whether a teammate is due on a vertex within a step of this one."""
        teammates = np.nonzero(self.vertices[self.row(step - 1) : self.row(step + 1) + 1] == vertex)[1]
        return any(other != robot for other in teammates.tolist())


def opening_knowledge(goals: Goals, episode: int, began: int, closed: list[int]) -> Knowledge:
    """Robots spend an episode's first step signalling, so its first blueprint starts one step in."""
    starts, numbers = goals.starts.astype(np.int32), goals.first_numbers.astype(np.uint16)
    return Knowledge(began + 1, episode, starts, numbers, np.array(sorted(closed), np.uint16))


class PlanSync:
    """Common knowledge at a checkpoint is what the last blueprint foresaw, amended by the news.

    A robot that misses news would stay apart for good. So one in doubt calls the roll: every robot reports,
    and knowledge is built from those reports alone. With `always_roll`, robots report without being called.
    """

    def __init__(self, checkpoints: Checkpoints, robots: int, robot: int, always_roll: bool) -> None:
        self.ledger = Ledger()
        self.plan: IndexedBlueprint | None = None  # None while the robot hears nobody, and so drives alone
        self.checkpoint = 0  # the next one to settle
        self._checkpoints = checkpoints
        self._robots = robots
        self._robot = robot
        self._always_roll = always_roll
        self._episode = 0
        self._called = False  # the roll is called for that checkpoint
        self._in_doubt = False
        self._outvoted = False  # fewer than most of the team answered the last roll call
        self._last_heard = 0  # the last checkpoint for which a teammate reported its place
        self._excuse_due: int | None = (
            None  # a teammate seen off the blueprint must report by this checkpoint
        )

    def begin(self, goals: Goals, episode: int, began: int) -> Knowledge:
        self.ledger.news.clear()
        self.checkpoint = self._checkpoints.first_to_open(began)
        self._episode, self._called, self._excuse_due = episode, False, None
        self._last_heard = began - self._checkpoints.period
        return opening_knowledge(goals, episode, began, list(self.ledger.closed_until))

    @property
    def is_roll(self) -> bool:
        """Whether every robot is to report for the next checkpoint."""
        return self._called or self._always_roll

    @property
    def calls_roll(self) -> bool:
        return not self._always_roll and (self._outvoted or (self._in_doubt and not self._called))

    def doubt(self) -> None:
        self._in_doubt = True

    def suspect(self, step: int) -> None:
        """A teammate is off the blueprint. It will say so, unless one of the two has missed something."""
        if self._excuse_due is None:
            self._excuse_due = self._checkpoints.first_to_open(step)

    def hear(self, checkpoint: int, sender: int, facts: Facts) -> None:
        self.ledger.news[checkpoint].merge(sender, facts)
        if facts.place and sender != self._robot:
            self._last_heard = max(self._last_heard, checkpoint)
        if facts.digest is not None and checkpoint == self.checkpoint and self.plan:
            self._in_doubt |= facts.digest != self.plan.digest

    def skip_to(self, checkpoint: int) -> None:
        """Give up the blueprint, after missing too many steps to catch up with it."""
        self.ledger.news.clear()
        self.plan, self.checkpoint, self._called, self._outvoted = None, checkpoint, False, True

    def settle(self) -> tuple[News, Knowledge | None]:
        """Close the next checkpoint. Returns its news, and the knowledge to replan from if that is needed."""
        checkpoint, called, is_roll = self.checkpoint, self._called, self.is_roll
        news = self.ledger.settle(checkpoint, afresh=called)
        self.checkpoint += self._checkpoints.period
        self._called = news.roll_call and not self._always_roll
        if self._excuse_due is not None and self._excuse_due <= checkpoint:
            self._in_doubt |= self._last_heard < checkpoint - self._checkpoints.period
            self._excuse_due = None
        if is_roll:
            self._in_doubt, self._excuse_due = False, None
            self._outvoted = 2 * len(news.places) <= self._robots or self._robot not in news.places
            if self._outvoted and news.places.keys() <= {self._robot}:
                self.plan = None
                return news, None
        elif self.plan is None:
            return news, None
        due = called or self.plan is None or self.plan.is_stale(checkpoint, self._checkpoints)
        return news, self._amended(checkpoint, news, is_roll, due)

    def _amended(self, checkpoint: int, news: News, is_roll: bool, due: bool) -> Knowledge | None:
        plan, closed = self.plan, self.ledger.closed_until
        due = due or plan is None or closed.keys() != plan.closed
        if not (due or news.places):
            return None
        absent = [NO_VERTEX] * self._robots, [0] * self._robots
        row = plan.row(checkpoint) if plan else 0
        foreseen = (plan.vertices[row].tolist(), plan.goal_numbers[row].tolist()) if plan else absent
        vertices, numbers = map(list, absent if is_roll else foreseen)
        for robot, (vertex, number) in news.places.items():
            vertices[robot], numbers[robot] = vertex, number
        if not due and (vertices, numbers) == foreseen:
            return None
        return Knowledge(
            checkpoint,
            self._episode,
            np.array(vertices, np.int32),
            np.array(numbers, np.uint16),
            np.array(sorted(closed), np.uint16),
        )
