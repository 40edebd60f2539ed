"""Epistemic priors on spread (Walker et al. 2023): a blueprint stands in for teammates that are not seen.

The convention of operation is the cheapest assignment of landmarks, conflict-free routes from CBS on a coarse
grid, and a controller that drives those routes through the true dynamics.
"""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import Grid, Roadmap
from hushfleet.planning import Problem, assign, solve
from hushfleet.worlds.spread import FORCE, RADIUS, TIME_STEP, VELOCITY_KEPT, Spread, SpreadScenario

TOP_SPEED = TIME_STEP * FORCE / (1 - VELOCITY_KEPT)
# The controller takes the action whose nudge brings the point p + LEAD_S * v closest to the waypoint.
LEAD_S = 0.25
NUDGES = 0.06 * np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
SEARCH_BUDGET = 200_000
MAX_STEPS, MAX_POSITIONS = 100_000, 2**25  # of one blueprint, and in a batch of them


class Rollout(NamedTuple):
    positions: np.ndarray  # float32 [batch, steps + 1, agents, 2]
    actions: np.ndarray  # [batch, steps, agents]


def spread_roadmap(scenario: SpreadScenario) -> Roadmap:
    """Cells about a particle wide, or smaller in a crowd, over the square in which episodes start."""
    side = max(round(1 / RADIUS), 2 * math.ceil(math.sqrt(scenario.agents)))
    arena = Grid(np.ones((side, side), np.bool_), 2 / side, (-1.0, -1.0, 0.0))
    centres = arena.to_metres(np.stack(np.meshgrid(range(side), range(side)), axis=-1))
    for x, y, radius in scenario.obstacles:
        arena.free[np.linalg.norm(centres - (x, y), axis=-1) < radius + RADIUS] = False
    if arena.free.sum() < scenario.agents:
        raise InputError(
            "obstacles: they leave fewer free cells than there are agents; use fewer or smaller ones"
        )
    return Roadmap.from_grid(arena)


def _millimetres(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whole-number distances [batch, points, others], so that no tie hangs on rounding."""
    offsets = points[:, :, None] - others[:, None]
    return np.rint(1000 * np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)).astype(np.int64)


class Convention:
    def __init__(self, scenario: SpreadScenario, batch: int) -> None:
        most = min(MAX_STEPS, MAX_POSITIONS // (batch * scenario.agents))
        if scenario.episode_steps > most:
            raise InputError(
                f"{scenario.name}: episode_steps: a blueprint covers a whole episode, and there is room for"
                f" {most:,} steps; lower episode_steps, agents or learning.worlds"
            )
        self.roadmap = spread_roadmap(scenario)
        self._steps, self._frozen = scenario.episode_steps, scenario.frozen_priors
        self._model = Spread(
            scenario.model_copy(update={"action_noise": 0.0, "end_when_covered": False}), batch
        )
        self._model.seed(0)
        assert self.roadmap.grid is not None
        self._cells_per_step = TOP_SPEED * TIME_STEP / self.roadmap.grid.resolution

    def roll_out(self, starts: np.ndarray, landmarks: np.ndarray) -> Rollout:
        """The blueprints for episodes that begin at rest, from points [batch, agents, 2]."""
        if self._frozen:
            standing = np.repeat(starts[:, np.newaxis], self._steps + 1, axis=1).astype(np.float32)
            return Rollout(standing, np.zeros((len(starts), self._steps, starts.shape[1]), np.int64))
        waypoints = self._waypoints(starts, landmarks)
        model = self._model
        model.reset()
        model.positions[:] = starts
        positions, actions = [model.positions.astype(np.float32)], []
        for step in range(self._steps):
            gap = waypoints[:, :, step] - (model.positions + LEAD_S * model.velocities)
            actions.append(np.rint(1e6 * ((gap[:, :, None] - NUDGES) ** 2).sum(axis=-1)).argmin(axis=-1))
            model.advance(actions[-1])
            positions.append(model.positions.astype(np.float32))
        return Rollout(np.stack(positions, axis=1), np.stack(actions, axis=1))

    def _waypoints(self, starts: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """Where agents aim, [batch, agents, steps, 2]: along their routes, then at their landmarks."""
        centres = self.roadmap.xy
        choices = np.array([assign(costs) for costs in _millimetres(starts, landmarks)])
        goals = np.take_along_axis(landmarks, choices[..., None], axis=1)
        progress = np.ceil(np.arange(1, self._steps + 1) * self._cells_per_step).astype(np.intp)
        routes = np.zeros((*choices.shape, self._steps), np.intp)
        to_cells = (_millimetres(points, centres[None]) ** 2 for points in (starts, goals))
        for route, start_costs, goal_costs in zip(routes, *to_cells, strict=True):
            problem = Problem(self.roadmap, assign(start_costs), assign(goal_costs))
            try:
                vertices = solve(problem, budget=SEARCH_BUDGET).vertices
            except InputError:  # obstacles wall a landmark off; agents then head straight for their goals
                continue
            if vertices.size:
                route[:] = vertices.take(progress, axis=1, mode="clip")
        # An agent aims at its landmark itself from its route's last move on.
        arrived = np.logical_and.accumulate((routes == routes[..., -1:])[..., ::-1], axis=-1)[..., ::-1]
        return np.where(arrived[..., None], goals[:, :, None], centres[routes])
