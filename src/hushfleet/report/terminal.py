"""A run in the terminal, as it happens. Everything goes to standard error."""

import math
import time
from typing import Self

import numpy as np
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from hushfleet.bags import views
from hushfleet.bags.metrics import Metrics
from hushfleet.bags.recording import Lanes
from hushfleet.config.scenario import ENDLESS, Scenario
from hushfleet.maps import Grid
from hushfleet.messages.records import Item, Step
from hushfleet.report import symbols
from hushfleet.report.symbols import hex_of
from hushfleet.report.text import counted, number, printable, utility_name
from hushfleet.report.viewport import Viewport, shows_something
from hushfleet.worlds.render import points_in

FRAME_S = 0.1
_LINES_OF_TEXT = 5

# A cell is two characters wide, which is about square. Glyphs differ, so colour is never needed.
Cell = tuple[str, str]  # glyph and style
_FLOOR, _WALL, _LANE = ("  ", ""), ("##", "grey50 on grey50"), (" .", "grey50")
_GOAL = ("<>", hex_of(symbols.GOAL))
_GLYPHS = {
    Item.RIVER: "~~",
    Item.WASTE: "%%",
    Item.STAND: "[]",
    Item.BEAM: "++",
    Item.OBSTACLE: "><",
    Item.APPLE: "()",
    Item.DESTINATION: "<>",
    Item.LANDMARK: "/\\",
    Item.PASSENGER: "P ",
}
# Black would vanish in a dark terminal.
_ITEMS = {
    kind: (glyph, hex_of(colour) if any(colour := symbols.SYMBOLS[kind].colour) else "bold reverse")
    for kind, glyph in _GLYPHS.items()
}


class Progress:
    """A bar that goes when the run ends. It draws only when told to, so it needs no thread."""

    transient = True

    def __init__(self, scenario: Scenario, console: Console | None = None) -> None:
        self._scenario = scenario
        self._console = console or Console(stderr=True)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=self.transient,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._done = 0
        self._drawn = -math.inf

    def reach(self, steps: int) -> None:
        self._done = steps
        if self._console.is_terminal and time.monotonic() - self._drawn > FRAME_S:
            self._live.start()
            self._live.update(self.picture(), refresh=True)
            self._drawn = time.monotonic()

    def show_step(self, step: Step) -> None:
        self.reach(step.step + 1)

    def show_grid(self, grid: Grid) -> None:
        """A bar has no use for the walls."""

    def picture(self) -> RenderableType:
        line, steps = Table.grid(padding=(0, 2)), self._scenario.steps
        name = Text(printable(self._scenario.name)[:30], "bold")
        if steps == ENDLESS:
            line.add_row(name, f"step {self._done:,}")
        else:
            line.add_row(name, ProgressBar(steps, self._done, width=24), f"step {self._done:,} of {steps:,}")
        return line

    def close(self) -> None:
        if self._done:
            self._live.start()
            self._live.update(self.picture())
        self._live.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()


class Watch(Progress):
    """The world and its counters. The last frame stays, and is all that a file or a pipe gets."""

    transient = False

    def __init__(self, scenario: Scenario, console: Console | None = None) -> None:
        super().__init__(scenario, console)
        roadmap = views.lane_graph(scenario)
        self._lanes = Lanes(roadmap.xy, views.lane_ends(roadmap)) if roadmap else None
        self._metrics = Metrics()
        self._grid: Grid | None = None
        self._viewport: Viewport | None = None
        self._spoke = np.full(scenario.agents, -symbols.ECHO_STEPS)
        self._news = ""

    def show_grid(self, grid: Grid) -> None:
        self._grid, self._viewport = grid, None

    def show_step(self, step: Step) -> None:
        self._step = step
        self._metrics.add(step)
        self._spoke[step.sent_bytes > 0] = step.step
        if step.perturbations:
            self._news = f"step {step.step:,}: {printable('; '.join(step.perturbations))}"
        super().show_step(step)

    def picture(self) -> RenderableType:
        metrics = self._metrics
        counters = [
            f"{number(metrics.utility)} {utility_name(self._scenario.world, self._scenario.has_orders)}",
            counted(metrics.collisions, "collision"),
            counted(metrics.messages, "broadcast"),
            counted(metrics.bytes, "byte"),
        ]
        if metrics.steps < self._done:
            counters.append(f"(in the {counted(metrics.steps, 'step')} seen here)")
        lines = [Text(line, no_wrap=True, overflow="ellipsis") for line in ("   ".join(counters), self._news)]
        drawn = self._grid or self._lanes or shows_something(self._step.scene)
        return Group(*([self._world()] if drawn else []), super().picture(), *lines)

    def _world(self) -> Text:
        scene, grid = self._step.scene, self._grid
        viewport = self._viewport = self._viewport or Viewport.around(
            grid, self._lanes, points_in(scene), scene.robot_size
        )
        room = max(1, self._console.width // 2), max(1, self._console.height - _LINES_OF_TEXT)
        side = max(viewport.width / room[0], viewport.height / room[1], grid.resolution if grid else 0)
        columns, rows = max(1, round(viewport.width / side)), max(1, round(viewport.height / side))
        cells = [[_FLOOR] * columns for _ in range(rows)]

        def put(points: np.ndarray, looks: list[Cell]) -> None:
            for (across, down), look in zip(
                viewport.shares(points.reshape(-1, 2)).tolist(), looks, strict=False
            ):
                if 0 <= across < 1 and 0 <= down < 1:
                    cells[int(down * rows)][int(across * columns)] = look

        if grid:
            middles = [
                ((np.arange(n) + 0.5) * m / n).astype(int)
                for n, m in zip((rows, columns), grid.free.shape, strict=True)
            ]
            cells = [
                [_FLOOR if free else _WALL for free in row] for row in grid.free[np.ix_(*middles)].tolist()
            ]
        elif self._lanes:
            along = np.linspace(self._lanes.ends[:, 0], self._lanes.ends[:, 1], 9)
            put(along, [_LANE] * along.size)
        put(scene.goals, [_GOAL] * len(scene.goals))
        for kind, look in _ITEMS.items():
            points = scene.item_positions.reshape(-1, 2)[scene.item_kinds == kind]
            put(points, [look] * len(points))
        put(scene.positions, [self._robot(robot) for robot in range(len(self._spoke))])
        text = Text(no_wrap=True, overflow="crop", end="")
        for row in cells:
            text.append_tokens([*row, ("\n", "")])
        return text

    def _robot(self, robot: int) -> Cell:
        if self._step.step - self._spoke[robot] < symbols.ECHO_STEPS:
            return "!!", f"bold bright_white on {hex_of(symbols.SPEAKER)}"
        return f"{robot % 100:2}", f"bright_white on {hex_of(symbols.ROBOT)}"
