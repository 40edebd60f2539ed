"""A warehouse robot whose goals come from orders."""

from dataclasses import replace

import numpy as np

from hushfleet.agents.roles import Decision
from hushfleet.config.scenario import Scenario
from hushfleet.fleet.goals import Goals
from hushfleet.fleet.orders.agenda import Agenda, Site, agenda_in
from hushfleet.fleet.orders.dispatch import Dispatch
from hushfleet.fleet.orders.executor import OrderExecutor
from hushfleet.fleet.orders.replica import MemoryStore, Store
from hushfleet.fleet.policies import Situation
from hushfleet.fleet.repair import State
from hushfleet.fleet.robot import WarehouseRobot
from hushfleet.fleet.team_member import TeamMember
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.records import Observation, View
from hushfleet.radio.air_time import step_seconds
from hushfleet.worlds.warehouse.actions import NO_SIGNAL
from hushfleet.worlds.warehouse.floor import Pathfinder
from hushfleet.worlds.warehouse.scenario import warehouse_keys

LOOK_FOR_WAY_STEPS = 8


class OrderRobot(WarehouseRobot):
    """It may start anywhere and at any step. It joins the fleet by reporting where it is."""

    def __init__(self, scenario: Scenario, index: int, store: Store | None = None) -> None:
        self.site = Site.of(warehouse_keys(scenario))
        self._agenda = Agenda(self.site)
        self.index = index
        self.use_store(store or MemoryStore())
        # A fleet's only robot has nobody to disagree with, so it works on when the station is off.
        members = scenario.members if scenario.agents > 1 else 1
        member = TeamMember(warehouse_keys(scenario), index, Dispatch(self.site), members)
        super().__init__(scenario, index, lambda _: self.orders.goals, member)
        self._knows_battery = False
        self._pathfinder = Pathfinder(self.site.floor)
        self._patience = round(self._scenario.patience / step_seconds(scenario))
        self._cut_off_since = (NO_VERTEX, 0)  # a goal, and the last step at which there was a way to it

    def use_store(self, store: Store) -> None:
        """Call before the first step, to keep the order book on disk and go on from it."""
        self._store, self.orders = store, OrderExecutor(self._agenda, self.index, store)

    def note_battery(self, charge: float) -> None:
        """As a share of a full charge. A robot that has just been started may have a fresh battery."""
        is_low, first, self._knows_battery = (
            charge <= self._scenario.battery_low,
            not self._knows_battery,
            True,
        )
        if is_low or first or charge >= self._scenario.battery_charged:
            self.orders.note_battery(is_low)

    def observe(self, observation: Observation, heard: list[Broadcast]) -> None:
        if observation.step <= self.step:  # its group has joined another, whose steps are numbered otherwise
            self._start_afresh()
        self.orders.stand_on(observation.view.vertex)
        super().observe(replace(observation, view=self._with_goal(observation.view)), heard)

    def act(self) -> Decision:
        return super().act()._replace(goal=self.view.goal)

    def _start_afresh(self) -> None:
        """Forget all that is not in the order book."""
        OrderRobot.__init__(self, self._scenario, self.index, self._store)

    def _join(self, goals: Goals, observation: Observation) -> None:
        self.member.restore(self.plan_sync.common, observation.step)

    def _with_goal(self, view: View) -> View:
        goal, number = self.orders.goal, self.orders.number
        if (view.goal, view.goal_number) == (goal, number):
            return view
        return replace(view, goal=goal, goal_number=number)

    def _take_up(self) -> None:
        self._agenda = agenda_in(self.site, self.plan_sync.common.knowledge)
        goal = self.view.goal
        self.orders.agree(self._agenda)
        self.view = self._with_goal(self.view)
        super()._take_up()
        if self.view.goal != goal and not self.follower.on_blueprint:
            self.follower.leave_blueprint()

    def _obstacles(self) -> set[int]:
        return super()._obstacles() | self._agenda.closed([self.view.vertex])

    def _drive_alone(self, situation: Situation, obstacles: set[int]) -> int | None:
        """The local rules would drive through a closed area that looks open, and leave a stop to make way."""
        view = situation.view
        if barred := self._agenda.closed([view.vertex]).intersection(view.visible):
            view = replace(view, closed_vertices=np.array(sorted(barred.union(view.closed)), np.int32))
        action = super()._drive_alone(situation._replace(view=view), obstacles)
        stays = action is not None and self.orders.is_serving
        return self._floor.actions.code(False, NO_SIGNAL) if stays else action

    def _gives_up(self, obstacles: set[int]) -> bool:
        """The world has no goal to give up. An order fails if there is no way to its stop for too long."""
        view, (goal, since) = self.view, self._cut_off_since
        if view.goal != goal or not obstacles:
            self._cut_off_since = view.goal, self.step
        elif (self.step - since) % LOOK_FOR_WAY_STEPS == 0:
            if self._pathfinder.route(view.vertex, goal, obstacles):
                self._cut_off_since = goal, self.step
            elif self.step - since >= self._patience:
                self._cut_off_since = NO_VERTEX, self.step
                self.orders.give_up()
        return False

    def _speak(self) -> Broadcast | None:
        may_post = self.member.reports_for() is not None and self.member.state is not State.ALONE
        if may_post and (note := self.orders.note(self.step)):
            self.member.post(note)
        return super()._speak()
