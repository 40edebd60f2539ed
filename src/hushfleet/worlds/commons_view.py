"""What a robot sees in cleanup and harvest: a square of cells round it, turned so that it faces up."""

import numpy as np

from hushfleet.kernels import bare_kernel, inline_kernel
from hushfleet.maps import COMPASS
from hushfleet.worlds import colours
from hushfleet.worlds.commons_rules import FLOOR, HEADING, OTHER, RIGHT, SELF, WALL, Commons

REACH = 7
SIDE = 2 * REACH + 1
PALETTE = np.array(  # by tile
    [
        colours.BLACK,  # floor
        colours.GREY,  # wall, and all that is off the map
        colours.BLUE,  # river
        colours.ORANGE,  # waste
        colours.GREEN,  # apple
        colours.YELLOW,  # fining beam
        colours.SKY,  # cleaning beam
        colours.VERMILION,  # another robot
        colours.WHITE,  # the robot itself
    ],
    np.uint8,
)
_STEPS = np.array(COMPASS)


def new_canvas(height: int, width: int) -> np.ndarray:
    """Room for one world's tiles inside a frame of walls, so that no view runs off it."""
    return np.full((height + 2 * REACH, width + 2 * REACH), WALL, np.uint8)


@inline_kernel
def _paint(commons: Commons, cells: np.ndarray, canvas: np.ndarray, world: int) -> None:
    width = canvas.shape[1] - 2 * REACH
    for y in range(canvas.shape[0] - 2 * REACH):
        row, tiles, beams = (
            canvas[REACH + y, REACH:],
            commons.tiles[world, y * width :],
            commons.beams[world, y * width :],
        )
        for x in range(width):
            row[x] = tiles[x] if beams[x] == FLOOR else beams[x]
    for robot in range(commons.at.shape[1]):
        place = commons.at[world, robot]
        canvas[REACH + cells[place, 1], REACH + cells[place, 0]] = OTHER


@bare_kernel
def observe(
    commons: Commons, cells: np.ndarray, canvas: np.ndarray, flat: np.ndarray, seen: np.ndarray
) -> None:
    """`flat` is `canvas` as one row."""
    span = canvas.shape[1]
    for world in range(len(seen)):
        _paint(commons, cells, canvas, world)
        for robot in range(seen.shape[1]):
            place, facing, view = commons.at[world, robot], commons.facing[world, robot], seen[world, robot]
            ahead = _STEPS[facing, 1] * span + _STEPS[facing, 0]
            right = _STEPS[HEADING[facing, RIGHT], 1] * span + _STEPS[HEADING[facing, RIGHT], 0]
            centre = (REACH + cells[place, 1]) * span + REACH + cells[place, 0]
            flat[centre] = SELF
            for row in range(SIDE):
                first = centre + (REACH - row) * ahead - REACH * right
                for column in range(SIDE):
                    tile = flat[np.uint64(first + column * right)]  # unsigned, so not checked for wrap-around
                    for channel in range(3):
                        view[(row * SIDE + column) * 3 + channel] = PALETTE[tile, channel]
            flat[centre] = OTHER
