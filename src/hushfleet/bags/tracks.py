"""The paths that simulated bases truly drove, from the poses between a run's steps."""

from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree


class Approach(NamedTuple):
    metres: float  # between the two centres
    seconds: float
    robots: tuple[int, int]


class Tracks(NamedTuple):
    seconds: np.ndarray  # [times], since step 0 began
    poses: np.ndarray  # [times, robots, 3]: x, y and yaw

    @classmethod
    def of(cls, by_stamp: dict[int, list[tuple[float, float, float]]], robots: int) -> Self | None:
        stamps = sorted(stamp for stamp, poses in by_stamp.items() if len(poses) == robots)
        poses = np.array([by_stamp[stamp] for stamp in stamps]).reshape(-1, robots, 3)
        sound = np.isfinite(poses).all(axis=(1, 2))
        return cls(np.array(stamps)[sound] / 1e9, poses[sound]) if sound.any() else None

    def driven(self) -> np.ndarray:
        """Metres, for each robot."""
        return np.linalg.norm(np.diff(self.poses[..., :2], axis=0), axis=-1).sum(axis=0)

    def closest_approach(self) -> Approach | None:
        times, robots, _ = self.poses.shape
        if robots < 2:
            return None
        # One tree for all times: a third axis sets them further apart than any two robots are.
        apart = np.repeat(np.arange(times) * (2 * np.ptp(self.poses[..., :2]) + 1), robots)
        points = np.column_stack([self.poses[..., :2].reshape(-1, 2), apart])
        metres, nearest = KDTree(points).query(points, 2)
        first = int(metres[:, 1].argmin())
        low, high = sorted(int(each) % robots for each in nearest[first])
        return Approach(float(metres[first, 1]), float(self.seconds[first // robots]), (low, high))
