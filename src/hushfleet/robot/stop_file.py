"""Keeping the emergency stops on disk, so that a restart neither lifts one nor reuses its number."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from hushfleet.errors import InputError
from hushfleet.files import replace_file
from hushfleet.robot.stops import MAX_AUTHORS, MAX_COUNTER, Stops, stop

Author = Annotated[int, Field(ge=0, lt=MAX_AUTHORS)]
Counter = Annotated[int, Field(ge=0, le=MAX_COUNTER)]


def _by_author(stops: Any) -> Any:
    """Version 1 has a list."""
    return dict(enumerate(stops)) if isinstance(stops, list) else stops


class _Stored(BaseModel):
    version: Literal[1, 2] = 2
    stops: Annotated[dict[Author, Counter], BeforeValidator(_by_author)]


def load_stops(path: Path, author: int, wall_s: float) -> Stops:
    """A damaged file may have held a stop, so it counts as one."""
    try:
        stored = _Stored.model_validate_json(path.read_bytes()).stops
        return {each: counter for each, counter in stored.items() if counter}
    except FileNotFoundError:
        return {}
    except ValueError:
        return stop({}, author, wall_s)


def save_stops(path: Path, stops: Stops) -> None:
    """The folder is flushed too, or a power cut could bring the old file back."""
    replace_file(path, _Stored(stops=dict(stops)).model_dump_json().encode())
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


class StopFile:
    """One member's. Opening it shows that it can be written."""

    def __init__(self, path: Path, author: int, wall_s: float) -> None:
        self._path = path
        try:
            self.stops = load_stops(path, author, wall_s)
            save_stops(path, self.stops)
        except OSError as error:
            raise InputError(
                f"cannot keep emergency stops in {path}: {error.strerror}; "
                "give --state, or set XDG_STATE_HOME to, a folder that can be written"
            ) from None

    def keep(self, stops: Stops) -> None:
        if stops != self.stops:
            save_stops(self._path, stops)
            self.stops = stops
