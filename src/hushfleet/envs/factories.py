"""Scenarios as environments for your own learner."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushfleet.comms.effects import Use, require_effect
from hushfleet.config.loading import dotted, load_scenario
from hushfleet.config.registry import WORLDS, world_type
from hushfleet.config.scenario import Scenario
from hushfleet.envs.batch_env import BatchEnv

if TYPE_CHECKING:
    from hushfleet.envs.parallel_env import WorldEnv


def _scenario(name_or_path: str | Path, keys: dict[str, Any]) -> Scenario:
    """A world's own name means the plain world, without what its shipped scenario does to a team."""
    keywords = dotted(keys, str(name_or_path))
    if isinstance(name_or_path, str) and name_or_path.lower() in WORLDS:
        sensing = world_type(name_or_path).scenario_type.model_fields["sensing"].default
        keys = {"sensing": sensing, "perturbations": []} | keys
    scenario = load_scenario(name_or_path, keys)
    require_effect(scenario, Use.ENV, keywords)
    return scenario


def parallel_env(name_or_path: str | Path, *, render_mode: str | None = None, **keys: Any) -> WorldEnv:
    """A scenario's world as a PettingZoo `ParallelEnv`. Keywords override the scenario's keys."""
    from hushfleet.envs.parallel_env import WorldEnv

    return WorldEnv(_scenario(name_or_path, keys), render_mode)


def batch_env(name_or_path: str | Path, batch: int = 1, **keys: Any) -> BatchEnv:
    """Many copies of a scenario's world, stepped together. Keywords override the scenario's keys."""
    return BatchEnv(_scenario(name_or_path, keys), batch)
