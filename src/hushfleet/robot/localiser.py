"""Where a base is: a Kalman filter over odometry, the localiser's pose, and the scan's fit to the map.

A localiser such as AMCL is right about the room but off by centimetres, and now and then by decimetres. So
the scan decides wherever it sees mapped walls, and the localiser decides the rest: how far along a bare
corridor, or where in an empty hall.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inline_kernel, kernel
from hushfleet.robot.geometry import Pose, wrapped
from hushfleet.robot.walls import Walls, wall_distance

# Variances of x, y and yaw. Odometry gains them for each metre, radian and second.
PER_METRE = np.diag([0.1, 0.1, 0.2]) ** 2
PER_RADIAN = np.diag([0.02, 0.02, 0.15]) ** 2
PER_SECOND = np.diag([0.01, 0.01, 0.01]) ** 2
AT_FIRST = np.diag([0.15, 0.15, 0.1]) ** 2
HINT_INFORMATION = np.diag(np.array([0.07, 0.07, 0.05]) ** -2)  # in a second of the localiser's poses

OUTLIER_M, OUTLIER_RAD = 0.17, 0.25  # a localiser that differs by more is not heeded,
OUTLIER_S = 3.0  # until it has done so for this long
MOVED_M, MOVED_RAD = 0.7, 0.8  # it is heeded at once beyond these, as when a person sets the pose
JUMP_M, JUMP_RAD = 0.35, 0.6  # a greater correction is a new localisation
POOR_FIT, CLEARLY_BETTER = 0.6, 0.15  # shares of the hits that lie on mapped walls

RAY_STRIDE = 3
HIT_NOISE_M = 0.05  # more than a laser's, since neighbouring hits share the map's errors
ON_WALL_M = 0.06
FEWEST_HITS = 8  # on walls; fewer may as well be a teammate that stands near one
FINEST_M, COARSEST_M, COARSEST_RAD = 0.04, 0.3, 0.2  # how far from a wall a hit is drawn to it
FINEST_RAD = 0.02
ROUNDS, NARROWING = 6, 0.5
STEADY_TURN = 0.04  # radians a second; in faster turns, an error in a scan's stamp is one in its yaw


class Estimate(NamedTuple):
    pose: Pose
    covariance: np.ndarray
    fit: float = 0.0


class Localiser:
    def __init__(self, walls: Walls) -> None:
        self.odom_in_map: Pose | None = None
        self.jumps = 0  # how often the robot has been localised afresh
        self._walls = walls
        self._covariance = AT_FIRST
        self._stamp = self._agreed_at = 0.0
        self._odometry = Pose(0.0, 0.0, 0.0)

    def update(self, stamp: float, odometry: Pose, hint: Pose, hits: np.ndarray, turn: float) -> Pose:
        """The pose at a scan's stamp. `hint` is the localiser's, and `hits` are in `base_link`."""
        hits, trust = hits[::RAY_STRIDE].copy(), 1 / (1 + (turn / STEADY_TURN) ** 2)
        if self.odom_in_map is None:
            best, self._agreed_at = self._matched(Estimate(hint, AT_FIRST), hits, trust), stamp
        else:
            best = self._tracked(stamp, odometry, hint, hits, trust)
        self._stamp, self._odometry, self._covariance = stamp, odometry, best.covariance
        self.odom_in_map = best.pose.then(odometry.inverse())
        return best.pose

    def _tracked(self, stamp: float, odometry: Pose, hint: Pose, hits: np.ndarray, trust: float) -> Estimate:
        assert self.odom_in_map is not None
        seconds, pose = min(abs(stamp - self._stamp), 1.0), self.odom_in_map.then(odometry)
        metres, radians = odometry.apart(self._odometry)
        prior = Estimate(
            pose, self._covariance + metres * PER_METRE + radians * PER_RADIAN + seconds * PER_SECOND
        )
        if pose.is_near(hint, OUTLIER_M, OUTLIER_RAD):
            prior, self._agreed_at = _with_hint(prior, hint, seconds), stamp
        ours = self._matched(prior, hits, trust)
        insists = abs(stamp - self._agreed_at) > OUTLIER_S or not pose.is_near(hint, MOVED_M, MOVED_RAD)
        if not insists and (ours.fit > POOR_FIT or len(hits) < 4 * FEWEST_HITS):
            return ours
        theirs = self._matched(Estimate(hint, AT_FIRST), hits, trust)
        if theirs.fit < ours.fit + (-CLEARLY_BETTER if insists else CLEARLY_BETTER):
            return ours
        self._agreed_at = stamp
        self.jumps += not theirs.pose.is_near(ours.pose, JUMP_M, JUMP_RAD)
        return theirs

    def _matched(self, prior: Estimate, hits: np.ndarray, trust: float) -> Estimate:
        (x, y, yaw), covariance, on_walls = match(
            self._walls, hits, np.array(prior.pose), prior.covariance, trust
        )
        if on_walls < FEWEST_HITS:
            return prior
        return Estimate(Pose(x, y, wrapped(yaw)), covariance, on_walls / max(len(hits), 4 * FEWEST_HITS))


def _with_hint(prior: Estimate, hint: Pose, seconds: float) -> Estimate:
    """A localiser's error lasts, so its poses count by the second and not one by one."""
    (x, y, yaw), information = prior.pose, seconds * HINT_INFORMATION
    covariance = _inverse(_inverse(prior.covariance) + information)
    dx, dy, turn = (covariance @ information @ (hint.x - x, hint.y - y, wrapped(hint.yaw - yaw))).tolist()
    return Estimate(Pose(x + dx, y + dy, yaw + turn), covariance)


@kernel
def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a symmetric 3 by 3 matrix. numba's own would load LAPACK into every node."""
    cofactors = np.empty((3, 3))
    for row in range(3):
        for column in range(3):
            a, b, c, d = (row + 1) % 3, (row + 2) % 3, (column + 1) % 3, (column + 2) % 3
            cofactors[row, column] = matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]
    determinant = 0.0
    for column in range(3):
        determinant += matrix[0, column] * cofactors[0, column]
    for row in range(3):
        for column in range(3):
            cofactors[row, column] /= determinant
    return cofactors


@inline_kernel
def _add_hit(
    information: np.ndarray, pull: np.ndarray, arm: complex, distance: float, gradient: complex, weight: float
) -> None:
    jacobian = gradient.real, gradient.imag, (gradient * arm.conjugate()).imag
    for row in range(3):
        pull[row] -= weight * jacobian[row] * distance
        for column in range(3):
            information[row, column] += weight * jacobian[row] * jacobian[column]


@kernel
def match(
    walls: Walls, hits: np.ndarray, prior: np.ndarray, covariance: np.ndarray, trust: float
) -> tuple[tuple[float, float, float], np.ndarray, int]:
    """The likeliest pose, its covariance and its hits on walls: Gauss-Newton, ever harder on outliers."""
    known, pose, on_walls = _inverse(covariance), prior.copy(), 0
    doubt_m = min(2 * math.sqrt(max(covariance[0, 0], covariance[1, 1])), COARSEST_M)
    doubt_rad = min(2 * math.sqrt(covariance[2, 2]), COARSEST_RAD)
    for _ in range(ROUNDS):
        information, pull, on_walls = known.copy(), np.zeros(3), 0
        for row in range(3):
            for column in range(3):
                pull[row] += known[row, column] * (prior[column] - pose[column])
        position, heading = complex(pose[0], pose[1]), cmath.rect(1.0, pose[2])
        for hit in hits:
            arm = heading * hit
            distance, gradient = wall_distance(walls, position + arm)
            on_walls += abs(distance) < ON_WALL_M
            if (gradient * arm.conjugate()).real < 0:  # a laser cannot see the far side of a wall
                scale = min(max(doubt_m + doubt_rad * (abs(hit.real) + abs(hit.imag)), FINEST_M), COARSEST_M)
                weight = trust / (HIT_NOISE_M * (1 + (distance / scale) ** 2)) ** 2
                _add_hit(information, pull, arm, distance, gradient, weight)
        covariance = _inverse(information)
        for row in range(3):
            for column in range(3):
                pose[row] += covariance[row, column] * pull[column]
        if doubt_m < FINEST_M / 2 and doubt_rad < FINEST_RAD:
            break
        doubt_m, doubt_rad = NARROWING * doubt_m, NARROWING * doubt_rad
    return (pose[0], pose[1], pose[2]), covariance, on_walls
