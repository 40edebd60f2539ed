"""What one robot knows to have been broadcast, for protocols that never repeat it."""

import zlib

import numpy as np

from hushfleet.comms.experience import Experience
from hushfleet.worlds.base import Senses

MOST_KEPT = 100_000  # then all is forgotten, since real-valued observations never come again


class Told:
    """Two transitions say the same if they have the same action and reward, from the same place.

    That is the robot's cell where it sees one, and otherwise its whole observation.
    """

    def __init__(self, senses: Senses) -> None:
        self._place = slice(2) if senses.has_cell else slice(None)
        self.keys: set[int] = set()

    def note(self, transitions: Experience, most: int | None = None) -> np.ndarray:
        """Which of these [rows] are new, up to the first `most`. From now on those count as told."""
        if len(self.keys) > MOST_KEPT:
            self.keys.clear()
        new = np.zeros(len(transitions.actions), np.bool_)
        for row, (seen, action, reward) in enumerate(zip(*transitions[:3], strict=True)):
            key = zlib.crc32(np.append(seen[self._place], (action, reward)).astype(np.float32).tobytes())
            if key not in self.keys and new.sum() != most:
                new[row] = True
                self.keys.add(key)
        return new
