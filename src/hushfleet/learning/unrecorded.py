"""What can be shown about the inputs of work that the first release stored, with no digests."""

from pathlib import Path

import numpy as np

from hushfleet import shipped
from hushfleet.config.scenario import Scenario
from hushfleet.learning.inputs import file_digest, input_files
from hushfleet.learning.storage import Arrays

# How the digests of that release's shipped maps and policies begin
_RELEASED = {
    "7e54734d9acb", "5a30a4b501b8", "5510b82054c7", "10f9e33d7d84", "f642f509c88c", "d07dc59205ed",
    "4e39ccda75d0", "c06102ee6726", "c99a0c780d98", "e16fb8979eaa", "30b1b1e6cd25", "efe60a50aa5e",
    "3c4d01ba09f7",
}  # fmt: skip
_ROUNDING = 1e-5  # releases of torch round differently


def doubtful_input(scenario: Scenario, training: bool, began: float | None) -> str | None:
    """Names the first file that may have changed since the work began, which is None if unknown."""
    for key, files in input_files(scenario, training).items():
        for name, path in files.items():
            released = path.is_relative_to(shipped.FOLDER) and file_digest(path)[:12] in _RELEASED
            if not (released or untouched_since(path, began)):
                return f"`{key}` ({name})"
    return None


def untouched_since(path: Path, began: float | None) -> bool:
    """By the time of the last change of status, which `cp -p`, `mv` and `touch` cannot set back."""
    if began is None or not path.is_file():
        return False
    # Renaming a folder changes only that time of it, where adding a file to it changes both.
    folders = (folder.stat() for folder in path.resolve().parents)
    renamed = any(each.st_ctime > max(began, each.st_mtime) for each in folders)
    return not renamed and max(path.stat().st_ctime, path.lstat().st_ctime) <= began


def same_arrays(then: Arrays, now: Arrays) -> bool:
    """Whether work that was done again gave what is stored."""
    return then.keys() == now.keys() and all(
        then[name].size == now[name].size
        and np.allclose(then[name].ravel(), now[name].ravel(), _ROUNDING, _ROUNDING)
        for name in then
    )
