"""Spread's planner: an episode's layout follows from the scenario, and the blueprint from the layout."""

import hashlib

import numpy as np

from hushfleet.agents.roles import Planner
from hushfleet.learning.priors import Convention
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.worlds.spread import Spread, SpreadScenario


class SpreadPlanner(Planner):
    def __init__(self, scenario: SpreadScenario) -> None:
        self._seed = scenario.seed
        self._convention = Convention(scenario, batch=1)
        self.roadmap = self._convention.roadmap
        self._briefing = Spread(scenario, batch=1)  # never stepped; it only deals out each episode's layout
        self._briefing.seed(self._seed)
        self._episode = -1

    def plan(self, knowledge: Knowledge) -> Blueprint:
        briefing = self._briefing
        if knowledge.episode < self._episode:
            briefing.seed(self._seed)
            self._episode = -1
        while self._episode < knowledge.episode:
            briefing.reset()
            self._episode += 1
        positions, actions = self._convention.roll_out(briefing.positions, briefing.landmarks)
        # The starts and the actions fix the positions, whose last bits may differ between processors.
        digest = hashlib.sha256(briefing.positions.astype("<f8").tobytes() + actions.astype("<i4").tobytes())
        moves = actions.astype(np.int32).ravel()
        return Blueprint(knowledge.step, digest.hexdigest(), briefing.agents, positions.ravel(), moves)
