"""From a scenario's map, keep-out mask and base to its roadmap."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hushfleet import shipped
from hushfleet.config.base import Base
from hushfleet.errors import InputError
from hushfleet.maps import Grid, Roadmap, load_map
from hushfleet.maps.clearance import LaneSizes, fit_lanes, usual_stride
from hushfleet.maps.readers import is_map_server
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

if TYPE_CHECKING:
    from hushfleet.maps.keepout import Keepout

MAX_VERTICES = 2**16  # a vertex takes two bytes on the air
GRID_BODY, LANE_BODY = 0.7, 0.4  # without a `base`: a robot's width, as a share of one step's distance
DRIVING_SHARE = 0.7  # of a base's step; the rest is for turning
FITTED_STRIDE = 0.5  # metres, unless the robot needs more
TIGHT = 0.75  # of a margin: what a gap must leave each side. The pixels of a slanted door take the rest

_log = logging.getLogger(__name__)


class FloorPlan(NamedTuple):
    """All that a roadmap depends on."""

    source: str | Path
    roadmap: str | None
    keepout: Path | None
    cell_size: float | None
    base: Base | None

    def __hash__(self) -> int:
        return hash((self.source, self.keepout, self.cell_size))  # a base may hold lists

    @classmethod
    def of(cls, scenario: WarehouseScenario) -> FloorPlan:
        source = scenario.map if "\n" in scenario.map else shipped.locate("maps", scenario.map)
        keepout = Path(scenario.keepout) if scenario.keepout else None
        base = scenario.base
        if base and scenario.roadmap:  # the step follows from this roadmap, which need not be built twice
            base = base.model_copy(update={"step_s": Base().step_s})
        return cls(source, scenario.roadmap, keepout, scenario.cell_size, base)


def lane_sizes(base: Base, stride: float | None = None) -> LaneSizes:
    """For a roadmap that is fitted to a map."""
    radius, margin = base.radius, base.margin
    body, shortest = _body(base), _spacing(base)
    least = max(1.45 * body, 1.15 * shortest)  # so that a robot can follow another round a right angle
    if stride and stride < least:
        raise InputError(
            f"cell_size: lanes that are fitted for this robot need {least + 0.005:.2f} m or more"
        )
    stride = stride or max(FITTED_STRIDE, least)
    return LaneSizes(
        stride=stride,
        shortest=max(shortest, 0.7 * stride),
        longest=1.23 * stride,
        passing=body + margin,
        following=body,
        to_drive=base.half_width + TIGHT * margin,
        to_turn=radius + TIGHT * margin,
        usual=radius + 2 * margin,
        ample=radius + max(6 * margin, radius),
    )


def drawn_stride(base: Base) -> float:
    """The moves that a lane graph is cut into, unless `cell_size` is given."""
    return max(DRIVING_SHARE * base.step_s * base.max_speed, _spacing(base))


def build_roadmap(plan: FloorPlan) -> tuple[Roadmap, float]:
    """The roadmap, and a robot's width on it."""
    try:
        keepout = _read_keepout(plan.keepout) if plan.keepout else None
    except InputError as error:
        raise InputError(f"keepout: {error}") from None
    base, cell_size = plan.base, plan.cell_size
    if plan.roadmap == "fitted" and isinstance(plan.source, Path) and is_map_server(plan.source):
        return _fitted(plan.source, lane_sizes(base or Base(), cell_size), keepout), _body(base or Base())

    roadmap = load_map(plan.source, cell_size)
    if plan.roadmap == "fitted" and roadmap.grid:
        raise InputError(
            "roadmap: lanes are fitted to map_server maps, and this map is drawn; remove the key"
        )
    if grid := roadmap.grid:
        if keepout:
            roadmap = replace(Roadmap.from_grid(keepout.off_grid(grid)), walls=roadmap.walls)
        return roadmap, _body(base) if base else GRID_BODY * grid.resolution

    if base:
        body, spacing = _body(base), _spacing(base)
        stride = cell_size or drawn_stride(base)
    else:
        stride = cell_size or usual_stride(roadmap)
        body = spacing = LANE_BODY * (cell_size or min(stride, 1.0))
    if roadmap.has_positions:
        roadmap = fit_lanes(roadmap, stride, spacing, MAX_VERTICES)
    return keepout.off_lanes(roadmap, body) if keepout else roadmap, body


def turned_origin(walls: Grid | None) -> str | None:
    """Why poses from Nav2 would not be in this map's frame, if they would not."""
    if walls is None or abs(walls.origin[2]) < 1e-6:
        return None
    return (
        f"map: its `origin` has a yaw of {walls.origin[2]:g} rad, which map_server publishes but AMCL "
        "ignores, so a robot would not be where its pose says; set the yaw to 0, which changes none of "
        "AMCL's poses"
    )


def _fitted(path: Path, sizes: LaneSizes, keepout: Keepout | None) -> Roadmap:
    from hushfleet.maps.fitting import fit_roadmap
    from hushfleet.maps.map_server import read_map_server

    walls = read_map_server(path)
    allowed = keepout.off_grid(walls) if keepout else None
    try:
        roadmap, cut_off = fit_roadmap(walls, sizes, allowed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for part in cut_off:
        _log.warning(f"map: {part}")
    return roadmap


def _read_keepout(path: Path) -> Keepout:
    from hushfleet.maps.keepout import Keepout  # Pillow is slow to import

    return Keepout(path)


def _body(base: Base) -> float:
    return 2 * base.radius + base.margin


def _spacing(base: Base) -> float:
    return 2 * (base.radius + 2 * base.margin)
