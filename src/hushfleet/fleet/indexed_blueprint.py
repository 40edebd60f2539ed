"""A blueprint as a robot consults it."""

from typing import NamedTuple

import numpy as np

from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.facts import Place
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Blueprint, Knowledge


class IndexedBlueprint(NamedTuple):
    """A blueprint, laid out for look-up."""

    start: int
    vertices: np.ndarray  # [time, robots]
    goal_numbers: np.ndarray
    closed: set[int]
    short_id: int

    @classmethod
    def of(cls, knowledge: Knowledge, blueprint: Blueprint) -> IndexedBlueprint:
        shape = (-1, blueprint.robots)
        vertices, numbers = blueprint.vertices.reshape(shape), blueprint.goal_numbers.reshape(shape)
        return cls(blueprint.step, vertices, numbers, set(knowledge.closed.tolist()), blueprint.short_id)

    @property
    def digest(self) -> int:
        return self.short_id % 2**16

    def row(self, step: int) -> int:
        return min(max(step - self.start, 0), len(self.vertices) - 1)

    def is_stale(self, step: int, checkpoints: Checkpoints) -> bool:
        """Whether to replan with no news. A one-shot blueprint that reaches every goal is kept to its end."""
        return (
            step % checkpoints.refresh == 0
            and self.start + len(self.vertices) - 1 - step <= checkpoints.horizon
        )

    def place(self, step: int, robot: int) -> Place:
        row = self.row(step)
        return self.vertices.item(row, robot), self.goal_numbers.item(row, robot)

    def strangers(self, step: int, robots: dict[int, int]) -> list[int]:
        """Of robots in sight, those that the blueprint does not have there, giving that signal."""
        now, after = self.vertices[self.row(step)].tolist(), self.vertices[self.row(step + 1)]
        return [
            vertex
            for vertex, target in robots.items()
            if vertex not in now
            or after.item(now.index(vertex)) != (vertex if target == NO_VERTEX else target)
        ]

    def expects_another(self, robot: int, vertex: int, step: int) -> bool:
        """Whether a teammate is due on a vertex within a step of this one."""
        teammates = np.nonzero(self.vertices[self.row(step - 1) : self.row(step + 1) + 1] == vertex)[1]
        return any(other != robot for other in teammates.tolist())
