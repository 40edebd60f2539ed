"""Robots carry goods between stations, on a grid or a lane graph.

| Space | Form |
|---|---|
| Action | `2 * signal + go`; `2 S + signal` to follow; `3 S` to give up the goal. On a grid, S is 5 |
| Signal | 0 is none; on a grid, 1 is south, 2 north, 3 east and 4 west |
| Observation | own vertex, signal, goal and goal number; steps since the episode began; the vertices in |
| | sight, nearest first and padded with -1; for each, 0 if open, 1 if closed, or 2 + a robot's signal |
| State | (x, y, signal, goal's x, goal's y) of each robot; whether each vertex is closed |

- A robot shows its next move one step ahead, as a heading or an indicator would. With `go` it makes the move
  that it has been signalling. Then it shows the new signal. A signal that points at a wall is none.
- To follow is to go on the condition that the vertex is open, and empty or being left in this step, as a
  range sensor would have it. Otherwise the robot keeps its vertex and its old signal. Convoys and rings of
  three or more move as one. Two robots that enter one vertex still collide.
- A move slips with probability `slip`: the robot keeps its vertex and its old signal.
- An idle or broken robot stays where it is, and its signal goes out.
- A robot sees the vertices within `sensing` moves, so not through shelves. It cannot tell robots apart.
- Nothing prevents a collision. One is counted for each pair of robots that share a vertex after a step or
  swapped vertices in it, and for each robot that drives at a closed vertex, which stops it as a slip does.
- A goal pays 1, and a collision costs each robot in it 1. Utility is goals.
- Starts and all goals follow from the seed and the episode's number, so they are common knowledge.
  Closures do not change them: a robot that starts on a closed vertex drives out.
- Lifelong: a robot that is on its goal, or gives it up unpaid, gets the next. In an environment, a goal
  is also withdrawn if, after each `dispatch_steps` steps, closed vertices and idle robots cut it off.
- One-shot: each robot has one goal, which pays once. The episode terminates when all stand on theirs.
- With `orders`, the world has no goals and pays nothing. A run's utility is then the orders done.
- The episode is truncated after `episode_steps`.
"""

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.maps import NO_VERTEX, Grid
from hushfleet.maps.search import new_search
from hushfleet.messages.records import Item, Scene, View
from hushfleet.worlds.base import Outcome, Senses
from hushfleet.worlds.kernel_world import MAP_KINDS, RUNNING, KernelWorld, check_size
from hushfleet.worlds.layout import Layout
from hushfleet.worlds.warehouse import rules
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.jobs import pools_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys
from hushfleet.worlds.warehouse.views import views_of


class Warehouse(KernelWorld):
    scenario_type = WarehouseScenario
    perturbation_kinds = MAP_KINDS

    def __init__(self, scenario: Scenario, batch: int) -> None:
        scenario = warehouse_keys(scenario)
        floor = floor_of(scenario)
        roadmap, vertices = floor.roadmap, len(floor.roadmap)
        reach = int(min(scenario.sensing_radius, vertices))
        self.senses = Senses((rules.SIGHTINGS + 2 * (floor.most_in_sight(reach) - 1),), np.float32)
        self.action_count = floor.actions.give_up + 1
        check_size(batch, scenario.agents * (4 * self.senses.shape[0] + 8 * len(rules.Fleet._fields)))
        super().__init__(scenario, batch, scenario.episode_steps or scenario.steps)

        self.variants = {
            floor.actions.code(True, signal): 2 * signal + 1 for signal in range(floor.actions.signals)
        }
        self._pools = pools = pools_of(scenario, floor)
        self._starts = np.isin(np.arange(vertices), pools.starts)
        kept = np.empty(0, np.int64) if scenario.goals is None else pools.goals
        self.layout = Layout(roadmap, np.zeros(vertices, np.bool_), kept, self._starts, self.agents)
        self.fleet = rules.Fleet(*np.zeros((len(rules.Fleet._fields), batch, self.agents), np.int64))
        self._dealer = rules.Dealer(pools, *np.zeros((3, batch), np.int64))
        self._site = rules.Site(
            roadmap.neighbours,
            floor.sight_lines,
            self.layout.closed,
            float(scenario.slip),
            reach,
            0,
        )
        self._scratch = rules.Scratch(
            np.zeros(vertices, np.int64),
            np.zeros(vertices, np.bool_),
            np.zeros(self.agents, np.int64),
            np.zeros(self.agents, np.int64),
            new_search(vertices),
            *np.zeros((2, self.agents), np.int64),
        )
        self._has_goals = scenario.orders is None
        self._dispatch_steps = scenario.dispatch_steps
        self._metres = roadmap.xy.astype(np.float32)
        self._headings = _headings(roadmap.neighbours, roadmap.xy)
        self._robot_size = floor.body

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self._dealer.seeds[:] = (np.arange(self.batch, dtype=np.uint64) + np.uint64(seed)).view(np.int64)
        self._dealer.dealt[:] = 0

    def withdraw_goals(self) -> None:
        self._site = self._site._replace(dispatch_steps=self._dispatch_steps)

    def _reset(self, which: np.ndarray) -> None:
        rules.reset(self.fleet, self._dealer, self.episodes, which)
        if not self._has_goals:
            self.fleet.goal[:] = NO_VERTEX

    def _advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        rules.advance(self.fleet, self._dealer, self._site, self._scratch, self.episodes, actions, outcome)

    def observe(self) -> np.ndarray:
        values = np.empty((self.batch, self.agents, *self.senses.shape), np.float32)
        rules.observe(self.fleet, self._site, self._scratch, self.episodes, values)
        return values

    def views(self, values: np.ndarray) -> list[View]:
        return views_of(values, self._site.exits)

    def state(self) -> np.ndarray:
        fleet = self.fleet
        robots = np.dstack([self._metres[fleet.at], fleet.signal, self._metres[fleet.goal]])
        closed = np.broadcast_to(self.layout.closed, (self.batch, len(self._metres)))
        return np.concatenate([robots.reshape(self.batch, -1), closed], axis=1, dtype=np.float32)

    def scene(self, index: int = 0) -> Scene:
        at, closed = self.fleet.at[index], self._metres[self.layout.closed]
        return Scene(
            self._metres[at].ravel(),
            headings=self._headings[at, self.fleet.signal[index]],
            goals=self._metres[self.fleet.goal[index]].ravel(),
            item_kinds=np.full(len(closed), Item.OBSTACLE, np.uint8),
            item_positions=closed.ravel(),
            robot_size=self._robot_size,
        )

    def grid(self) -> Grid | None:
        """The map that robots know. Closed cells are the scene's obstacles."""
        return self.layout.roadmap.grid or self.layout.roadmap.walls

    def places(self) -> np.ndarray:
        return self.fleet.at

    def rearrange(self, layout: Layout) -> None:
        before = self.layout
        super().rearrange(layout)
        self._site = self._site._replace(closed=layout.closed)
        moved = not np.array_equal(layout.starts, self._starts)
        starts = np.flatnonzero(layout.starts) if moved else self._pools.starts
        self._dealer = self._dealer._replace(pools=self._pools._replace(starts=starts))
        if not np.array_equal(layout.starts, before.starts):
            fresh = (self.episodes.steps == 0) & (self.episodes.status == RUNNING)
            self._dealer.dealt[fresh] -= 1
            self._reset(fresh)


def _headings(neighbours: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Radians for each [vertex, signal]."""
    offsets = xy[neighbours] - xy[:, None]
    angles = np.where(neighbours == NO_VERTEX, np.nan, np.arctan2(offsets[..., 1], offsets[..., 0]))
    return np.column_stack([np.full(len(xy), np.nan), angles]).astype(np.float32)
