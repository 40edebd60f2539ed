import os
import subprocess
import sys

from hushfleet_ros.graph import Slot

NODES = """
import sys, time
from hushfleet_ros.interfaces import ensure_interfaces
ensure_interfaces()
import rclpy
from rclpy.executors import SingleThreadedExecutor
from hushfleet_ros.nodes.bodies import BodiesNode
from hushfleet_ros.nodes.driver import DriverNode

fleet, scenario = sys.argv[1:]
spaces = ["-r", f"bodies:__ns:={fleet}", "-r", f"driver:__ns:={fleet}/robot_0"]
rclpy.init(args=["--ros-args", "-p", f"scenario:={scenario}", *spaces])
bodies, driver, executor = BodiesNode(), DriverNode(), SingleThreadedExecutor()
executor.add_node(bodies), executor.add_node(driver)
adapter = driver._driver._adapter
for step in range(2):
    while not adapter._dispatch or adapter._dispatch.step < step:
        executor.spin_once(0.1)
    print(adapter._dispatch.values.tolist(), flush=True)
    bodies._bases.start(time.monotonic() - adapter.base.step_s)
"""


def test_the_bodies_node_tells_a_driver_of_the_apples_at_each_step(tmp_path):
    (tmp_path / "s.yaml").write_text('{world: apples, map: "AP\\n", agents: 1, base: {}}')
    slot = Slot()
    command = [sys.executable, "-c", NODES, slot.namespace, tmp_path / "s.yaml"]
    environment = os.environ | slot.environment() | {"ROS_LOG_DIR": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert done.stdout.count("[1.0, 0.0, 1.0]") == 2, done.stderr
