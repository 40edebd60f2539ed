"""The two things that run on each robot. The in-process loop and the ROS nodes call them alike."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hushfleet.config.registry import build, parts_of
from hushfleet.config.scenario import Channel, Scenario
from hushfleet.maps import Roadmap
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import NO_VERTICES, Observation
from hushfleet.radio.payloads import PayloadCodec

_ROBOT_STREAM = 2
_SIMULATED_NOISE = ("slip", "action_noise")


class Decision(NamedTuple):
    action: int
    broadcast: Broadcast | None = None
    confusion: float = 0.0
    blueprint: int = 0  # the short id of the blueprint in force
    goal: int = -1  # a vertex, if the robot has chosen it and the world does not know it
    closed: np.ndarray = NO_VERTICES  # what it takes as closed, while it drives alone


class Robot(ABC):
    """A step is `observe`, then `adopt` for as long as `plan_request` asks, then `act`.

    No call blocks, so several robots and their planners can share one thread.
    """

    codec: PayloadCodec  # the form of its broadcasts, unless it has no radio

    @abstractmethod
    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        """Take in the robot's own sensors and the sound broadcasts that reached it. Steps may be skipped."""

    def plan_request(self) -> Knowledge | None:
        """What the robot's own planner should plan from, if the robot needs a new blueprint."""
        return None

    def adopt(self, blueprint: Blueprint) -> None:
        raise NotImplementedError("this robot asked for no blueprint")

    @abstractmethod
    def act(self) -> Decision: ...

    def keep(self, folder: Path) -> None:  # noqa: B027
        """As a run ends, save in its folder whatever the robot has learned."""


class Planner(ABC):
    """The convention of operation."""

    roadmap: Roadmap  # the map as the scenario has it

    @abstractmethod
    def plan(self, knowledge: Knowledge) -> Blueprint:
        """A function of the scenario and the knowledge alone, whatever was asked before."""


def _as_robots_know_it(scenario: Scenario) -> Scenario:
    """Without what only a simulator is told. A robot does know its own modem."""
    channel = Channel.model_validate(scenario.channel.model_dump(include={"bandwidth", "window", "link"}))
    known: dict[str, Any] = {"perturbations": [], "channel": channel}
    if scenario.base:
        known["base"] = scenario.base.model_copy(
            update={"faults": type(scenario.base.faults).model_validate({})}
        )
    if scenario.has_orders:
        known["orders"] = []
    fields = type(scenario).model_fields
    known |= {key: fields[key].default for key in _SIMULATED_NOISE if key in fields}
    return scenario.model_copy(update=known)


def make_robot(scenario: Scenario, index: int, goals: Any = None) -> Robot:
    known = _as_robots_know_it(scenario)
    robot: Robot = build("robot", known, index, goals=goals)
    if scenario.protocol != "none":
        robot.codec = PayloadCodec(known)
    return robot


def uses_planner(scenario: Scenario) -> bool:
    parts = parts_of(scenario.world)
    return bool(parts.planner) and (scenario.priors or scenario.policy == "blueprint" or parts.always_plans)


def make_planner(scenario: Scenario, goals: Any = None) -> Planner:
    return build("planner", _as_robots_know_it(scenario), goals=goals)


def robot_random(scenario: Scenario, index: int) -> np.random.Generator:
    return np.random.default_rng([scenario.seed, _ROBOT_STREAM, index])


def robot_names(scenario: Scenario) -> list[str]:
    return [f"robot_{index}" for index in range(scenario.agents)]
