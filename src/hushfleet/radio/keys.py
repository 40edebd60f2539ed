"""The fleet's key, in a file: a line with the format's name and 32 random bytes in hexadecimal."""

import os
import re
import secrets
from pathlib import Path

from hushfleet.errors import InputError
from hushfleet.files import require_regular_file

KEY_BYTES = 32
_FORMAT = "hushfleet-key-1"
HOW_TO_MAKE_ONE = "make one with `hushfleet key fleet.key`, and copy it to every robot and the station"


def write_key(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError(f"{path}: already exists, and a fleet may depend on it; name a new file") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; name a file in a folder that you can write") from None
    with os.fdopen(descriptor, "w", encoding="ascii") as file:
        file.write(f"{_FORMAT} {secrets.token_hex(KEY_BYTES)}\n")


def read_key(path: Path) -> bytes:
    try:
        require_regular_file(path)
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(1024)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. If the fleet has no key, {HOW_TO_MAKE_ONE}") from None
    if not (found := re.fullmatch(rf"\s*{_FORMAT}\s+([0-9a-f]{{{2 * KEY_BYTES}}})\s*", text.lower())):
        raise InputError(f"{path}: not a fleet key; {HOW_TO_MAKE_ONE}")
    return bytes.fromhex(found[1])
