"""Keeping the emergency stops on disk, so that a restart neither lifts one nor reuses its number."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from hushfleet.robot.stops import MAX_AUTHORS, MAX_COUNTER, Stops, stop


class _Stored(BaseModel):
    version: Literal[1] = 1
    stops: tuple[Annotated[int, Field(ge=0, le=MAX_COUNTER)], ...] = Field(max_length=MAX_AUTHORS)


def load_stops(path: Path, author: int, wall_s: float) -> Stops:
    """A damaged file may have held a stop, so it counts as one."""
    try:
        return _Stored.model_validate_json(path.read_bytes()).stops
    except FileNotFoundError:
        return ()
    except ValueError:
        return stop((), author, wall_s)


def save_stops(path: Path, stops: Stops) -> None:
    """A power cut leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    with draft.open("w", encoding="utf-8") as file:
        file.write(_Stored(stops=stops).model_dump_json())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
