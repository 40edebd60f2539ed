"""Digests of the files that a scenario names, so that work is never resumed on other contents."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hushfleet import shipped
from hushfleet.config.loading import UNTRAINED_POLICIES, dotted
from hushfleet.config.scenario import Scenario
from hushfleet.files import read_yaml
from hushfleet.learning.source_files import source_files

type Digests = dict[str, dict[str, str]]  # by the scenario's key, and then by the file


def input_files(scenario: Scenario, training: bool, hooks: Sequence[str] = ()) -> dict[str, dict[str, Path]]:
    """What a training reads, or else what a run reads: by the scenario's key, and then by name.

    `hooks` are those that a study perturbs a training with.
    """
    files = {"map": _named(_map_files(scenario))}
    if keepout := getattr(scenario, "keepout", None):
        files["keepout"] = _named(_with_image(Path(keepout)))
    imports = {"world": scenario.world, "protocol": scenario.protocol}
    if training:
        files["learning.start"] = _named(_policy_files(scenario.learning.start))
        imports["learning.algorithm"] = scenario.learning.algorithm
    else:
        files["policy"] = _named(_policy_files(scenario.policy))
        hooks = [each.hook for each in scenario.perturbations if each.hook]
    imports |= {f"hook {hook}": hook for hook in hooks}
    for key, name in imports.items():
        if ":" in name:  # by module, since a cluster's nodes may install it elsewhere
            sources = source_files(name.partition(":")[0])
            files[key] = {f"module {module}": path for module, path in sources.items()}
    options = map(Path, _texts(getattr(scenario, "options", {})))
    files["options"] = _named([path for path in options if path.is_file()])
    return {key: found for key, found in files.items() if found}


def input_digests(scenario: Scenario, training: bool, hooks: Sequence[str] = ()) -> Digests:
    return {key: _digests(files) for key, files in input_files(scenario, training, hooks).items()}


def map_digests(scenario: Scenario) -> dict[str, str]:
    return _digests(_named(_map_files(scenario)))


def changed_input(then: Digests, now: Digests) -> str | None:
    """Names the first file that differs."""
    for key in then | now:
        old, new = then.get(key, {}), now.get(key, {})
        for name in old | new:
            if old.get(name) != new.get(name):
                return f"`{key}` ({name})"
    return None


def changed_keys(then: Scenario, now: Scenario) -> list[str]:
    old, new = (dotted(each.model_dump(mode="json"), "scenario") for each in (then, now))
    return [key for key in new | old if old.get(key) != new.get(key)]


def _map_files(scenario: Scenario) -> list[Path]:
    if scenario.map is None:  # a world's default map has the world's name
        return [path for name, path in shipped.catalogue("maps").items() if name == scenario.world]
    if "\n" in scenario.map:
        return []
    return _with_image(shipped.locate("maps", scenario.map))


def _with_image(path: Path) -> list[Path]:
    """A map_server file names its image. An Open-RMF graph is YAML too, and names none."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml") and path.is_file()
    image = read_yaml(path).get("image") if is_yaml else None
    return [path, path.parent / str(image)] if image else [path]


def _policy_files(name: str | None) -> list[Path]:
    if name is None or name in UNTRAINED_POLICIES:
        return []
    path = shipped.locate("policies", name)
    if not path.is_dir():
        return [path]
    return sorted(path.glob("robot_*.safetensors")) or [path / "policy.safetensors"]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


def _named(paths: list[Path]) -> dict[str, Path]:
    """A shipped file keeps its name wherever Hushfleet is installed."""
    return {
        f"shipped:{path.name}" if path.is_relative_to(shipped.FOLDER) else str(path): path for path in paths
    }


def _digests(files: dict[str, Path]) -> dict[str, str]:
    return {name: file_digest(path) for name, path in files.items()}


def file_digest(path: Path) -> str:
    if not path.is_file():
        return "missing"
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
