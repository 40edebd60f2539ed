"""Planning is a pure function, so robots in one process that know the same can share one computation."""

from dataclasses import fields

import numpy as np

from hushfleet.agents.roles import Planner
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.records import arrays_of


class SharedPlanner(Planner):
    """It answers as the planner that it wraps would, so nothing passes between the robots that ask it."""

    def __init__(self, planner: Planner) -> None:
        self.roadmap = planner.roadmap
        self._planner = planner
        self._step = -1
        self._planned: dict[tuple, Blueprint] = {}

    def plan(self, knowledge: Knowledge) -> Blueprint:
        if knowledge.step != self._step:
            self._step, self._planned = knowledge.step, {}
        numbers = (getattr(knowledge, member.name) for member in fields(knowledge))
        key = (*filter(np.isscalar, numbers), *(array.tobytes() for array in arrays_of(knowledge)))
        if key not in self._planned:
            self._planned[key] = self._planner.plan(knowledge)
        return self._planned[key]
