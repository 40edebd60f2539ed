"""For comparisons: one planner that sees the truth and commands every robot, with no radio."""

from collections.abc import Iterator

import numpy as np

from hushfleet.config.scenario import Channel, Scenario
from hushfleet.fleet.checkpoints import Checkpoints
from hushfleet.fleet.goals import seeded_goals
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.planner import WarehousePlanner
from hushfleet.fleet.right_of_way import may_go, signal_towards
from hushfleet.fleet.waits import waits_at
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Knowledge
from hushfleet.messages.records import Action, Observation, Step, View
from hushfleet.sim.simulation import Simulation
from hushfleet.worlds.warehouse.actions import NO_SIGNAL
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import warehouse_keys


class CentralTeam:
    """It uses the robots' planner and right of way, and replans whenever the truth leaves its blueprint."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = warehouse_keys(scenario.model_copy(update={"channel": Channel.model_validate({})}))
        self.simulation = Simulation(self._scenario)
        self.simulation.world.withdraw_goals()
        self._floor = floor_of(self._scenario)
        self._source = seeded_goals(self._scenario)
        self._planner = WarehousePlanner(self._scenario, self._source)
        self._checkpoints = Checkpoints.of(self._scenario)
        self._plan: IndexedBlueprint | None = None
        self._truth = Knowledge(0, 0)

    def steps(self) -> Iterator[Step]:
        while self.simulation.step < self._scenario.steps:
            yield self.simulation.advance(self._command(self.simulation.observe()))

    def _command(self, observations: list[Observation]) -> list[Action]:
        step, episode, world = self.simulation.step, self.simulation.episode, self.simulation.world
        views = [observation.view for observation in observations]
        if observations[0].episode_step == 0:
            self._plan, self._goals = None, self._source(episode)
        going = self._going(views)
        vertices = [view.target if go else view.vertex for view, go in zip(views, going, strict=True)]
        numbers = [
            self._goals.number_after(robot, view.goal_number, vertex)
            if vertex == view.goal
            else view.goal_number
            for robot, (view, vertex) in enumerate(zip(views, vertices, strict=True))
        ]
        closed = set(np.flatnonzero(world.layout.closed).tolist())
        for robot in np.flatnonzero(world.broken):
            closed.add(views[robot].vertex)
            vertices[robot] = NO_VERTEX
        truth = Knowledge(
            step + 1,
            episode,
            np.array(vertices, np.int32),
            np.array(numbers, np.uint16),
            np.array(sorted(closed), np.uint16),
        )
        if self._plan:
            before = self._truth
            truth.waits = waits_at(
                truth.step, truth.goal_numbers, before.step, before.goal_numbers, before.waits
            )
        self._truth = truth
        plan = self._plan_from(truth)
        signals = [
            NO_SIGNAL if after in (vertex, NO_VERTEX) else signal_towards(self._floor.exits[vertex], after)
            for vertex, after in zip(vertices, plan.vertices[plan.row(step + 2)].tolist(), strict=True)
        ]
        return [
            Action(step, robot, self._floor.actions.code(go, signal), blueprint=plan.short_id)
            for robot, (go, signal) in enumerate(zip(going, signals, strict=True))
        ]

    def _going(self, views: list[View]) -> list[bool]:
        """The robots that have the right of way, but for those queued behind one that stays."""
        broken = self.simulation.world.broken
        going = [
            not broken[robot] and may_go(view, self._floor.following) for robot, view in enumerate(views)
        ]
        bound_for = {view.target: robot for robot, view in enumerate(views) if going[robot]}
        staying = [robot for robot, go in enumerate(going) if not go]
        for robot in staying:
            if (behind := bound_for.pop(views[robot].vertex, None)) is not None:
                going[behind] = False
                staying.append(behind)
        return going

    def _plan_from(self, truth: Knowledge) -> IndexedBlueprint:
        plan = self._plan
        if (
            plan is None
            or plan.is_stale(truth.step, self._checkpoints)
            or plan.closed != set(truth.closed.tolist())
            or not np.array_equal(plan.vertices[plan.row(truth.step)], truth.vertices)
            or not np.array_equal(plan.goal_numbers[plan.row(truth.step)], truth.goal_numbers)
        ):
            plan = self._plan = IndexedBlueprint.of(truth, self._planner.plan(truth))
        return plan
