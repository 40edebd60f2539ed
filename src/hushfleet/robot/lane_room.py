"""What the laser leaves of a lane: how far it is free, and where in it the body fits between the walls."""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import kernel


class Lane(NamedTuple):
    """Points are complex numbers in the map frame."""

    start: complex
    direction: complex  # of length 1
    length: float

    @classmethod
    def between(cls, start: complex, end: complex) -> Lane:
        length = abs(end - start)
        return cls(start, (end - start) / length if length else 1 + 0j, length)

    def local(self, point: complex) -> complex:
        """Metres along the lane, and to its left."""
        return (point - self.start) / self.direction


@kernel
def sideways_room(
    lane: Lane, hits: np.ndarray, first: float, last: float, core: float
) -> tuple[float, float]:
    """The nearest hits to the right and the left of a stretch of the lane, but for those in its core."""
    right, left, to_lane = -math.inf, math.inf, lane.direction.conjugate()
    for hit in hits:
        local = (hit - lane.start) * to_lane
        if first < local.real < last and abs(local.imag) > core:
            right, left = (right, min(left, local.imag)) if local.imag > 0 else (max(right, local.imag), left)
    return right, left


@kernel
def free_length(
    lane: Lane, at: complex, centres: np.ndarray, radii: np.ndarray, clearance: float, queue_gap: float
) -> float:
    """How far a point may go on from `at`, in the lane's frame, and keep `clearance` from some discs.

    It stays `queue_gap` further back from one that is straight ahead.
    """
    free, to_lane = math.inf, lane.direction.conjugate()
    for index in range(len(centres)):
        offset, least = (centres[index] - lane.start) * to_lane - at, clearance + radii[index]
        if offset.real > 0 and abs(offset.imag) < least:
            queued = queue_gap * max(1 - 2 * abs(offset.imag) / clearance, 0.0)
            free = min(free, offset.real - math.sqrt(least**2 - offset.imag**2) - queued)
    return free
