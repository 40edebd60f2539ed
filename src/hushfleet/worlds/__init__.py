"""The worlds, by name."""

from importlib import import_module

from hushfleet.errors import InputError
from hushfleet.scenario import Scenario
from hushfleet.settings import suggestion
from hushfleet.worlds.base import World

WORLDS = {
    "spread": "spread:Spread",
    "taxi": "taxi:Taxi",
    "warehouse": "warehouse:Warehouse",
}


def world_type(name: str) -> type[World]:
    if name.lower() not in WORLDS:
        raise InputError(f"no world is named `{name}`; {suggestion(name, list(WORLDS))}")
    module, attribute = WORLDS[name.lower()].split(":")
    return getattr(import_module(f"hushfleet.worlds.{module}"), attribute)


def make_world(scenario: Scenario, batch: int = 1) -> World:
    return world_type(scenario.world)(scenario, batch)
