"""Keeping the passengers or the apples for a team of bases."""

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import Observation
from hushfleet.perturbations.edits import locate
from hushfleet.robot.grid_adapter import GridAdapter
from hushfleet.worlds.base import IDLE, Outcome
from hushfleet.worlds.grid_world import MOVES

KEPT_KINDS = ("move", "remove")  # perturbations of what it keeps


class Dispatcher:
    """Plays the world's rules on what the bases truly did. It tells no robot of a wall.

    When an episode ends, new passengers or apples come, and the bases stay where they are.
    """

    def __init__(self, scenario: Scenario, adapter: GridAdapter) -> None:
        self._adapter, self._world = adapter, adapter.world
        _check(scenario, adapter)
        self.episode = 0
        self._done = np.full(scenario.agents, IDLE)
        self._outcome: Outcome | None = None
        self._final = np.empty((scenario.agents, 0), np.float32)

    def advance(self, ordered: np.ndarray, points: np.ndarray) -> Outcome:
        """End a step, given each robot's action and where its base is."""
        world, cells = self._world, self._adapter.cells_of(points)
        before, is_move = world.at[0].copy(), (ordered >= 0) & (ordered < MOVES)
        arrivals = world.layout.roadmap.neighbours[before] == cells[:, None]
        stayed = np.where(is_move | (cells != before) | world.broken, IDLE, ordered)
        self._done = np.where(arrivals.any(axis=1), arrivals.argmax(axis=1), stayed)
        walled = is_move & (cells == before) & (world.layout.exits()[before, ordered % MOVES] == NO_VERTEX)
        self._outcome = outcome = world.advance(np.where(walled, ordered, self._done)[None])
        world.at[0], self._final = cells, self._final[:, :0]
        if outcome.terminated[0] or outcome.truncated[0]:
            self._final = self._observed()
            world.reset()
            world.at[0] = cells
            self.episode += 1
        return outcome

    def dispatches(self, step: int) -> list[Observation]:
        """What each robot is told as a step begins."""
        last, told = self._outcome, []
        for robot, (values, done) in enumerate(zip(self._observed(), self._done.tolist(), strict=True)):
            own = Observation(step, self.episode, values, done, final_values=self._final[robot])
            own.episode_step = int(self._world.episodes.steps[0])
            if last:
                own.reward = 0.0 if done == IDLE else float(last.rewards[0, robot])
                own.terminated, own.truncated = bool(last.terminated[0]), bool(last.truncated[0])
            told.append(own)
        return told

    def _observed(self) -> np.ndarray:
        return self._world.observe()[0].astype(np.float32)


def _check(scenario: Scenario, adapter: GridAdapter) -> None:
    layout = adapter.world.layout
    for number, change in enumerate(scenario.perturbations):
        if change.kind == "open" and layout.closed[locate(layout, change.places)].any():
            raise InputError(
                f"perturbations.{number}: on bases, the map's own walls stay; open only what `wall` closed"
            )
