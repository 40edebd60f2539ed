"""Cleanup and harvest: robots eat apples that only restraint or shared work keeps growing.

| Space | Form |
|---|---|
| Action | 0 forward, 1 back, 2 left, 3 right, 4 stay, 5 and 6 turn left and right, 7 fine, 8 clean |
| Observation | RGB uint8 [view, view, 3], the robot in the centre and facing up. Other robots look alike |
| State | each cell's tile, in reading order; then (x, y, facing) of each robot |

- Harvest has no `clean` action.
- A step is moves, eating, beams, then spawning. Episodes are only ever truncated, after `episode_steps`.
- Moves are relative to the robot's facing, and keep it. A cell holds one robot. One random winner takes a
  contested cell. Robots cannot swap cells, but can follow each other. The river can be walked on.
- An apple pays 1. Utility is apples.
- A beam covers the 3 x 5 cells ahead. Each lane stops at a wall or at a robot. A fine costs its sender 1,
  and each robot that it hits 50. A cleaning lane also stops at the one waste cell that it clears.
- No apple grows under a robot.
- Cleanup starts with no apples and a waste share w of 0.47. While w < 0.4, each site grows an apple with
  probability 0.05 (1 - w / 0.4), and one waste cell appears with probability 0.5 a step.
- Harvest starts with every apple. A site regrows with probability 0, 0.005, 0.02 or 0.05, for 0, 1, 2 or
  more apples within an L1 distance of 2.
- On a map, `A` is an apple site, `R` the river and `P` a start.
"""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.maps import COMPASS, NO_VERTEX
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds import commons_rules as rules
from hushfleet.worlds import commons_view as view
from hushfleet.worlds.base import Outcome, Senses
from hushfleet.worlds.grid_world import (
    APPLE,
    GRID_KINDS,
    START,
    GridWorld,
    marked,
    orchard_layout,
    read_drawing,
)
from hushfleet.worlds.kernel_world import check_size
from hushfleet.worlds.keys import EpisodeSteps, unused
from hushfleet.worlds.layout import Layout

RIVER = "R"
_HEADINGS = np.array([np.arctan2(-dy, dx) for dx, dy in COMPASS], np.float32)


class CommonsScenario(Scenario):
    agents: int = Field(5, ge=1, le=2000)
    episode_steps: EpisodeSteps = 1000

    view: Literal[3, 5, 7, 9, 11, 13, 15] = 15  # the side of the square that a robot sees

    _no_sensing = unused("sensing", "`view` says how far these robots see")


def _commons_layout(scenario: CommonsScenario, default_map: str, letters: str) -> Layout:
    drawing = read_drawing(scenario.map or default_map, letters)
    layout = replace(orchard_layout(drawing), river=marked(drawing, RIVER), starts_needed=scenario.agents)
    if RIVER in letters and not len(layout.river):
        raise InputError(f"map: cleanup needs a river; mark its cells with `{RIVER}`")
    if len(layout.open_starts) < scenario.agents:
        raise InputError(
            f"agents: the map has {len(layout.open_starts)} cells to start on, "
            f"too few for {scenario.agents}; mark more with `{START}`, or none to start anywhere"
        )
    return layout


class _CommonsWorld(GridWorld):
    scenario_type = CommonsScenario
    shares_cells = False
    default_map: ClassVar[str]
    letters: ClassVar[str]

    def __init__(self, scenario: CommonsScenario, batch: int) -> None:
        layout = _commons_layout(scenario, self.default_map, self.letters)
        places, agents = len(layout.closed), scenario.agents
        check_size(batch, 4 * places + 3 * view.SIDE**2 * agents)
        super().__init__(scenario, batch, scenario.episode_steps, layout)
        self.senses = Senses((scenario.view, scenario.view, 3), np.uint8)
        self.at[:] = layout.open_starts[:agents]
        self.commons = rules.Commons(
            self.at,
            facing=np.zeros((batch, agents), np.int64),
            tiles=np.zeros((batch, places), np.uint8),
            beams=np.zeros((batch, places), np.uint8),
            occupant=np.empty((batch, places), np.int16),
            waste=np.zeros(batch, np.int64),
        )
        sizes = (agents, agents, places, places, len(layout.resources))
        self._scratch = rules.Scratch(*(np.full(size, rules.NOBODY) for size in sizes))
        self._canvas = view.new_canvas(self.height, self.width)
        self.rearrange(layout)

    def observe(self) -> np.ndarray:
        # A smaller view is cut out afterwards, since the kernel is much quicker with a constant side.
        seen = np.empty((self.batch, self.agents, 3 * view.SIDE**2), np.uint8)
        view.observe(self.commons, self.cells, self._canvas, self._canvas.ravel(), seen)
        rim = (view.SIDE - self.senses.shape[0]) // 2
        kept = slice(rim, view.SIDE - rim)
        return np.ascontiguousarray(seen.reshape(self.batch, self.agents, view.SIDE, -1, 3)[:, :, kept, kept])

    def state(self) -> np.ndarray:
        robots = np.dstack([self.cells[self.at], self.commons.facing]).reshape(self.batch, -1)
        return np.hstack([self.commons.tiles, robots]).astype(np.float32)

    def scene(self, index: int = 0) -> Scene:
        tiles = self.commons.tiles[index]
        items = {
            Item.RIVER: self.layout.river,
            Item.WASTE: np.flatnonzero(tiles == rules.WASTE),
            Item.APPLE: np.flatnonzero(tiles == rules.APPLE),
            Item.BEAM: np.flatnonzero(self.commons.beams[index]),
        }
        scene = self._scene(index, items)
        scene.headings = _HEADINGS[self.commons.facing[index]]
        return scene

    def _install(self, layout: Layout) -> None:
        """A moved site takes its apple along, and a moved river cell its waste."""
        super()._install(layout)
        tiles, before = self.commons.tiles, self.layout
        land = np.where(layout.closed, rules.WALL, rules.FLOOR).astype(np.uint8)
        land[layout.river] = rules.RIVER
        kept = (before.resources != NO_VERTEX) & (layout.resources != NO_VERTEX)
        sites, river = tiles[:, before.resources[kept]], tiles[:, before.river]
        tiles[:] = land
        tiles[:, layout.resources[kept]], tiles[:, layout.river] = sites, river
        self.commons.occupant[:] = rules.NOBODY
        np.put_along_axis(self.commons.occupant, self.at, np.arange(self.agents), axis=1)
        self._land = rules.Land(land, layout.roadmap.neighbours, layout.sites, layout.river, self.width)

    def _reset(self, which: np.ndarray) -> None:
        rules.reset(self._land, self.commons, self.episodes, self._starts, which)

    def _advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        rules.advance(self._land, self.commons, self._scratch, self.episodes, actions, outcome)


class Cleanup(_CommonsWorld):
    perturbation_kinds = (*GRID_KINDS, "river")
    action_count = 9
    default_map = "cleanup"
    letters = APPLE + RIVER + START


class Harvest(_CommonsWorld):
    perturbation_kinds = GRID_KINDS
    action_count = 8
    default_map = "harvest"
    letters = APPLE + START
