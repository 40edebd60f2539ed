"""MovingAI `.scen` files: one robot's start and goal on each line."""

import re
from pathlib import Path, PureWindowsPath

from hushfleet.errors import InputError
from hushfleet.files import read_text
from hushfleet.maps import Roadmap, load_map
from hushfleet.planning.problem import MAX_ROBOTS, Problem

_COLUMNS = "bucket, map, width, height, start x, start y, goal x, goal y, length"
_ROW = re.compile(r"\d+ (?P<map>.+?)(?P<numbers>(?: -?\d{1,9}){6}) \d[\d.,eE+-]*")


def read_movingai(
    map_path: str | Path,
    scen_path: str | Path,
    agents: int | None = None,
    *,
    anonymous: bool = False,
    cell_size: float | None = None,
) -> Problem:
    """The first `agents` robots of a scenario file, or all of them. The map may be any kind of grid."""
    map_path, scen_path = Path(map_path), Path(scen_path)
    roadmap = load_map(map_path, cell_size)
    lines = [
        (number, " ".join(words))
        for number, line in enumerate(read_text(scen_path).splitlines(), start=1)
        if (words := line.split()) and words[0].lower() != "version"
    ]
    if not lines:
        raise InputError(f"{scen_path}: holds no agents; each line needs {_COLUMNS}")
    agents = len(lines) if agents is None else agents
    if not 0 < agents <= min(len(lines), MAX_ROBOTS):
        raise InputError(
            f"{scen_path}: asked for {agents} agents but the file holds {len(lines)}; "
            f"ask for 1 to {min(len(lines), MAX_ROBOTS)}"
        )
    # The last line is read too, since that is where a cut-off file shows.
    rows = [
        _read_row(line, f"{scen_path}, line {number}", map_path, roadmap)
        for number, line in [*lines[:agents], lines[-1]]
    ]
    starts, goals = zip(*rows[:agents], strict=True)
    return Problem.from_places(roadmap, starts, goals, anonymous=anonymous, source=str(scen_path))


def _read_row(line: str, where: str, map_path: Path, roadmap: Roadmap) -> tuple[list[int], list[int]]:
    row = _ROW.fullmatch(line)
    if row is None:
        raise InputError(f"{where}: truncated or malformed; a line needs {_COLUMNS}")
    if roadmap.grid is None:
        raise InputError(f"{where}: a .scen file holds cells, but {map_path} is a lane graph")
    width, height, *ends = map(int, row["numbers"].split())
    same_name = PureWindowsPath(row["map"]).stem.casefold() == map_path.stem.casefold()
    if not same_name or (width, height) != (roadmap.grid.width, roadmap.grid.height):
        raise InputError(
            f"{where}: the scenario is for another map, {row['map']} ({width}x{height}), not {map_path.name} "
            f"({roadmap.grid.width}x{roadmap.grid.height}); give that map, under that name"
        )
    return ends[:2], ends[2:]
