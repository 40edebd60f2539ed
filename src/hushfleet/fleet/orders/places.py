"""From the places that users name to vertices, and back."""

from contextlib import suppress
from typing import Any

import numpy as np

from hushfleet.config.settings import suggestion
from hushfleet.errors import InputError
from hushfleet.maps.points import POINT_FORMS, as_cell, as_point
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

FORMS = "give a name from `places`, a cell as `3,4`, a node's label, or a point in metres as `1.5m,2m`"


class Places:
    """A place is a name, a cell `[x, y]`, a node's label, or a point `{x: 1.5, y: 2}` in metres.

    As text, a cell is `3,4` and a point is `1.5m,2m`.
    """

    def __init__(self, scenario: WarehouseScenario) -> None:
        self._floor = floor_of(scenario)
        self._roadmap = self._floor.roadmap
        self.named: dict[str, int] = {}  # no name is defined by another
        self._names: dict[int, str] = {}
        self.named = {name.lower(): self._at(f"places.{name}", at) for name, at in scenario.places.items()}
        self._names = {vertex: name for name, vertex in reversed(self.named.items())}
        self.parking = sorted({self._at("parking", place) for place in scenario.parking})
        self.charging = sorted({self._at("charging", place) for place in scenario.charging})

    def vertex(self, place: Any) -> int:
        """Refuses a place that is unknown, or that robots could not reach and leave again."""
        vertex = self._find(self._parsed(place))
        if vertex in self._floor.outskirts:
            raise InputError(
                f"{self.name(vertex)} is cut off from the main part of the map, so no robot can serve it"
            )
        return vertex

    def area(self, corner: Any, opposite: Any) -> tuple[int, ...]:
        """The vertices of the rectangle between two places. These may be on walls."""
        low, high = np.sort([self._point(self._parsed(each)) for each in (corner, opposite)], axis=0)
        inside = ((self._roadmap.xy >= low - 1e-6) & (self._roadmap.xy <= high + 1e-6)).all(axis=1)
        if not inside.any():
            raise InputError("the area holds no place that robots use; give two opposite corners of it")
        return tuple(np.flatnonzero(inside).tolist())

    def name(self, vertex: int) -> str:
        """Text that `vertex` takes."""
        if name := self._names.get(vertex):
            return name
        place = self._roadmap.places([vertex])[0]
        return ",".join(map(str, place)) if self._roadmap.labels is None else str(place)

    def _at(self, key: str, place: Any) -> int:
        try:
            return self.vertex(place)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None

    def _parsed(self, place: Any) -> Any:
        """A vertex's number if it is a name or a label, or else a cell as a list, or a point as a tuple."""
        if isinstance(place, str | int) and str(place).strip().lower() in self.named:
            return self.named[str(place).strip().lower()]
        if self._roadmap.labels is not None and not as_point(place):
            with suppress(InputError):
                return self._roadmap.vertex(place)
        if point := as_point(place):
            return point
        if self._roadmap.labels is None and (cell := as_cell(place)) and all(0 <= n < 2**31 for n in cell):
            return cell
        named = self.named and isinstance(place, str)
        forms = f"give a name from `places`, or a point as {POINT_FORMS}" if self._roadmap.fitted else FORMS
        mend = suggestion(place[:60], list(self.named)[:50]) if named else forms
        raise InputError(f"there is no place `{str(place)[:60]}`; {mend}")

    def _find(self, place: Any) -> int:
        if isinstance(place, tuple):
            place = {"x": place[0], "y": place[1]}
        return place if isinstance(place, int) else self._roadmap.vertex(place)

    def _point(self, place: Any) -> np.ndarray:
        if isinstance(place, int):
            return self._roadmap.xy[place]
        if isinstance(place, list):
            assert self._roadmap.grid is not None
            return self._roadmap.grid.to_metres(np.array([place]))[0]
        if not self._roadmap.has_positions:
            raise InputError("this lane graph has no positions in metres; name a node instead of a point")
        return np.array(place)
