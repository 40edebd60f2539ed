"""What a team asks of the planner."""

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import Any

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import Roadmap

MAX_ROBOTS = 10_000


class Problem:
    """Robots' starts and goals, as vertices of a roadmap.

    Each entry of `goals` is a vertex, or a sequence of vertices to visit in order. A robot stays at its
    last goal. With `anonymous`, any robot may take any one goal. With `names`, the plan does not depend
    on the order in which robots are listed. `source` is the file that refusals name.
    """

    __slots__ = ("anonymous", "goals", "names", "roadmap", "source", "starts")

    def __init__(
        self,
        roadmap: Roadmap,
        starts: Iterable[int],
        goals: Iterable[Any],
        *,
        names: Sequence[str] | None = None,
        anonymous: bool = False,
        source: str = "",
    ) -> None:
        self.roadmap = roadmap
        self.names = None if names is None else tuple(names)
        self.anonymous = anonymous
        self.source = source
        try:
            self.starts: list[int] = [index(start) for start in _plain(starts)]
            self.goals: list[list[int]] = [
                [index(goal) for goal in entry] if hasattr(entry, "__iter__") else [index(entry)]
                for entry in _plain(goals)
            ]
        except TypeError:
            raise self.refusal("starts and goals are vertex numbers; for cells, use from_places") from None
        self._check_counts()
        self._check_vertices()
        self.refuse_shared(self.starts, "start")

    @classmethod
    def from_places(
        cls,
        roadmap: Roadmap,
        starts: Sequence[Any] | Mapping[str, Any],
        goals: Sequence[Any] | Mapping[str, Any],
        *,
        sequences: bool = False,
        anonymous: bool = False,
        source: str = "",
    ) -> Problem:
        """The same from cells `(x, y)` or node labels. Mappings name the robots.

        With `sequences`, each entry of `goals` is a list of places.
        """
        prefix = f"{source}: " if source else ""
        names = list(starts) if isinstance(starts, Mapping) else None
        if isinstance(goals, Mapping):
            if set(goals) != set(names or ()):
                raise InputError(f"{prefix}starts and goals must name the same robots")
            goals = [goals[name] for name in names or ()]

        def vertex(place: Any, role: str, robot: int) -> int:
            try:
                return roadmap.vertex(place)
            except InputError as error:
                name = names[robot] if names and robot < len(names) else robot
                raise InputError(f"{prefix}robot {name}'s {role} {error}") from None

        listed = starts.values() if isinstance(starts, Mapping) else starts
        return cls(
            roadmap,
            [vertex(place, "start", robot) for robot, place in enumerate(listed)],
            [
                [vertex(place, "goal", robot) for place in (entry if sequences else [entry])]
                for robot, entry in enumerate(goals)
            ],
            names=names,
            anonymous=anonymous,
            source=source,
        )

    def __len__(self) -> int:
        return len(self.starts)

    def canonical_order(self) -> list[int]:
        """The robots by name, or as listed if they have no names."""
        robots = range(len(self.starts))
        return list(robots) if self.names is None else sorted(robots, key=self.names.__getitem__)

    def name(self, robot: int) -> str:
        return str(robot if self.names is None else self.names[robot])

    def describe(self, vertex: int) -> str:
        place = self.roadmap.places([vertex])[0]
        return repr(tuple(place) if isinstance(place, list) else place)

    def refusal(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}" if self.source else message)

    def refuse_shared(self, vertices: list[int], role: str) -> None:
        if len(set(vertices)) == len(vertices):
            return
        owners: dict[int, int] = {}
        for robot, vertex in enumerate(vertices):
            if owners.setdefault(vertex, robot) != robot:
                raise self.refusal(
                    f"robots {self.name(owners[vertex])} and {self.name(robot)} share the {role} "
                    f"{self.describe(vertex)}; give each its own"
                )

    def _check_counts(self) -> None:
        robots = len(self.starts)
        if not 0 < robots <= MAX_ROBOTS:
            raise self.refusal(f"{robots:,} robots; a problem has between 1 and {MAX_ROBOTS:,}")
        if len(self.goals) != robots or not all(self.goals):
            raise self.refusal(f"{robots} starts but {sum(map(bool, self.goals))} goals; give each robot one")
        if self.names is not None and not len(self.names) == len(set(self.names)) == robots:
            raise self.refusal(f"give each of the {robots} robots a name of its own")
        if self.anonymous and any(len(sequence) > 1 for sequence in self.goals):
            raise self.refusal("anonymous goals cannot be sequences; give one goal for each robot")

    def _check_vertices(self) -> None:
        count = len(self.roadmap)
        for robot, start in enumerate(self.starts):
            for vertex in (start, *self.goals[robot]):
                if not 0 <= vertex < count:
                    raise self.refusal(
                        f"robot {self.name(robot)}'s vertex {vertex} is off the map; use 0 to {count - 1}"
                    )
            if self.roadmap.closed[start]:
                raise self.refusal(f"robot {self.name(robot)}'s start {self.describe(start)} is closed")


def _plain(values: Iterable[Any]) -> Iterable[Any]:
    # Python's own integers are several times quicker to check than numpy's.
    return values.tolist() if isinstance(values, np.ndarray) else values
