"""The node graph of a scenario. The launch file and `hushfleet run` both start exactly this."""

import os
import socket
from pathlib import Path
from typing import Any, NamedTuple

from hushfleet.errors import RunError
from hushfleet.results import BAG, SCENARIO
from hushfleet.scenario import Scenario
from hushfleet.team.roles import robot_names, uses_planner

# Fast DDS finds at most 32 processes of a domain on localhost; this leaves room for tools.
MAX_ROBOT_PROCESSES = 20
FIRST_SLOT_PORT = 22300
SLOTS = 64


class Process(NamedTuple):
    executable: str
    name: str
    namespace: str
    parameters: dict[str, Any]
    vital: bool  # whether the run ends when it does

    @property
    def label(self) -> str:
        return f"{self.namespace}/{self.name}"


class Slot:
    """A fleet namespace and a DDS domain that no other run on this machine has, for as long as this lives."""

    def __init__(self) -> None:
        # A bound port is a lock that all users share, and that no crash leaves behind. Nothing listens on it.
        self._lock = socket.socket()
        for number in range(SLOTS):
            try:
                self._lock.bind(("127.0.0.1", FIRST_SLOT_PORT + number))
                break
            except OSError:
                continue
        else:
            raise RunError(f"{SLOTS} runs are already going on this machine; wait for one to end")
        self.namespace = f"/hushfleet_{number + 1}" if number else "/hushfleet"
        self.domain = os.environ.get("ROS_DOMAIN_ID") or str(number)

    def environment(self, discovery: str = "LOCALHOST") -> dict[str, str]:
        """Sourcing ROS sets discovery to SUBNET, so the caller's own value is not taken as a wish."""
        variables = {"ROS_DOMAIN_ID": self.domain, "ROS_AUTOMATIC_DISCOVERY_RANGE": discovery}
        if discovery == "LOCALHOST":
            variables |= {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
        return variables

    def release(self) -> None:
        self._lock.close()


def simulation_graph(
    scenario: Scenario, folder: Path, fleet: str, record: bool = True, watch: bool = False
) -> list[Process]:
    """The processes for a run whose folder `results.claim_folder` has prepared."""
    common = {"scenario": str(folder / SCENARIO)}
    graph = [
        Process("simulator", "simulator", fleet, common | {"out": str(folder), "recorded": record}, True)
    ]
    if record:
        graph.append(Process("recorder", "recorder", fleet, common | {"bag": str(folder / BAG)}, True))
    if watch:
        graph.append(Process("watch", "watch", fleet, common, False))
    roles = ("agent", "planner") if uses_planner(scenario) else ("agent",)
    lockstep = scenario.rate == 0
    hosts = scenario.processes
    if not hosts and scenario.agents * len(roles) > MAX_ROBOT_PROCESSES:
        hosts = min(os.cpu_count() or 1, MAX_ROBOT_PROCESSES)
    for host in range(min(hosts, scenario.agents)):
        robots = list(range(host, scenario.agents, hosts))
        graph.append(Process("robots", f"robots_{host}", fleet, common | {"robots": robots}, lockstep))
    for index, robot in enumerate([] if hosts else robot_names(scenario)):
        graph += [
            Process(role, role, f"{fleet}/{robot}", common | {"robot": index}, lockstep) for role in roles
        ]
    return graph
