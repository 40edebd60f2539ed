"""Giving up a goal to which the robot knows no way."""

from hushfleet.messages.records import View
from hushfleet.worlds.warehouse.floor import Floor, Pathfinder


class CutOffGoals:
    """A way may clear, so a goal is checked only every `patience` steps, unless it was given up before."""

    def __init__(self, floor: Floor, patience: int) -> None:
        self._pathfinder = Pathfinder(floor)
        self._patience = patience
        self._number, self._due = -1, 0
        self._given_up: set[int] = set()

    def gives_up(self, step: int, view: View, obstacles: set[int]) -> bool:
        if view.goal_number != self._number:
            self._number, self._due = (
                view.goal_number,
                step + self._patience * (view.goal not in self._given_up),
            )
        if step < self._due:
            return False
        self._due = step + self._patience
        if obstacles and not self._pathfinder.route(view.vertex, view.goal, obstacles):
            self._given_up.add(view.goal)
            return True
        self._given_up.discard(view.goal)
        return False
