"""Why a robot will not arm or move."""

from enum import Enum, auto
from typing import NamedTuple


class Cause(Enum):
    DISARMED = auto()
    EMERGENCY_STOP = auto()
    OBSTACLE = auto()
    NO_INPUT = auto()
    STALE_INPUT = auto()
    INVALID_INPUT = auto()
    OFF_THE_ROADMAP = auto()
    TEAMMATE_ABSENT = auto()
    TEAMMATE_DIFFERS = auto()
    MISSION_OVER = auto()
    WRONG_TOPIC = auto()
    UNKNOWN_FRAME = auto()
    FRAMES_DISAGREE = auto()


class Refusal(NamedTuple):
    """Functions that can refuse return one of these, or None."""

    cause: Cause
    message: str  # for the operator, with the mend

    def __str__(self) -> str:
        return self.message
