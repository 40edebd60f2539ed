"""What members of the fleet write in the order book."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

MEMBER_CODES = 2**11  # the station's is 0, and a robot's is its number plus 1


def author_of(robot: int | None, incarnation: int) -> int:
    """A member that has lost its disk is a new author, so that it never reuses an entry's id."""
    return incarnation * MEMBER_CODES + (0 if robot is None else robot + 1)


class EntryId(NamedTuple):
    author: int
    number: int  # each author counts its own entries

    @property
    def robot(self) -> int:
        """Negative for the station."""
        return self.author % MEMBER_CODES - 1


class Stop(NamedTuple):
    vertex: int
    wait: int | None  # steps; None is until the payload software confirms


@dataclass(frozen=True, slots=True)
class Order:
    stops: tuple[Stop, ...]
    priority: int = 0
    robot: int | None = None
    id: int = 0  # as the operator and the payload software know it


@dataclass(frozen=True, slots=True)
class Closure:
    vertices: tuple[int, ...]  # ascending


class Failure(IntEnum):
    NONE = 0
    CUT_OFF = 1  # the robot found no way to the next stop
    REFUSED = 2  # the payload software said that the stop had failed


@dataclass(frozen=True, slots=True)
class Progress:
    """Its author has served so many of an order's stops, and failed at the next if there is a `failure`."""

    order: EntryId
    served: int
    failure: Failure = Failure.NONE

    def ends(self, order: Order) -> bool:
        return bool(self.failure) or self.served >= len(order.stops)


@dataclass(frozen=True, slots=True)
class LowBattery:
    """Its author takes no new orders until it has charged, and removed this."""


type Entry = Order | Closure | Progress | LowBattery
