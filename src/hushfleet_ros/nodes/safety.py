"""The safety node: the only publisher of `cmd_vel`."""

import time
from pathlib import Path

from rclpy.duration import Duration
from std_srvs.srv import SetBool, Trigger

from hushfleet.messages.cdr import encode
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.arming import Clearance
from hushfleet.robot.base_frames import BaseFrames
from hushfleet.robot.geometry import STOP, Velocity
from hushfleet.robot.limits import base_of
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.safety import DISARMED, OBSTACLE, TICK_S, Safety
from hushfleet.robot.topic_checks import SENSOR_TYPES, command_fault
from hushfleet_msgs import msg
from hushfleet_ros import onboard
from hushfleet_ros.arming_messages import clearance_message, team_of
from hushfleet_ros.fleet_node import FleetNode, latest
from hushfleet_ros.node_clock import NodeClock
from hushfleet_ros.sensors import listen_to_base

DISCOVERY_S = 1.0  # how long the first zero waits for the base to be found
FAREWELL = Duration(seconds=0.3)
CLOCK_STANDS = Refusal(
    Cause.STALE_INPUT,
    "/clock stands still; run the simulator and bridge its clock, or leave out use_sim_time",
)


def _claim(token: Path) -> bool:
    """True only the first time, so that a node that has been restarted stays disarmed."""
    token.parent.mkdir(parents=True, exist_ok=True)
    fresh = not token.exists()
    token.touch()
    return fresh


class SafetyNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("safety")
        self._stamped = self.setting("enable_stamped_cmd_vel", True, "Send TwistStamped, not Twist")
        self._now, self._stamp_clock = NodeClock(self), onboard.stamp_clock(self)
        self._cmd_vel = self.advertise(
            ros_messages.twist_type(self._stamped), topics.CMD_VEL, onboard.RELIABLE
        )
        # The base may be running on a dead node's last command, and loading a scenario takes a while.
        deadline = time.monotonic() + DISCOVERY_S
        while not self._cmd_vel.get_subscription_count() and time.monotonic() < deadline:
            time.sleep(0.01)
        self._send(STOP)

        scenario = self.scenario()
        robot = self.robot_index(scenario)
        self._frames = frames = BaseFrames(base_of(scenario), self._stamp_clock)
        self._safety = safety = Safety(scenario, robot, self._stamp_clock, self._topic_fault, frames.poses)
        self._wall_ns = onboard.wall_clock(self)
        self._stop_file = onboard.StopKeeper(self, robot)
        safety.latch.merge(self._stop_file.stops)
        token = self.setting("arm_once", "", "For simulation: arm with no operator, if this file is new")
        self._arms_itself = bool(token) and _claim(Path(token))
        self._told: Clearance | None = None
        self._reason: Refusal | None = DISARMED

        self._clearance = self.create_publisher(msg.Clearance, topics.CLEARANCE, latest())
        self.create_subscription(msg.Team, topics.TEAM, self._on_team, onboard.RELIABLE)
        onboard.listen_to_estop(self, self.fleet_topic(topics.ESTOP), self._on_estop)
        self.listen(ros_messages.Twist, topics.COMMAND, self._on_command, onboard.NEWEST)
        self.listen(
            ros_messages.Empty,
            topics.HEARTBEAT,
            lambda _: safety.on_heartbeat(self._now()),
            onboard.NEWEST,
        )
        listen_to_base(self, self._now, frames, safety)
        self.create_service(SetBool, topics.ARM, self._on_arm)
        self.create_service(Trigger, topics.RELEASE, self._on_release)
        self._report = onboard.report_status(self, self._status, self._wall_ns)
        # Commands set the pace while they come, and this takes over when they stop.
        self._watch = onboard.every(self, 1.5 * TICK_S, self._tick)

    def _on_command(self, message: ros_messages.Twist) -> None:
        self._safety.on_command(self._now(), ros_messages.velocity_of(message))
        self._watch.reset()
        self._tick()

    def _on_team(self, message: msg.Team) -> None:
        team = team_of(message)
        self._arms_itself &= not team.command
        self._safety.on_team(self._now(), team)
        if self._safety.clearance != self._told:
            self._tick()

    def _on_estop(self) -> None:
        self._safety.stop(self._now(), self._wall_ns() / 1e9)
        self._tick()

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        refusal = self._safety.arm(self._now()) if request.data else None
        if not request.data:
            self._arms_itself = False
            self._safety.disarm()
        self._tick()
        response.success, response.message = (
            not refusal,
            str(refusal or ("armed" if request.data else DISARMED)),
        )
        return response

    def _on_release(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._safety.latch.stopped
        response.message = "released; now arm each robot" if response.success else "no stop is latched"
        self._safety.release()
        self._tick()
        return response

    def _topic_fault(self) -> Refusal | None:
        cmd_vel = onboard.survey(self, topics.CMD_VEL)
        return command_fault(cmd_vel, self.get_fully_qualified_name(), self._stamped)

    def _tick(self) -> None:
        now, safety = self._now(), self._safety
        # A simulator may have paused, or may be running on without its clock, which no watchdog would notice.
        output, paused = safety.output(now), self._now.stands_still(safety.base.timeout)
        self._send(STOP if paused else output)
        self._stop_file.keep(safety.latch.stops)  # after the zero, and before any teammate hears of them
        self._arms_itself &= safety.clearance.start is None and not safety.latch.stops
        if self._arms_itself and not safety.armed and (refusal := safety.arm(now)):
            self.get_logger().warning(f"cannot arm: {refusal}", skip_first=True, throttle_duration_sec=10)
        if safety.clearance != self._told:
            self._told = safety.clearance
            self._clearance.publish(clearance_message(self._told))
        if self._safety.reason != self._reason:
            if not self._reason and self._safety.reason != OBSTACLE:
                self.get_logger().warning(f"stopped: {self._safety.reason}")
            self._reason = self._safety.reason
            self._report()

    def _send(self, velocity: Velocity) -> None:
        stamp = self._stamp_clock()
        message = (
            ros_messages.stamped_twist(velocity, stamp) if self._stamped else ros_messages.twist(velocity)
        )
        self._cmd_vel.publish(encode(message))

    def _status(self) -> onboard.Status:
        paused = CLOCK_STANDS if self._now.stands_still(self._safety.base.timeout) else None
        reason = self._safety.reason if self._safety.latch.stopped else paused or self._safety.reason
        level = (
            onboard.OK if not reason else onboard.WARN if reason in (DISARMED, OBSTACLE) else onboard.ERROR
        )
        values = {
            "armed": self._safety.armed,
            "emergency_stop": self._safety.latch.stopped,
            "blind_degrees": self._safety.surroundings.scan_filter.blind_degrees,
            "started": self._safety.clearance.start is not None,
            "cannot_arm": "" if self._safety.armed else paused or self._safety.refusal(self._now()) or "",
            "cmd_vel": self._cmd_vel.topic_name,
            "stamped": self._stamped,
            "timeout": self._safety.base.timeout,
            "use_sim_time": self._now.simulated,
            "frame_fault": self._frames.fault(self._now()) or "",
            "pose_from": self._frames.pose_source,
            "laser": "[{:.3f}, {:.3f}, {:.3f}]".format(*self._frames.mount),
            "laser_from": self._frames.mount_source,
            "unseen": " ".join(
                name for name in SENSOR_TYPES if not self.count_publishers(self.resolve_topic_name(name))
            ),
        }
        return level, str(reason or "armed"), values

    def close(self) -> None:
        self._send(STOP)
        self._cmd_vel.wait_for_all_acked(FAREWELL)
