"""Whether warehouse robots keep reaching goals."""

from typing import Any

import numpy as np

from hushfleet.messages.records import Step

STILL_STEPS = 50  # a fleet that has goals to reach is stalled if no robot moves for so long,
CIRCLING_STEPS = 400  # or if none reaches a goal or comes anywhere new for so long


class Progress:
    def __init__(self) -> None:
        self._still_for = self._circling_for = 0
        self._visited: set[tuple[int, complex]] = set()  # by each robot, since the fleet's last goal
        self._stalled_steps = self._longest_wait = 0
        self._waits: np.ndarray | None = None
        self._anchors = np.empty(0, np.complex64)  # where each robot last came to

    @property
    def stalled(self) -> bool:
        return self._still_for >= STILL_STEPS or self._circling_for >= CIRCLING_STEPS

    def add(self, step: Step) -> None:
        scene = step.scene
        points, goals = scene.positions.view(np.complex64), scene.goals.view(np.complex64)
        if len(goals) != len(points) or len(scene.headings) != len(points) or np.isnan(step.utility):
            return  # another world, or robots' own bags
        if self._waits is None:
            self._waits, self._anchors = np.zeros(len(points), np.int64), points
        # A base never stands quite still, or quite on its goal.
        moved = abs(points - self._anchors) > scene.robot_size / 2
        waiting = (abs(points - goals) > scene.robot_size / 2) & (step.rewards <= 0)
        self._anchors = np.where(moved, points, self._anchors)
        self._waits = (self._waits + 1) * (waiting & (step.actions >= 0))
        self._longest_wait = max(self._longest_wait, int(self._waits.max()))
        known = len(self._visited)
        if step.utility or not waiting.any():
            self._visited.clear()
            self._still_for = self._circling_for = 0
        else:
            self._visited.update(enumerate((points / scene.robot_size).round().tolist()))
            self._still_for = 0 if moved.any() else self._still_for + 1
            self._circling_for = 0 if len(self._visited) > known else self._circling_for + 1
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
        steps = max(self._still_for, self._circling_for)
        return f"the fleet is stalled: robots have goals to reach, and none has got on for {steps} steps"
