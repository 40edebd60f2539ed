"""An agent node with orders, as its payload software, its battery and its disk see it."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

SCRIPT = """
import json, sys
from pathlib import Path
from hushfleet_ros.interfaces import ensure_interfaces
ensure_interfaces()
import rclpy
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String
from std_srvs.srv import SetBool
from hushfleet import load_scenario
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet_ros.fleet_node import FleetNode, latest
from hushfleet_ros.payload_interface import PayloadInterface

orders = [{"stops": ["dock", "0,1"], "wait": "confirm"}]
keys = {"map": "....\\n....\\n", "agents": 1, "orders": orders, "places": {"dock": [3, 0]}, "base": {}}
loop = LockstepLoop(load_scenario("warehouse", keys | {"slip": 0, "perturbations": []}))
loop.confirm_stops = lambda robots: None
rclpy.init()
node = FleetNode("agent", f"/payload_{sys.argv[2]}", {"state_file": sys.argv[1]})
payload, robot, stops = PayloadInterface(node, loop.scenario, loop.robots[0]), loop.robots[0], []
places = []
note = lambda text: text.data and stops.append(json.loads(text.data) | {"stood": places[-1] == places[-2]})
node.create_subscription(String, "stop", note, latest())
confirm = node.create_client(SetBool, "confirm")
battery = node.create_publisher(BatteryState, "battery_state", 1)

def run(steps, percentage=None):
    for _ in range(steps):
        loop.turn()
        places.append(robot.view.vertex)
        payload.after_step()
        if percentage is not None:
            battery.publish(BatteryState(percentage=percentage, present=True))
        for _ in range(3):
            rclpy.spin_once(node, timeout_sec=0.01)
    return bool(robot.orders.replica.book.low_batteries)

def call():
    confirm.wait_for_service()
    rclpy.spin_until_future_complete(node, answer := confirm.call_async(SetBool.Request(data=True)))
    return answer.result().success

answers = [call()]
for _ in range(2):
    run(30)
    answers.append(call())
low = [run(10, reading) for reading in (float("nan"), 55.0, 15.0, 0.95, 95.0)]
print(json.dumps([answers, stops, low, loop.metrics.orders_done]))
"""


def test_payload_software_confirms_stops_and_a_battery_may_read_in_per_cent(tmp_path):
    words = [sys.executable, "-c", SCRIPT, tmp_path / "orders.db", tmp_path.name]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    answers, stops, low, orders_done = json.loads(done.stdout)
    assert answers == [False, True, True] and orders_done == 1 and (tmp_path / "orders.db").exists()
    assert all(stop.pop("stood") for stop in stops)
    assert stops == [{"order": 1, "stop": 0, "place": "dock"}, {"order": 1, "stop": 1, "place": "0,1"}]
    assert low == [False, False, True, True, False]
