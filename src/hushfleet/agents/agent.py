"""One robot's step: observe, plan if need be, and act. Every loop and the agent node go through this."""

import zlib
from collections.abc import Callable

from hushfleet.agents.roles import Robot
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Action, Observation
from hushfleet.radio.payloads import PayloadCodec


def size_and_crc(codec: PayloadCodec, broadcast: Broadcast) -> tuple[int, int]:
    """Of its frames and its payload. Zeros for one that no teammate would take, as with a reward of NaN."""
    try:
        payload = codec.encode(broadcast)
    except ValueError:
        return 0, 0
    return codec.frame_bytes(payload, broadcast.sender), zlib.crc32(payload)


class Agent:
    """`ask` puts a question to the robot's planner. If it gives no answer at once, `resume` brings it."""

    def __init__(self, robot: Robot, index: int, ask: Callable[[Knowledge], Blueprint | None]) -> None:
        self.robot = robot
        self._index, self._ask = index, ask
        self._step = -1

    def observe(self, observation: Observation, heard: list[Broadcast]) -> bool:
        """Returns whether the robot is ready to act."""
        self._step = observation.step
        self.robot.observe(observation, heard)
        return self._plan()

    def resume(self, blueprint: Blueprint) -> bool:
        """Returns whether the robot is ready to act."""
        self.robot.adopt(blueprint)
        return self._plan()

    def act(self) -> tuple[Action, Broadcast | None]:
        action, broadcast, confusion, blueprint, goal, closed = self.robot.act()
        size, crc = size_and_crc(self.robot.codec, broadcast) if broadcast else (0, 0)
        return Action(
            self._step, self._index, action, confusion, blueprint, size, crc, goal, closed
        ), broadcast if size else None

    def _plan(self) -> bool:
        while knowledge := self.robot.plan_request():
            if (blueprint := self._ask(knowledge)) is None:
                return False
            self.robot.adopt(blueprint)
        return True
