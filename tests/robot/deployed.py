"""A fleet as its users start it: `hushfleet robot` on each computer, and `hushfleet station` on another.

Each computer is a network namespace or a DDS domain. This process plays every base, and the operator.
"""

import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from functools import partial

from commands import HUSHFLEET, settings
from robot.media import inside

from hushfleet import load_scenario
from hushfleet.messages.records import Action
from hushfleet.robot import ros_messages, stops
from hushfleet.sim.bases import TICK_S, SimulatedBases
from hushfleet_ros.graph import Slot
from hushfleet_ros.interfaces import ensure_interfaces

CLOCK_GAP_S = 3 * 3600  # between one computer's steady clock and the next, where there are namespaces


class Computer:
    def __init__(self, stack, namespace, clock_offset, state):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        from hushfleet_ros import onboard
        from hushfleet_ros.fleet_node import FleetNode

        slot = Slot()
        stack.callback(slot.release)
        self.environment = os.environ | {"ROS_DOMAIN_ID": slot.domain, "XDG_STATE_HOME": str(state)}
        self.clock_offset = clock_offset if namespace else 0
        self.prefix = ["ip", "netns", "exec", namespace] if namespace else []
        if namespace:  # as sourcing ROS leaves it
            self.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
            self.environment.pop("FASTDDS_DEFAULT_PROFILES_FILE", None)
            self.prefix += ["unshare", "--time", f"--monotonic={clock_offset}"]
        with inside(namespace):
            context = rclpy.Context()
            context.init(args=[], domain_id=int(slot.domain), initialize_logging=False)
            stack.callback(context.shutdown)
            self.node = FleetNode("hardware", "/fleet", {}, context)
        stack.callback(self.node.destroy_node)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.told, self.clearance, self.stopped_at = {}, None, None
        self.node.listen(ros_messages.DiagnosticArray, "/diagnostics", self._on_diagnostics, onboard.CALLS)

    def start(self, *words, **options):
        command = [*self.prefix, HUSHFLEET, *map(str, words)]
        return subprocess.Popen(command, env=self.environment, text=True, process_group=0, **options)

    def _on_diagnostics(self, report):
        for status in report.status:
            values = {pair.key: pair.value for pair in status.values}
            self.told[status.name.rpartition("/")[2]] = values | {"message": status.message}

    def on_clearance(self, bases, clearance):
        self.clearance = clearance
        self.stopped_at = (self.stopped_at or time.monotonic()) if stops.latched(clearance.stops) else None
        if clearance.start is not None:
            bases.start(clearance.start - self.clock_offset)


class DeployedFleet(ExitStack):
    def __init__(self, folder, medium, **keys):
        """The medium's last member is the station."""
        super().__init__()
        ensure_interfaces()
        from hushfleet_ros import onboard
        from hushfleet_ros.base_topics import BaseTopics
        from hushfleet_ros.deployment import LOCALHOST_PROFILE, PROFILE
        from hushfleet_ros.fleet_node import latest

        if any(medium.namespaces):  # Fast DDS lists a process's interfaces once, for all its namespaces
            os.environ.update(
                {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT", PROFILE: str(LOCALHOST_PROFILE)}
            )
        self._folder, self._medium, self.steps, self._ticks = folder, medium, [], 0
        self.tracks = []  # each base's true place, at each tick
        self._settings = settings(
            **{key: value if isinstance(value, str) else json.dumps(value) for key, value in keys.items()}
        )
        self.scenario = load_scenario("turtlebots", {key.replace("__", "."): keys[key] for key in keys})
        self.bases = SimulatedBases(self.scenario)
        self.computers = [
            Computer(self, namespace, CLOCK_GAP_S * member, folder / "home")
            for member, namespace in enumerate(medium.namespaces)
        ]
        *self.robots, self.station = self.computers
        self._topics = []
        for index, robot in enumerate(self.robots):
            self._topics.append(BaseTopics(robot.node, f"/tb3_{index}", self.bases, index))
            robot.node.listen(Action, f"robot_{index}/action", self.bases.note, latest())
            on_clearance = partial(robot.on_clearance, self.bases)
            onboard.listen_to_clearance(robot.node, f"robot_{index}/clearance", on_clearance)
        self._button = self.station.node.advertise(ros_messages.Bool, "estop", onboard.RELIABLE)
        self._log = self.enter_context((folder / "log.txt").open("a"))
        self.processes, self._starts = {}, 0
        self.callback(lambda: self._terminate(*self.processes))
        subprocess.run([HUSHFLEET, "key", folder / "fleet.key"], check=True, stdout=self._log)

    @property
    def log(self):
        return (self._folder / "log.txt").read_text()

    def launch(self, member):
        self._starts += 1
        robot = ["robot", "--robot", f"robot_{member}", "--base", f"/tb3_{member}"]
        self.processes[member] = self.computers[member].start(
            *(robot if member < len(self.robots) else ["station"]),
            "turtlebots",
            *self._settings,
            *("--radio", self._medium.urls[member], "--key", self._folder / "fleet.key"),
            *("--state", self._folder / "state", "--out", self._folder / f"run_{self._starts}"),
            stderr=self._log,
        )

    def end(self, *members):
        self._terminate(*members)
        self.run_for(1)  # their last diagnostics
        for member in members:
            self.computers[member].told.clear()

    def _terminate(self, *members):
        for member in members:
            self.processes[member].send_signal(signal.SIGTERM)
        for member in members:
            self.processes.pop(member).wait(60)

    def bring_up(self):
        for member in range(len(self.computers)):
            self.launch(member)
        self.run_until(lambda: self.station.told.get("station", {}).get("absent") == "0", 240)
        self.run_until(
            lambda: all(each.told.get("safety", {}).get("cannot_arm") == "" for each in self.robots)
        )

    def ask(self, *words):
        """`hushfleet fleet`, on the station's computer."""
        command = self.station.start("fleet", *words, "--json", stdout=subprocess.PIPE)
        self.run_until(lambda: command.poll() is not None)
        answer = json.loads(command.communicate()[0])
        assert command.returncode == (not answer["ok"])
        return answer

    def order(self, *verbs):
        for verb in verbs:
            assert not (failed := self.ask(verb)["failed"]), f"{verb}: {failed}\n{self.log}"

    def call(self, kind, name, **fields):
        """A service on the station's computer."""
        client = self.station.node.create_client(kind, name)
        self.run_until(client.service_is_ready)
        self.run_for(0.3)  # the server must discover the client too
        answer = client.call_async(kind.Request(**fields))
        self.run_until(answer.done)
        self.station.node.destroy_client(client)
        return answer.result()

    def press(self):
        from std_msgs.msg import Bool

        self.run_until(self._button.get_subscription_count)
        self._button.publish(Bool(data=True))

    def seconds_to_stop(self):
        """From the station's `estop` topic until this process hears that every safety node has latched."""
        began = time.monotonic()
        self.press()
        self.run_until(lambda: all(each.stopped_at for each in self.robots))
        return max(each.stopped_at for each in self.robots) - began

    def run_for(self, seconds):
        end = time.monotonic() + seconds
        self.run_until(lambda: time.monotonic() > end, seconds + 60)

    def run_until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            now = time.monotonic()
            alive = all(process.poll() is None for process in self.processes.values())
            assert alive and now < deadline, f"{[each.told for each in self.computers]}\n{self.log}"
            for each in self.computers:
                for _ in range(4):
                    each.executor.spin_once(0)
            if step := self.bases.advance(time.monotonic()):
                self.steps.append(step)
            self._ticks += 1
            self.tracks.append([complex(*body.pose.point) for body in self.bases.bodies])
            for base in self._topics:
                base.sense(self._ticks, time.time())
            time.sleep(max(0, now + TICK_S - time.monotonic()))
