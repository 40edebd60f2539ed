"""What a robot has to say for a checkpoint. Under `surprise`, only what matters to its teammates."""

from functools import lru_cache
from itertools import pairwise, permutations

from hushfleet.fleet.facts import Fact, Kind, Place
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.obstacle_memory import ObstacleMemory
from hushfleet.fleet.plan_sync import PlanSync
from hushfleet.fleet.policies import Situation
from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.warehouse.floor import Floor, Pathfinder
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

MOST_LAG = 3  # steps by which a robot may be behind its blueprint without saying so
MARGIN = 2  # steps past the next chance to report in which a robot looks for teammates in its way
SHORT_BYPASS = 4  # moves, between two neighbours of a closed vertex
LONGEST_LAG = 255
SLACK = 0
CROSS = 1


class Reporter:
    def __init__(
        self, scenario: WarehouseScenario, floor: Floor, robot: int, sync: PlanSync, memory: ObstacleMemory
    ) -> None:
        self._floor, self._robot, self._sync, self._memory = floor, robot, sync, memory
        self._by_clock = scenario.protocol != "surprise"
        self._most_items = len(floor.roadmap) if scenario.protocol == "full" else scenario.channel.bandwidth

    def facts(self, situation: Situation, checkpoint: int, agreed: bool) -> list[Fact]:
        """`agreed` is whether teammates are thought to have the same blueprint."""
        must = self._by_clock or 0 < self._sync.common.roll_at <= checkpoint
        cells, urgent = self._changed_cells(situation, checkpoint)
        in_place = self._is_in_place(situation, checkpoint)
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
        last = checkpoint + self._sync.checkpoints.period + MARGIN
        ahead = follower.forecast(step, view, last - step)[checkpoint - step :]
        if not follower.on_blueprint or plan.place(checkpoint, self._robot) not in ahead[: MOST_LAG + 1]:
            return False
        return not _meets_another(plan, self._robot, checkpoint, ahead)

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
        if plan is None or vertex == situation.view.goal or _is_narrow(self._floor, vertex):
            return True
        if not closed_for:
            return False
        rows = range(checkpoint, plan.start + len(plan.vertices))
        return any(vertex in plan.occupants(step) for step in rows)


def _meets_another(plan: IndexedBlueprint, robot: int, first_step: int, ahead: list[Place]) -> bool:
    """One that merely follows this robot is held up a little, and does not count."""
    for step, ((before, _), (vertex, _)) in enumerate(pairwise(ahead), first_step + 1):
        for when in range(step - SLACK, step + SLACK + 1):
            other = plan.occupants(when).get(vertex, robot)
            if CROSS and other != robot and plan.place(when - 1, other)[0] != before:
                return True
        for when in range(step - 1 - SLACK, step + SLACK + 1):
            other = plan.occupants(when).get(vertex, robot)
            if other != robot and plan.place(when + 1, other)[0] == before != vertex:
                return True
    return False


@lru_cache(maxsize=4096)
def _is_narrow(floor: Floor, vertex: int) -> bool:
    """Whether the way round a vertex is long."""
    route, exits = Pathfinder(floor).route, [each for each in floor.exits[vertex] if each != NO_VERTEX]
    return not all(0 < len(route(a, b, {vertex})) <= SHORT_BYPASS + 1 for a, b in permutations(exits, 2))
