"""Driving with no blueprint that the team shares."""

import numpy as np

from hushfleet.fleet.goals import Goals
from hushfleet.fleet.policies import Situation
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.scenario import WarehouseScenario


class LoneDriver:
    def __init__(
        self, scenario: WarehouseScenario, floor: Floor, goals: Goals, robot: int, random: np.random.Generator
    ) -> None:
        self._floor = floor

    def drive(self, situation: Situation, obstacles: set[int]) -> int | None:
        """The world's action, or None to leave this step to the route follower."""
        return None
