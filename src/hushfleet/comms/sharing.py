"""The protocols that share transitions: which of a window's go on the air."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hushfleet.comms.experience import Experience


class Sharing(NamedTuple):
    """`rank` scores a window of transitions [window, ...], given their confusion. The highest are sent."""

    rank: Callable[[Experience, np.ndarray, np.random.Generator], np.ndarray]
    sends_all: bool = False  # whatever the channel's bandwidth
    repeats: bool = True  # whether a robot sends what it has sent or heard before

    def choose(
        self, window: Experience, confusion: np.ndarray, bandwidth: int, random: np.random.Generator
    ) -> np.ndarray:
        """Indices along the first axis, best first. Ties go to the earlier transition.

        Without `repeats` all are ranked, and `Told` then keeps as many new ones as the bandwidth allows.
        """
        scores = np.broadcast_to(self.rank(window, confusion, random), confusion.shape).astype(float)
        most = bandwidth if self.repeats and not self.sends_all else None
        return np.argsort(-scores, axis=0, kind="stable")[:most]


MANDATORY = Sharing(lambda window, confusion, random: confusion)
RANDOM = Sharing(lambda window, confusion, random: random.random(confusion.shape))
NOVEL = MANDATORY._replace(repeats=False)
FULL = Sharing(lambda window, confusion, random: np.zeros_like(confusion), sends_all=True)
