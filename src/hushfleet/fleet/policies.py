"""How a robot deals with teammates that are in its way. The right-of-way rule has the last word."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.right_of_way import may_go
from hushfleet.fleet.route_follower import Manoeuvre, RouteFollower
from hushfleet.learning.policy import load_policy
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View

PATIENCE = 3  # steps held up before a robot thinks of a detour
DETOUR_CHANCE = 0.5  # at each step after that; two robots in each other's way must not always act alike
LAST_STRAW = 10  # steps held up before the rules take over from a network
STOPS_WATCHED = 3
STOPS_FORESEEN = 6
OWN_FEATURES, FEATURES_PER_STOP = 10, 7
FEATURES = OWN_FEATURES + FEATURES_PER_STOP * STOPS_FORESEEN
FIT = {"world": "warehouse", "features": FEATURES, "actions": len(Manoeuvre)}


class Situation(NamedTuple):
    step: int
    view: View
    follower: RouteFollower
    plan: IndexedBlueprint | None
    on_time: bool  # the robot is where the blueprint has it
    strangers: list[int]  # the robots in sight that are not

    @property
    def as_foreseen(self) -> bool:
        return self.on_time and not self.strangers


Policy = Callable[[Situation, np.random.Generator], Manoeuvre]


def follow_blueprint(situation: Situation, random: np.random.Generator) -> Manoeuvre:
    """A robot that is off the blueprint gives way to one that is on it, and else to the lower vertex."""
    view = situation.view
    if view.robots and not situation.on_time:
        other = _oncoming(view, situation.follower)
        if other is not None and (other not in situation.strangers or other < view.vertex):
            return Manoeuvre.DETOUR
    if situation.follower.waited >= PATIENCE and random.random() < DETOUR_CHANCE:
        return Manoeuvre.DETOUR
    return Manoeuvre.FOLLOW


def _oncoming(view: View, follower: RouteFollower) -> int | None:
    """The vertex of the nearest robot that is coming down the route the other way, or standing on it."""
    before = view.vertex
    for stop in islice(follower.route, STOPS_WATCHED):
        if view.robots.get(stop.vertex) in (before, NO_VERTEX):
            return stop.vertex
        before = stop.vertex
    return None


def at_random(_situation: Situation, random: np.random.Generator) -> Manoeuvre:
    return Manoeuvre(int(random.integers(len(Manoeuvre))))


def _leaves_a_choice(situation: Situation) -> bool:
    """Whether a network decides. While all is as foreseen, any change of course would break the silence."""
    return (
        not situation.as_foreseen and bool(situation.view.robots) and situation.follower.waited < LAST_STRAW
    )


def features_of(situation: Situation, robot: int) -> np.ndarray:
    """The robot's state; then, for each next stop, what it sees there and what the blueprint expects there.

    The latter are epistemic priors, and reach beyond the sensors. All zero where there is no choice.
    """
    features = np.zeros(FEATURES, np.float32)
    if not _leaves_a_choice(situation):
        return features
    step, view, follower, plan, on_time, strangers = situation
    own: list[float] = [1, plan is None, on_time, follower.on_blueprint, may_go(view), follower.waited > 0]
    own += [follower.waited / LAST_STRAW, view.vertex in view.robots.values(), len(view.robots) / 4]
    own += [len(strangers) / 4]
    before, time = view.vertex, step
    for stop in islice(follower.route, STOPS_FORESEEN):
        time = max(time + 1, stop.due)
        signalled = view.robots.get(stop.vertex)
        seen = signalled is not None
        own += [seen, signalled == before, signalled == NO_VERTEX, stop.vertex in strangers]
        own += [seen and stop.vertex < view.vertex, stop.vertex in view.robots.values()]
        own += [plan is not None and plan.expects_another(robot, stop.vertex, time)]
        before = stop.vertex
    features[: len(own)] = own
    return features


def steered(
    choose: Callable[[Situation], int], situation: Situation, random: np.random.Generator
) -> Manoeuvre:
    if _leaves_a_choice(situation):
        return Manoeuvre(choose(situation))
    return follow_blueprint(situation, random)


def policy_named(name: str, robot: int) -> Policy:
    if name in ("blueprint", "local", "random"):
        return at_random if name == "random" else follow_blueprint
    network = load_policy(name)
    if network.algorithm == "ppo":  # it drives only a robot that has no blueprint
        return follow_blueprint
    network.require_fit(FIT, name)
    return partial(steered, lambda now: int(network.values(features_of(now, robot)[None, None]).argmax()))
