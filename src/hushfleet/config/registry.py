"""The one entry that each world, protocol and learner needs. A user's own is named by its import path."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from hushfleet.config.settings import suggestion
from hushfleet.errors import InputError


class WorldParts(NamedTuple):
    """Import paths, so that a command loads only the parts that it uses."""

    world: str
    robot: str = "hushfleet.agents.policy_robots:robot_for_policy"
    planner: str | None = None
    task: str = "hushfleet.learning.tasks:Task"  # the world as QMIX sees it
    adapter: str | None = None  # the world on bases
    goals: str | None = None  # the source that its robot, planner and adapter are handed
    always_plans: bool = False  # whatever the policy


GRID_ADAPTER = "hushfleet.robot.grid_adapter:GridAdapter"
WORLDS = {
    "apples": WorldParts("hushfleet.worlds.apples:Apples", adapter=GRID_ADAPTER),
    "cleanup": WorldParts("hushfleet.worlds.commons:Cleanup"),
    "harvest": WorldParts("hushfleet.worlds.commons:Harvest"),
    "spread": WorldParts(
        "hushfleet.worlds.spread:Spread",
        planner="hushfleet.agents.spread_planner:SpreadPlanner",
        task="hushfleet.learning.spread_task:SpreadTask",
        adapter="hushfleet.robot.spread_adapter:SpreadAdapter",
    ),
    "taxi": WorldParts("hushfleet.worlds.taxi:Taxi", adapter=GRID_ADAPTER),
    "warehouse": WorldParts(
        "hushfleet.worlds.warehouse:Warehouse",
        robot="hushfleet.fleet.factories:robot_for",
        planner="hushfleet.fleet.factories:planner_for",
        task="hushfleet.sim.warehouse_task:WarehouseTask",
        adapter="hushfleet.robot.warehouse_adapter:WarehouseAdapter",
        goals="hushfleet.fleet.goals:seeded_goals",
        always_plans=True,
    ),
}
EXTERNAL = WorldParts("hushfleet.worlds.external:External")
PROTOCOLS = {
    "none": "",
    "surprise": "",  # robots' memories decide when to speak
    "periodic": "",  # in the warehouse
    "random": "hushfleet.comms.sharing:RANDOM",
    "full": "hushfleet.comms.sharing:FULL",
    "mandatory": "hushfleet.comms.sharing:MANDATORY",
    "novel": "hushfleet.comms.sharing:NOVEL",
    "noise": "hushfleet.comms.symbols:NOISE",
    "influence": "hushfleet.comms.symbols:INFLUENCE",
    "emergent-self": "hushfleet.comms.symbols:EMERGENT_SELF",
    "emergent-group": "hushfleet.comms.symbols:EMERGENT_GROUP",
}
LEARNERS = {
    "dqn": "hushfleet.learning.dqn_training:DqnTrainer",
    "qmix": "hushfleet.learning.qmix:QmixTrainer",
    "a3c": "hushfleet.learning.a3c:A3cTrainer",
    "ppo": "hushfleet.sim.lone_training:PpoTrainer",
}


def parts_of(world: str) -> WorldParts:
    """For a world's name, or for the import path `module:factory` of a PettingZoo environment."""
    parts = EXTERNAL if ":" in world else WORLDS.get(world.lower())
    if parts is None:
        raise InputError(f"no world is named `{world}`; {suggestion(world, list(WORLDS))}")
    return parts


def world_type(name: str) -> Any:
    return resolve_name(parts_of(name).world)


def build(part: str, scenario: Any, *arguments: Any, goals: Any = None) -> Any:
    """A world's robot, planner or adapter. Without `goals`, it is handed the world's own source of them."""
    parts = parts_of(scenario.world)
    handed = {"goals": goals or resolve_name(parts.goals)(scenario)} if parts.goals else {}
    return resolve_name(getattr(parts, part))(scenario, *arguments, **handed)


def paced[Keys](scenario: Keys) -> Keys:
    """With the step that suits the bases' moves, unless the scenario gives one."""
    keys: Any = scenario
    if keys.base and "step_s" not in keys.base.model_fields_set and (adapter := parts_of(keys.world).adapter):
        return resolve_name(adapter).paced(scenario)
    return scenario


def needs_dispatcher(scenario: Any) -> bool:
    """Whether bases in this world are told of what no sensor shows."""
    return parts_of(scenario.world).adapter == GRID_ADAPTER


def worlds_with(part: str) -> list[str]:
    return [name for name, parts in WORLDS.items() if getattr(parts, part)]


def imported(path: str, key: str) -> Any:
    """What `module:name` stands for, which a scenario gave under this key."""
    if not path.startswith("hushfleet.") and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it shadows nothing
    try:
        return resolve_name(path)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"{key}: cannot load `{path}`: {error}; write `module:name`, with the module installed, "
            "on PYTHONPATH or in the working folder"
        ) from None
