"""Listening to the robots that are running, for `hushfleet doctor`. It publishes nothing."""

import os
import time
from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from hushfleet.messages.cdr import type_name
from hushfleet.robot import ros_messages, topic_checks, topics
from hushfleet.robot.base_frames import TF
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.topic_checks import Finding
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode

DISCOVERY_S = 2.0


class Arrival(NamedTuple):
    at: float  # by the wall clock
    stamp: float


class LiveChecks(FleetNode):
    def __init__(self) -> None:
        super().__init__(f"hushfleet_doctor_{os.getpid()}", packed={})
        self._arrivals: defaultdict[str, list[Arrival]] = defaultdict(list)
        self._latest: dict[str, Any] = {}
        self._statuses: dict[str, ros_messages.DiagnosticStatus] = {}
        self._sensors: dict[str, dict[str, str]] = {}  # each robot's topic for each role
        self.listen(ros_messages.DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, onboard.CALLS)

    def find_robots(self) -> bool:
        """A safety or driver node's own subscriptions say which topics it was remapped to."""
        roles = {type_name(kind): role for role, kind in topic_checks.SENSOR_TYPES.items()}
        for name, robot in self.get_node_names_and_namespaces():
            if name in ("driver", "safety"):
                sensors = self._sensors.setdefault(robot, {})
                for topic, kinds in self.get_subscriber_names_and_types_by_node(name, robot):
                    if (role := roles.get(kinds[0])) and role not in sensors:
                        sensors[role] = topic
                        self.listen(
                            topic_checks.SENSOR_TYPES[role], topic, partial(self._on, topic), onboard.CALLS
                        )
        return bool(self._sensors)

    def findings(self) -> list[Finding]:
        if not self._sensors:
            return [Finding("robots", True, "none is running here; launch them, and run this again")]
        return [
            Finding(f"{robot} {subject}", not fault, str(fault or praise))
            for robot in sorted(self._sensors)
            for subject, fault, praise in self._check(robot)
        ]

    def _on(self, topic: str, message: Any) -> None:
        self._arrivals[topic].append(Arrival(time.time(), ros_messages.stamp_of(message.header)))
        self._latest[topic] = message

    def _on_diagnostics(self, report: ros_messages.DiagnosticArray) -> None:
        for status in report.status:
            self._statuses[status.name] = status

    def _check(self, robot: str) -> list[tuple[str, Refusal | str | None, str]]:
        """The subject, the fault if there is one, and what to say if there is none."""
        silent = [role for role in ("safety", "driver", "radio") if f"{robot}/{role}" not in self._statuses]
        if silent:
            return [("nodes", f"no diagnostics from its {' or '.join(silent)}; launch the robot again", "")]
        safety, driver, radio = (self._statuses[f"{robot}/{role}"] for role in ("safety", "driver", "radio"))
        told = {pair.key: pair.value for pair in safety.values}
        sensors = self._sensors[robot]
        surveys = {role: onboard.survey(self, topic) for role, topic in sensors.items()}
        tracked = topics.POSE in surveys and surveys[topics.POSE].publishers
        unused = {topics.AMCL_POSE if tracked else topics.POSE}
        if not tracked and told["pose_from"] in (TF, ""):  # with no pose at all, `frames` says what TF lacks
            unused.add(topics.AMCL_POSE)
        checks: list[tuple[str, Refusal | str | None, str]] = [
            (role, *self._check_sensor(role, topic, told))
            for role, topic in sorted(surveys.items())
            if role not in unused
        ]
        if told["frame_fault"] or (told["pose_from"] and told["laser_from"]):
            sources = "the pose is from {pose_from}; the laser is at {laser}, by {laser_from}".format_map(
                told
            )
            checks.append(("frames", told["frame_fault"], sources))
        cmd_vel = onboard.survey(self, told["cmd_vel"])
        fault = topic_checks.command_fault(cmd_vel, f"{robot}/safety", told["stamped"] == "True")
        if not cmd_vel.subscribers:
            fault = Refusal(
                Cause.WRONG_TOPIC, f"nothing takes {cmd_vel.name}; start the base, or remap `cmd_vel`"
            )
        return [
            *checks,
            (topics.CMD_VEL, fault, f"{cmd_vel.name} reaches the base"),
            ("radio", radio.message if radio.level == onboard.ERROR else "", radio.message),
            ("driver", driver.message if driver.level else "", driver.message),
            ("safety", told["cannot_arm"] and f"cannot arm: {told['cannot_arm']}", safety.message),
        ]

    def _check_sensor(
        self, role: str, topic: topic_checks.Topic, told: dict[str, str]
    ) -> tuple[Refusal | None, str]:
        arrivals, message = self._arrivals[topic.name], self._latest.get(topic.name)
        timeout, simulated = float(told["timeout"]), told["use_sim_time"] == "True"
        times = [each.stamp if simulated else each.at for each in arrivals]
        published = [name for name, _ in self.get_topic_names_and_types() if self.count_publishers(name)]
        fault = topic_checks.sensor_fault(topic, role, published)
        if not fault and role in told["unseen"].split():
            fault = topic_checks.reach_fault(topic.name)
        if not fault and arrivals and not simulated:
            ages = [each.at - each.stamp for each in arrivals]
            fault = topic_checks.clock_fault(topic.name, ages, timeout, "/clock" in published)
        fault = fault or topic_checks.flow_fault(topic.name, sorted(set(times)), timeout)
        if not fault and isinstance(message, ros_messages.LaserScan):
            fault = topic_checks.scan_fault(topic.name, ros_messages.scan_of(message))
        return (
            fault,
            "" if fault else f"{topic.name} at {(len(times) - 1) / (max(times) - min(times)):.0f} Hz",
        )


def check_robots(seconds: float) -> list[Finding]:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    executor, node = SingleThreadedExecutor(), LiveChecks()
    executor.add_node(node)

    def spin(duration: float) -> None:
        deadline = time.monotonic() + duration
        while time.monotonic() < deadline:
            executor.spin_once(timeout_sec=0.1)

    try:
        spin(DISCOVERY_S)
        spin(seconds if node.find_robots() else 0)
        return node.findings()
    finally:
        node.destroy_node()
        rclpy.shutdown()
