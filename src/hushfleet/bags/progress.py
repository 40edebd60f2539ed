"""Whether warehouse robots keep reaching goals."""

from typing import Any

import numpy as np

from hushfleet.messages.records import Step

STALL_STEPS = 50  # with goals to reach, and no robot on the move


class Progress:
    def __init__(self) -> None:
        self.still_for = 0  # steps since the last in which a robot moved, or all had arrived
        self._stalled_steps = self._longest_wait = 0
        self._waits: np.ndarray | None = None
        self._anchors = np.empty(0, np.complex64)  # where each robot last came to

    @property
    def stalled(self) -> bool:
        return self.still_for >= STALL_STEPS

    def add(self, step: Step) -> None:
        scene = step.scene
        points, goals = scene.positions.view(np.complex64), scene.goals.view(np.complex64)
        if len(goals) != len(points) or len(scene.headings) != len(points):
            return  # another world
        if self._waits is None:
            self._waits, self._anchors = np.zeros(len(points), np.int64), points
        # A base never stands quite still, or quite on its goal.
        moved = abs(points - self._anchors) > scene.robot_size / 2
        waiting = (abs(points - goals) > scene.robot_size / 2) & (step.rewards <= 0)
        self._anchors = np.where(moved, points, self._anchors)
        self._waits = (self._waits + 1) * (waiting & (step.actions >= 0))
        self._longest_wait = max(self._longest_wait, int(self._waits.max()))
        self.still_for = 0 if moved.any() or not waiting.any() else self.still_for + 1
        self._stalled_steps += self.stalled

    def figures(self) -> dict[str, Any]:
        """`longest_wait` is the most steps that a working robot went without a goal."""
        if self._waits is None:
            return {}
        return {
            "longest_wait": self._longest_wait,
            "stalled": self.stalled,
            "stalled_steps": self._stalled_steps,
        }

    def news(self, stalled_before: bool) -> str | None:
        """What to tell the operator, if the fleet has just stalled or got going again."""
        if self.stalled == stalled_before:
            return None
        if not self.stalled:
            return "the fleet is moving again"
        return f"the fleet is stalled: no robot has moved for {self.still_for} steps, and some have goals to reach"
