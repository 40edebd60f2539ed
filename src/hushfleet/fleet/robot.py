"""A warehouse robot's step: listen, look, replan if need be, drive, and report what others cannot foresee."""

import math

import numpy as np

from hushfleet.agents.roles import Decision, Robot
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.cut_off_goals import CutOffGoals
from hushfleet.fleet.facts import Facts
from hushfleet.fleet.goals import GoalSource
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.lone_driver import LoneDriver
from hushfleet.fleet.obstacle_memory import ObstacleMemory
from hushfleet.fleet.plan_sync import PlanSync
from hushfleet.fleet.policies import Situation, policy_named
from hushfleet.fleet.right_of_way import RIVAL_REACH
from hushfleet.fleet.route_follower import RouteFollower
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast, Report
from hushfleet.messages.records import Observation, View
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys

PROTOCOLS = ("surprise", "full", "none")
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

    def __init__(self, scenario: Scenario, index: int, goals: GoalSource) -> None:
        self._scenario = scenario = warehouse_keys(scenario)
        _check(scenario)
        self.index = index
        self.policy = policy_named(scenario.policy, index)
        self.step = -1
        self.dropped = 0  # reports that came outside their checkpoint's window
        self._floor = floor_of(scenario)
        self._goals = goals
        self._checkpoints = checkpoints = Checkpoints.of(scenario)
        self._tells_all = scenario.protocol == "full"
        self._silent = scenario.protocol == "none"
        self._most_items = math.inf if self._tells_all else scenario.channel.bandwidth
        self.plan_sync = PlanSync(checkpoints, scenario.agents, index, always_roll=self._tells_all)
        # By then a live robot would have reported, and the blueprint would explain it.
        self._obstacle_memory = ObstacleMemory(
            scenario.memory, still_steps=checkpoints.period + checkpoints.lead + 1
        )
        self._random = np.random.default_rng([scenario.seed, _ROBOT_STREAM, index])
        self._episode = -1
        self._request: Knowledge | None = None
        self._report: tuple[int, Report | None] = (-1, None)  # with its checkpoint
        self._surprise = 0
        self._on_time = True
        self._strangers: list[int] = []

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        self.step = step = observation.step
        self.view = view = observation.view
        plan_sync = self.plan_sync
        if observation.episode != self._episode:
            self._episode = observation.episode
            goals = self._goals(observation.episode)
            self.follower = RouteFollower(self._floor, goals, self.index, self._random)
            self._lone = LoneDriver(self._scenario, self._floor, goals, self.index, self._random)
            self._cut_off = CutOffGoals(self._floor, self._scenario.dispatch_steps)
            self._request = plan_sync.begin(goals, observation.episode, step - observation.episode_step)
            self._report = (-1, None)
        self.follower.arrive(view)
        if step - plan_sync.checkpoint > self._checkpoints.horizon:
            plan_sync.skip_to(self._checkpoints.first_to_open(step))
            self.follower.leave_blueprint()
            self._request = None
        for broadcast in heard:
            self._hear(broadcast)
        self._look()

    def plan_request(self) -> Knowledge | None:
        plan_sync = self.plan_sync
        while self._request is None and plan_sync.checkpoint <= self.step + 1:
            checkpoint = plan_sync.checkpoint
            news, self._request = plan_sync.settle()
            self._obstacle_memory.hear(self.step, news.cells)
            if self._request is None and not (plan_sync.plan and self.follower.on_blueprint):
                self._take_up(checkpoint)
        return self._request

    def adopt(self, blueprint: Blueprint) -> None:
        assert self._request is not None
        self.plan_sync.plan, self._request = IndexedBlueprint.of(self._request, blueprint), None
        self._take_up(blueprint.step)

    def situation(self) -> Situation:
        return Situation(
            self.step, self.view, self.follower, self.plan_sync.plan, self._on_time, self._strangers
        )

    def act(self) -> Decision:
        plan = self.plan_sync.plan
        obstacles = self._obstacle_memory.obstacles(self.plan_sync.ledger.closed_until)
        action = self._drive(obstacles)
        # A robot that drives alone has a plan that nobody shares, and an id to match.
        return Decision(
            action, self._speak(), float(self._surprise), plan.short_id if plan else self.index + 1
        )

    def _drive(self, obstacles: set[int]) -> int:
        if self._scenario.lifelong and self._cut_off.gives_up(self.step, self.view, obstacles):
            self.follower.leave_blueprint()
            return self._floor.actions.give_up
        situation = self.situation()
        if (action := self._lone.drive(situation, obstacles)) is not None:
            self.follower.leave_blueprint()
            return action
        return self.follower.drive(self.step, self.view, obstacles, self.policy(situation, self._random))

    def _hear(self, broadcast: Broadcast) -> None:
        checkpoint = self._checkpoints.open_at(broadcast.step)
        # In real time a teammate may be a step ahead.
        timely = (
            checkpoint is not None
            and self.plan_sync.checkpoint <= checkpoint
            and broadcast.step <= self.step + 1
        )
        if checkpoint and timely:
            self.plan_sync.hear(checkpoint, broadcast.sender, Facts.of(broadcast.report))
        else:
            self.dropped += 1

    def _look(self) -> None:
        view, plan_sync, plan = self.view, self.plan_sync, self.plan_sync.plan
        believed = plan_sync.ledger.closed_until
        self._surprise = sum(vertex not in believed for vertex in view.closed)
        if self._request:  # the episode's first blueprint is yet to come
            self._on_time, self._strangers = True, []
        elif plan:
            self._on_time = plan.place(self.step, self.index)[0] == view.vertex
            self._strangers = plan.strangers(self.step, view.robots) if view.robots else []
            unexplained = sum(vertex not in believed for vertex in self._strangers)
            if unexplained:
                plan_sync.suspect(self.step)
            self._surprise += unexplained + (not self._on_time)
        else:
            self._on_time, self._strangers = False, list(view.robots)
        if self._obstacle_memory.look(self.step, view, self._strangers, believed):
            plan_sync.doubt()

    def _take_up(self, checkpoint: int) -> None:
        """Follow the blueprint from a checkpoint, unless it does not know what the robot is avoiding."""
        plan = self.plan_sync.plan
        if plan is None:
            self.follower.on_blueprint = False
        elif plan.closed.issuperset(self.follower.avoided & self._obstacle_memory.closed_until.keys()):
            self.follower.join(
                self.view, checkpoint, plan.vertices[plan.row(checkpoint) :, self.index].tolist()
            )

    def _speak(self) -> Broadcast | None:
        checkpoint = self._checkpoints.open_at(self.step)
        if checkpoint != self.plan_sync.checkpoint or (self._silent and not self.plan_sync.plan):
            return None
        if self._report[0] != checkpoint:
            facts = self._facts(checkpoint)
            if facts:
                self.plan_sync.hear(checkpoint, self.index, facts)
            self._report = (
                checkpoint,
                facts.as_report() if facts and not self._silent else None,
            )
        report = self._report[1]
        return Broadcast(self.index, self.step, report=report) if report else None

    def _facts(self, checkpoint: int) -> Facts | None:
        """What teammates need to know and cannot foresee. Usually nothing."""
        plan_sync, plan = self.plan_sync, self.plan_sync.plan
        place = self.follower.promise(self.step, self.view, checkpoint)
        cells = self._changed_cells(checkpoint, room=self._most_items - plan_sync.is_roll)
        if self._tells_all:
            return Facts(place, cells)
        foreseen = plan is not None and plan.place(checkpoint, self.index) == place
        tell_place = (plan_sync.is_roll or not foreseen) and len(cells) < self._most_items
        if not (tell_place or cells or plan_sync.calls_roll):
            return None
        return Facts(
            place if tell_place else None, cells, plan.digest if plan else None, plan_sync.calls_roll
        )

    def _changed_cells(self, checkpoint: int, room: float) -> dict[int, int]:
        obstacle_memory, believed = self._obstacle_memory, self.plan_sync.ledger.closed_until
        afresh = self.plan_sync.is_roll and not self._tells_all
        candidates = obstacle_memory.unreported | (
            self.follower.avoided & obstacle_memory.closed_until.keys()
        )
        changed = {}
        for vertex in candidates.union(obstacle_memory.closed_until) if afresh else candidates:
            closed_for = (
                max(obstacle_memory.closed_until[vertex] - checkpoint, 1)
                if vertex in obstacle_memory.closed_until
                else 0
            )
            known = not afresh and believed.get(vertex, 0) > checkpoint
            if bool(closed_for) != known or (closed_for and self._tells_all):
                changed[vertex] = closed_for
        told = sorted(changed, key=lambda vertex: (-changed[vertex], vertex))[: int(min(room, len(changed)))]
        obstacle_memory.unreported &= changed.keys() - told
        return {vertex: changed[vertex] for vertex in told}
