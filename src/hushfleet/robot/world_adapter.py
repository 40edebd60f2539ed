"""How a world lies on the floor: what its observations and actions mean for a base."""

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
from hushfleet.robot.geometry import Point, Pose
from hushfleet.robot.limits import base_of
from hushfleet.worlds import make_world
from hushfleet.worlds.base import World

PHYSICAL_KINDS = ("wall", "open", "closures", "breakdown")


class Measurement(NamedTuple):
    """What a base senses at one moment, in the map frame."""

    pose: Pose
    laser: Pose
    hits: np.ndarray  # complex, in the order of the rays
    blind: np.ndarray = np.empty(0)  # the angles at which the laser shows nothing


class Order(NamedTuple):
    """The arguments of `Controller.send` after the first."""

    to: Point
    facing: Point | None = None
    patience: int = 0
    following: bool = False  # whether another robot has yet to leave `to`


class WorldAdapter(ABC):
    """`world` is at the start of its first episode. Bases cannot be put back, so there is no second."""

    world: World

    def __init__(self, scenario: Scenario, robot: int) -> None:
        self.base, self.robot = base_of(scenario), robot
        self.world = make_world(scenario)
        self.world.seed(scenario.seed)
        self.world.reset()
        most = getattr(scenario, "episode_steps", None) or scenario.steps
        if scenario.steps > most:
            raise InputError(f"steps: bases run one episode, which takes {most} steps; set steps={most}")

    def require_time_for(self, metres: float) -> None:
        base = self.base
        needed = metres / base.max_speed + base.max_speed / base.acceleration
        if base.step_s < needed:
            raise InputError(
                f"base.step_s: a move of {metres:.2f} m takes {needed:.1f} s, and a turn more; "
                f"set it to about {1.4 * needed:.1f}"
            )

    # A robot's own side.

    @abstractmethod
    def start_place(self, pose: Pose) -> Point | None:
        """The place from which a base with this pose can join in, or None if it is too far from any."""

    @abstractmethod
    def observe(
        self, step: int, place: Point, measurement: Measurement, blueprint: Blueprint | None
    ) -> Observation:
        """The world's observation. The robot's own blueprint may stand in for what a laser cannot see."""

    @abstractmethod
    def order(self, action: int) -> Order:
        """What an action that answers the last observation asks of the base."""

    def walls(self) -> Grid | None:
        """What stops a laser, as finely as the map has it."""
        return None

    # The simulator's side.

    def standing(self, action: int) -> int:
        """The world's action that has a robot stand still, with what else this action does."""
        return 0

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
            f"or use the world {' or '.join(reversed(worlds_with('adapter')))}"
        )
    if scenario.rate:
        raise InputError("rate: bases take a step every `base.step_s` seconds; remove `rate`")
    return build("adapter", scenario, robot, goals=goals)
