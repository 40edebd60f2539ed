"""One robot that drives with no blueprint, by the local rules or by a network that improves on them."""

from functools import cached_property

import numpy as np

from hushfleet.fleet.goals import Goals
from hushfleet.fleet.local.backoff import JAM_STEPS, Backoff
from hushfleet.fleet.local.drivers import FIT, LocalDrivers
from hushfleet.fleet.local.memory import OWN, Sight
from hushfleet.fleet.local.routes import NO_LANE
from hushfleet.fleet.policies import Situation
from hushfleet.fleet.right_of_way import may_go
from hushfleet.learning.policy import Policy, load_policy
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

DEFAULT = "lone-no-priors"  # `lone` does no better for having them
CROWD_TOLL, CROWD_TOLL_STEPS = 60, 100  # on lanes into a jam, so that the robot comes back by another way
ASK_AGAIN_STEPS = 32


def lone_network(scenario: WarehouseScenario) -> Policy | None:
    """The network for driving alone, if `policy` has one."""
    if scenario.policy in ("local", "random"):
        return None
    name = DEFAULT if scenario.policy == "blueprint" else scenario.policy
    network = load_policy(name)
    if network.algorithm != "ppo":
        return None
    network.require_fit(FIT, name)
    return network


class LoneDriver:
    _backoff: Backoff

    def __init__(
        self, scenario: WarehouseScenario, floor: Floor, goals: Goals, robot: int, random: np.random.Generator
    ) -> None:
        self._scenario, self._floor, self._goals, self._robot, self._random = (
            scenario,
            floor,
            goals,
            robot,
            random,
        )
        network, rules = lone_network(scenario), scenario.policy == "local"
        self.takes_over = rules or network is not None
        self._always = rules or (scenario.protocol == "none" and scenario.policy != "blueprint")
        # The shipped network has learned among robots that read signals and follow each other.
        suited = scenario.policy != "blueprint" or (floor.following and scenario.base is None)
        self._network = network if suited else None
        self._last_step = -2
        self._obstacles: set[int] = set()

    def drive(self, situation: Situation, obstacles: set[int], by_choice: bool = False) -> int | None:
        """The world's action, or None to leave this step to the route follower.

        A robot that drives alone `by_choice` still hears of obstacles.
        """
        if not (self.takes_over and (self._always or by_choice or situation.plan is None)):
            return None
        if situation.step != self._last_step + 1:
            self._drivers.resume(situation.step, obstacles)
            self._backoff = Backoff(self._floor, self._random)
        elif by_choice and obstacles != self._obstacles:
            self._drivers.hear(obstacles - self._obstacles, self._obstacles - obstacles)
        self._last_step, self._obstacles = situation.step, obstacles
        if self._scenario.has_orders and situation.step % ASK_AGAIN_STEPS == 0:
            self._ask_again(situation.view)
        self._leave_jams(situation.view, obstacles)
        option = self._drivers.choose(self._sight(situation.view), self._network).item()
        go, signal = divmod(option, self._floor.actions.signals)
        return self._floor.actions.code(bool(go), signal)

    @cached_property
    def _drivers(self) -> LocalDrivers:
        """Most robots are never alone, and the tables are as large as the map."""
        return LocalDrivers(self._scenario, self._floor, self._random.integers(2**62, size=1))

    def _ask_again(self, view: View) -> None:
        """A teammate that did not make way may have been serving a stop, and have finished by now."""
        self._drivers.hear((), view.robots)
        self._drivers.minds.places["ignored"][:, list(view.robots)] = 0

    def _leave_jams(self, view: View, obstacles: set[int]) -> None:
        """A queue for a dead end is no jam. There the rules have robots take turns."""
        backoff, (state,), (tolls,) = self._backoff, self._drivers.minds.states, self._drivers.minds.tolls
        backoff.note(view)
        if state["step"] >= state["defers_until"] + JAM_STEPS and backoff.begins(view, obstacles):
            lanes = self._drivers.conventions.inward.lanes[list(view.robots)]
            lanes = lanes[lanes != NO_LANE]
            tolls["cost"][lanes] = CROWD_TOLL
            tolls["until"][lanes] = state["step"] + backoff.steps_left + CROWD_TOLL_STEPS
            state["costs_until"] = 0

    def _sight(self, view: View) -> Sight:
        goals, goal, next_goal = self._goals, view.goal, view.goal
        if self._backoff.steps_left:
            goal = next_goal = self._backoff.place
        elif goals.lifelong and view.goal != NO_VERTEX:
            next_goal = goals.goal(self._robot, goals.number_after(self._robot, view.goal_number, view.goal))
        lists = view.visible_vertices, view.closed_vertices, view.robot_vertices, view.robot_targets
        free = may_go(view, self._floor.following)  # only then are the options that move on offer
        own = view.vertex, view.target, goal, next_goal, free, *map(len, lists[:3])
        return Sight(np.array([own], OWN), *(np.array(vertices, np.int32, ndmin=2) for vertices in lists))
