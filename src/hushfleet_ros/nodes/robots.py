"""Several robots' agent and planner nodes in one process, for fleets too large for a process each."""

from hushfleet.agents.roles import make_planner, robot_names, uses_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet_ros.fleet_node import FleetNode
from hushfleet_ros.nodes.agent import AgentNode
from hushfleet_ros.nodes.planner import PlannerNode


class RobotsNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("robots")
        scenario = self.scenario()
        source = self.get_parameter("scenario").value
        out = self.setting("out", "", "The folder for what robots learn; empty for none")
        names = robot_names(scenario)
        planner = SharedPlanner(make_planner(scenario)) if uses_planner(scenario) else None
        for index in self.setting("robots", [0], "Which of the scenario's robots to host"):
            namespace = f"{self.get_namespace().rstrip('/')}/{names[index]}"
            packed = {"scenario": source, "robot": index, "out": out}
            self.guests.append(AgentNode(namespace=namespace, packed=packed))
            if planner:
                self.guests.append(PlannerNode(planner, namespace=namespace, packed=packed))
