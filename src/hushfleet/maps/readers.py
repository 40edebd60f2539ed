"""One entry point for every kind of map."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hushfleet.errors import InputError
from hushfleet.files import read_text, read_yaml
from hushfleet.maps.grid import Grid
from hushfleet.maps.roadmap import Roadmap
from hushfleet.maps.text import WALLS, read_movingai_map, read_text_grid

DRAWN_CELL_SIZE = 1.0
SURVEYED_CELL_SIZE = 0.5  # room for a TurtleBot 4, which is 0.34 m across
MIN_CELL_SIZE, MAX_CELL_SIZE = 1e-6, 1e6  # positions are recorded as float32


def load_map(source: Any, cell_size: float | None = None) -> Roadmap:
    """Load a file (see docs/maps.md), an inline text grid, a `Grid` or a graph.

    `cell_size` is in metres. A `map_server` map is coarsened to it (0.5 unless given), and a drawn
    grid is scaled to it (1 unless given).
    """
    if cell_size is not None and not MIN_CELL_SIZE <= cell_size <= MAX_CELL_SIZE:
        raise InputError(
            f"cell_size: give a positive number of metres, from {MIN_CELL_SIZE:g} to {MAX_CELL_SIZE:g}, "
            f"not {cell_size:g}"
        )
    drawn_size = cell_size or DRAWN_CELL_SIZE
    if isinstance(source, Roadmap):
        return source
    if isinstance(source, Grid):
        return _join_cells(source, "map", cell_size)
    if isinstance(source, str) and ("\n" in source or set(source) <= set(WALLS + ".")):
        return _join_cells(read_text_grid(source, "map", drawn_size), "map")
    if isinstance(source, str | Path):
        return _load_file(Path(source), cell_size)
    return _join_nodes(source, "lane graph", drawn_size)


def is_map_server(path: Path) -> bool:
    """Open-RMF's graphs are YAML files too."""
    return path.suffix.lower() in (".yaml", ".yml") and "levels" not in read_yaml(path)


def _load_file(path: Path, cell_size: float | None) -> Roadmap:
    drawn_size = cell_size or DRAWN_CELL_SIZE
    match path.suffix.lower():
        case ".map":
            return _join_cells(read_movingai_map(path, drawn_size), path)
        case ".json" | ".geojson" | ".lif":
            from hushfleet.maps.route_graphs import read_json_graph

            return _join_nodes(read_json_graph(path), path, drawn_size)
        case ".yaml" | ".yml" if not is_map_server(path):
            from hushfleet.maps.route_graphs import read_rmf_graph

            return _join_nodes(read_rmf_graph(path, read_yaml(path)), path, drawn_size)
        case ".yaml" | ".yml":
            from hushfleet.maps.map_server import read_map_server

            grid = read_map_server(path)
            return _join_cells(grid, path, cell_size or max(SURVEYED_CELL_SIZE, grid.resolution))
        case ".graphml" | ".xml":
            from hushfleet.maps.lanes import read_graphml

            return read_graphml(path, drawn_size)
        case ".pgm" | ".png":
            raise InputError(f"{path}: an image has no scale; give the map_server YAML file that names it")
        case _:
            return _join_cells(read_text_grid(read_text(path), str(path), drawn_size), path)


def _join_nodes(graph: Any, source: str | Path, cell_size: float) -> Roadmap:
    from hushfleet.maps.lanes import roadmap_from_graph

    return roadmap_from_graph(graph, str(source), cell_size)


def _join_cells(grid: Grid, source: str | Path, coarsen_to: float | None = None) -> Roadmap:
    try:
        return replace(Roadmap.from_grid(grid.coarsened(coarsen_to) if coarsen_to else grid), walls=grid)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
