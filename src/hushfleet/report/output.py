"""Writing a report's files. They replace an earlier report's, and nothing else."""

import hashlib
import json
from pathlib import Path

from hushfleet.errors import InputError
from hushfleet.files import write_atomically

SIGNATURE = "made by hushfleet report"  # near the start of every page and animation
MANIFEST = ".hushfleet-report.json"
_HEAD_BYTES = 2048


def claim_file(path: Path, option: str) -> None:
    """Refuse a path that holds anything but an earlier page or animation."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give {option} the name of a file")
    if path.exists() and not (path.is_file() and SIGNATURE.encode() in _head(path)):
        raise InputError(f"{path}: exists, and is not a Hushfleet report; give {option} another name")


def write_file(path: Path, content: bytes, option: str) -> None:
    claim_file(path, option)
    write_atomically(path, content, option)


def write_folder(folder: Path, files: dict[str, bytes], option: str) -> None:
    """A manifest of digests tells an earlier report's files from those that the user made or edited."""
    try:
        digests = dict(json.loads((folder / MANIFEST).read_bytes()))
    except OSError, ValueError, TypeError:
        digests = {}
    for name in files:
        path = folder / name
        if path.exists() and not (path.is_file() and _digest(path.read_bytes()) == digests.get(name)):
            raise InputError(f"{path}: exists, and is not as a report left it; move it, or change {option}")
    for name, content in files.items():
        write_atomically(folder / name, content, option)
        digests[name] = _digest(content)
        write_atomically(folder / MANIFEST, json.dumps(digests, indent=1).encode(), option)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
