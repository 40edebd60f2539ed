"""The time by which a robot's nodes count steps and timeouts."""

import time

from rclpy.node import Node

from hushfleet.errors import RunError

RESET_S = 0.1


class NodeClock:
    """A steady clock, or `/clock` under `use_sim_time`. All the nodes on a computer read the same time."""

    def __init__(self, node: Node) -> None:
        self.simulated = bool(node.get_parameter("use_sim_time").value)
        self._clock = node.get_clock()
        self._latest, self._moved_at = 0.0, time.monotonic()

    def __call__(self) -> float:
        if not self.simulated:
            return time.monotonic()
        latest = self._latest  # before the reading, since a radio's thread reads too
        now = self._clock.now().nanoseconds / 1e9
        if now < latest - RESET_S:  # every timeout would be suspended until it had caught up
            raise RunError(f"/clock went back from {latest:.1f} s to {now:.1f} s; launch the robots again")
        if now > latest:
            self._latest, self._moved_at = now, time.monotonic()
        return max(now, latest)

    def stands_still(self, seconds: float) -> bool:
        """Whether `/clock` has not begun, or has not moved for so many real seconds."""
        return self.simulated and (not self() or time.monotonic() - self._moved_at > seconds)
