"""Which robot a scenario's policy calls for, and the combinations of keys that make no sense."""

from hushfleet.comms.sharing import RANKINGS
from hushfleet.errors import InputError
from hushfleet.learning.features import fit_of
from hushfleet.learning.policy import load_policy
from hushfleet.scenario import Scenario
from hushfleet.team.roles import PLANNERS, Robot
from hushfleet.team.sharing_robot import SharingRobot
from hushfleet.team.silent_robot import SilentRobot
from hushfleet.worlds import make_world

MAX_SHARED_ACTIONS = 256  # a broadcast spends one byte on an action


def robot_for_policy(scenario: Scenario, index: int) -> Robot:
    world = make_world(scenario)
    if (scenario.priors or scenario.policy == "blueprint") and scenario.world not in PLANNERS:
        key = "priors" if scenario.priors else "policy"
        raise InputError(f"{key}: {scenario.world} has no blueprint; only {' and '.join(PLANNERS)} do")
    policy = None
    if scenario.policy not in ("random", "blueprint"):
        policy = load_policy(scenario.policy)
        policy.require_fit(fit_of(scenario, world), scenario.policy)
        policy = policy.of_robot(index)
    if scenario.policy == "random" or (policy and policy.algorithm == "dqn"):
        if scenario.protocol not in ("none", *RANKINGS):
            raise InputError(f"protocol: on {scenario.world}, choose from none, {', '.join(RANKINGS)}")
        if scenario.protocol != "none" and world.action_count > MAX_SHARED_ACTIONS:
            raise InputError(f"protocol: it carries at most {MAX_SHARED_ACTIONS} actions; set protocol=none")
        return SharingRobot(scenario, index, world, policy)
    if scenario.protocol != "none" or scenario.learning.online:
        key, mend = ("learning.online", "false") if scenario.learning.online else ("protocol", "none")
        raise InputError(f"{key}: only a DQN policy shares transitions and learns online; set {key}={mend}")
    return SilentRobot(scenario, index, world, policy)
