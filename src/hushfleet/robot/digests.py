"""How members check that they have loaded the same scenario, map and policy."""

import hashlib
import json
from itertools import batched

from hushfleet.config.loading import UNTRAINED_POLICIES
from hushfleet.config.scenario import Scenario
from hushfleet.learning.policy import load_policy
from hushfleet.robot.limits import base_of

_LOADED = ("scenario", "map", "policy")
_PART_BYTES = 3  # they guard against mistakes; the key guards against forgers
DIGEST_BYTES = _PART_BYTES * len(_LOADED)
_PRIVATE = {"name", "map", "keepout", "policy", "perturbations", "processes"}
_PRIVATE_OF_BASE = {"faults", "battery", "laser", "laser_model", "enable_stamped_cmd_vel"}


def digests_of(scenario: Scenario) -> bytes:
    """Maps and policies count by their contents, wherever each robot keeps the files."""
    keys = scenario.model_dump(mode="json", exclude=_PRIVATE)
    keys["orders"] = keys.get("orders") is not None  # the station sends the orders themselves
    keys["base"] = base_of(scenario).model_dump(exclude=_PRIVATE_OF_BASE)
    policy = scenario.policy.encode()
    if scenario.policy not in UNTRAINED_POLICIES:
        policy = b"".join(part.tobytes() for layer in load_policy(scenario.policy).layers for part in layer)
    parts = json.dumps(keys, sort_keys=True).encode(), _map_bytes(scenario), policy
    return b"".join(hashlib.sha256(part).digest()[:_PART_BYTES] for part in parts)


def difference(own: bytes, other: bytes) -> str:
    """What another member has that differs, and the mend. Empty if nothing does."""
    parts = zip(
        _LOADED, batched(own, _PART_BYTES, strict=True), batched(other, _PART_BYTES, strict=True), strict=True
    )
    differing = " and ".join(name for name, ours, theirs in parts if ours != theirs)
    return differing and f"has a different {differing}; copy the same files to every robot and the station"


def _map_bytes(scenario: Scenario) -> bytes:
    if scenario.world != "warehouse":
        return b""
    from hushfleet.worlds.warehouse.floor import floor_of
    from hushfleet.worlds.warehouse.scenario import warehouse_keys

    roadmap = floor_of(warehouse_keys(scenario)).roadmap
    return roadmap.neighbours.astype("<i4").tobytes() + (1000 * roadmap.xy).round().astype("<i8").tobytes()
