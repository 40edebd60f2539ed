"""What a run's page says of its task, its policy and its protocol, for a reader who has seen none of them."""

from pathlib import PurePath
from typing import Any

from hushfleet.bags.recording import Recording

_TASKS = {
    "taxi": "Taxis carry passengers between stands. A delivery earns 100, a step costs 1, a bump into a"
    " wall 20, and a wrong pickup or dropoff 15.",
    "apples": "Robots collect every apple. An apple earns 10, a step costs 1, and a bump into a wall 5.",
    "cleanup": "Robots eat apples, which grow only while someone cleans the river. An apple earns 1, and a"
    " robot that is fined loses 50.",
    "harvest": "Robots eat apples, which regrow only near other apples. An apple earns 1, and a robot that is"
    " fined loses 50.",
    "spread": "Particles cover as many landmarks. Each step costs the distances from the landmarks to their"
    " nearest particles, and any collision.",
}
_POLICIES = {
    "random": "Robots choose at random.",
    "blueprint": "Robots follow the blueprint.",
    "local": "Robots drive by local rules, with no blueprint.",
}
_PROTOCOLS = {
    "none": "Robots never broadcast.",
    "surprise": "A robot broadcasts only what its teammates could not have foreseen.",
    "periodic": "Every robot reports at fixed intervals.",
    "full": "Robots broadcast everything.",
    "random": "Robots broadcast some of their transitions, chosen at random.",
    "mandatory": "Robots broadcast their most confusing transitions.",
    "novel": "Robots broadcast their most confusing transitions, and never repeat one.",
    "noise": "Robots broadcast symbols that mean nothing.",
    "influence": "Robots broadcast symbols that they learned for the reward and for swaying listeners.",
    "emergent-self": "Robots broadcast symbols that they learned for lowering their own confusion.",
    "emergent-group": "Robots broadcast symbols that they learned for lowering the team's confusion.",
}


def about(run: Recording) -> dict[str, str]:
    """Sentences by their headings. A bag may lack the scenario, and so some of these."""
    scenario = run.scenario
    protocol, in_warehouse = str(scenario.get("protocol", "")), scenario.get("world") == "warehouse"
    parts = {
        "Task": _task(scenario, run.has_orders),
        "Policy": _policy(scenario),
        "Radio": _PROTOCOLS.get(protocol, protocol and f"Robots follow the protocol {protocol}."),
        "Confusion": "How many things a robot sees that its blueprint did not foresee."
        if in_warehouse
        else "How far a robot's reward is from the one that it expected.",
        "Blueprint": "A plan of every robot's route, which each computes for itself. Robots that know the"
        " same get the same plan, and so need not say where they are.",
    }
    if not run.blueprints.any():
        del parts["Blueprint"]
    return {heading: text for heading, text in parts.items() if text}


def _task(scenario: dict[str, Any], has_orders: bool) -> str:
    if (world := str(scenario.get("world", ""))) != "warehouse":
        return _TASKS.get(world, world and f"The environment {world}. Utility is the agents' mean reward.")
    if has_orders:
        return "Robots carry out orders, each of which is a list of stops."
    if scenario.get("lifelong", True):
        return "Each robot drives to a goal, and then gets its next. None may collide."
    return "Each robot drives to one goal, and stays there. None may collide."


def _policy(scenario: dict[str, Any]) -> str:
    if not (policy := str(scenario.get("policy", ""))):
        return ""
    text = _POLICIES.get(policy, f"Robots run the trained policy {PurePath(policy).name}.")
    if scenario.get("world") == "warehouse":
        return text + " One that has none drives alone, by what it sees." * (policy == "blueprint")
    if scenario.get("priors") and policy not in _POLICIES:
        text += " It reads unseen teammates' places from the blueprint."
    learning = scenario.get("learning")
    return text + " They go on learning." * bool(isinstance(learning, dict) and learning.get("online"))
