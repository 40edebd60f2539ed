"""The planner node: one robot's own copy of the convention of operation."""

from functools import partial
from typing import Any

from hushfleet.agents.roles import make_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.bags import views
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief, Blueprint, Knowledge
from hushfleet.messages.cdr import encode
from hushfleet_msgs.srv import Plan
from hushfleet_ros.fleet_node import RECORDER_LAG, FleetNode, latest
from hushfleet_ros.plan_request import answer


class PlannerNode(FleetNode):
    def __init__(self, shared: SharedPlanner | None = None, recorders: int = 0, **placement: Any) -> None:
        """Planners that are packed together share their work, and send the recorder each blueprint once."""
        super().__init__("planner", **placement)
        self._scenario = self.scenario()
        self._index = self.robot_index(self._scenario)
        self._shared, self._recorders = shared, recorders
        self._planner = shared or make_planner(self._scenario)
        self._beliefs = self.advertise(Belief, topics.BLUEPRINT, latest(RECORDER_LAG))
        self._path = self.advertise(views.Path, topics.PATH, latest())
        if not shared:
            self.listen(Knowledge, topics.KNOWLEDGE, self._on_knowledge, latest())
        self.create_service(Plan, "plan", partial(answer, self._planner.roadmap))

    def plan(self, knowledge: Knowledge) -> Blueprint:
        is_new = not (self._shared and self._shared.knows(knowledge))
        blueprint = self._planner.plan(knowledge)
        if is_new or self._beliefs.get_subscription_count() > self._recorders:
            self._beliefs.publish(encode(Belief(knowledge, blueprint)))
        if self._path.get_subscription_count():
            self._path.publish(encode(views.path(blueprint, self._index, self._scenario.step_ns)))
        return blueprint

    def _on_knowledge(self, knowledge: Knowledge) -> None:
        self.plan(knowledge)
