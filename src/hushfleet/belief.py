"""A planner's answer: the `Belief` message."""

from dataclasses import dataclass

from hushfleet.knowledge import Blueprint, Knowledge


@dataclass(slots=True)
class Belief:
    knowledge: Knowledge
    blueprint: Blueprint
