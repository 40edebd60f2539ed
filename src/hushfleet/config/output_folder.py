"""The folder that a run or a training writes. One that holds anything is never reused."""

import json
import re
import time
from itertools import count
from pathlib import Path
from typing import Any

from hushfleet.config.loading import scenario_text
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError

SCENARIO = "scenario.yaml"
SUMMARY = "summary.json"
BAG = "bag"
LEARNED = "learned"  # a policy, as robots that learn during a run left it


def claim_folder(out: Path | None, scenario: Scenario) -> Path:
    """Create the folder, by default a new one under `runs`, and put the resolved scenario in it."""
    folder = (out or _new_folder(scenario)).expanduser().resolve()
    taken = InputError(f"{folder}: already holds files; give --out a new or empty folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise taken
        with (folder / SCENARIO).open("x", encoding="utf-8") as file:
            file.write(scenario_text(scenario))
    except FileExistsError:
        raise taken from None
    except (NotADirectoryError, PermissionError) as error:
        raise InputError(f"{folder}: {error.strerror}; give --out a folder that you can write") from None
    return folder


def _new_folder(scenario: Scenario) -> Path:
    stem = re.sub(r"\W+", "-", scenario.name)[:40].strip("-") + time.strftime("-%Y%m%d-%H%M%S")
    for attempt in count(1):
        folder = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        if not folder.exists():
            try:
                folder.mkdir(parents=True)
                break
            except FileExistsError:  # a run that started in the same second
                continue
    return folder


def read_summary(folder: Path) -> dict[str, Any]:
    return json.loads((folder / SUMMARY).read_text(encoding="utf-8")) | {"bag": str(folder / BAG)}
