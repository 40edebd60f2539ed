"""What a robot has to say for a checkpoint. Under `surprise`, only what matters to its teammates."""

from itertools import pairwise

from hushfleet.fleet.detours import is_narrow
from hushfleet.fleet.facts import Fact, Kind
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.obstacle_memory import ObstacleMemory
from hushfleet.fleet.plan_sync import PlanSync
from hushfleet.fleet.policies import Situation
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

MOST_LAG = 3  # steps by which a robot may be behind its blueprint without saying so
MARGIN = 3  # steps past the next chance to report in which a robot looks for teammates in its way
LANE_STEPS = 12  # likewise, for a meeting in a single lane, which has to be avoided before it is entered
LONGEST_LAG = 255


class Reporter:
    def __init__(
        self, scenario: WarehouseScenario, floor: Floor, robot: int, sync: PlanSync, memory: ObstacleMemory
    ) -> None:
        self._floor, self._robot, self._sync, self._memory = floor, robot, sync, memory
        self._by_clock = scenario.protocol != "surprise"
        self._most_items = len(floor.roadmap) if scenario.protocol == "full" else scenario.channel.bandwidth

    def facts(self, situation: Situation, checkpoint: int, agreed: bool, followed: bool) -> list[Fact]:
        """Whether teammates are thought to have `agreed` on the blueprint, and whether it is `followed`."""
        must = self._by_clock or 0 < self._sync.common.roll_at <= checkpoint
        cells, urgent = self._changed_cells(situation, checkpoint)
        in_place = not followed or self._is_in_place(situation, checkpoint)
        if not (must or urgent or not (in_place or self._may_stay_silent(situation, checkpoint))):
            return []
        facts = [Fact(Kind.CELL, vertex, (steps,)) for vertex, steps in cells.items()]
        if must or not in_place:
            facts.insert(int(urgent and not must), self._own_place(situation, checkpoint, agreed))
        del facts[self._most_items :]
        self._memory.unreported -= {fact.subject for fact in facts if fact.kind is Kind.CELL}
        return facts

    def _is_in_place(self, situation: Situation, checkpoint: int) -> bool:
        step, view, follower, plan, *_ = situation
        if plan is None:
            return False
        return follower.forecast(step, view, checkpoint - step)[-1] == plan.place(checkpoint, self._robot)

    def _may_stay_silent(self, situation: Situation, checkpoint: int) -> bool:
        """A robot that is a little late, and will be in nobody's way, changes nothing for the others."""
        step, view, follower, plan, *_ = situation
        if plan is None or follower.waited > 1:
            return False
        near = self._sync.checkpoints.stride + MARGIN
        ahead = follower.forecast(step, view, checkpoint - step + max(near, LANE_STEPS))[checkpoint - step :]
        if not follower.on_blueprint or plan.place(checkpoint, self._robot) not in ahead[: MOST_LAG + 1]:
            return False
        for index, ((before, _), (vertex, _)) in enumerate(pairwise(ahead), 1):
            if _meets_another(plan, self._robot, checkpoint + index, before, vertex) and (
                index <= near or is_narrow(self._floor, before) or is_narrow(self._floor, vertex)
            ):
                return False
        return True

    def _own_place(self, situation: Situation, checkpoint: int, agreed: bool) -> Fact:
        step, view, follower, plan, *_ = situation
        place = follower.promise(step, view, checkpoint)
        if plan and agreed:
            for lag in range(min(checkpoint - plan.start, LONGEST_LAG) + 1):
                if plan.place(checkpoint - lag, self._robot) == place:
                    return Fact(Kind.LAG, self._robot, (lag,))
        return Fact(Kind.PLACE, self._robot, place)

    def _changed_cells(self, situation: Situation, checkpoint: int) -> tuple[dict[int, int], bool]:
        """For how long to take each as closed, those that matter first; and whether any does."""
        memory, believed = self._memory, self._sync.common.closed_until
        changed = {}
        for vertex in memory.unreported | (situation.follower.avoided & memory.closed_until.keys()):
            end = memory.closed_until.get(vertex)
            if (end is not None) != (believed.get(vertex, 0) > checkpoint):
                changed[vertex] = 0 if end is None else max(end - checkpoint, 1)
        memory.unreported &= changed.keys()
        matters = {
            vertex for vertex, steps in changed.items() if self._matters(situation, checkpoint, vertex, steps)
        }
        order = sorted(changed, key=lambda vertex: (vertex not in matters, -changed[vertex], vertex))
        return {vertex: changed[vertex] for vertex in order}, bool(matters)

    def _matters(self, situation: Situation, checkpoint: int, vertex: int, closed_for: int) -> bool:
        plan = situation.plan
        if plan is None or vertex == situation.view.goal or is_narrow(self._floor, vertex):
            return True
        if not closed_for:
            return False
        rows = range(checkpoint, plan.start + len(plan.vertices))
        return any(vertex in plan.occupants(step) for step in rows)


def _meets_another(plan: IndexedBlueprint, robot: int, step: int, before: int, vertex: int) -> bool:
    """On a move that ends at this step. One that only follows this robot is held up a little, and no more."""
    other = plan.occupants(step).get(vertex, robot)
    if other != robot and plan.place(step - 1, other)[0] != before:
        return True
    other = plan.occupants(step - 1).get(vertex, robot)
    return other != robot and plan.place(step, other)[0] == before != vertex
