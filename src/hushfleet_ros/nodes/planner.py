"""The planner node: one robot's own copy of the convention of operation."""

from functools import partial
from typing import Any

from hushfleet.agents.roles import Planner, make_planner
from hushfleet.bags import views
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief, Knowledge
from hushfleet.messages.cdr import encode
from hushfleet_msgs.srv import Plan
from hushfleet_ros.fleet_node import RECORDER_LAG, FleetNode, latest
from hushfleet_ros.plan_request import answer


class PlannerNode(FleetNode):
    def __init__(self, planner: Planner | None = None, **placement: Any) -> None:
        super().__init__("planner", **placement)
        self._scenario = self.scenario()
        self._index = self.robot_index(self._scenario)
        self._planner = planner or make_planner(self._scenario)
        self._beliefs = self.advertise(Belief, topics.BLUEPRINT, latest(RECORDER_LAG))
        self._path = self.advertise(views.Path, topics.PATH, latest())
        self.listen(Knowledge, topics.KNOWLEDGE, self._on_knowledge, latest())
        self.create_service(Plan, "plan", partial(answer, self._planner.roadmap))

    def _on_knowledge(self, knowledge: Knowledge) -> None:
        blueprint = self._planner.plan(knowledge)
        self._beliefs.publish(encode(Belief(knowledge, blueprint)))
        if self._path.get_subscription_count():
            self._path.publish(encode(views.path(blueprint, self._index, self._scenario.step_ns)))
