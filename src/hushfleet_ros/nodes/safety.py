"""The safety node: the only publisher of `cmd_vel`."""

import time
from dataclasses import replace
from pathlib import Path

from platformdirs import user_state_path
from rclpy.duration import Duration
from std_srvs.srv import SetBool, Trigger

from hushfleet.errors import InputError
from hushfleet.messages.cdr import encode
from hushfleet.robot import ros_messages, topics
from hushfleet.robot.arming import Presence
from hushfleet.robot.geometry import STOP, Velocity
from hushfleet.robot.refusal import Refusal
from hushfleet.robot.safety import DISARMED, OBSTACLE, TICK_S, Safety
from hushfleet.robot.stop_file import load_stops, save_stops
from hushfleet.robot.topic_checks import command_fault
from hushfleet_msgs import msg
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest

DISCOVERY_S = 1.0  # how long the first zero waits for the base to be found
FAREWELL = Duration(seconds=0.3)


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
        self._stamp_clock = onboard.stamp_clock(self)
        self._cmd_vel = self.advertise(
            ros_messages.twist_type(self._stamped), topics.CMD_VEL, onboard.RELIABLE
        )
        # The base may be running on a dead node's last command, and loading a scenario takes a while.
        deadline = time.monotonic() + DISCOVERY_S
        while not self._cmd_vel.get_subscription_count() and time.monotonic() < deadline:
            time.sleep(0.01)
        self._send(STOP)

        scenario = self.scenario()
        self._safety = safety = Safety(scenario, self.robot_index(scenario), self._stamp_clock)
        self._arming = safety.arming
        self._wall_ns = onboard.wall_clock(self)
        self._restore_stops()
        token = self.setting("arm_once", "", "For simulation: arm with no operator, if this file is new")
        self._arms_itself = bool(token) and _claim(Path(token))
        self._told: Presence | None = None
        self._reason: Refusal | None = DISARMED

        presence = self.fleet_topic(topics.PRESENCE)
        self._calls = self.create_publisher(msg.Presence, presence, onboard.CALLS)
        self._clearance = self.create_publisher(msg.Presence, topics.CLEARANCE, latest())
        onboard.listen_to_presence(self, presence, self._on_presence, onboard.CALLS)
        # The first is resent if it is lost, and the second matches a best-effort button.
        for qos in (onboard.RELIABLE, onboard.CALLS):
            self.listen(ros_messages.Bool, self.fleet_topic(topics.ESTOP), self._on_estop, qos)
        self.listen(ros_messages.Twist, topics.COMMAND, self._on_command, onboard.NEWEST)
        self.listen(
            ros_messages.Empty,
            topics.HEARTBEAT,
            lambda _: safety.on_heartbeat(time.monotonic()),
            onboard.NEWEST,
        )
        onboard.listen_to_sensors(self, safety.on_pose, safety.on_scan)
        self.create_service(SetBool, topics.ARM, self._on_arm)
        self.create_service(Trigger, topics.RELEASE, self._on_release)
        self._report = onboard.report_status(self, self._status, self._wall_ns)
        # Commands set the pace while they come, and this takes over when they stop.
        self._watch = onboard.every(self, 1.5 * TICK_S, self._tick)

    def _restore_stops(self) -> None:
        usual = user_state_path("hushfleet") / self.get_namespace().strip("/") / "stops.json"
        self._stop_file = Path(self.setting("stop_file", str(usual), "Where emergency stops are kept"))
        own = self._arming.own
        try:
            self._saved = own.stops = load_stops(self._stop_file, own.robot, self._wall_ns() / 1e9)
            save_stops(self._stop_file, own.stops)
        except OSError as error:
            raise InputError(
                f"cannot keep emergency stops in {self._stop_file}: {error.strerror}; "
                "set XDG_STATE_HOME to a folder that can be written"
            ) from None

    def _save_stops(self) -> None:
        if (stops := self._arming.own.stops) != self._saved:
            try:
                save_stops(self._stop_file, stops)
                self._saved = stops
            except OSError as error:  # the team must hear of the stop all the same
                self.get_logger().error(f"cannot keep emergency stops: {error}", throttle_duration_sec=10)

    def _on_command(self, message: ros_messages.Twist) -> None:
        self._safety.on_command(time.monotonic(), ros_messages.velocity_of(message))
        self._watch.reset()
        self._tick()

    def _on_presence(self, other: Presence) -> None:
        self._arming.hear(time.monotonic(), self._wall_ns(), other)

    def _on_estop(self, pressed: ros_messages.Bool) -> None:
        if pressed.data:
            self._arming.stop(self._wall_ns())
            self._tick()

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        refusal = self._arm() if request.data else None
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
        response.success = self._arming.own.stopped
        response.message = "released; now arm each robot" if response.success else "no stop is latched"
        self._safety.release()
        self._tick()
        return response

    def _arm(self) -> Refusal | None:
        now = time.monotonic()
        return self._refusal(now) or self._safety.arm(now, self._wall_ns())

    def _refusal(self, now: float) -> Refusal | None:
        return self._safety.refusal(now, self._wall_ns()) or command_fault(
            onboard.survey(self, topics.CMD_VEL), self.get_fully_qualified_name(), self._stamped
        )

    def _tick(self) -> None:
        now, own = time.monotonic(), self._arming.own
        self._send(self._safety.output(now))
        self._save_stops()  # after the zero, and before any teammate hears of them
        self._arms_itself &= not (own.start_ns or any(own.stops))
        if self._arms_itself and not own.armed_ns and (refusal := self._arm()):
            self.get_logger().warning(f"cannot arm: {refusal}", skip_first=True, throttle_duration_sec=10)
        if presence := self._arming.call(now, self._wall_ns()):
            self._calls.publish(onboard.presence_message(presence))
        if own != self._told:
            self._told = replace(own)
            self._clearance.publish(onboard.presence_message(own))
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
        reason, own = self._safety.reason, self._arming.own
        level = (
            onboard.OK if not reason else onboard.WARN if reason in (DISARMED, OBSTACLE) else onboard.ERROR
        )
        values = {
            "armed": self._safety.armed,
            "emergency_stop": own.stopped,
            "blind_degrees": self._safety.scan_filter.blind_degrees,
            "started": bool(own.start_ns),
            "cannot_arm": "" if self._safety.armed else self._refusal(time.monotonic()) or "",
            "cmd_vel": self._cmd_vel.topic_name,
            "stamped": self._stamped,
            "timeout": self._safety.base.timeout,
            "clock_tolerance": self._arming.tolerance_ns / 1e9,
        }
        return level, str(reason or "armed"), values

    def close(self) -> None:
        self._send(STOP)
        self._cmd_vel.wait_for_all_acked(FAREWELL)
