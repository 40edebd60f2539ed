"""Grids and lane graphs, and their readers."""

from hushfleet.maps.grid import Grid
from hushfleet.maps.readers import load_map
from hushfleet.maps.roadmap import COMPASS, EAST, NO_VERTEX, NORTH, SOUTH, WEST, Roadmap
from hushfleet.maps.text import grid_from_characters, parse_characters

__all__ = [
    "COMPASS",
    "EAST",
    "NORTH",
    "NO_VERTEX",
    "SOUTH",
    "WEST",
    "Grid",
    "Roadmap",
    "grid_from_characters",
    "load_map",
    "parse_characters",
]
