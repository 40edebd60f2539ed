"""The planner's answer."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hushfleet.planning.problem import Problem

Status = Literal["optimal", "feasible", "unsolvable", "budget"]
_HASH_FORMAT = b"hushfleet blueprint 1\n"


@dataclass(eq=False)
class Solution:
    """Where every robot is at every step, with robots in the order that the problem lists them.

    `unsolvable` means that no plan exists, and `budget` that none was found in the work allowed.
    Then `sum_of_costs` is None, `paths` is empty and `vertices` has no columns.
    """

    problem: Problem
    status: Status
    sum_of_costs: int | None
    lower_bound: int
    vertices: NDArray[np.int32]  # [robots, steps + 1]; a robot that has finished stays where it is
    work: int = 0
    delay_tolerance: int = 0
    horizon: int | None = None

    @property
    def solved(self) -> bool:
        return self.sum_of_costs is not None

    def at(self, step: int) -> NDArray[np.int32]:
        """Each robot's vertex at a step. After the plan's last step, robots stand still."""
        return self.vertices[:, min(step, self.vertices.shape[1] - 1)]

    @cached_property
    def routes(self) -> list[NDArray[np.int32]]:
        """Each robot's vertices, from step 0 to its last move."""
        if not self.solved:
            return []
        elsewhere = self.vertices != self.vertices[:, -1:]
        last_moves = (elsewhere * np.arange(1, elsewhere.shape[1] + 1)).max(axis=1)
        return [row[: last + 1] for row, last in zip(self.vertices, last_moves, strict=True)]

    @cached_property
    def paths(self) -> list[list[Any]]:
        """`routes` as places: `[x, y]` lists on a grid, labels on a lane graph."""
        return [self.problem.roadmap.places(route.tolist()) for route in self.routes]

    @cached_property
    def sha256(self) -> str:
        """A hash of the routes in canonical robot order."""
        digest = hashlib.sha256(_HASH_FORMAT)
        if self.solved:
            digest.update(np.array(self.vertices.shape, "<i4").tobytes())
            digest.update(self.vertices[self.problem.canonical_order()].astype("<i4").tobytes())
        return digest.hexdigest()

    def as_json(self) -> dict[str, Any]:
        keys = ("status", "sum_of_costs", "lower_bound", "work", "sha256", "paths")
        return {key: getattr(self, key) for key in keys}
