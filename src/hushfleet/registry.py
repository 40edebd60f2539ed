"""The one line that each world, protocol and learner needs. A user's own is named by its import path."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from hushfleet.errors import InputError

WORLDS = {
    "apples": "hushfleet.worlds.apples:Apples",
    "cleanup": "hushfleet.worlds.commons:Cleanup",
    "harvest": "hushfleet.worlds.commons:Harvest",
    "spread": "hushfleet.worlds.spread:Spread",
    "taxi": "hushfleet.worlds.taxi:Taxi",
    "warehouse": "hushfleet.worlds.warehouse:Warehouse",
}
PROTOCOLS = {
    "none": "",
    "surprise": "",  # robots' memories decide when to speak
    "random": "hushfleet.comms.sharing:RANDOM",
    "full": "hushfleet.comms.sharing:FULL",
    "mandatory": "hushfleet.comms.sharing:MANDATORY",
    "influence": "hushfleet.comms.symbols:INFLUENCE",
    "emergent-self": "hushfleet.comms.symbols:EMERGENT_SELF",
    "emergent-group": "hushfleet.comms.symbols:EMERGENT_GROUP",
}
LEARNERS = {
    "dqn": "hushfleet.learning.dqn_training:DqnTrainer",
    "qmix": "hushfleet.learning.qmix:QmixTrainer",
    "a3c": "hushfleet.learning.a3c:A3cTrainer",
}


def imported(path: str, key: str) -> Any:
    """What `module:name` stands for, which a scenario gave under this key."""
    if not path.startswith("hushfleet.") and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that it shadows nothing
    try:
        return resolve_name(path)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"{key}: cannot load `{path}`: {error}; write `module:name`, with the module installed, "
            "on PYTHONPATH or in the working folder"
        ) from None
