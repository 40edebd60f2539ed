"""From the places that users name to vertices, and back."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from hushfleet.config.settings import suggestion
from hushfleet.errors import InputError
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
        if self._roadmap.labels is not None and not isinstance(place, dict):
            with suppress(InputError):
                return self._roadmap.vertex(place)
        with suppress(ValueError, TypeError, OverflowError, KeyError):
            if isinstance(place, str):
                x, y = (word.strip() for word in place.lower().strip("[]() ").split(","))
                in_metres = x.endswith("m") or y.endswith("m")
                place = (
                    {"x": x.removesuffix("m"), "y": y.removesuffix("m")} if in_metres else [int(x), int(y)]
                )
            if isinstance(place, dict):
                lower = {str(key).lower(): float(value) for key, value in place.items()}
                if len(lower) == 2 and math.isfinite(lower["x"] + lower["y"]):
                    return lower["x"], lower["y"]
            elif (
                self._roadmap.labels is None
                and len(place) == 2
                and all(0 <= int(n) == n < 2**31 for n in place)
            ):
                return [int(number) for number in place]
        named = self.named and isinstance(place, str)
        mend = suggestion(place[:60], list(self.named)[:50]) if named else FORMS
        raise InputError(f"there is no place `{str(place)[:60]}`; {mend}")

    def _find(self, place: Any) -> int:
        if not isinstance(place, tuple):
            return place if isinstance(place, int) else self._roadmap.vertex(place)
        point = self._point(place)
        vertex = self._roadmap.nearest(tuple(np.clip(point, -1e9, 1e9)))
        away = math.dist(self._roadmap.xy[vertex], point)
        if away > 0.75 * float(self._roadmap.lane_lengths().max(initial=0)):
            raise InputError(
                f"the point ({place[0]:g} m, {place[1]:g} m) is {away:.3g} m from {self.name(vertex)}, "
                "the nearest place that robots can use; choose a point on the free floor"
            )
        return vertex

    def _point(self, place: Any) -> np.ndarray:
        if isinstance(place, int):
            return self._roadmap.xy[place]
        if isinstance(place, list):
            assert self._roadmap.grid is not None
            return self._roadmap.grid.to_metres(np.array([place]))[0]
        if not self._roadmap.has_positions:
            raise InputError("this lane graph has no positions in metres; name a node instead of a point")
        return np.array(place)
