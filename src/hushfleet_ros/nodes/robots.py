"""Several robots' agent and planner nodes in one process, for fleets too large for a process each."""

from hushfleet.agents.roles import make_planner, robot_names, uses_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.messages import topics
from hushfleet_ros.fleet_node import FleetNode
from hushfleet_ros.nodes.agent import AgentNode
from hushfleet_ros.nodes.planner import PlannerNode
from hushfleet_ros.radio_topic import RadioTopic


class RobotsNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("robots")
        scenario = self.scenario()
        source = self.get_parameter("scenario").value
        out = self.setting("out", "", "The folder for what robots learn; empty for none")
        names = robot_names(scenario)
        robots = self.setting("robots", [0], "Which of the scenario's robots to host")
        recorded = self.setting("recorded", False, "Whether a recorder node listens")
        shared = SharedPlanner(make_planner(scenario)) if uses_planner(scenario) else None
        radio = RadioTopic(self, scenario, topics.RADIO, len(robots)) if scenario.protocol != "none" else None
        for index in robots:
            namespace = f"{self.get_namespace().rstrip('/')}/{names[index]}"
            placement = {"namespace": namespace, "packed": {"scenario": source, "robot": index, "out": out}}
            planner = PlannerNode(shared, recorded, **placement) if shared else None
            self.guests += filter(None, (AgentNode(radio, planner, **placement), planner))
