"""The node graph of a scenario. The launch files and `hushfleet run` both start exactly this."""

import os
import signal
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hushfleet.agents.roles import robot_names, uses_planner
from hushfleet.config.output_folder import BAG, SCENARIO
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError, RunError
from hushfleet.radio.link_urls import ROS_URL
from hushfleet.robot.limits import base_of

# Fast DDS finds at most 32 processes of a domain on localhost; this leaves room for tools.
MAX_ROBOT_PROCESSES = 20
FIRST_SLOT_PORT = 22300
SLOTS = 64
MAX_SIMULATED_BASES = 6  # each takes four processes
RESTART_DELAY_S = 0.25  # short, since a base may be running on the dead node's last command
MAX_RESTARTS = 5
BAD_INPUT = 2  # an exit status that a restart would only repeat
REAL_FLEET = "/fleet"  # no simulation's namespace, so that one on a robot's own computer cannot drive it


class Process(NamedTuple):
    executable: str
    name: str
    namespace: str
    parameters: dict[str, Any]
    vital: bool  # whether the run ends when it does
    restarts: bool = False
    remappings: tuple[tuple[str, str], ...] = ()

    @property
    def label(self) -> str:
        return f"{self.namespace}/{self.name}"

    def fate(self, status: int) -> str:
        """How it ended, given its exit status as `subprocess` reports it."""
        how = (
            f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        )
        return f"{self.label} {how}"

    def check_exit(self, status: int, restarted: int) -> None:
        """Raise if the run cannot go on after this exit."""
        if self.vital or (self.restarts and status == BAD_INPUT):
            raise RunError(f"{self.fate(status)}, which ended the run")
        if self.restarts and restarted >= MAX_RESTARTS:
            raise RunError(f"{self.fate(status)} after {restarted} restarts, which ended the run")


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
    scenario: Scenario, folder: Path, fleet: str, record: bool = True, display: str = ""
) -> list[Process]:
    """The processes for a run whose folder `results.claim_folder` has prepared.

    `display` is what the terminal shows: "world", "progress" or nothing.
    """
    common = {"scenario": str(folder / SCENARIO), "out": str(folder)}
    world, recorder = ("bodies", "base_recorder") if scenario.base else ("simulator", "recorder")
    hosts = hosts_of(scenario)
    graph = [
        Process(
            world, world, fleet, common | {"recorded": record} | ({"hosts": hosts} if hosts else {}), True
        )
    ]
    if record:
        graph.append(Process(recorder, "recorder", fleet, common | {"bag": str(folder / BAG)}, True))
    if display:
        graph.append(
            Process("watch", "watch", fleet, common | {"progress_only": display == "progress"}, False)
        )
    if scenario.base:
        return graph + _simulated_robots(scenario, folder, fleet)
    roles = _roles(scenario)
    lockstep = scenario.rate == 0
    for host in range(hosts):
        own = {"robots": list(range(host, scenario.agents, hosts)), "recorded": record}
        graph.append(Process("robots", host_name(host), fleet, common | own, lockstep))
    for index, robot in enumerate([] if hosts else robot_names(scenario)):
        graph += [
            Process(role, role, f"{fleet}/{robot}", common | {"robot": index}, lockstep) for role in roles
        ]
    return graph


def host_name(host: int) -> str:
    """Of n hosts, this one has every nth robot from its own number on."""
    return f"robots_{host}"


def hosts_of(scenario: Scenario) -> int:
    """How many processes the robots' nodes are packed into; 0 if each has its own."""
    hosts = scenario.processes
    if not hosts and scenario.agents * len(_roles(scenario)) > MAX_ROBOT_PROCESSES:
        hosts = min(os.process_cpu_count() or 1, MAX_ROBOT_PROCESSES)
    return 0 if scenario.base else min(hosts, scenario.agents)


def robot_graph(
    scenario: Scenario,
    folder: Path,
    fleet: str,
    index: int,
    remappings: Mapping[str, str] | None = None,
    parameters: Mapping[str, dict[str, Any]] | None = None,
) -> list[Process]:
    """The processes that drive one base, given more `parameters` for some of them."""
    namespace = f"{fleet}/{robot_names(scenario)[index]}"
    roles = ("safety", "radio", "driver", *_roles(scenario))
    own = {role: dict((parameters or {}).get(role, {})) for role in roles}
    own["safety"]["enable_stamped_cmd_vel"] = base_of(scenario).enable_stamped_cmd_vel
    common = {"scenario": str(folder / SCENARIO), "robot": index}
    renamed = tuple((name, to) for name, to in (remappings or {}).items() if name != to)
    return [
        Process(role, role, namespace, common | values, False, role in ("safety", "radio"), renamed)
        for role, values in own.items()
    ]


def _simulated_robots(scenario: Scenario, folder: Path, fleet: str) -> list[Process]:
    """Only these arm themselves."""
    from hushfleet.sim.clocks import simulated_clocks

    graph = [Process("radios", "radios", fleet, {"scenario": str(folder / SCENARIO)}, False, True)]
    if scenario.has_orders:
        stop_file = str(folder / "log" / "stops_station.json")
        station = {"scenario": str(folder / SCENARIO), "radio": ROS_URL, "stop_file": stop_file}
        graph.append(Process("base_station", "station", fleet, station, True))
    for index, clock in enumerate(simulated_clocks(scenario)):
        safety = {
            "arm_once": str(folder / "log" / f"armed_{index}"),
            "stop_file": str(folder / "log" / f"stops_{index}.json"),
            "clock_offset": clock.offset,
        }
        parameters: dict[str, dict[str, Any]] = {"safety": safety, "agent": {"simulated_radio": True}}
        own = robot_graph(scenario, folder, fleet, index, parameters=parameters)
        graph += [spec for spec in own if spec.executable != "radio"]
    return graph


def robot_number(scenario: Scenario, name: str) -> int:
    names = robot_names(scenario)
    if name not in names:
        raise InputError(f"robot: {scenario.name} has {names[0]} to {names[-1]}, not `{name}`")
    return names.index(name)


def check_fits(scenario: Scenario) -> None:
    """Refuse simulated bases that one machine's DDS cannot hold."""
    if scenario.base and scenario.agents > MAX_SIMULATED_BASES:
        raise InputError(f"agents: over ROS, one machine simulates at most {MAX_SIMULATED_BASES} bases")
    if scenario.base and scenario.processes:
        raise InputError("processes: a base's nodes watch each other, so they share none; remove this key")


def _roles(scenario: Scenario) -> tuple[str, ...]:
    return ("agent", "planner") if uses_planner(scenario) else ("agent",)
