"""Several robots' agent and planner nodes in one process, for fleets too large for a process each."""

from hushfleet.team.roles import robot_names, uses_planner
from hushfleet_ros.agent import AgentNode
from hushfleet_ros.base import FleetNode
from hushfleet_ros.planner import PlannerNode


class RobotsNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("robots")
        scenario = self.scenario()
        source = self.get_parameter("scenario").value
        out = self.setting("out", "", "The folder for what robots learn; empty for none")
        names = robot_names(scenario)
        for index in self.setting("robots", [0], "Which of the scenario's robots to host"):
            namespace = f"{self.get_namespace().rstrip('/')}/{names[index]}"
            for kind in (AgentNode, PlannerNode) if uses_planner(scenario) else (AgentNode,):
                self.guests.append(
                    kind(namespace=namespace, packed={"scenario": source, "robot": index, "out": out})
                )
