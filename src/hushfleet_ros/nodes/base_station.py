"""The station of simulated bases: the real node, with the simulation's key and nothing on disk."""

from hushfleet.sim.bases import SIMULATED_KEY
from hushfleet_ros.nodes.station import StationNode


class BaseStationNode(StationNode):
    def __init__(self) -> None:
        super().__init__(SIMULATED_KEY)
