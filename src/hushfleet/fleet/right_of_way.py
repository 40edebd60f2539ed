"""The right-of-way rule, which needs only a robot's own sensors."""

from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View

RIVAL_REACH = 2  # a rival for the next vertex is at most this many moves away


def may_go(view: View) -> bool:
    """Enter only a vertex that is open and empty, and that no robot on a lower-numbered vertex is signalling.

    A robot can move only where it signals, and rivals for a vertex see each other, so at most one enters.
    That holds whatever anyone believes and whoever slips. Blueprints have no following, so the rule never
    stops a robot while all are on theirs.
    """
    target = view.target
    if target == NO_VERTEX or target in view.closed or target in view.robots:
        return False
    return not any(wanted == target and vertex < view.vertex for vertex, wanted in view.robots.items())


def signal_towards(exits: list[int], vertex: int) -> int:
    return exits.index(vertex) + 1
