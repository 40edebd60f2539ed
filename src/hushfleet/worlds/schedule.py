"""Firing a scenario's perturbations when they are due."""

from hushfleet.perturbation import Perturbation
from hushfleet.scenario import Scenario
from hushfleet.worlds.base import World


class Schedule:
    def __init__(self, scenario: Scenario, world: World) -> None:
        self._world = world
        self._perturbations = scenario.perturbations

    def fire_due(self, step: int, episode: int) -> list[str]:
        """Call once before each step's observation. Returns one line for each change that was made."""
        return [self.inject(due) for due in self._perturbations if due.step == step]

    def inject(self, perturbation: Perturbation) -> str:
        """Change the world now and say how, or raise InputError and change nothing."""
        raise NotImplementedError
