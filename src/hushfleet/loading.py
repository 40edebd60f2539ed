"""From a scenario's file or shipped name, and overrides, to a checked scenario."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hushfleet import shipped
from hushfleet.errors import InputError
from hushfleet.files import parse_yaml, read_yaml, yaml_text
from hushfleet.scenario import FORMAT_VERSION, Scenario
from hushfleet.settings import check, suggestion
from hushfleet.worlds import world_type

UNTRAINED_POLICIES = ("random", "blueprint")


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `--set KEY=VALUE` words, whose values are YAML, into overrides."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as channel.loss=0.1")
        key = key.strip().lower()
        # A path is not YAML: it may hold `#` or `: `.
        overrides[key] = (
            value if key in ("map", "policy", "name", "learning.start") else parse_yaml(value, f"--set {key}")
        )
    return overrides


def load_scenario(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario. Overrides take dotted keys, and their paths are relative to the working folder."""
    path = shipped.locate("scenarios", str(source))
    if not path.exists():
        names = list(shipped.catalogue("scenarios"))
        raise InputError(f"{source}: no such file or shipped scenario; {suggestion(str(source), names)}")
    values = {"name": path.stem} | with_full_paths(_lower_keys(read_yaml(path), source), path.parent)
    for key, value in with_full_paths(dict(overrides or {}), Path.cwd()).items():
        _assign(values, key.split("."), value, source)
    return scenario_from(values, str(source))


def scenario_from(values: dict[str, Any], source: str) -> Scenario:
    """Check plain values against the keys of the world that they name."""
    version = values.get("version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{source}: version: format {version} is newer than this Hushfleet; upgrade it")
    if not isinstance(values.get("world"), str):
        raise InputError(f"{source}: world: name the world, as in `world: taxi`")
    try:
        kind = world_type(values["world"]).scenario_type
    except InputError as error:
        raise InputError(f"{source}: world: {error}") from None
    world = values["world"] if ":" in values["world"] else values["world"].lower()
    return check(kind, values | {"world": world}, source)


def scenario_text(scenario: Scenario) -> str:
    """The scenario with every key spelled out, as YAML that loads to the same scenario."""
    return yaml_text(scenario.model_dump(mode="json"))


def _lower_keys(values: dict[str, Any], source: str | Path) -> dict[str, Any]:
    lowered = {str(key).lower(): value for key, value in values.items()}
    if len(lowered) < len(values):
        twice = next(name for name in lowered if [str(key).lower() for key in values].count(name) > 1)
        raise InputError(f"{source}: `{twice}` is given twice; keep one")
    return lowered


def with_full_paths(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    names = {
        "map": set(shipped.catalogue("maps")),
        "policy": {*shipped.catalogue("policies"), *UNTRAINED_POLICIES},
    }
    names["start"] = names["learning.start"] = set(shipped.catalogue("policies"))
    if isinstance(values.get("learning"), dict):
        values["learning"] = with_full_paths(dict(values["learning"]), folder)
    for key, known in names.items():
        value = values.get(key)
        if isinstance(value, Path) or (isinstance(value, str) and "\n" not in value):
            named = isinstance(value, str) and value.lower() in known
            values[key] = str(value).lower() if named else str((folder / Path(value).expanduser()).resolve())
    return values


def _assign(values: dict[str, Any], key: list[str], value: Any, source: str | Path) -> None:
    head = key[0].lower()
    if len(key) == 1:
        values[head] = value
        return
    section = values.get(head) or {}
    if not isinstance(section, dict):
        raise InputError(f"{source}: `{head}` has no keys of its own; set `{head}` as a whole")
    values[head] = _lower_keys(section, source)
    _assign(values[head], key[1:], value, source)
