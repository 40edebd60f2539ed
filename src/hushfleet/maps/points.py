"""Points in metres and cells, as users write and read them."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

POINT_FORMS = "`{x: 1.5, y: 2}` or `1.5m,2m`"


def point_label(point: Iterable[float]) -> str:
    """To a centimetre, in a form that `as_point` reads."""
    return ",".join(f"{metres:z.2f}".rstrip("0").rstrip(".") + "m" for metres in point)


def as_point(place: Any) -> tuple[float, float] | None:
    """None if the place is not written as a point."""
    with suppress(ValueError, TypeError, OverflowError, KeyError):
        if isinstance(place, list | tuple) and all(isinstance(word, str) for word in place):
            place = ",".join(place)  # YAML reads `[1.5m, 2m]` as two words
        if isinstance(place, str):
            x, y = (word.strip() for word in place.lower().strip("[]() ").split(","))
            if x.endswith("m") or y.endswith("m"):
                place = {"x": x.removesuffix("m"), "y": y.removesuffix("m")}
        if isinstance(place, dict):
            lower = {str(key).lower(): float(value) for key, value in place.items()}
            if len(lower) == 2 and math.isfinite(lower["x"] + lower["y"]):
                return lower["x"], lower["y"]
    return None


def as_cell(place: Any) -> list[int] | None:
    """None if the place is not written as a cell: `[3, 4]` or `3,4`."""
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(place, str):
            place = [int(word) for word in place.strip("[]() ").split(",")]
        if isinstance(place, list | tuple) and len(place) == 2 and all(int(n) == n for n in place):
            return [int(number) for number in place]
    return None
