"""Policies and checkpoints on disk: safetensors, with a JSON header that carries a version."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hushfleet.errors import InputError
from hushfleet.files import write_atomically

FORMAT_VERSION = 1
Arrays = dict[str, np.ndarray]


def _checksum(arrays: Arrays) -> int:
    """safetensors itself notices a short file, but not damaged numbers."""
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].data, zlib.crc32(f"{name}{arrays[name].shape}".encode(), crc))
    return crc


def store(path: Path, kind: str, arrays: Arrays, header: dict[str, Any]) -> None:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = json.dumps({"kind": kind, "version": FORMAT_VERSION} | header | {"crc": _checksum(contiguous)})
    write_atomically(path, save(contiguous, metadata={"hushfleet": text}))


def restore(path: Path, kind: str) -> tuple[Arrays, dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["hushfleet"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        found, newer = header["kind"], header["version"] > FORMAT_VERSION
        if not newer and header["crc"] != _checksum(arrays):
            raise ValueError
    except SafetensorError, KeyError, TypeError, ValueError:
        raise InputError(f"{path}: corrupt, or not a {kind} that `hushfleet train` wrote") from None
    if found != kind:
        raise InputError(f"{path}: this is a {found}, not a {kind}")
    if newer:
        raise InputError(
            f"{path}: {kind} format {header['version']} is newer than this Hushfleet; upgrade it"
        )
    return arrays, header
