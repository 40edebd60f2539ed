import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from commands import figures, start, wait_until
from station.fleets import FLOOR, PLACES, http

from hushfleet.station.discovery import running_stations


@contextmanager
def simulation(folder, *words):
    keys = {"world": "warehouse", "map": FLOOR, "agents": 2, "places": PLACES, "orders": []}
    keys |= {"protocol": "surprise", "steps": 10**5, "rate": 15}
    (folder / "site.yaml").write_text(json.dumps(keys))
    run = start("run", folder / "site.yaml", "--out", folder / "run", *words)
    try:
        wait_until(lambda: running_stations() or run.poll() is not None, 280)
        assert run.poll() is None, run.communicate()[1]
        (station,) = running_stations()
        yield station
        run.terminate()
        said = run.communicate(timeout=60)[1]
        assert station.url in said and station.token not in said and "Traceback" not in said, said
        assert running_stations() == []
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


def check_a_stop_halts_the_world(station):
    assert http(station, "POST", "/api/fleet/stop")[1]["emergency_stop"]
    time.sleep(0.5)
    step = http(station, "GET", "/api/fleet")[1]["step"]
    order = figures("order", "add", "dock", "shelf 7")
    status = http(station, "GET", "/api/fleet")[1]
    assert status["step"] == step and all(robot["stopped"] for robot in status["robots"].values())
    assert "without bases" in http(station, "POST", "/api/fleet/arm")[1]["error"]
    http(station, "POST", "/api/fleet/release")
    wait_until(lambda: http(station, "GET", f"/api/orders/{order['id']}")[1]["state"] == "done")
    order = http(station, "GET", f"/api/orders/{order['id']}")[1]
    assert http(station, "GET", "/api/fleet")[1]["robots"][order["robot"]]["reported"]["place"] == "shelf 7"


def test_a_run_in_one_process_takes_orders_and_obeys_the_stop(tmp_path):
    with simulation(tmp_path, "--no-ros") as station:
        check_a_stop_halts_the_world(station)
    assert figures("report", tmp_path / "run")["orders_done"] == 1


def test_a_run_over_ros_takes_orders_as_an_action_and_shows_them_to_rviz(tmp_path):
    with simulation(tmp_path) as station:
        check_a_stop_halts_the_world(station)
        http(station, "POST", "/api/areas", {"corners": ["8,0", "9,0"]})
        namespace = f"/hushfleet_{int(station.domain) + 1}" if int(station.domain) else "/hushfleet"
        goals = [
            {"stops": ["bench", "0.5m,0.5m"], "robot": "robot_1", "wait": 2.0},
            {"stops": ["dokc"]},
            {"stops": ["dock"], "confirm": True, "cancel": True},
        ]
        client = [sys.executable, Path(__file__).with_name("ros_client.py"), namespace, json.dumps(goals)]
        environment = os.environ | {"ROS_DOMAIN_ID": station.domain}
        told = subprocess.run([*client, "station/markers"], env=environment, capture_output=True, timeout=200)
        assert told.returncode == 0, told.stderr
        seen = json.loads(told.stdout)
        assert [order["state"] for order in figures("order", "list")["orders"]] == [
            "done",
            "done",
            "cancelled",
        ]
    done, refused, cancelled = seen["goals"]
    assert done["result"] == {"id": 2, "state": "done", "robot": "robot_1", "served": 2, "reason": ""}
    assert (done["status"], done["feedback"][-1]) == ("SUCCEEDED", ["active", 1])
    assert refused["status"] == "ABORTED" and "did you mean `dock`" in refused["result"]["reason"]
    assert (cancelled["status"], cancelled["result"]["state"]) == ("CANCELED", "cancelled")
    markers = seen["markers"]
    assert (markers["closed"], len(markers["predicted"])) == ([[8.5, 4.5], [9.5, 4.5]], 2)
    assert (markers["places"], markers["names"]) == (list(PLACES), ["robot_0", "robot_1"])
    assert seen["map"] == [12, 5]
