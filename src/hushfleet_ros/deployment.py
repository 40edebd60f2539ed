"""The nodes of a real robot and of the station. The commands and the launch files both start these."""

import os
import re
import stat
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_state_path

from hushfleet.config.output_folder import BAG, SCENARIO, claim_folder
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.files import full_path
from hushfleet.fleet.orders.agenda import Site
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.radio.keys import HOW_TO_MAKE_ONE, read_key
from hushfleet.radio.link_urls import ROS_URL, SerialAddress, parse_link
from hushfleet.radio.links import SerialPort
from hushfleet.robot import topics
from hushfleet.robot.world_adapter import make_adapter
from hushfleet.worlds.warehouse.floor import require_nav2_frame
from hushfleet.worlds.warehouse.scenario import warehouse_keys
from hushfleet_ros.bringup import prepare_robot, rehearse_orders
from hushfleet_ros.graph import REAL_FLEET, Process, robot_graph, robot_number
from hushfleet_ros.interfaces import ensure_interfaces
from hushfleet_ros.supervisor import supervise

DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"
TRANSPORTS = "FASTDDS_BUILTIN_TRANSPORTS"
PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"
LOCALHOST_PROFILE = Path(__file__).with_name("localhost.xml")
_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*/?|/?", re.ASCII)


class Options(NamedTuple):
    """Those that a robot and a station share. Empty text is the default."""

    radio: str
    key: str
    state: str = ""
    out: str = ""
    discovery: str = ""
    namespace: str = REAL_FLEET
    use_sim_time: bool = False

    @property
    def fleet(self) -> str:
        return ("/" + self.namespace.strip("/")).rstrip("/")


class Deployment(NamedTuple):
    graph: list[Process]
    environment: dict[str, str]
    advice: str

    def run(self) -> None:
        print(self.advice, file=sys.stderr)
        supervise(self.graph, lambda spec: os.environ.update(self.environment))


def robot_deployment(
    scenario: Scenario, name: str, options: Options, base: str = "", renamed: Mapping[str, str] | None = None
) -> Deployment:
    link, index = _checked_link(scenario, options), robot_number(scenario, name)
    if not _ROS_NAME.fullmatch(base):
        raise InputError(f"base: {base[:60]!r} is not a ROS namespace; give one like /tb3_0")
    folder = prepare_robot(scenario, _path(options.out))
    prefix = base and f"/{base.strip('/')}".rstrip("/") + "/"  # a relative one would lie under the robot's
    remappings = {topic: (renamed or {}).get(topic) or prefix + topic for topic in topics.BASE_NAMES}
    parameters = {"radio": link, "safety": _state(options, name)}
    parameters["agent"] = _order_state(scenario, options, name)
    graph = robot_graph(scenario, folder, options.fleet, index, remappings, parameters)
    graph.append(_recorder(name, graph[0], folder))
    advice = (
        f"{name} is on {options.radio}, disarmed. When every robot is up, at the station: hushfleet fleet arm"
    )
    return Deployment(_timed(graph, options), _environment(options, folder), advice)


def station_deployment(scenario: Scenario, options: Options, port: int | None = None) -> Deployment:
    from hushfleet.station.server import require_room

    link = _checked_link(scenario, options)
    make_adapter(scenario)
    require_room(port)
    require_nav2_frame(scenario)
    rehearse_orders(scenario)
    ensure_interfaces()
    folder = claim_folder(_path(options.out), scenario)
    parameters = {"scenario": str(folder / SCENARIO), **link, **_state(options, "station")}
    parameters |= _order_state(scenario, options, "station") | ({} if port is None else {"port": port})
    graph = [Process("station", "station", options.fleet or "/", parameters, False, True)]
    graph.append(_recorder("station", graph[0], folder))
    advice = f"The station is on {options.radio}. In another terminal: hushfleet fleet status"
    return Deployment(_timed(graph, options), _environment(options, folder), advice)


def _timed(graph: list[Process], options: Options) -> list[Process]:
    clock = {"use_sim_time": True} if options.use_sim_time else {}
    return [spec._replace(parameters=spec.parameters | clock) for spec in graph]


def _order_state(scenario: Scenario, options: Options, member: str) -> dict[str, Any]:
    """Opening it shows that it can be used."""
    if not scenario.has_orders:
        return {}
    usual = user_state_path("hushfleet") / options.fleet.strip("/")
    path = (_path(options.state) or usual) / member / "orders.db"
    StateFile(path, Site.of(warehouse_keys(scenario))).close()
    return {"state_file": str(path)}


def _recorder(member: str, beside: Process, folder: Path) -> Process:
    parameters = {"scenario": str(folder / SCENARIO), "member": member, "bag": str(folder / BAG)}
    return beside._replace(
        executable="member_recorder", name="recorder", parameters=parameters, vital=False, restarts=False
    )


def _checked_link(scenario: Scenario, options: Options) -> dict[str, Any]:
    if not (key := _path(options.key)):
        raise InputError(f"key: give the fleet's key, as `--key FILE` or `key:=FILE`; {HOW_TO_MAKE_ONE}")
    read_key(key)
    if key.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        print(f"hushfleet: other users can read the key; run `chmod 600 {key}`", file=sys.stderr)
    if not scenario.base:
        raise InputError(
            f"base: {scenario.name} has no such section, so it drives no robots; add `base: {{}}`"
        )
    if isinstance(address := parse_link(options.radio), SerialAddress):
        try:
            SerialPort(address).close()
        except OSError as error:
            raise InputError(
                f"radio: {error.strerror or error}; plug the modem in, and check its name and permissions"
            ) from None
    return {"radio": options.radio, "key": str(key)}


def _state(options: Options, member: str) -> dict[str, Any]:
    folder = _path(options.state)
    return {"stop_file": str(folder / member / "stops.json")} if folder else {}


def _path(given: str) -> Path | None:
    return full_path(given, Path.cwd()) if given else None


def _environment(options: Options, folder: Path) -> dict[str, str]:
    """Sourcing ROS sets discovery to SUBNET, so the shell's value counts only where DDS is the link."""
    from rclpy.utilities import get_rmw_implementation_identifier

    variables = {
        # Over shared memory, a subscriber that freezes can block a publisher for a second.
        TRANSPORTS: os.environ.get(TRANSPORTS, "UDPv4"),
        "ROS_LOG_DIR": os.environ.get("ROS_LOG_DIR", str(folder / "log")),
    }
    if not options.discovery and options.radio == ROS_URL:
        return variables
    if options.discovery == "SUBNET":
        return variables | {DISCOVERY: "SUBNET"}
    variables |= {DISCOVERY: "LOCALHOST", "ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
    if "fastrtps" in get_rmw_implementation_identifier():
        variables |= {DISCOVERY: "SYSTEM_DEFAULT", PROFILE: str(LOCALHOST_PROFILE)}
    return variables
