"""All the radio nodes of simulated bases in one process, since DDS finds only so many on one machine."""

from hushfleet.agents.roles import robot_names
from hushfleet.radio.link_urls import ROS_URL
from hushfleet.sim.bases import SIMULATED_KEY
from hushfleet.sim.clocks import simulated_clocks
from hushfleet_ros.fleet_node import FleetNode
from hushfleet_ros.nodes.radio import RadioNode


class RadiosNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("radios")
        clocks = simulated_clocks(scenario := self.scenario())
        for index, robot in enumerate(robot_names(scenario)):
            packed = {"scenario": self.get_parameter("scenario").value, "robot": index, "radio": ROS_URL}
            namespace = f"{self.get_namespace().rstrip('/')}/{robot}"
            self.guests.append(RadioNode(SIMULATED_KEY, clocks[index], namespace=namespace, packed=packed))
