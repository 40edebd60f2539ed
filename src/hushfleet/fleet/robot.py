"""A warehouse robot's step: listen, look, replan if need be, drive, and report what others cannot foresee."""

import numpy as np

from hushfleet.agents.roles import Decision, Robot
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.cut_off_goals import CutOffGoals
from hushfleet.fleet.detours import news_is_too_slow, replan_comes_soon
from hushfleet.fleet.goals import Goals, GoalSource
from hushfleet.fleet.lone_driver import LoneDriver
from hushfleet.fleet.obstacle_memory import ObstacleMemory
from hushfleet.fleet.policies import Situation, follow_blueprint, policy_named
from hushfleet.fleet.repair import State
from hushfleet.fleet.reporter import MOST_LAG, Reporter
from hushfleet.fleet.right_of_way import RIVAL_REACH
from hushfleet.fleet.route_follower import Manoeuvre, RouteFollower
from hushfleet.fleet.stuck_wheels import StuckWheels
from hushfleet.fleet.team_member import TeamMember
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Observation, View, lone_blueprint
from hushfleet.worlds.warehouse.actions import NO_SIGNAL
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys

PROTOCOLS = ("surprise", "periodic", "full", "none")
_ROBOT_STREAM = 5


def _check(scenario: WarehouseScenario) -> None:
    if scenario.protocol not in PROTOCOLS:
        raise InputError(
            f"protocol: the warehouse has no `{scenario.protocol}`; choose from {', '.join(PROTOCOLS)}"
        )
    if scenario.sensing_radius < RIVAL_REACH:
        raise InputError(
            f"sensing: the right-of-way rule must see {RIVAL_REACH} moves around to rule out collisions; "
            f"set `sensing` to {RIVAL_REACH} or more"
        )


class WarehouseRobot(Robot):
    view: View
    follower: RouteFollower

    def __init__(
        self, scenario: Scenario, index: int, goals: GoalSource, member: TeamMember | None = None
    ) -> None:
        self._scenario = scenario = warehouse_keys(scenario)
        _check(scenario)
        self.index = index
        self.policy = policy_named(scenario.policy, index)
        self.step = -1
        self.member = member or TeamMember(scenario, index)
        self.plan_sync = self.member.plan_sync
        self._floor = floor_of(scenario)
        self._goals = goals
        self._silent = scenario.protocol == "none"
        self._obstacle_memory = ObstacleMemory(scenario.memory)
        self._reporter = Reporter(scenario, self._floor, index, self.plan_sync, self._obstacle_memory)
        self._random = np.random.default_rng([scenario.seed, _ROBOT_STREAM, index])
        self._wheels = StuckWheels()
        self._episode = -1
        self._taken_up = self.plan_sync.common  # the last that the route and the obstacles were fitted to
        self._surprise = 0
        self._on_time = True
        self._strangers: list[int] = []

    @property
    def dropped(self) -> int:
        return self.member.dropped

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        self.step = step = observation.step
        self.view = view = observation.view
        if observation.episode != self._episode:
            self._episode = observation.episode
            goals = self._goals(observation.episode)
            self.follower = RouteFollower(self._floor, goals, self.index, self._random)
            self._lone = LoneDriver(self._scenario, self._floor, goals, self.index, self._random)
            self._cut_off = CutOffGoals(self._floor, self._scenario.dispatch_steps)
            self._join(goals, observation)
        self.follower.arrive(view)
        self._look(opening=observation.episode_step == 0)
        if self._silent and self._surprise and self.plan_sync.plan:
            self.member.restore(self.plan_sync.common, step)
        self.member.hear(step, heard)

    def plan_request(self) -> Knowledge | None:
        knowledge = self.member.plan_request()
        if knowledge is None and self.plan_sync.common is not self._taken_up:
            self._take_up()
        return knowledge

    def adopt(self, blueprint: Blueprint) -> None:
        self.plan_sync.adopt(blueprint)

    def situation(self) -> Situation:
        step, sync = self.step, self.plan_sync
        return Situation(step, self.view, self.follower, sync.plan, self._on_time, self._strangers)

    def act(self) -> Decision:
        plan = self.plan_sync.plan
        actions = self._floor.actions
        if self._wheels.rests(self.step, self.view):
            self.follower.leave_blueprint()
            action = actions.code(False, NO_SIGNAL)
        elif actions.meaning(action := self._drive(self._obstacles()))[0]:
            self._wheels.note_move(self.view)
        broadcast = None if self._silent else self._speak()
        if plan:
            return Decision(action, broadcast, float(self._surprise), plan.short_id)
        closed = np.array(sorted(self._obstacles()), np.uint16)
        return Decision(action, broadcast, float(self._surprise), lone_blueprint(self.index), closed=closed)

    def _join(self, goals: Goals, observation: Observation) -> None:
        self.member.begin(goals, observation.episode, observation.step - observation.episode_step)

    def _obstacles(self) -> set[int]:
        return self._obstacle_memory.obstacles(self.plan_sync.common.closed_until)

    def _gives_up(self, obstacles: set[int]) -> bool:
        return self._scenario.lifelong and self._cut_off.gives_up(self.step, self.view, obstacles)

    def _drive(self, obstacles: set[int]) -> int:
        if self._gives_up(obstacles):
            self.follower.leave_blueprint()
            return self._floor.actions.give_up
        situation = self.situation()
        if (action := self._drive_alone(situation, obstacles)) is not None:
            self.follower.leave_blueprint()
            return action
        manoeuvre = self.policy(situation, self._random)
        if (
            manoeuvre is Manoeuvre.DETOUR
            and self.policy is follow_blueprint
            and self._replans_soon(situation)
        ):
            manoeuvre = Manoeuvre.FOLLOW
        return self.follower.drive(self.step, self.view, obstacles, manoeuvre)

    def _drive_alone(self, situation: Situation, obstacles: set[int]) -> int | None:
        return self._lone.drive(situation, obstacles, self._leaves_blueprints())

    def _leaves_blueprints(self) -> bool:
        """All robots decide this alike, from the pace that they have agreed on."""
        checkpoints = self.plan_sync.checkpoints
        return self._lone.takes_over and news_is_too_slow(checkpoints, self._floor, self._scenario)

    def _replans_soon(self, situation: Situation) -> bool:
        in_touch = not self._silent and self.member.state in (State.SYNCED, State.BEHIND)
        return in_touch and replan_comes_soon(situation, self.plan_sync.checkpoints, self._floor)

    def _look(self, opening: bool) -> None:
        view, sync, plan = self.view, self.plan_sync, self.plan_sync.plan
        believed = sync.common.closed_until
        self._surprise = sum(vertex not in believed for vertex in view.closed) if view.closed else 0
        if opening:  # the episode's first blueprint is yet to come
            self._on_time, self._strangers = True, []
        elif plan:
            self._on_time = plan.place(self.step, self.index)[0] == view.vertex
            self._strangers = plan.strangers(self.step, view.robots) if view.robots else []
            self._surprise += sum(vertex not in believed for vertex in self._strangers) + (not self._on_time)
        else:
            self._on_time, self._strangers = False, list(view.robots)
        # By then a live robot would have reported, and the blueprint would explain it.
        still_steps = sync.checkpoints.stride + sync.checkpoints.lead + MOST_LAG + 1
        if self._obstacle_memory.look(self.step, view, self._strangers, believed, still_steps):
            self.member.call_roll()

    def _take_up(self) -> None:
        common, plan, memory = self.plan_sync.common, self.plan_sync.plan, self._obstacle_memory
        memory.hear(self.step, self._taken_up.closed_until, common.closed_until)
        self._taken_up = common
        if not (plan and self.follower.join(self.step, self.view, plan, self._unknown_obstacles(), MOST_LAG)):
            self.follower.on_blueprint = False

    def _unknown_obstacles(self) -> set[int]:
        """Those that the robot is going round, and that the blueprint is not."""
        avoided = self.follower.avoided & self._obstacle_memory.closed_until.keys()
        return avoided - self.plan_sync.common.closed_until.keys() if avoided else avoided

    def _speak(self) -> Broadcast | None:
        if (checkpoint := self.member.reports_for()) is None or self._wheels.is_stuck:
            return self.member.speak()
        agreed = self.member.state is State.SYNCED
        # Orders go to the nearest robot, so with them its place matters however it drives.
        followed = self._scenario.has_orders or not self._leaves_blueprints()
        return self.member.speak(self._reporter.facts(self.situation(), checkpoint, agreed, followed))
