"""ROS `map_server` maps: a YAML file and the image that it names."""

import math
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hushfleet.errors import InputError
from hushfleet.files import read_yaml, require_regular_file
from hushfleet.maps.grid import Grid

MAX_PIXELS = 2**26
# Map savers write this grey for unknown space, and the common `free_thresh: 0.25` would read it as free.
UNKNOWN_GREY = 205
OCCUPIED, UNKNOWN = 100, -1
_MODES = ("trinary", "scale", "raw")
_YAML_1_1_TRUTHS = {"y": 1, "yes": 1, "on": 1, "n": 0, "no": 0, "off": 0}  # which map_server accepts


def read_map_server(path: Path) -> Grid:
    """The map at its own resolution. Only space that is known to be free counts as free."""
    return read_occupancy(path)[1]


def read_occupancy(path: Path) -> tuple[NDArray[np.int8], Grid]:
    """Also each pixel as map_server publishes it: from 0 to OCCUPIED, or UNKNOWN."""
    settings = read_yaml(path)
    for key in ("image", "resolution", "origin", "free_thresh", "occupied_thresh"):
        if settings.get(key) is None:
            raise InputError(f"{path}: the key `{key}` is missing; a map_server map needs it")
    resolution = _number(settings["resolution"], path, "resolution", 1e-6, 1e6)
    if not isinstance(settings["origin"], list) or len(settings["origin"]) != 3:
        raise InputError(f"{path}: `origin` must be [x, y, yaw]")
    x, y, yaw = (_number(part, path, "origin", -1e9, 1e9) for part in settings["origin"])
    occupied_above = _number(settings["occupied_thresh"], path, "occupied_thresh", 0, 1)
    free_below = _number(settings["free_thresh"], path, "free_thresh", 0, occupied_above)
    negate = settings.get("negate", 0)
    negate = _number(_YAML_1_1_TRUTHS.get(str(negate).lower(), negate), path, "negate", 0, 1)
    mode = str(settings.get("mode") or "trinary").lower()
    if mode not in _MODES:
        raise InputError(f"{path}: `mode` is {mode!r}; use one of {', '.join(_MODES)}")

    grey, opaque = _read_image(path.parent / str(settings["image"]), path)
    values = np.full(256, UNKNOWN, np.int8)
    if mode == "raw":
        values[: OCCUPIED + 1] = np.arange(OCCUPIED + 1)
        is_free = values == 0
    else:
        # In float32, as map_server has it, since a shade may lie exactly on a threshold.
        shades = np.arange(256, dtype=np.float32) / 255
        shades = shades if negate else 1 - shades
        if mode == "scale":
            values[:] = np.interp(shades, [free_below, occupied_above], [0, OCCUPIED]).round()
        is_free = shades <= np.float32(free_below)
        values[shades >= np.float32(occupied_above)], values[is_free] = OCCUPIED, 0
        is_free[UNKNOWN_GREY] &= mode != "trinary"
    grid = Grid(is_free[grey] & opaque, resolution, (x, y, yaw))
    return np.where(opaque, values[grey], np.int8(UNKNOWN)), grid


def _number(value: Any, path: Path, key: str, low: float, high: float) -> float:
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if not low <= number <= high:
        raise InputError(f"{path}: `{key}` is {value!r}; it must be a number from {low:g} to {high:g}")
    return number


def _read_image(path: Path, named_by: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Each pixel's mean of red, green and blue, and whether it is opaque."""
    try:
        require_regular_file(path)
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"larger than the limit of {MAX_PIXELS:,} pixels")
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
                grey = (np.asarray(image) >> 8).astype(np.uint8)
                return grey, np.ones(grey.shape, np.bool_)
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        beside = named_by.parent / PureWindowsPath(path).name
        if isinstance(error, FileNotFoundError) and beside.is_file():
            cause = (
                f"{cause}, but a {beside.name} lies beside the YAML; if it is the one, write that name alone"
            )
        raise InputError(f"{named_by}: `image` must name a whole PGM or PNG file; {path}: {cause}") from None
    return (pixels[..., :3].sum(axis=2, dtype=np.uint16) // 3).astype(np.uint8), pixels[..., 3] == 255
