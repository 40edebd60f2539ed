"""A fleet whose state a test sets, with a real register of orders."""

import json
import threading
import time
from http.client import HTTPConnection

from hushfleet import load_scenario
from hushfleet.fleet.orders.agenda import Site
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.station.running_fleet import FleetStatus, Outcome, RobotStatus

TOKEN = "a-token-that-is-long-enough"
FLOOR = """\
..........@.
.@@@..@@..@@
............
.@@@..@@....
............
"""
PLACES = {"dock": [0, 0], "shelf 7": [9, 4], "bench": [5, 2]}


def small_scenario(**keys):
    keys = {"map": FLOOR, "agents": 3, "places": PLACES, "orders": [], "perturbations": []} | keys
    return load_scenario("warehouse", keys)


class SetFleet:
    simulated = False
    commands = ("arm", "disarm", "stop", "release")

    def __init__(self, **keys):
        self.scenario = scenario = small_scenario(**keys)
        self.lock, self.register = threading.Lock(), None
        if scenario.orders is not None:
            self.register = OrderRegister(scenario, StateFile(None, Site.of(scenario)), time.time)
        self.now = FleetStatus([RobotStatus()] * scenario.agents)
        self.given, self.outcomes = [], {}

    def status(self):
        return self.now

    def command(self, verb, robot):
        self.given.append((verb, robot))
        robots = range(self.scenario.agents) if robot is None else [robot]
        return lambda: self.outcomes.get(verb, Outcome([], dict.fromkeys(robots, "")))


def http(station, method, path, body=None, **headers):
    """The status and the answer. A header that is None is left out."""
    headers = {"Authorization": f"Bearer {station.token}"} | headers
    connection = HTTPConnection("127.0.0.1", station.port, timeout=60)
    content = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method, path, content, {name: each for name, each in headers.items() if each})
    with connection.getresponse() as response:
        text = response.read().decode()
    connection.close()
    return response.status, json.loads(text) if text.startswith("{") else text
