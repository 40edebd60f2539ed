"""What a robot's safety node and its radio node tell each other. Times are of the robot's steady clock."""

from typing import NamedTuple

from hushfleet.robot.refusal import Refusal
from hushfleet.robot.stops import NO_STOPS, Stops


class Command(NamedTuple):
    """From the station."""

    number: int
    arm: bool  # false disarms


class Answer(NamedTuple):
    command: int
    refusal: str  # empty if it was done


class Team(NamedTuple):
    """From the radio node."""

    start: float | None = None  # when step 0 begins, once the team has agreed
    stops: Stops = NO_STOPS
    refusal: Refusal | None = None  # why the team is not fit to start
    command: Command | None = None  # one that awaits its answer


class Clearance(NamedTuple):
    """From the safety node, for the driver too."""

    armed: bool
    start: float | None
    stops: Stops
    answer: Answer | None = None  # to the latest command
