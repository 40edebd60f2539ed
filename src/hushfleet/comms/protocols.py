"""Which protocols each kind of learner speaks."""

from hushfleet.comms.sharing import RANKINGS
from hushfleet.comms.symbols import SYMBOLIC
from hushfleet.errors import InputError
from hushfleet.scenario import Scenario
from hushfleet.worlds.base import World

SPOKEN = {
    "dqn": ("none", *RANKINGS, "surprise", *SYMBOLIC),
    "a3c": ("none", *SYMBOLIC),
    "random": ("none", *RANKINGS),
}
MAX_SHARED_ACTIONS = 256  # a broadcast spends one byte on an action


def repairs(scenario: Scenario) -> bool:
    """Whether a DQN's surprises correct its memory."""
    return scenario.learning.repair or scenario.protocol == "surprise"


def require_protocol(scenario: Scenario, algorithm: str, world: World) -> None:
    spoken = SPOKEN.get(algorithm, ("none",))
    if scenario.protocol not in spoken:
        choices = " or ".join(spoken)
        raise InputError(
            f"protocol: a {algorithm} team cannot speak `{scenario.protocol}`; set protocol={choices}"
        )
    if repairs(scenario) and not world.senses.has_cell:
        key = "protocol" if scenario.protocol == "surprise" else "learning.repair"
        raise InputError(
            f"{key}: a DQN notices surprises by its own cell, which it does not see on {scenario.world}"
        )
    if scenario.protocol in RANKINGS and world.action_count > MAX_SHARED_ACTIONS:
        raise InputError(f"protocol: it carries at most {MAX_SHARED_ACTIONS} actions; set protocol=none")
