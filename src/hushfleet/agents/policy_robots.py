"""Which robot a scenario's policy calls for, and the combinations of keys that make no sense."""

from hushfleet.agents.dqn_robot import DqnRobot
from hushfleet.agents.roles import Robot
from hushfleet.agents.silent_robot import SilentRobot
from hushfleet.comms.protocols import require_protocol, signalling_of, symbol_protocols
from hushfleet.config.extras import require_learn
from hushfleet.config.registry import parts_of, worlds_with
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.learning.features import fit_of
from hushfleet.learning.policy import load_policy
from hushfleet.worlds import make_world


def robot_for_policy(scenario: Scenario, index: int) -> Robot:
    world = make_world(scenario)
    if (scenario.priors or scenario.policy == "blueprint") and not parts_of(scenario.world).planner:
        key = "priors" if scenario.priors else "policy"
        raise InputError(
            f"{key}: {scenario.world} has no blueprint; only {' and '.join(worlds_with('planner'))} do"
        )
    policy = None if scenario.policy in ("random", "blueprint") else load_policy(scenario.policy)
    algorithm = policy.algorithm if policy else scenario.policy
    require_protocol(scenario, algorithm, world)
    if policy:
        policy.require_fit(fit_of(scenario, world), scenario.policy)
        if bool(policy.speaker) != bool(signalling_of(scenario)):
            trained = (
                f"with symbols; choose from {symbol_protocols()}" if policy.speaker else "without symbols"
            )
            raise InputError(
                f"protocol: {scenario.policy} was trained {trained}, or train one with this protocol"
            )
    if scenario.protocol == "surprise" and not scenario.learning.online:
        raise InputError("protocol: a DQN is surprised by what it remembers; set learning.online=true")
    if algorithm in ("random", "dqn"):
        return DqnRobot(scenario, index, world, policy)
    if scenario.learning.online:
        raise InputError("learning.online: only a DQN learns during a run; set learning.online=false")
    if policy and algorithm == "a3c":
        require_learn("an A3C policy", "torch")
        from hushfleet.agents.a3c_robot import A3cRobot

        return A3cRobot(scenario, index, world, policy)
    return SilentRobot(scenario, index, world, policy)
