"""How a robot keeps its blueprint the same as its teammates', and finds its way back when it is not."""

import numpy as np

from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.facts import Facts, Ledger, News
from hushfleet.fleet.goals import Goals
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.sync_states import CALLING, Event, State, after
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Knowledge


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
        self.state = State.SYNCED
        self.ledger = Ledger()
        self.plan: IndexedBlueprint | None = None  # None while the robot hears nobody, and so drives alone
        self.checkpoint = 0  # the next one to settle
        self._checkpoints = checkpoints
        self._robots = robots
        self._robot = robot
        self._always_roll = always_roll
        self._episode = 0
        self._last_heard = 0  # the last checkpoint for which a teammate reported its place
        # A teammate that was seen off the blueprint must report by this checkpoint.
        self._excuse_due: int | None = None

    def begin(self, goals: Goals, episode: int, began: int) -> Knowledge:
        self.ledger.drop_news()
        self.checkpoint = self._checkpoints.first_to_open(began)
        self._episode, self._excuse_due = episode, None
        self._on(Event.NEW_EPISODE)
        self._last_heard = began - self._checkpoints.period
        return opening_knowledge(goals, episode, began, list(self.ledger.closed_until))

    @property
    def is_roll(self) -> bool:
        """Whether every robot is to report for the next checkpoint."""
        return self.ledger.roll_called or self._always_roll

    @property
    def calls_roll(self) -> bool:
        return not self._always_roll and self.state in CALLING

    def doubt(self) -> None:
        self._on(Event.DOUBT)

    def suspect(self, step: int) -> None:
        """A teammate is off the blueprint. It will say so, unless one of the two has missed something."""
        if self._excuse_due is None:
            self._excuse_due = self._checkpoints.first_to_open(step)

    def hear(self, checkpoint: int, sender: int, facts: Facts) -> None:
        self.ledger.news[checkpoint].merge(sender, facts)
        if facts.place and sender != self._robot:
            self._last_heard = max(self._last_heard, checkpoint)
        if checkpoint == self.checkpoint and self.plan and facts.digest not in (None, self.plan.digest):
            self.doubt()

    def skip_to(self, checkpoint: int) -> None:
        """Give up the blueprint, after missing too many steps to catch up with it."""
        self.ledger.drop_news()
        self.checkpoint = checkpoint
        self._on(Event.FELL_BEHIND)

    def settle(self) -> tuple[News, Knowledge | None]:
        """Close the next checkpoint. Returns its news, and the knowledge to replan from if that is needed."""
        checkpoint, is_roll = self.checkpoint, self.is_roll
        called = self.ledger.roll_called
        news = self.ledger.settle(checkpoint)
        self.checkpoint += self._checkpoints.period
        if self._excuse_due is not None and self._excuse_due <= checkpoint:
            if self._last_heard < checkpoint - self._checkpoints.period:
                self.doubt()
            self._excuse_due = None
        if is_roll:
            self._excuse_due = None
            self._on(self._turnout(news))
        if news.roll_call:
            self._on(Event.ROLL_CALLED)
        if self.state is State.ALONE or (self.plan is None and not is_roll):
            return news, None
        due = called or self.plan is None or self.plan.is_stale(checkpoint, self._checkpoints)
        return news, self._amended(checkpoint, news, is_roll, due)

    def _on(self, event: Event) -> None:
        self.state = after(self.state, event)
        if self.state is State.ALONE:
            self.plan = None

    def _turnout(self, news: News) -> Event:
        if 2 * len(news.places) > self._robots and self._robot in news.places:
            return Event.MOST_ANSWERED
        return Event.NONE_ANSWERED if news.places.keys() <= {self._robot} else Event.FEW_ANSWERED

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
