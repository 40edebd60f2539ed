"""People who walk through the fleet. They cross right in front of a base, but never walk into one."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from hushfleet.errors import InputError
from hushfleet.robot.geometry import Pose
from hushfleet.sim.physics.body import Body
from hushfleet.sim.physics.engine import Engine
from hushfleet.sim.physics.model import LEG_OFFSET_M, LEG_RADIUS_M

SPEED = 1.0  # m/s
RADIUS_M = LEG_OFFSET_M + LEG_RADIUS_M
FROM_BASES_M, FROM_THE_REST_M = 0.3, 0.05  # the gaps that a person does not step into
PAST_M = 2.0  # each errand ends within this distance of some base
ERRAND_S, PAUSE_S = 15.0, 3.0  # at most
STEADINESS = 0.8  # how much keeping a heading counts, against facing the goal
_PLACING_TRIES = 500
_LOOKS = np.arange(120) * math.tau / 120
_WAYS = np.exp(1j * _LOOKS[::5])


class Person:
    def __init__(
        self, engine: Engine, index: int, bodies: Sequence[Body], random: np.random.Generator
    ) -> None:
        self._engine, self._index, self._bodies, self._random = engine, index, bodies, random
        self._way = 1 + 0j
        self.at = self._goal = self._free_spot()
        self._pause_s = self._errand_s = 0.0
        self._show()

    def walk(self, seconds: float) -> None:
        self._pause_s -= seconds
        if self._pause_s > 0:
            return
        self._errand_s -= seconds
        if self._errand_s < 0 or abs(self._goal - self.at) < RADIUS_M:
            self._goal, self._errand_s = self._near_a_base()[1], ERRAND_S
            self._pause_s = self._random.uniform(0, PAUSE_S)
            return
        things, room = self._surroundings(self.at)
        after = abs(things - SPEED * seconds * _WAYS[:, None])
        allowed = _WAYS[(after >= np.minimum(room, abs(things))).all(axis=1)]
        if len(allowed):
            wish = (self._goal - self.at) / abs(self._goal - self.at) + STEADINESS * self._way
            self._way = complex(allowed[np.argmax((allowed * wish.conjugate()).real)])
            self.at += SPEED * seconds * self._way
            self._show()

    def _show(self) -> None:
        self._engine.place_person(self._index, Pose(self.at.real, self.at.imag, cmath.phase(self._way)))

    def _surroundings(self, at: complex) -> tuple[np.ndarray, np.ndarray]:
        """The offsets of what is near, and the distance to keep from each."""
        ranges, is_base = self._engine.look(
            self._index, (at.real, at.imag), _LOOKS, 2 * RADIUS_M + FROM_BASES_M
        )
        met = np.isfinite(ranges)
        room = RADIUS_M + np.where(is_base[met], FROM_BASES_M, FROM_THE_REST_M)
        return ranges[met] * np.exp(1j * _LOOKS[met]), room

    def _near_a_base(self) -> tuple[int, complex]:
        robot = int(self._random.integers(len(self._bodies)))
        offset = cmath.rect(PAST_M * math.sqrt(self._random.random()), self._random.uniform(0, math.tau))
        return robot, complex(*self._bodies[robot].pose.point) + offset

    def _free_spot(self) -> complex:
        """One that some base can see, and so is not inside a wall."""
        for _ in range(_PLACING_TRIES):
            robot, spot = self._near_a_base()
            start = self._bodies[robot].pose.point
            distance, angle = cmath.polar(spot - complex(*start))
            if np.isinf(self._engine.scan(robot, start, np.array([angle]), distance)[0]):
                things, room = self._surroundings(spot)
                if (abs(things) > room).all():
                    return spot
        raise InputError(f"base.faults.people: there is room near the bases for only {self._index}; lower it")
