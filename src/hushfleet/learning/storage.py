"""Policies and checkpoints on disk: safetensors, with a JSON header that carries a version."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hushfleet.errors import InputError
from hushfleet.files import write_atomically

FORMAT_VERSION = 1
Arrays = dict[str, np.ndarray]


def store(path: Path, kind: str, arrays: Arrays, header: dict[str, Any]) -> None:
    text = json.dumps({"kind": kind, "version": FORMAT_VERSION} | header)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_atomically(path, save(contiguous, metadata={"hushfleet": text}))


def restore(path: Path, kind: str) -> tuple[Arrays, dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["hushfleet"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        found, newer = header["kind"], header["version"] > FORMAT_VERSION
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: corrupt, or not a {kind} that `hushfleet train` wrote") from None
    if found != kind:
        raise InputError(f"{path}: this is a {found}, not a {kind}")
    if newer:
        raise InputError(
            f"{path}: {kind} format {header['version']} is newer than this Hushfleet; upgrade it"
        )
    return arrays, header
