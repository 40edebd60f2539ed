"""How a world lies on the floor: what its observations and actions mean for a base."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from hushfleet.config.registry import build, parts_of, worlds_with
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.goals import GoalSource
from hushfleet.maps import Grid
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.records import Observation, Scene
from hushfleet.robot.geometry import NO_POINTS, Point, Pose
from hushfleet.robot.limits import base_of
from hushfleet.robot.refusal import Refusal
from hushfleet.worlds import make_world
from hushfleet.worlds.base import World

PHYSICAL_KINDS = ("wall", "open", "closures", "breakdown")
PACE = 0.92  # the share of its top speed that a step asks of a base by default; the rest is for catching up


class Measurement(NamedTuple):
    """What a base senses at one moment, in the map frame. Points are complex numbers."""

    pose: Pose
    laser: Pose
    hits: np.ndarray  # on all but robots
    blind: np.ndarray = np.empty(0)  # the angles at which the laser shows nothing
    foreign: np.ndarray = NO_POINTS  # those of the hits that are not on the map
    robots: np.ndarray = NO_POINTS  # the centres of things that could be teammates
    faces: np.ndarray = NO_POINTS  # the hits on them
    radii: np.ndarray = np.empty(0)  # within which their bodies lie
    moves: np.ndarray = NO_POINTS  # how each has moved of late: 0 if it stands, NaN if it is new in sight
    disturbed: bool = False  # whether a person walks nearby
    blocked: bool = False  # whether something stood in the base's way in the last step


class Order(NamedTuple):
    """What one step asks of a base."""

    to: Point
    facing: Point | None = None  # where it will most likely go next
    patience: int = 0  # of two bases that block each other, the less patient backs out
    following: bool = False  # whether another robot has yet to leave `to`
    exact: bool = False  # whether being at `to` earns something, and so must not be claimed early
    yields_to: tuple[Point, ...] = ()  # places from which a rival for `to` has the right of way


class WorldAdapter(ABC):
    """`world` is at the start of its first episode."""

    world: World
    one_episode = True  # since bases cannot be put back

    def __init__(self, scenario: Scenario, robot: int) -> None:
        self.base, self.robot = base_of(scenario), robot
        self.world = make_world(scenario)
        self.world.seed(scenario.seed)
        self.world.reset()
        most = getattr(scenario, "episode_steps", None) or scenario.steps
        if self.one_episode and scenario.steps > most:
            raise InputError(f"steps: bases run one episode, which takes {most} steps; set steps={most}")

    @classmethod
    def paced(cls, scenario: Scenario) -> Scenario:
        """A scenario that gives no `base.step_s`, with the one that suits its moves."""
        return scenario

    def require_time_for(self, metres: float) -> None:
        base = self.base
        needed = metres / base.max_speed
        if base.step_s < needed:
            raise InputError(
                f"base.step_s: a move of {metres:.2f} m takes {needed:.1f} s at top speed; "
                f"set it to {math.ceil(10 * needed / PACE) / 10:g} or more"
            )

    # A robot's own side.

    @abstractmethod
    def start_place(self, pose: Pose) -> Point | None:
        """The place from which a base with this pose can join in, or None if it is too far from any."""

    def free_place(self, measurement: Measurement) -> Point | None:
        """The same, given what the base sees."""
        return self.start_place(measurement.pose)

    @abstractmethod
    def observe(
        self, step: int, place: Point, measurement: Measurement, blueprint: Blueprint | None
    ) -> Observation:
        """The world's observation. The robot's own blueprint may stand in for what a laser cannot see."""

    @abstractmethod
    def order(self, action: int) -> Order:
        """What an action that answers the last observation asks of the base."""

    def on_dispatch(self, told: Observation) -> None:  # noqa: B027
        """Hear of what no sensor shows, in a world that has a dispatcher."""

    def refusal(self) -> Refusal | None:
        """Why there can be no observation, whatever the sensors show."""
        return None

    def carried_out(self, ordered: int, observation: Observation) -> int:
        """The action that led to an observation, or IDLE if nothing can be learned from it."""
        return ordered

    def walls(self) -> Grid | None:
        """What stops a laser, as finely as the map has it."""
        return None

    # The simulator's side.

    def standing(self, actions: list[int]) -> np.ndarray:
        """The world's actions that have robots stand still, with what else these actions do."""
        return np.zeros(len(actions), np.int64)

    @abstractmethod
    def scene(self) -> Scene:
        """The world's scene on the floor. Every item has its size."""

    @abstractmethod
    def track(self, points: np.ndarray) -> bool:
        """Put the world's robots where the bases truly are. Returns whether all are well on their places."""


def make_adapter(scenario: Scenario, robot: int = 0, goals: GoalSource | None = None) -> WorldAdapter:
    base_of(scenario)
    if parts_of(scenario.world).adapter is None:
        raise InputError(
            f"base: robots in {scenario.world} observe things that no laser shows; remove this section, "
            f"or choose a world from {', '.join(worlds_with('adapter'))}"
        )
    if scenario.rate:
        raise InputError("rate: bases take a step every `base.step_s` seconds; remove `rate`")
    return build("adapter", scenario, robot, goals=goals)
