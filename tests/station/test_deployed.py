"""Real robot and station nodes, each in a network namespace of its own, with simulated bases."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from browsers import chromium
from commands import HUSHFLEET, figures
from robot.deployed import DeployedFleet
from robot.media import Network, inside
from station.fleets import http

PLACES = {"cli": [2, 2], "action": [7, 2], "http": [2, 4], "page": [7, 4]}
KEYS = {"agents": 2, "starts": [[1, 2], [8, 2]], "lifelong": True, "goals": None, "perturbations": []}


def order_on_the_page(link):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True)
        page.set_default_timeout(240_000)
        page.goto(link)
        page.wait_for_selector("body[data-ready]")
        box, (x, y) = page.locator("#world").bounding_box(), PLACES["page"]
        page.tap("#world", position={"x": box["width"] * (x + 0.5) / 10, "y": box["height"] * (y + 0.5) / 9})
        page.tap("#send")
        page.wait_for_selector("#orders tr:has-text('page ✓'):has-text('done')")
        page.wait_for_timeout(2500)  # a step, in which the base rolls up to the place
        page.tap("#stop")
        page.wait_for_selector("#stopped:has-text('All robots have stopped')")


@pytest.mark.timeout(900)
def test_orders_by_all_four_routes_are_carried_out_and_outlast_the_station(tmp_path):
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    # Fast DDS reads a process's interfaces and profile once, so no other test may have used this one.
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    subprocess.run([sys.executable, "-m", "station.test_deployed", tmp_path], env=environment, check=True)


def deliver_four_orders(tmp_path):
    keys = KEYS | {"steps": 1000, "places": PLACES, "orders": []}
    with (
        Network(3) as network,
        DeployedFleet(tmp_path, network, **keys) as fleet,
        ThreadPoolExecutor() as pool,
    ):

        def at_station(function, *arguments):
            """The bases move only while this thread runs them."""

            def call():
                with inside(network.namespaces[-1]):
                    return function(*arguments)

            return pool.submit(call)

        def awaited(future):
            fleet.run_until(future.done, 400)
            return future.result()

        def output_of(*command):
            environment = fleet.station.environment | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
            return json.loads(subprocess.check_output(command, env=environment, timeout=400))

        def hushfleet(*words):
            return awaited(at_station(output_of, HUSHFLEET, *words, "--json"))

        fleet.bring_up()
        station = SimpleNamespace(**hushfleet("page"))
        assert hushfleet("order", "add", "cli")["id"] == 1
        fleet.end(2)
        fleet.launch(2)
        fleet.run_until(lambda: fleet.log.count("the live page is at") == 2, 240)
        assert awaited(at_station(http, station, "POST", "/api/orders", {"stops": ["http"]}))[1]["id"] == 2
        assert fleet.ask("arm")["ok"]

        client = sys.executable, Path(__file__).with_name("ros_client.py"), "/fleet"
        seen = awaited(at_station(output_of, *client, json.dumps([{"stops": ["action"]}]), "markers"))
        assert (seen["goals"][0]["status"], seen["markers"]["names"]) == ("SUCCEEDED", ["robot_0", "robot_1"])
        assert seen["map"] == [100, 90]
        awaited(at_station(order_on_the_page, station.link))
        assert all(robot.stopped_at for robot in fleet.robots)
        orders = hushfleet("order", "list")["orders"]
        folders = [tmp_path / f"run_{start}" for start in range(1, 5)]

    assert [(*order["stops"], order["state"]) for order in orders] == [
        (place, "done") for place in ("cli", "http", "action", "page")
    ]
    for order in orders:  # by the bases' true poses
        x, y = PLACES[order["stops"][0]]
        robot, place = int(order["robot"][-1]), complex(0.5 * x - 2.25, 2 - 0.5 * y)
        gap = min(abs(places[robot] - place) for places in fleet.tracks)
        assert gap < 0.1, (order, gap)
    assert "Traceback" not in fleet.log and station.token not in fleet.log
    assert figures("report", *folders, "--out", tmp_path / "report.html")["orders_done"] == 4


if __name__ == "__main__":
    deliver_four_orders(Path(sys.argv[1]))
