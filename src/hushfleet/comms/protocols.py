"""A scenario's protocol, and which protocols each kind of policy speaks."""

import numpy as np

from hushfleet.comms.sharing import Sharing
from hushfleet.comms.symbols import Signalling
from hushfleet.config.registry import PROTOCOLS, imported
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.radio.transition_codec import MOST_ACTIONS
from hushfleet.worlds.base import World

SPOKEN = {"dqn": (Sharing, Signalling), "a3c": (Signalling,), "random": (Sharing,)}


def _protocol(name: str) -> Sharing | Signalling | None:
    if not (path := PROTOCOLS.get(name, name)):
        return None
    if not isinstance(protocol := imported(path, "protocol"), Sharing | Signalling):
        raise InputError(f"protocol: `{name}` is a {type(protocol).__name__}, not a Sharing or a Signalling")
    return protocol


def sharing_of(scenario: Scenario) -> Sharing | None:
    return protocol if isinstance(protocol := _protocol(scenario.protocol), Sharing) else None


def signalling_of(scenario: Scenario) -> Signalling | None:
    return protocol if isinstance(protocol := _protocol(scenario.protocol), Signalling) else None


def symbol_protocols() -> str:
    return ", ".join(name for name in PROTOCOLS if isinstance(_protocol(name), Signalling))


def repairs(scenario: Scenario) -> bool:
    """Whether a DQN's surprises correct its memory."""
    return scenario.learning.repair or scenario.protocol == "surprise"


def peers_in(world: World) -> np.ndarray:
    """bool [agents, agents]: who can learn from whose transitions, since their spaces are the same."""
    return (world.kinds[:, None] == world.kinds) & ~np.eye(world.agents, dtype=np.bool_)


def require_protocol(scenario: Scenario, algorithm: str, world: World) -> None:
    def speaks(name: str) -> bool:
        if name == "surprise":
            return algorithm == "dqn"
        return name == "none" or isinstance(_protocol(name), SPOKEN.get(algorithm, ()))

    if not speaks(scenario.protocol):
        choices = " or ".join(filter(speaks, PROTOCOLS))
        raise InputError(
            f"protocol: a {algorithm} team cannot speak `{scenario.protocol}`; set protocol={choices}"
        )
    if repairs(scenario) and not world.senses.has_cell:
        key = "protocol" if scenario.protocol == "surprise" else "learning.repair"
        raise InputError(
            f"{key}: a DQN notices surprises by its own cell, which it does not see on {scenario.world}"
        )
    if sharing_of(scenario) and world.kinds.any() and not peers_in(world).any():
        raise InputError(
            f"protocol: no two agents have the same spaces, so none can learn from another's transitions;"
            f" set protocol to none, or to one of {symbol_protocols()}"
        )
    if sharing_of(scenario) and world.action_count > MOST_ACTIONS:
        raise InputError(f"protocol: it carries at most {MOST_ACTIONS} actions; set protocol=none")
