"""The parts of a map that hold a robot but that its roadmap does not reach, and why."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from hushfleet.maps.clearance import LaneSizes
from hushfleet.maps.fitting.floods import FAR, narrowest_on_way, regions_of, unserved
from hushfleet.maps.fitting.free_space import FreeSpace, Point
from hushfleet.maps.grid import Grid
from hushfleet.maps.points import point_label

LEAST_AREA = 0.25  # square metres; real maps have scraps of floor inside shelves and outside walls
MOST_PARTS = 8


class CutOff(NamedTuple):
    area: float  # square metres in which the robot's centre could be
    point: tuple[float, float]
    reason: str

    def __str__(self) -> str:
        where = f"{point_label(self.point)} ({max(self.area, 0.1):.1f} m²)"
        return f"the floor round {where} is cut off: {self.reason}"


def cut_off_parts(
    space: FreeSpace, points: list[Point], sizes: LaneSizes, walls: Grid | None
) -> list[CutOff]:
    """The largest ones. `walls` is the map without its keep-out mask, if it has one."""
    regions = regions_of(space, points)
    parts, count = ndimage.label(unserved(space, regions), np.ones((3, 3)))
    areas = np.bincount(parts.ravel(), minlength=count + 1)[1:] * (space.block * space.unit) ** 2
    # An aisle that is barely wider than the robot has next to no area.
    aisles = np.unique(parts[(regions.distance > 3 * regions.stride) & (regions.distance < FAR)])
    notable = (areas >= LEAST_AREA) | np.isin(np.arange(count) + 1, aisles)
    largest = [part for part in np.argsort(-areas, kind="stable") if notable[part]][:MOST_PARTS]
    goal = regions.distance == 0
    unmasked = FreeSpace(walls, sizes) if walls and largest else None
    found = []
    for part in largest:
        inside = parts == part + 1
        spots = space.spots[inside & (space.spot_room == space.spot_room[inside].max())]
        x, y = spots[np.argmin(((spots - spots.mean(axis=0)) ** 2).sum(axis=1))].tolist()
        room, *where = narrowest_on_way(space.room, x, y, goal, space.block)
        gap = f"{2 * math.sqrt(room) * space.unit:.2f} m wide at {point_label(space.metres(np.array(where)))}"
        if room >= space.limits.to_drive:
            reason = (
                f"the way in, {gap}, is too narrow or winding for lanes of {sizes.shortest:.2f} to "
                f"{sizes.longest:.2f} m with {2 * sizes.to_turn:.2f} m at their ends to turn in"
            )
        elif unmasked and (
            narrowest_on_way(unmasked.room, x, y, goal, space.block)[0] >= space.limits.to_drive
        ):
            reason = "the keep-out mask closes every way in"
        elif room:
            reason = f"the widest way in is {gap}, and the robot needs {2 * sizes.to_drive:.2f} m"
        else:
            reason = "walls or unknown space close every way in"
        east, north = space.metres((x, y)).tolist()
        found.append(CutOff(float(areas[part]), (east, north), reason))
    return found
