"""Reading the files that users write, and writing ours safely."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from hushfleet.errors import InputError, RunError

MAX_TEXT_BYTES = 64 * 2**20
MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 32


def full_path(path: str | Path, folder: Path) -> Path:
    try:
        full = (folder / Path(path).expanduser()).resolve()
        with suppress(FileNotFoundError, NotADirectoryError):
            full.stat()  # refuses a name that is too long
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{str(path)[:60]!a}: not a usable path: {getattr(error, 'strerror', error)}"
        ) from None
    return full


def require_regular_file(path: Path) -> None:
    """A device or a pipe has no size to check, and reading one may never end."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "not a regular file; name a file, not a folder, a device or a pipe")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    try:
        require_regular_file(path)
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit // 2**20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def parse_yaml(text: str, source: str) -> Any:
    """Parse safe YAML 1.2, in which `1e-3` is a number and a repeated key is an error."""
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except Exception as error:  # on a bad tag or key, ruamel raises whatever Python did
        mark = getattr(error, "problem_mark", None)
        where = f"{source}, line {mark.line + 1}" if mark else source
        raise InputError(f"{where}: not valid YAML: {getattr(error, 'problem', None) or error}") from None
    _refuse_oddities(content, source)
    return content


def _refuse_oddities(content: Any, source: str) -> None:
    """Aliases can make a short file endless, and escapes can make text that no file or message can hold."""
    waiting, count = [(content, 0)], 0
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, str) and re.search("[\\x00\\ud800-\\udfff]", value):
            raise InputError(f"{source}: {value[:60]!a} holds a character that is not text")
        if isinstance(value, dict | list | tuple):
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            if (count := count + len(parts)) > MAX_YAML_BYTES or depth > MAX_YAML_DEPTH:
                raise InputError(
                    f"{source}: with its aliases spelled out, it is too large or nested too deeply"
                )
            waiting += [(part, depth + 1) for part in parts]


def read_yaml(path: Path) -> dict[str, Any]:
    content = parse_yaml(read_text(path, MAX_YAML_BYTES), str(path))
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of `key: value`")
    return content


def yaml_text(values: dict[str, Any]) -> str:
    writer, text = YAML(typ="safe", pure=True), StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(values, text)
    return text.getvalue()


def replace_file(path: Path, content: bytes) -> None:
    """All at once: a crash or a power cut leaves the old file whole, or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".hushfleet-{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, option: str = "--out") -> None:
    try:
        replace_file(path, content)
    except OSError as error:
        wrong_place = isinstance(error, PermissionError | NotADirectoryError | FileExistsError)
        kind = InputError if wrong_place else RunError
        raise kind(f"{path}: cannot be written: {error.strerror}; give {option} another place") from None


def for_spreadsheets(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r", "'")
        else text
    )


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # imports asyncio, which most commands can do without

    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout:
        raise InputError(f"{folder}: another command is writing to it; wait for that one to end") from None
