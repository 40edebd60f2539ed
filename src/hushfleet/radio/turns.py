"""Whose turn it is to speak, for members that may have no clock in common yet."""

from random import Random

MOST_ROUNDS = 2  # that frames out of turn can make a member wait


class Turns:
    """Members speak in the order of their places, and each frame that is heard shows whose turn it is."""

    def __init__(self, place: int, places: int, slot_s: float, now: float, random: Random) -> None:
        self._place, self._places, self._slot_s = place, places, slot_s
        self._round_s = places * slot_s
        self._next, self._last = now + random.uniform(0, self._round_s), now

    def on_heard(self, place: int, began: float) -> None:
        own = began + self._slot_s * ((self._place - place) % self._places or self._places)
        if own < self._last + MOST_ROUNDS * self._round_s:
            self._next = own

    def take(self, now: float) -> bool:
        """True once in each round, as this member's turn begins."""
        if now < self._next:
            return False
        self._last = now
        self._next = now + self._round_s - (now - self._next) % self._round_s
        return True
