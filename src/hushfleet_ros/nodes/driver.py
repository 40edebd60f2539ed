"""The driver node: a base's sensors to its agent's observations, and the agent's actions to velocities."""

import math

from rclpy.client import Client
from std_srvs.srv import Empty

from hushfleet.config.registry import needs_dispatcher
from hushfleet.messages import topics as robot_topics
from hushfleet.messages.belief import Belief
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, Observation
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.arming import Clearance
from hushfleet.robot.base_frames import TF, BaseFrames
from hushfleet.robot.driver import BaseDriver
from hushfleet.robot.limits import base_of
from hushfleet.robot.step_clock import AgreedStart
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest
from hushfleet_ros.node_clock import NodeClock
from hushfleet_ros.sensors import listen_to_base

SHORTEST_TICK_S = 0.025  # odometry sets the pace, down to this
NUDGE_S = 0.1
ESTIMATE_S = 0.2


class DriverNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("driver")
        scenario = self.scenario()
        base, stamp_clock = base_of(scenario), onboard.stamp_clock(self)
        self._now = NodeClock(self)
        self._frames, self._steps = BaseFrames(base, stamp_clock), AgreedStart(base.step_s)
        self._driver = BaseDriver(
            scenario, self.robot_index(scenario), self._frames.poses, self._steps, stamp_clock
        )
        self._ticked = self._estimated = -math.inf

        self._commands = self.advertise(ros_messages.Twist, topics.COMMAND, onboard.NEWEST)
        self._estimates = self.advertise(ros_messages.PoseStamped, topics.ESTIMATE, onboard.NEWEST)
        self._observations = self.advertise(Observation, robot_topics.OBSERVATION, latest())
        self.listen(Action, robot_topics.ACTION, self._driver.on_action, latest())
        self.listen(Belief, robot_topics.BLUEPRINT, self._driver.on_belief, latest())
        if needs_dispatcher(scenario):
            self.listen(Observation, topics.DISPATCH, self._driver.on_dispatch, latest())
        listen_to_base(self, self._now, self._frames, self._driver, self._tick)
        onboard.listen_to_clearance(self, topics.CLEARANCE, self._on_clearance)
        onboard.report_status(self, self._status)
        self._amcl: Client = self.create_client(Empty, topics.NOMOTION_UPDATE)
        self._nudged = 0.0

    def _on_clearance(self, clearance: Clearance) -> None:
        self._steps.start_at(clearance.start)
        self._driver.on_clearance(clearance.armed)

    def _tick(self, now: float, stamp: float) -> None:
        if now - self._ticked < SHORTEST_TICK_S:
            return
        self._ticked = now
        command, observation = self._driver.tick(now)
        if command:
            self._commands.publish(encode(ros_messages.twist(command)))
        if observation:
            self._observations.publish(encode(observation))
        if now - self._estimated >= ESTIMATE_S and (pose := self._driver.pose):
            self._estimated = now
            self._estimates.publish(encode(ros_messages.stamped_pose(pose, stamp)))
        # Unless it is asked, AMCL publishes `amcl_pose` only after the robot has moved some way.
        if self._frames.pose_source != TF and now - self._nudged > NUDGE_S and self._amcl.service_is_ready():
            self._nudged = now
            self._amcl.remove_pending_request(self._amcl.call_async(Empty.Request()))

    def _status(self) -> onboard.Status:
        refusal = self._driver.refusal(self._now())
        values = {
            "step": self._driver.step,
            "blind_degrees": self._driver.surroundings.scan_filter.blind_degrees,
        }
        return onboard.ERROR if refusal else onboard.OK, str(refusal or "ready"), values
