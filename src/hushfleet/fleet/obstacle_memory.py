"""What one robot has seen for itself: closed vertices, and robots that never move."""

from collections.abc import Collection, Iterable

from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View

MAX_MEMORY_FACTOR = 16


class ObstacleMemory:
    def __init__(self, memory: int) -> None:
        self.closed_until: dict[int, int] = {}
        self.unreported: set[int] = set()  # seen closed, or seen open against belief
        self._memory = memory
        self._closed_since: dict[int, int] = {}
        self._still_for: dict[int, int] = {}  # steps for which a robot has been seen standing

    def look(
        self, step: int, view: View, strangers: Iterable[int], believed: Collection[int], still_steps: int
    ) -> bool:
        """`strangers` are the robots in sight that the blueprint does not explain, and `believed` the
        vertices that the team takes as closed. Returns whether a robot has just been given up for dead,
        which one is after `still_steps` with no signal."""
        still = [vertex for vertex in strangers if view.robots[vertex] == NO_VERTEX]
        if self._still_for:
            # That the blueprint happens to have a robot wait here too proves nothing.
            for vertex in self._still_for.keys() & view.visible:
                if view.robots.get(vertex) != NO_VERTEX:
                    del self._still_for[vertex]
        if self._closed_since or believed:
            clear = {view.vertex, *view.visible}.difference(view.closed, view.robots)
            for vertex in self._closed_since.keys() & clear:
                self._forget(vertex)
            self.unreported |= clear.intersection(believed)
        for vertex in still:
            self._still_for[vertex] = self._still_for.get(vertex, 0) + 1
        dead = [
            vertex
            for vertex in still
            if vertex in self._closed_since or self._still_for[vertex] > still_steps
        ]
        discovery = any(vertex not in self._closed_since for vertex in dead)
        for vertex in (*view.closed, *dead):
            # What has stayed closed for long is likely to stay closed for as long again.
            lasted = step - self._closed_since.setdefault(vertex, step)
            self.closed_until[vertex] = step + min(
                max(self._memory, lasted), MAX_MEMORY_FACTOR * self._memory
            )
            self.unreported.add(vertex)
        if self.closed_until and min(self.closed_until.values()) <= step:
            self.closed_until = {vertex: end for vertex, end in self.closed_until.items() if end > step}
        return discovery

    def hear(self, step: int, before: dict[int, int], now: dict[int, int]) -> None:
        """Take in a change in the team's closures, so as to know an old obstacle at a glance."""
        for vertex in now.keys() - before.keys():
            self._closed_since.setdefault(vertex, step)
        for vertex in before.keys() - now.keys() - self.unreported:
            if before[vertex] > step + 1:  # it was seen open, and did not merely lapse
                self._forget(vertex)

    def obstacles(self, believed: Collection[int]) -> set[int]:
        """The team's belief, corrected by what this robot has seen."""
        return {*believed}.difference(self.unreported).union(self.closed_until)

    def _forget(self, vertex: int) -> None:
        self.closed_until.pop(vertex, None)
        self._closed_since.pop(vertex, None)
