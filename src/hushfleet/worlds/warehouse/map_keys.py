"""The keys that say how a warehouse's map becomes its roadmap."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from hushfleet import shipped
from hushfleet.config.scenario import Word
from hushfleet.config.settings import Settings
from hushfleet.maps.points import as_cell

_PLACE_KEYS = {"starts", "goals", "stations", "places", "parking", "charging", "orders", "perturbations"}
_STORED_KEYS = {"version", "cell_size", "episode_steps", "stations"}


class MapKeys(Settings):
    roadmap: Annotated[Literal["fitted", "grid"], Word] | None = None  # of a map_server map; see below
    keepout: str | None = None  # the YAML file of a Nav2 keep-out mask

    @model_validator(mode="after")
    def _roadmap_is_settled(self) -> Self:
        """Here, because robots are not told the perturbations, which may be all that names a cell."""
        source = getattr(self, "map", "")
        is_yaml = "\n" not in source and shipped.locate("maps", source).suffix.lower() in (".yaml", ".yml")
        if self.roadmap is None and is_yaml:
            # Scenarios that were stored before this key existed spell out all the others.
            stored = self.model_fields_set >= _STORED_KEYS and "roadmap" not in self.model_fields_set
            sized = stored or getattr(self, "cell_size", None)
            has_cells = any(_cells(self.model_dump(include=_PLACE_KEYS, warnings=False)))
            object.__setattr__(self, "roadmap", "grid" if sized or has_cells else "fitted")
        return self


def _cells(value: Any) -> Iterator[list[int]]:
    if cell := as_cell(value):
        yield cell
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _cells(part)
