"""Noticing that a robot's moves no longer happen, though its computer and radio work."""

from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View

FAILED_MOVES = 10  # in a row, each into an empty vertex
RESTING_STEPS, TRYING_STEPS = 28, 4


class StuckWheels:
    """A stuck robot shows no signal and reports nothing, so that teammates plan round it as if it were dead.

    Now and then it tries again.
    """

    def __init__(self) -> None:
        self.is_stuck = False
        self._vertex = NO_VERTEX
        self._failed = self._since = 0

    def rests(self, step: int, view: View) -> bool:
        """Call first at each step."""
        if view.vertex != self._vertex:
            self._vertex, self._failed, self.is_stuck = view.vertex, 0, False
        elif self._failed >= FAILED_MOVES and not self.is_stuck:
            self.is_stuck, self._since = True, step
        return self.is_stuck and (step - self._since) % (RESTING_STEPS + TRYING_STEPS) < RESTING_STEPS

    def note_move(self, view: View) -> None:
        self._failed += view.target != NO_VERTEX and view.target not in view.robots
