"""Scenarios as environments for your own learner."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushfleet.loading import load_scenario
from hushfleet.worlds.batch_env import BatchEnv

if TYPE_CHECKING:
    from hushfleet.worlds.parallel_env import WorldEnv


def parallel_env(name_or_path: str | Path, *, render_mode: str | None = None, **keys: Any) -> "WorldEnv":
    """A scenario's world as a PettingZoo `ParallelEnv`. Keywords override the scenario's keys."""
    from hushfleet.worlds.parallel_env import WorldEnv

    return WorldEnv(load_scenario(name_or_path, keys), render_mode)


def batch_env(name_or_path: str | Path, batch: int = 1, **keys: Any) -> BatchEnv:
    """Many copies of a scenario's world, stepped together. Keywords override the scenario's keys."""
    return BatchEnv(load_scenario(name_or_path, keys), batch)
