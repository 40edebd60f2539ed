"""Where a lane graph's nodes are, and whether that is in metres."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError

MAX_METRES = 1e9
LEAST_SPAN_M = 0.05  # a site of 5 km spans no more degrees than this
_PAIRS = (("x", "y"), ("lon", "lat"), ("longitude", "latitude"))
_POINTS = ("pos", "position", "coords", "coordinates")
_DRAWING_KEYS = ({"shape_type"}, {"size", "r", "g", "b"})  # what yEd and Gephi add


def positions_of(nodes: dict[Any, dict[str, Any]], source: str) -> NDArray[np.float64] | None:
    """From each node's attributes, with keys in lower case. None if no node has a position."""
    keys = {*_POINTS, *(key for pair in _PAIRS for key in pair)}
    if not any(keys & node.keys() for node in nodes.values()):
        return None
    xy = np.empty((len(nodes), 2))
    for vertex, (label, node) in enumerate(nodes.items()):
        try:
            xy[vertex] = np.asarray_chkfinite(_point(node))
        except StopIteration, TypeError, ValueError, OverflowError:
            raise InputError(
                f"{source}: node {label!r} has no position; give every node numbers `x` and `y`"
            ) from None
        if abs(xy[vertex]).max() > MAX_METRES:
            raise InputError(
                f"{source}: node {label!r} is over {MAX_METRES:g} m out; give `x` and `y` in metres"
            )
    return xy


def other_unit(nodes: list[dict[str, Any]], xy: NDArray[np.float64], crs: str, stride: float) -> str | None:
    """`pixels` or `degrees`, if the positions are in those."""
    if any(keys <= node.keys() for node in nodes for keys in _DRAWING_KEYS):
        return "pixels"
    by_name = any("x" not in node and node.keys() & {"lat", "latitude"} for node in nodes)
    tiny = 0 < np.ptp(xy, axis=0).max() < min(LEAST_SPAN_M, stride / 2)
    return "degrees" if by_name or tiny or "4326" in crs else None


def ring(count: int, spacing: float) -> NDArray[np.float64]:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * spacing * count / (2 * np.pi)


def _point(node: dict[str, Any]) -> list[float]:
    given = [node[key] for key in _POINTS if key in node]
    given += [(node[x], node[y]) for x, y in _PAIRS if x in node and y in node]
    point = next(iter(given))
    x, y = re.split(r"\s*[,;\s]\s*", point.strip("()[]! ")) if isinstance(point, str) else point
    return [float(x), float(y)]
