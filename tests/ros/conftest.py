import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from hushfleet.config.loading import load_scenario
from hushfleet.config.output_folder import claim_folder
from hushfleet_ros.graph import Slot, simulation_graph
from hushfleet_ros.interfaces import ensure_interfaces
from hushfleet_ros.supervisor import ros_arguments


@pytest.fixture(autouse=True, scope="session")
def ros():
    if find_spec("rclpy") is None:
        pytest.skip("ROS 2 is not installed")
    ensure_interfaces()


class Fleet:
    """A node graph whose processes are started one by one, as `ros2 run` would, with a node to watch it."""

    def __init__(self, folder, name, overrides):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.scenario = load_scenario(name, overrides)
        self.folder = claim_folder(folder, self.scenario)
        self.slot = Slot()
        self.graph = simulation_graph(self.scenario, self.folder, self.slot.namespace)
        self.processes = {}
        self.context = rclpy.Context()
        self.context.init(args=[], domain_id=int(self.slot.domain), initialize_logging=False)
        self.node = rclpy.create_node("observer", namespace=self.slot.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def start(self, specs=None, pause=0.0):
        for spec in specs or self.graph:
            command = [sys.executable, "-m", "hushfleet_ros.process", spec.executable, *ros_arguments(spec)]
            environment = os.environ | self.slot.environment() | {"ROS_LOG_DIR": str(self.folder / "log")}
            self.processes[spec.label.removeprefix(self.slot.namespace)] = subprocess.Popen(
                command, env=environment
            )
            time.sleep(pause)

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        assert client.wait_for_service(120)
        time.sleep(0.5)  # the server must discover the client too
        answer = client.call_async(kind.Request(**fields))
        self.executor.spin_until_future_complete(answer, 120)
        return answer.result()

    def finish(self):
        assert self.processes["/simulator"].wait(240) == 0
        self.stop()

    def stop(self):
        for process in self.processes.values():
            process.send_signal(signal.SIGINT)
        assert [process.wait(30) for process in self.processes.values()] == [0] * len(self.processes)

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()
        self.node.destroy_node()
        self.context.shutdown()
        self.slot.release()


@pytest.fixture
def fleet(tmp_path):
    made = []

    def make(name, **overrides):
        made.append(Fleet(tmp_path / "fleet", name, overrides))
        return made[-1]

    yield make
    for each in made:
        each.close()
