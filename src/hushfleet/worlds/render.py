"""Pictures of scenes. Shapes differ as well as colours, and the rules know nothing of either."""

import math

import numpy as np
from PIL import Image, ImageDraw

from hushfleet.maps import Grid
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds import colours

Bounds = tuple[float, float, float, float]  # left, bottom, right, top, in metres

ROBOT_COLOURS = (colours.BLUE, colours.VERMILION, colours.PURPLE, colours.ORANGE, colours.GREEN, colours.SKY)
# Shape, colour and scale, in the order of drawing. Passengers go over their taxis.
UNDER_ROBOTS = {
    Item.RIVER: ("square", colours.SKY, 1.25),
    Item.WASTE: ("diamond", colours.BLACK, 0.9),
    Item.STAND: ("square", colours.PALE, 1.25),
    Item.BEAM: ("square", colours.YELLOW, 0.7),
    Item.OBSTACLE: ("disc", colours.GREY, 1.0),
    Item.APPLE: ("diamond", colours.GREEN, 1.0),
    Item.DESTINATION: ("ring", colours.GREEN, 1.15),
}
OVER_ROBOTS = {
    Item.LANDMARK: ("diamond", colours.BLACK, 1.0),
    Item.PASSENGER: ("diamond", colours.YELLOW, 0.6),
}
_SMALLEST_REACH = 1.5  # metres from the centre, which holds spread's arena


def points_in(scene: Scene) -> np.ndarray:
    return np.concatenate([scene.positions, scene.goals, scene.item_positions]).reshape(-1, 2)


def bounds_round(points: np.ndarray) -> Bounds:
    """A square view that holds some points [n, 2] with a margin."""
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    (x, y), reach = (low + high) / 2, max(_SMALLEST_REACH, 0.55 * float((high - low).max()) + 0.5)
    return x - reach, y - reach, x + reach, y + reach


class Canvas:
    def __init__(self, grid: Grid | None, bounds: Bounds, pixels: int) -> None:
        if grid is None:
            left, bottom, right, top = bounds
            self.scale, self.corner, self.yaw = pixels / max(right - left, top - bottom), (left, bottom), 0.0
            size = (
                math.ceil((right - left) * self.scale - 0.5),
                math.ceil((top - bottom) * self.scale - 0.5),
            )
            self.image = Image.new("RGB", size, colours.WHITE)
        else:
            zoom = max(1, pixels // max(grid.width, grid.height))
            self.scale, self.corner, self.yaw = zoom / grid.resolution, grid.origin[:2], grid.origin[2]
            cells = np.where(grid.free[..., None], colours.WHITE, colours.GREY).astype(np.uint8)
            self.image = Image.fromarray(cells.repeat(zoom, axis=0).repeat(zoom, axis=1))
        self.pen = ImageDraw.Draw(self.image)

    def to_pixels(self, point: np.ndarray) -> tuple[float, float]:
        upright = complex(*(point - self.corner)) * complex(math.cos(self.yaw), -math.sin(self.yaw))
        return upright.real * self.scale - 0.5, self.image.height - upright.imag * self.scale - 0.5

    def mark(self, point: np.ndarray, size: float, shape: str, colour: colours.Colour) -> None:
        if not np.isfinite(point).all():
            return
        (x, y), r = self.to_pixels(point), max(0.5, size * self.scale / 2 - 0.5)
        box = (round(x - r), round(y - r), round(x + r), round(y + r))
        match shape:
            case "square":
                self.pen.rectangle(box, colour)
            case "disc":
                self.pen.ellipse(box, colour)
            case "ring":
                self.pen.ellipse(box, outline=colour, width=max(1, round(r / 5)))
            case "diamond":
                self.pen.polygon([(x - r, y), (x, y - r), (x + r, y), (x, y + r)], colour)

    def mark_items(self, scene: Scene, styles: dict[Item, tuple[str, colours.Colour, float]]) -> None:
        points = scene.item_positions.reshape(-1, 2)
        for kind, (shape, colour, scale) in styles.items():
            for item in np.flatnonzero(scene.item_kinds == kind):
                size = scene.item_sizes[item] if len(scene.item_sizes) else scene.robot_size
                self.mark(points[item], size * scale, shape, colour)


def render(
    scene: Scene, grid: Grid | None = None, pixels: int = 480, bounds: Bounds | None = None
) -> np.ndarray:
    """An RGB picture, uint8 [height, width, 3], whose longer side is about `pixels`.

    It shows the grid or, without one, `bounds`. Pass the same bounds for every frame of an animation.
    """
    robots = scene.positions.reshape(-1, 2)
    canvas = Canvas(grid, bounds or bounds_round(points_in(scene)), pixels)
    canvas.mark_items(scene, UNDER_ROBOTS)
    for robot, goal in enumerate(scene.goals.reshape(-1, 2)):
        canvas.mark(goal, scene.robot_size, "ring", ROBOT_COLOURS[robot % len(ROBOT_COLOURS)])
    for robot, point in enumerate(robots):
        canvas.mark(point, scene.robot_size, "disc", ROBOT_COLOURS[robot % len(ROBOT_COLOURS)])
    for point, heading in zip(robots, scene.headings, strict=False):
        nose = point + 0.3 * scene.robot_size * np.array([np.cos(heading), np.sin(heading)])
        canvas.mark(nose, 0.3 * scene.robot_size, "disc", colours.WHITE)
    canvas.mark_items(scene, OVER_ROBOTS)
    return np.array(canvas.image)
