"""Maps drawn with characters: text grids and MovingAI `.map` files."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError
from hushfleet.files import read_text
from hushfleet.maps.grid import Grid

WALLS = "#@"
MAX_CELLS = 2**24
_MOVINGAI_FREE = ".GSE"  # the League of Robot Runners marks its stations `S` and `E`
_MOVINGAI_WALLS = "@OTW"
_KIVA_HEADER = re.compile(r"\s*\d+,\d+(\s+\d+){3}\s")
_MOVINGAI_HEADER = re.compile(
    r"\s*type\s+\w+\s+(?P<sizes>(?:(?:height|width)\s+\d{1,9}\s+){2})map\b", re.IGNORECASE
)


def parse_characters(text: str, source: str = "map") -> NDArray[np.str_]:
    """The characters of a text grid, `[height, width]`. Blank lines and space around rows are dropped."""
    rows = [row for line in text.splitlines() if (row := line.strip())]
    if not rows:
        raise InputError(f"{source}: the grid has no rows; draw it with `.` for floor and `#` for walls")
    if len(rows) * len(rows[0]) > MAX_CELLS:
        raise InputError(f"{source}: the grid is larger than the limit of {MAX_CELLS:,} cells")
    for y, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{source}: row {y} has {len(row)} cells but row 0 has {len(rows[0])}; "
                "the grid is truncated or its rows need the same length"
            )
    return np.array(rows).view("U1").reshape(len(rows), -1)


def grid_from_characters(characters: NDArray[np.str_], cell_size: float = 1.0) -> Grid:
    """`#` and `@` are walls. Everything else is floor, since worlds mark their features with letters."""
    return Grid(~np.isin(characters, list(WALLS)), cell_size)


def read_text_grid(text: str, source: str, cell_size: float) -> Grid:
    characters = parse_characters(text, source)
    _refuse_strangers(
        characters,
        np.isin(characters, list(WALLS + ".")) | np.char.isalnum(characters),
        f"{source}: use `#` or `@` for walls and `.`, letters or digits for floor",
    )
    return grid_from_characters(characters, cell_size)


def read_movingai_map(path: Path, cell_size: float) -> Grid:
    text = read_text(path)
    if _KIVA_HEADER.match(text):
        raise InputError(
            f"{path}: this is a Kiva map; delete its first four lines and save it as a `.txt` grid"
        )
    header = _MOVINGAI_HEADER.match(text)
    words = header["sizes"].lower().split() if header else []
    sizes = dict(zip(words[::2], map(int, words[1::2]), strict=True))
    if header is None or len(sizes) != 2:
        raise InputError(
            f"{path}: truncated or not a MovingAI map, which starts with the lines "
            "`type octile`, `height H`, `width W` and `map`"
        )
    characters = parse_characters(text[header.end() :].upper(), str(path))
    if characters.shape != (sizes["height"], sizes["width"]):
        raise InputError(
            f"{path}: the header promises {sizes['height']} rows of {sizes['width']} cells but there are "
            f"{characters.shape[0]} of {characters.shape[1]}; the file is truncated or its header is wrong"
        )
    free = np.isin(characters, list(_MOVINGAI_FREE))
    _refuse_strangers(
        characters,
        free | np.isin(characters, list(_MOVINGAI_WALLS + WALLS)),
        f"{path}: use one of `{_MOVINGAI_FREE}` for floor and one of `{_MOVINGAI_WALLS}` for walls",
    )
    return Grid(free, cell_size)


def _refuse_strangers(characters: NDArray[np.str_], known: NDArray[np.bool_], mend: str) -> None:
    if not known.all():
        y, x = np.argwhere(~known)[0]
        raise InputError(f"{mend}, not {str(characters[y, x])!r} as at ({x}, {y})")
