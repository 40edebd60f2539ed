"""From a scenario's file or shipped name, and overrides, to a checked scenario."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hushfleet import shipped
from hushfleet.config.registry import paced, world_type
from hushfleet.config.scenario import FORMAT_VERSION, Scenario
from hushfleet.config.settings import check, suggestion
from hushfleet.errors import InputError
from hushfleet.files import full_path, parse_yaml, read_yaml, yaml_text

UNTRAINED_POLICIES = ("random", "blueprint", "local")
VERBATIM = "options"  # the keys under it are for a user's own code, so their case counts


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `--set KEY=VALUE` words, whose values are YAML, into overrides."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as channel.loss=0.1")
        key = _tidy_key(key.strip())
        # A path is not YAML: it may hold `#` or `: `.
        overrides[key] = (
            value
            if key in ("map", "keepout", "policy", "name", "learning.start")
            else parse_yaml(value, f"--set {key}")
        )
    return overrides


def read_document(source: str | Path, kind: str, version: int) -> tuple[Path, dict[str, Any]]:
    """The file of one of the `scenarios` or `studies`, and its keys in lower case."""
    path = shipped.locate(kind, str(source))
    if not full_path(path, Path.cwd()).exists():
        mend = suggestion(str(source), list(shipped.catalogue(kind)))
        raise InputError(f"{source}: no such file or shipped name; {mend}")
    values = _without_repeats(
        ((str(key).lower(), value) for key, value in read_yaml(path).items()), str(source)
    )
    _require_version(values, version, str(source))
    return path, {"name": path.stem} | values


def _require_version(values: dict[str, Any], newest: int, source: str) -> None:
    if isinstance(version := values.get("version"), int) and version > newest:
        raise InputError(f"{source}: version: format {version} is newer than this Hushfleet; upgrade it")


def load_scenario(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario. Overrides take dotted keys, and their paths are relative to the working folder."""
    path, values = read_document(source, "scenarios", FORMAT_VERSION)
    keys = with_full_paths(dotted(values, str(source)), path.parent)
    later = with_full_paths(dotted(overrides or {}, str(source)), Path.cwd())
    return scenario_from(nested([*keys.items(), *later.items()], str(source)), str(source))


def scenario_from(values: dict[str, Any], source: str) -> Scenario:
    """Check plain values against the keys of the world that they name."""
    _require_version(values, FORMAT_VERSION, source)
    if not isinstance(values.get("world"), str):
        raise InputError(f"{source}: world: name the world, as in `world: taxi`")
    try:
        kind = world_type(values["world"]).scenario_type
    except InputError as error:
        raise InputError(f"{source}: world: {error}") from None
    world = values["world"] if ":" in values["world"] else values["world"].lower()
    return paced(check(kind, values | {"world": world}, source))


def scenario_text(scenario: Scenario) -> str:
    """The scenario with every key spelled out, as YAML that loads to the same scenario."""
    return yaml_text(scenario.model_dump(mode="json"))


def dotted(values: Mapping[str, Any], source: str) -> dict[str, Any]:
    """`{Channel: {Loss: 1}}` as `{channel.loss: 1}`, so that overriding one key keeps its neighbours."""

    def leaves(section: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in section.items():
            name = _tidy_key(f"{prefix}{key}")
            if isinstance(value, dict) and value and not name.startswith(f"{VERBATIM}."):
                yield from leaves(value, f"{name}.")
            else:
                yield name, value

    return _without_repeats(leaves(values, ""), source)


def nested(keys: Iterable[tuple[str, Any]], source: str) -> dict[str, Any]:
    """The reverse of `dotted`. Later keys override earlier ones."""
    values: dict[str, Any] = {}
    for key, value in keys:
        _assign(values, key.split("."), value, source)
    return values


def _tidy_key(key: str) -> str:
    head, dot, rest = key.partition(".")
    return head.lower() + dot + (rest if head.lower() == VERBATIM else rest.lower())


def _without_repeats(pairs: Iterable[tuple[str, Any]], source: str) -> dict[str, Any]:
    values = {}
    for key, value in pairs:
        if key in values:
            raise InputError(f"{source}: `{key}` is given twice; keep one")
        values[key] = value
    return values


def with_full_paths(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Among dotted keys."""
    names = {
        "map": {*shipped.catalogue("maps"), "none"},
        "keepout": {"none"},
        "policy": {*shipped.catalogue("policies"), *UNTRAINED_POLICIES},
        "learning.start": {*shipped.catalogue("policies"), "none"},
    }
    for key, known in names.items():
        value = values.get(key)
        if isinstance(value, Path) or (isinstance(value, str) and "\n" not in value):
            named = isinstance(value, str) and value.lower() in known
            values[key] = str(value).lower() if named else str(full_path(value, folder))
    return values


def _assign(values: dict[str, Any], key: list[str], value: Any, source: str | Path) -> None:
    *sections, last = key
    for name in sections:
        if not isinstance(section := values.get(name) or {}, dict):
            raise InputError(f"{source}: `{name}` has no keys of its own; set `{name}` as a whole")
        values[name] = values = dict(section)
    values[last] = value
