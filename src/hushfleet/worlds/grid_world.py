"""What the worlds on a drawn grid share. A place is a cell's number in reading order, walls included."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from hushfleet import shipped
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.files import read_text
from hushfleet.kernels import inline_kernel
from hushfleet.maps import COMPASS, NO_VERTEX, Grid, Roadmap, load_map, parse_characters
from hushfleet.maps.search import UNSEEN, distances_from
from hushfleet.maps.text import WALLS
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds.kernel_world import MAP_KINDS, KernelWorld
from hushfleet.worlds.layout import Layout, Places

MAX_SIDE = 1024
START, APPLE = "P", "A"
GRID_KINDS = (*MAP_KINDS, "move", "remove")
MOVES = len(COMPASS)


def read_drawing(source: str, letters: str) -> np.ndarray:
    """The characters [height, width] of a shipped map, a file, or the text itself. Walls become `#`."""
    path = None if "\n" in source else shipped.locate("maps", source)
    if path is None or path.suffix.lower() == ".txt":
        drawing = np.char.upper(parse_characters(read_text(path) if path else source, str(path or "map")))
    else:
        drawing = _bare_drawing(path)
    if max(drawing.shape) > MAX_SIDE:
        raise InputError(f"map: {drawing.shape[1]} x {drawing.shape[0]} is over {MAX_SIDE} cells a side")
    drawing[np.isin(drawing, list(WALLS))] = "#"
    for y, x in np.argwhere(~np.isin(drawing, [*"#.", *letters]))[:1]:
        raise InputError(
            f"map: {str(drawing[y, x])!r} at ({x}, {y}) means nothing in this world; "
            f"use `#` for walls, `.` for floor, or one of {', '.join(letters)}"
        )
    return drawing


def _bare_drawing(path: Path) -> np.ndarray:
    grid = load_map(path).grid
    if grid is None:
        raise InputError(f"map: {path} is a lane graph, and this world needs a grid")
    return np.where(grid.free, ".", "#")


def marked(drawing: np.ndarray, letter: str) -> Places:
    return np.flatnonzero(drawing == letter)


def drawn_layout(drawing: np.ndarray) -> Layout:
    """The walls and starts of a drawing. With no start marked, robots start anywhere."""
    starts = drawing.ravel() == START
    layout = Layout(
        Roadmap.from_grid(Grid(np.ones(drawing.shape, np.bool_))),
        closed=drawing.ravel() == "#",
        starts=starts if starts.any() else ~starts,
        starts_needed=1,
    )
    if layout.closed.all():
        raise InputError("map: it is all wall; draw floor with `.`")
    floor = np.flatnonzero(~layout.closed)
    cut_off = floor[distances_from(layout.exits(), floor[0])[floor] == UNSEEN]
    if len(cut_off):
        raise InputError(
            f"map: {layout.describe(cut_off[:1])} cannot be reached from {layout.describe(floor[:1])}; "
            "open a way, or fill it with `#`"
        )
    return layout


def orchard_layout(drawing: np.ndarray) -> Layout:
    """A drawing's walls, starts and apple sites. Robots that may start anywhere start off the sites."""
    layout, sites = drawn_layout(drawing), marked(drawing, APPLE)
    layout = replace(layout, resources=sites, starts=layout.starts & (drawing.ravel() != APPLE))
    if not len(sites) or not len(layout.open_starts):
        raise InputError(f"map: it needs apple sites, marked `{APPLE}`, and floor to start on")
    return layout


@inline_kernel
def insert_in_order(keys: np.ndarray, order: np.ndarray, robot: int) -> None:
    """Extend `order`, which sorts the robots before this one by their keys."""
    slot = robot
    while slot and keys[order[slot - 1]] > keys[robot]:
        order[slot] = order[slot - 1]
        slot -= 1
    order[slot] = robot


class GridWorld(KernelWorld):
    """`at` is the place of each robot, int64 [batch, agents]."""

    shares_cells = True

    def __init__(self, scenario: Scenario, batch: int, episode_steps: int, layout: Layout) -> None:
        super().__init__(scenario, batch, episode_steps)
        self.layout = layout
        assert layout.roadmap.grid is not None and layout.roadmap.cells is not None
        self.height, self.width = layout.roadmap.grid.free.shape
        self.cells = layout.roadmap.cells
        self.at = np.full((batch, self.agents), layout.open_starts[0])
        self._metres = layout.roadmap.xy.astype(np.float32)

    def places(self) -> np.ndarray:
        return self.at

    def grid(self) -> Grid:
        return Grid(~self.layout.closed.reshape(self.height, self.width))

    def rearrange(self, layout: Layout) -> None:
        before = self.layout
        self._install(layout)
        super().rearrange(layout)
        self._redraw_fresh_episodes(before)

    def _install(self, layout: Layout) -> None:
        """Ready the kernels' tables for a layout. `self.layout` is still the one before."""
        self._starts = layout.open_starts
        for world, agent in np.argwhere(layout.closed[self.at]):
            self.at[world, agent] = self._nearest_room(layout, world, self.at[world, agent])

    def _nearest_room(self, layout: Layout, world: int, place: int) -> int:
        taken = set() if self.shares_cells else set(self.at[world].tolist())
        queue, queued = deque([place]), {place, NO_VERTEX}
        while layout.closed[place := queue.popleft()] or place in taken:
            beyond = [n for n in layout.roadmap.neighbours[place].tolist() if n not in queued]
            queue.extend(beyond)
            queued.update(beyond)
        return place

    def _scene(self, index: int, items: dict[Item, np.ndarray]) -> Scene:
        return Scene(
            self._metres[self.at[index]].ravel(),
            item_kinds=np.array(list(items), np.uint8).repeat([len(places) for places in items.values()]),
            item_positions=self._metres[np.concatenate(list(items.values()))].ravel(),
        )


def symbolic_dtype(categories: tuple[int, ...]) -> type:
    return np.uint8 if max(categories) <= 256 else np.uint16
