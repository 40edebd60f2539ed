"""`hushfleet run` with one base, and a node that watches it and can cut its pose and scan."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

HUSHFLEET = str(Path(sys.executable).with_name("hushfleet"))

ALONE = ["agents=1", "starts=[[1, 1]]", "goals=[[8, 1]]", "perturbations=[]", "steps=1000", "base.faults={}"]


class Rig:
    def __init__(self, folder, *assignments, relays=False):
        """Publishing to a frozen process can block for a second, so a relaying rig cannot time one."""
        import rclpy
        from diagnostic_msgs.msg import DiagnosticArray
        from geometry_msgs.msg import PoseWithCovarianceStamped, Twist, TwistStamped
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.qos import qos_profile_sensor_data
        from sensor_msgs.msg import LaserScan

        words = [word for assignment in (*ALONE, *assignments) for word in ("--set", assignment)]
        command = [
            *([sys.executable, __file__] if relays else [HUSHFLEET]),
            "run",
            "turtlebots",
            "--out",
            str(folder),
            *words,
        ]
        signal.signal(signal.SIGINT, signal.default_int_handler)  # under a background shell, it is ignored
        self.run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0)
        self.log, self.commands, self.statuses, self.cut = [], [], {}, set()
        while not (placed := re.search(r"under (\S+), ROS_DOMAIN_ID=(\d+)", "".join(self.log))):
            self.log.append(self.run.stderr.readline())
            assert self.log[-1], "".join(self.log)
        threading.Thread(target=self.log.extend, args=[self.run.stderr], daemon=True).start()
        self.fleet, self.domain = placed[1], placed[2]

        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=int(self.domain), initialize_logging=False)
        self.node = node = rclpy.create_node("rig", namespace=f"{self.fleet}/robot_0", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        plain = "base.enable_stamped_cmd_vel=false" in assignments
        node.create_subscription(Twist if plain else TwistStamped, "cmd_vel", self._on_command, 100)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        relayed = {"scan": LaserScan, "amcl_pose": PoseWithCovarianceStamped} if relays else {}
        for name, kind in relayed.items():
            onward = node.create_publisher(kind, f"relayed_{name}", qos_profile_sensor_data)
            relay = partial(self._relay, name, onward)
            node.create_subscription(kind, name, relay, qos_profile_sensor_data, raw=True)

    def _relay(self, name, onward, data):
        if name not in self.cut:
            onward.publish(data)

    def _on_command(self, message):
        twist = getattr(message, "twist", message)
        self.commands.append((time.monotonic(), twist.linear.x, twist.angular.z))

    def _on_diagnostics(self, report):
        for status in report.status:
            told = {pair.key: pair.value for pair in status.values}
            self.statuses[status.name.rpartition("/")[2]] = told | {"message": status.message}

    def told(self, node, key="message"):
        return self.statuses.get(node, {}).get(key, "")

    def spin_until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"gave up: {self.statuses}\n{''.join(self.log)}"
            self._executor.spin_once(0.02)
        return result

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.spin_until(lambda: time.monotonic() > end, seconds + 1e3)

    def wait_for_motion(self, speed=0.05):
        self.commands.clear()
        self.spin_until(lambda: self.commands and self.commands[-1][1] > speed)

    def seconds_to_zero(self, fault):
        self.commands.clear()
        began = time.monotonic()
        fault()
        return self.spin_until(lambda: [at for at, *twist in self.commands if not any(twist)])[0] - began

    def process(self, executable):
        for child in psutil.Process(self.run.pid).children():
            with suppress(psutil.Error):
                if " ".join(child.cmdline()).startswith(f"hushfleet {executable} "):
                    return child
        return None

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        self.spin_until(client.service_is_ready)
        self.spin(0.3)  # the server must discover the client too
        answer = client.call_async(kind.Request(**fields))
        self.spin_until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def estop_button(self):
        from std_msgs.msg import Bool

        button = self.node.create_publisher(Bool, f"{self.fleet}/estop", 1)
        self.spin_until(button.get_subscription_count)
        return partial(button.publish, Bool(data=True))

    def interrupt(self):
        """As Ctrl-C in a terminal does."""
        with suppress(ProcessLookupError):
            os.killpg(self.run.pid, signal.SIGINT)

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        with suppress(ProcessLookupError):
            os.killpg(self.run.pid, signal.SIGCONT)
        self.interrupt()
        self.run.wait(60)
        self.node.destroy_node()
        self._context.shutdown()


if __name__ == "__main__":
    from hushfleet.cli import main
    from hushfleet_ros import graph

    graph.robot_graph = partial(
        graph.robot_graph, remappings={name: f"relayed_{name}" for name in ("scan", "amcl_pose", "tf")}
    )
    main()
