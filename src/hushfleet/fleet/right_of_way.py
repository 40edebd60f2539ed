"""The right-of-way rule, which needs only a robot's own sensors."""

from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View

RIVAL_REACH = 2  # a rival for the next vertex is at most this many moves away


def may_go(view: View, following: bool = False) -> bool:
    """Enter only an open vertex that no robot on a lower-numbered vertex is signalling.

    A robot can move only where it signals, and rivals for a vertex see each other, so at most one enters.
    The vertex must be empty or, with `following`, held by a robot that signals a way on; the move then waits
    for it to leave. That holds whatever anyone believes and whoever slips, and it never stops a robot while
    all are on their blueprint.
    """
    target = view.target
    if target == NO_VERTEX or target in view.closed:
        return False
    if target in view.robots and (not following or view.robots[target] in (NO_VERTEX, view.vertex)):
        return False
    return not any(wanted == target and vertex < view.vertex for vertex, wanted in view.robots.items())


def signal_towards(exits: list[int], vertex: int) -> int:
    return exits.index(vertex) + 1
