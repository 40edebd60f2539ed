"""The latest transforms of a TF topic. The ROS wheels have no tf2, and a robot needs no history of them."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hushfleet.robot.geometry import Pose

MOST_FRAMES = 4096


class Link(NamedTuple):
    parent: str
    child: str
    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]  # x, y, z, w
    stamp: float | None = None  # None if it is static

    @property
    def matrix(self) -> np.ndarray:
        """The child in the parent's frame. A quaternion of zeros gives NaN."""
        x, y, z, w = self.rotation
        scale = 2 / (x * x + y * y + z * z + w * w or math.nan)
        ahead, aside, above = self.translation
        return np.array(
            [
                [1 - scale * (y * y + z * z), scale * (x * y - z * w), scale * (x * z + y * w), ahead],
                [scale * (x * y + z * w), 1 - scale * (x * x + z * z), scale * (y * z - x * w), aside],
                [scale * (x * z - y * w), scale * (y * z + x * w), 1 - scale * (x * x + y * y), above],
                [0, 0, 0, 1],
            ]
        )


class Transform(NamedTuple):
    """Where a frame is in another, seen from above."""

    pose: Pose
    upright: float  # the cosine between the two z axes: -1 for a frame that is upside down
    moving: list[Link]  # the links between them that are not static, from the frame's end


class FrameTree:
    def __init__(self) -> None:
        self._links: dict[str, Link] = {}  # by child

    def __bool__(self) -> bool:
        return bool(self._links)

    def add(self, links: Iterable[Link]) -> None:
        for link in links:
            if link.child in self._links or len(self._links) < MOST_FRAMES:
                self._links[link.child] = link

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on. A loop ends it."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def locate(self, frame: str, within: str) -> Transform | None:
        """None if no links join the two."""
        theirs = self.lineage(within)
        common = next((each for each in self.lineage(frame) if each in theirs), None)
        if common is None:
            return None
        up, down = list(self._climb(frame, common)), list(self._climb(within, common))
        matrix = np.eye(4)
        with np.errstate(all="ignore"):
            for link in up:
                matrix = link.matrix @ matrix
            for link in reversed(down):
                matrix = _inverse(link.matrix) @ matrix
        (cos, _, _, x), (sin, _, _, y), (_, _, upright, _), _ = matrix.tolist()
        moving = [link for link in (*up, *reversed(down)) if link.stamp is not None]
        return Transform(Pose(x, y, math.atan2(sin, cos)), upright, moving)

    def _climb(self, frame: str, ancestor: str) -> Iterator[Link]:
        while frame != ancestor:
            yield (link := self._links[frame])
            frame = link.parent


def _inverse(matrix: np.ndarray) -> np.ndarray:
    inverse = np.eye(4)
    inverse[:3, :3] = matrix[:3, :3].T
    inverse[:3, 3] = -inverse[:3, :3] @ matrix[:3, 3]
    return inverse
