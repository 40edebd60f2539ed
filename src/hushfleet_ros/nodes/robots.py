"""Several robots' agent and planner nodes in one process, for fleets too large for a process each.

DDS charges by the message, so one carries all their observations, and one the actions that they have ready.
"""

from hushfleet.agents.roles import make_planner, robot_names, uses_planner
from hushfleet.agents.shared_planner import SharedPlanner
from hushfleet.messages import topics
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, Actions, Observations
from hushfleet_ros.fleet_node import FleetNode, latest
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
        self._answers: list[Action] = []
        self._agents: list[AgentNode] = []
        for index in robots:
            namespace = f"{self.get_namespace().rstrip('/')}/{names[index]}"
            placement = {"namespace": namespace, "packed": {"scenario": source, "robot": index, "out": out}}
            planner = PlannerNode(shared, recorded, **placement) if shared else None
            self._agents.append(AgentNode(radio, planner, self._answers, **placement))
            self.guests += filter(None, (self._agents[-1], planner))
        self._actions = self.advertise(Actions, f"~/{topics.ACTIONS}", latest(len(robots)))
        self.listen(Observations, f"~/{topics.OBSERVATIONS}", self._on_observations, latest())
        if radio:  # last, since a broadcast may be all that some agents were waiting for
            radio.listeners.append(lambda data: self._send_answers())

    def _on_observations(self, message: Observations) -> None:
        for agent, observation in zip(self._agents, message.observations, strict=False):
            agent.hand_over(observation)
        self._send_answers()

    def _send_answers(self) -> None:
        if self._answers:
            self._actions.publish(encode(Actions(self._answers)))
            self._answers.clear()
