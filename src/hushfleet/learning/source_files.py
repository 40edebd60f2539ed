"""The files of a user's module, and of the user's other modules that it imports. Nothing is run."""

import ast
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path


def source_files(module: str) -> dict[str, Path]:
    """By module name. Installed libraries are left out, except the one that holds the module."""
    package, found, waiting, seen = module.partition(".")[0], {}, [module], set()
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if not name or name in seen or top == "hushfleet" or top in sys.stdlib_module_names:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        if (spec := _find(name)) and spec.has_location and spec.origin:
            path = Path(spec.origin)
            if top == package or not any(map(path.is_relative_to, libraries)):
                found[name] = path
                waiting += _imports(path, spec.parent or "")
    return dict(sorted(found.items()))


def _find(name: str) -> ModuleSpec | None:
    """`find_spec` of a dotted name would import its parents."""
    parent, _, last = name.rpartition(".")
    if not parent:
        with suppress(ValueError):  # `__main__` may have no spec
            return find_spec(name) or PathFinder.find_spec(name, [str(Path.cwd())])
    elif (above := _find(parent)) and above.submodule_search_locations:
        folders = list(above.submodule_search_locations)
        if (spec := PathFinder.find_spec(last, folders)) and spec.origin:
            spec.name = name
        elif spec:  # a folder with no `__init__.py`
            spec.submodule_search_locations = [str(Path(folder, last)) for folder in folders]
        return spec
    return None


def _imports(path: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except OSError, SyntaxError, ValueError:  # such as a compiled extension
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
