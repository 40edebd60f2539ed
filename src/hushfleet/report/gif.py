"""A run as an animated GIF."""

import io
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hushfleet.bags.recording import Recording
from hushfleet.errors import InputError
from hushfleet.maps import Grid
from hushfleet.messages.records import Scene
from hushfleet.report import symbols
from hushfleet.report.message_summaries import summaries_of
from hushfleet.report.output import SIGNATURE
from hushfleet.report.text import counted, number, printable, utility_name
from hushfleet.report.viewport import Viewport, can_be_drawn, obstacles
from hushfleet.worlds import colours
from hushfleet.worlds.render import Bounds, Canvas

WIDTH, MOST_HEIGHT, CAPTION = 830, 480, 34  # pixels
MOST_FRAMES = 240
FRAME_MS = 100
PAUSE_MS = 1200  # on a closure and on news of one, to give time to read
NEWS_STEPS = 3  # likewise, the label of a cell that has just closed
MOST_LABELS = 3
_FINE = 2  # frames are drawn this much larger and then shrunk, for smooth edges
_FAINT_ROUTE = (170, 217, 244)


def gif_of(run: Recording, first: int = 0, end: int | None = None) -> bytes:
    """The steps from `first` up to `end`. Robots glide through a short stretch; a long one skips steps."""
    rows = np.flatnonzero((run.numbers >= first) & (run.numbers < (np.inf if end is None else end)))
    if not len(rows):
        raise InputError(
            f"--steps: the recording has steps {run.numbers[0]} to {run.numbers[-1]}; choose some"
        )
    count = 2 * len(rows) if 2 * len(rows) <= MOST_FRAMES else min(len(rows), MOST_FRAMES)
    times = rows[0] + np.floor(2 * np.arange(count) * len(rows) / count) / 2
    frames = _Camera(run).frames(times.tolist())
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, loop=0, comment=SIGNATURE)
    return file.getvalue()


def _palette() -> Image.Image:
    """One palette for all frames keeps the still parts still, and so the file small."""
    inks = {symbols.ROBOT, symbols.SPEAKER, symbols.GOAL, symbols.WALL, _FAINT_ROUTE, colours.BLACK}
    inks |= {symbol.colour for symbol in symbols.SYMBOLS.values()}
    shades = [np.add(a, b) // 2 for a, b in combinations((symbols.ROBOT, symbols.SPEAKER, symbols.WALL), 2)]
    shades += [255 - (255 - np.array(ink)) * third // 3 for ink in sorted(inks) for third in (1, 2, 3)]
    palette = Image.new("P", (1, 1))
    palette.putpalette([*colours.WHITE, *np.ravel(shades).tolist()])
    return palette


class _Frame(Canvas):
    def __init__(self, grid: Grid | None, bounds: Bounds, pixels: int) -> None:
        super().__init__(grid, bounds, pixels)
        self._labelled: list[tuple[float, float, float]] = []  # each label's left, right and top
        self.image = self.image.point(lambda level: symbols.WALL[0] if level == colours.GREY[0] else level)
        self.pen = ImageDraw.Draw(self.image)

    def line(self, points: np.ndarray, colour: colours.Colour, pixels: int) -> None:
        path = [self.to_pixels(point) for point in points if np.isfinite(point).all()]
        self.pen.line(path, colour, pixels * _FINE)

    def halo(self, point: np.ndarray, radius: float, colour: colours.Colour) -> None:
        x, y = self.to_pixels(point)
        self.pen.ellipse((x - radius, y - radius, x + radius, y + radius), outline=colour, width=2 * _FINE)

    def things(self, scene: Scene, over_robots: bool) -> None:
        points = scene.item_positions.reshape(-1, 2)
        for kind, symbol in symbols.SYMBOLS.items():
            for item in np.flatnonzero(scene.item_kinds == kind) if symbol.over_robots == over_robots else ():
                size = symbol.scale * (scene.item_sizes[item] if len(scene.item_sizes) else scene.robot_size)
                corners = points[item] + size / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
                if symbol.shape == "frame":
                    self.line(corners, symbol.colour, 1)
                elif symbol.shape == "cross":
                    self.mark(points[item], size, "square", symbol.colour)
                    for bar in (corners[[0, 2]], corners[[1, 3]]):
                        self.line((bar + points[item]) / 2, colours.WHITE, 2)
                else:
                    self.mark(points[item], size, symbol.shape, symbol.colour)

    def label(self, point: np.ndarray, gap: float, words: str, colour: colours.Colour) -> None:
        """Above a point or, with a negative gap, below it; but in the picture, and over no other."""
        font, (x, y) = ImageFont.load_default(15 * _FINE), self.to_pixels(point)
        width, height = font.getlength(words) + 14 * _FINE, 22 * _FINE
        above = y - abs(gap) - height >= 0 if gap > 0 else y + abs(gap) + height > self.image.height
        left = max(0, min(x - width / 2, self.image.width - width))
        top = y - abs(gap) - height if above else y + abs(gap)
        if any(a < left + width and left < b and abs(top - c) < height for a, b, c in self._labelled):
            return
        self._labelled.append((left, left + width, top))
        self.pen.rounded_rectangle((left, top, left + width, top + height), 4 * _FINE, colour)
        self.pen.text((left + width / 2, top + height / 2), words, colours.WHITE, font, "mm")


class _Camera:
    def __init__(self, run: Recording) -> None:
        self._run = run
        self._viewport = viewport = Viewport.of(run)
        self._pixels = round(
            max(viewport.width, viewport.height) * min(WIDTH / viewport.width, MOST_HEIGHT / viewport.height)
        )
        self._plans = list(run.plans.values())
        self._said = summaries_of(run)
        self._utility, self._bytes = np.cumsum(run.utility), np.cumsum(run.radio_use[1])
        self._font = ImageFont.load_default(15)

    def frames(self, times: list[float]) -> Iterator[Image.Image]:
        """A time is a row of the recording, plus how far robots have come towards the next."""
        palette, size = _palette(), None
        for time in times:
            world = self._world(time) if can_be_drawn(self._run) else Image.new("RGB", (1, 1), colours.WHITE)
            size = size or (max(WIDTH, world.width), world.height + CAPTION)
            picture = Image.new("RGB", size, colours.WHITE)
            picture.paste(world, ((size[0] - world.width) // 2, 0))
            self._caption(picture, int(time))
            frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
            # Only an animation that lingers on each step has a frame between it and the next.
            pauses = time % 1 == 0 and time + 0.5 in times and self._is_news(int(time))
            frame.info["duration"] = PAUSE_MS if pauses else FRAME_MS
            yield frame

    def _closed_since(self, row: int, steps: int) -> list[tuple[float, float]]:
        now, before = (self._run.steps[each].scene for each in (row, max(0, row - steps)))
        return sorted(obstacles(now) - obstacles(before))

    def _is_news(self, row: int) -> bool:
        step, speakers = self._run.steps[row].step, np.flatnonzero(self._run.sent_bytes[row]).tolist()
        told = any("closed" in self._said.get((step, robot), "") for robot in speakers)
        return bool(self._closed_since(row, 1)) or (told and len(speakers) <= MOST_LABELS)

    def _world(self, time: float) -> Image.Image:
        run, row = self._run, int(time)
        step, robots = run.steps[row], run.positions[row]
        if row + 1 < len(run.steps) and run.steps[row + 1].episode == step.episode:
            robots = robots + (time - row) * (run.positions[row + 1] - robots)
        frame = _Frame(run.grid_at(step.step), self._viewport.bounds, _FINE * self._pixels)
        for ends in run.lanes.ends if run.lanes else ():
            frame.line(ends, symbols.WALL, 1 if run.maps else 3)
        for robot, plan in enumerate(run.in_force[row].tolist()):
            if plan >= 0:
                ahead = [
                    self._plans[plan].at(step.step + n)[robot] for n in range(1, symbols.ROUTE_STEPS + 1)
                ]
                frame.line(np.array([robots[robot], *ahead]), _FAINT_ROUTE, 2)
        frame.things(step.scene, over_robots=False)
        size = step.scene.robot_size
        for goal in step.scene.goals.reshape(-1, 2):
            frame.mark(goal, 0.55 * size, "ring", symbols.GOAL)
        recent = range(max(0, row - symbols.ECHO_STEPS + 1), row + 1)
        spoke = {robot: when for when in recent for robot in np.flatnonzero(run.sent_bytes[when]).tolist()}
        for robot, point in enumerate(robots):
            frame.mark(point, size, "disc", symbols.SPEAKER if robot in spoke else symbols.ROBOT)
        frame.things(step.scene, over_robots=True)
        self._annotate(frame, time, robots, spoke)
        return frame.image.reduce(_FINE)

    def _annotate(self, frame: _Frame, time: float, robots: np.ndarray, spoke: dict[int, int]) -> None:
        run, row = self._run, int(time)
        radius = run.steps[row].scene.robot_size * frame.scale / 2
        for robot, when in spoke.items():
            frame.halo(robots[robot], radius + 5 * _FINE, symbols.SPEAKER)
            if len(spoke) <= MOST_LABELS:
                frame.halo(robots[robot], radius + (10 + 5 * (time - when)) * _FINE, symbols.SPEAKER)
                words = self._said.get((run.steps[when].step, robot)) or "broadcast"
                size = counted(run.sent_bytes[when, robot], "byte")
                frame.label(robots[robot], radius + 20 * _FINE, f'"{words}" ({size})', symbols.SPEAKER)
        closed = self._closed_since(row, NEWS_STEPS)
        for point in closed if len(closed) <= MOST_LABELS else ():
            frame.label(np.array(point), -radius - 5 * _FINE, "a cell closes", colours.BLACK)

    def _caption(self, picture: Image.Image, row: int) -> None:
        run, pen, middle = self._run, ImageDraw.Draw(picture), picture.height - CAPTION / 2
        speakers = int(run.sent_bytes[max(0, row - symbols.ECHO_STEPS + 1) : row + 1].any(axis=0).sum())
        radio = f"{speakers} of {len(run.robots)} speaking" if speakers else f"all {len(run.robots)} silent"
        gained = utility_name(run.scenario.get("world", ""), run.has_orders)
        totals = f"{number(self._utility[row])} {gained}"
        totals += f",  {counted(self._bytes[row], 'byte')} sent"
        title = f"{printable(run.name)[:24]},  step {run.numbers[row]:,}"
        pen.text((8, middle), title, colours.BLACK, self._font, "lm")
        pen.text(
            (picture.width / 2, middle),
            radio,
            symbols.SPEAKER if speakers else symbols.ROBOT,
            self._font,
            "mm",
        )
        pen.text((picture.width - 8, middle), totals, colours.BLACK, self._font, "rm")
