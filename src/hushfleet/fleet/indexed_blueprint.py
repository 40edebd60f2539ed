"""A blueprint as a robot consults it. No look-up takes longer in a larger fleet."""

from weakref import WeakValueDictionary

from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.facts import Place
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Blueprint, Knowledge


class IndexedBlueprint:
    def __init__(self, knowledge: Knowledge, blueprint: Blueprint) -> None:
        self.start = blueprint.step
        self.vertices = blueprint.vertices.reshape(-1, blueprint.robots)  # [time, robots]
        self.goal_numbers = blueprint.goal_numbers.reshape(-1, blueprint.robots)
        self.closed = set(knowledge.closed.tolist())
        self.short_id = blueprint.short_id
        self._last_row = len(self.vertices) - 1
        self._occupants: dict[int, dict[int, int]] = {}

    @classmethod
    def of(cls, knowledge: Knowledge, blueprint: Blueprint) -> IndexedBlueprint:
        """Robots in one process share the index of one blueprint."""
        key = blueprint.sha256, blueprint.robots
        if (indexed := _INDEXED.get(key)) is None:
            indexed = _INDEXED[key] = cls(knowledge, blueprint)
        return indexed

    def row(self, step: int) -> int:
        row = step - self.start
        return 0 if row < 0 else self._last_row if row > self._last_row else row

    def is_stale(self, step: int, checkpoints: Checkpoints) -> bool:
        """Whether to replan with no news. A one-shot blueprint that reaches every goal is kept to its end."""
        return (
            checkpoints.may_renew(step)
            and checkpoints.next_renewal(step) - self.start > checkpoints.refresh
            and self.start + self._last_row - step <= checkpoints.horizon
        )

    def place(self, step: int, robot: int) -> Place:
        row = self.row(step)
        return self.vertices.item(row, robot), self.goal_numbers.item(row, robot)

    def path(self, robot: int) -> list[Place]:
        return list(zip(self.vertices[:, robot].tolist(), self.goal_numbers[:, robot].tolist(), strict=True))

    def occupants(self, step: int) -> dict[int, int]:
        """Robots by vertex."""
        if (found := self._occupants.get(row := self.row(step))) is None:
            vertices = enumerate(self.vertices[row].tolist())
            found = self._occupants[row] = {
                vertex: robot for robot, vertex in vertices if vertex != NO_VERTEX
            }
        return found

    def strangers(self, step: int, robots: dict[int, int]) -> list[int]:
        """Of robots in sight, those that the blueprint does not have there, giving that signal."""
        now, after = self.occupants(step), self.occupants(step + 1)
        return [
            vertex
            for vertex, target in robots.items()
            if now.get(vertex, -1) != after.get(vertex if target == NO_VERTEX else target)
        ]

    def expects_another(self, robot: int, vertex: int, step: int) -> bool:
        """Whether a teammate is due on a vertex within a step of this one."""
        return any(self.occupants(when).get(vertex, robot) != robot for when in (step - 1, step, step + 1))


_INDEXED: WeakValueDictionary[tuple[str, int], IndexedBlueprint] = WeakValueDictionary()
