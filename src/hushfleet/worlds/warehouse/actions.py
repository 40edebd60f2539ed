"""The warehouse's action codes."""

from typing import NamedTuple

NO_SIGNAL = 0  # signal s + 1 points along slot s of the roadmap's neighbours


class Actions(NamedTuple):
    """The action codes on a floor with so many signals, counting none."""

    signals: int

    @property
    def give_up(self) -> int:
        return 3 * self.signals

    def code(self, go: bool, signal: int) -> int:
        """Our robots always move on the condition that the vertex ahead is clear, or clears."""
        return 2 * self.signals + signal if go else 2 * signal

    def meaning(self, action: int) -> tuple[bool, int]:
        """Whether it moves, and the next signal."""
        if 0 <= action < 2 * self.signals:
            return bool(action % 2), action // 2
        return (True, action - 2 * self.signals) if 0 <= action < self.give_up else (False, NO_SIGNAL)
