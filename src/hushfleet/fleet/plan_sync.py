"""A member's common knowledge and blueprint, kept up from the news. News that comes late is replayed."""

from dataclasses import dataclass

from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.common_knowledge import Amendment, CommonKnowledge, advanced
from hushfleet.fleet.facts import NO_NEWS, News
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import MOST_DELAY

KEPT_STEPS = MOST_DELAY + 8  # how far back a member can replay, or catch up after steps that it missed


@dataclass(slots=True)
class _Stage:
    common: CommonKnowledge
    plan: IndexedBlueprint | None = None  # None until it is planned, and for good if no robot is present


class PlanSync:
    """`common`, `plan` and `checkpoints` are those in force."""

    def __init__(self, checkpoints: Checkpoints, common: CommonKnowledge, amend: Amendment | None) -> None:
        self.news: dict[int, News] = {}  # by checkpoint
        self.plan: IndexedBlueprint | None = None
        self._unpaced, self._amend = checkpoints, amend
        self.restart(common, common.knowledge.step)

    def restart(self, common: CommonKnowledge, step: int) -> None:
        """Take this as all that is known up to a step."""
        self._stages = [_Stage(common)]
        self._first = self._settled = step
        self.news = {checkpoint: news for checkpoint, news in self.news.items() if checkpoint > step}
        self._take_last()

    def is_behind(self, step: int) -> bool:
        return step - self._settled > KEPT_STEPS

    def at(self, step: int) -> CommonKnowledge | None:
        """What held at an earlier step, if that is still known."""
        if step < self._first:
            return None
        return next(stage.common for stage in reversed(self._stages) if stage.common.knowledge.step <= step)

    def hear(self, checkpoint: int, news: News) -> None:
        known = self.news.get(checkpoint, NO_NEWS)
        if checkpoint <= self._first or (known and news <= known):
            return
        self.news[checkpoint] = known | news if known else news
        if checkpoint <= self._settled:
            self._settled = checkpoint - 1
            while self._stages[-1].common.knowledge.step >= checkpoint:
                self._stages.pop()
            self._take_last()

    def settle(self, last_step: int) -> Knowledge | None:
        """Take in the news up to a step. It stops to return knowledge for which `adopt` must bring a plan."""
        while self.plan or not self.common.present:
            if (step := self._settled + 1) > last_step:
                return None
            self._settled = step
            if step in self.news or self.checkpoints.may_renew(step):
                news = self.news.get(step, NO_NEWS)
                if common := advanced(self.common, self.plan, step, news, self._unpaced, self._amend):
                    self._stages.append(_Stage(common))
                    self._take_last()
                self._forget_before(step - KEPT_STEPS)
        return self.common.knowledge

    def adopt(self, blueprint: Blueprint) -> None:
        self._stages[-1].plan = self.plan = IndexedBlueprint.of(self.common.knowledge, blueprint)

    def _take_last(self) -> None:
        self.common, self.plan = self._stages[-1].common, self._stages[-1].plan
        self.checkpoints = self._unpaced.at(self.common.pace)

    def _forget_before(self, step: int) -> None:
        self._first = max(self._first, step)
        while len(self._stages) > 1 and self._stages[1].common.knowledge.step <= step:
            del self._stages[0]
        self.news = {checkpoint: news for checkpoint, news in self.news.items() if checkpoint > step}
