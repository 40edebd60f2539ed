"""A stand-in for a localiser, with errors like AMCL's."""

import cmath
import math

import numpy as np

from hushfleet.config.base import Faults
from hushfleet.robot.geometry import Pose, wrapped

MEMORY_S = 10.0  # of the error that wanders
RADIANS_PER_METRE = 0.5  # of that error
JUMP_M, JUMP_S = (0.2, 0.4), 2.0


class PoseError:
    def __init__(self, faults: Faults, random: np.random.Generator) -> None:
        self._faults, self._random = faults, random
        self._deviations = faults.pose_wander * np.array([1, 1, RADIANS_PER_METRE])
        self._wander = self._deviations * random.standard_normal(3)
        self._time = 0.0
        self._jump, self._jump_ends = 0j, 0.0

    def added_to(self, pose: Pose, now: float) -> Pose:
        faults, random = self._faults, self._random
        seconds, self._time = now - self._time, now
        kept = math.exp(-seconds / MEMORY_S)
        self._wander = kept * self._wander + math.sqrt(
            1 - kept**2
        ) * self._deviations * random.standard_normal(3)
        if now >= self._jump_ends:
            self._jump = 0j
            if random.random() < faults.pose_jumps * seconds / 60:
                self._jump = cmath.rect(random.uniform(*JUMP_M), random.uniform(0, math.tau))
                self._jump_ends = now + JUMP_S
        x, y, yaw = (self._wander + faults.pose_noise * random.standard_normal(3)).tolist()
        return Pose(pose.x + x + self._jump.real, pose.y + y + self._jump.imag, wrapped(pose.yaw + yaw))
