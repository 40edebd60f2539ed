"""Planning is a pure function, so robots in one process that know the same can share one computation."""

from dataclasses import fields

import numpy as np

from hushfleet.agents.roles import Planner
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.records import arrays_of

KEPT = 64  # a robot that missed news asks later for what the others had


class SharedPlanner(Planner):
    """It answers as the planner that it wraps would, so nothing passes between the robots that ask it."""

    def __init__(self, planner: Planner) -> None:
        self.roadmap = planner.roadmap
        self._planner = planner
        self._planned: dict[tuple, Blueprint] = {}
        self._last: tuple[Knowledge, Blueprint] | None = None

    def knows(self, knowledge: Knowledge) -> bool:
        return bool(self._last and self._last[0] is knowledge) or _key(knowledge) in self._planned

    def plan(self, knowledge: Knowledge) -> Blueprint:
        if self._last and self._last[0] is knowledge:
            return self._last[1]
        key = _key(knowledge)
        self._planned[key] = blueprint = self._planned.pop(key, None) or self._planner.plan(knowledge)
        if len(self._planned) > KEPT:
            del self._planned[next(iter(self._planned))]
        self._last = knowledge, blueprint
        return blueprint


def _key(knowledge: Knowledge) -> tuple:
    numbers = (getattr(knowledge, member.name) for member in fields(knowledge))
    return *filter(np.isscalar, numbers), *(array.tobytes() for array in arrays_of(knowledge))
