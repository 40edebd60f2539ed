"""Robot teams that keep working when the world changes and the radio is scarce."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hushfleet import maps, planning, resilience, wrappers
    from hushfleet.config.loading import load_scenario
    from hushfleet.envs.factories import batch_env, parallel_env
    from hushfleet.sim.recorded_run import run
    from hushfleet.sim.team import load_team

__all__ = [
    "batch_env",
    "load_scenario",
    "load_team",
    "maps",
    "parallel_env",
    "planning",
    "resilience",
    "run",
    "wrappers",
]

_HOMES = {
    "batch_env": "envs.factories",
    "parallel_env": "envs.factories",
    "load_scenario": "config.loading",
    "load_team": "sim.team",
    "run": "sim.recorded_run",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `hushfleet --help` does not wait for numba.
    if name in _HOMES:
        return getattr(import_module(f"hushfleet.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"hushfleet.{name}")
    raise AttributeError(f"module 'hushfleet' has no attribute {name!r}")
