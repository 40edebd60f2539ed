"""A change to a world, as a scenario or the ROS service states it."""

from typing import Literal

from pydantic import Field

from hushfleet.settings import Settings


class Perturbation(Settings):
    kind: Literal["wall", "open"]
    cells: list[tuple[int, int]] = Field(default_factory=list)
    step: int = Field(0, ge=0)
