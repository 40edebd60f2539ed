"""The recorder of a real robot or of the station. It only listens, so nothing waits for it."""

from functools import partial
from pathlib import Path

from hushfleet.agents.roles import robot_names
from hushfleet.bags import views
from hushfleet.bags.member_bag import MemberBag
from hushfleet.bags.writer import FLUSH_S
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import Encoded, decode
from hushfleet.messages.records import Action, Frame
from hushfleet.robot import ros_messages
from hushfleet.robot import topics as base_topics
from hushfleet.robot.limits import base_of
from hushfleet.robot.world_adapter import make_adapter
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest


class MemberRecorderNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        scenario = self.scenario()
        self._member = self.setting("member", "station", "The robot's name, or `station`")
        folder = Path(self.setting("bag", "bag", "The folder for the bag's parts"))
        self._bag = MemberBag(folder, scenario, robot_names(scenario), make_adapter(scenario).walls())
        self._step_ns, self._said = scenario.step_ns, ""
        self._estimate: bytes | None = None

        own: dict[str, type] = {
            topics.FRAMES_SENT: Frame,
            topics.FRAMES_HEARD: Frame,
            topics.BLUEPRINT: Belief,
        }
        if self._member == "station":
            own[topics.ORDER_LOG] = views.String
        else:
            own[base_topics.COMMAND] = ros_messages.Twist
            own[base_topics.CMD_VEL] = ros_messages.twist_type(base_of(scenario).enable_stamped_cmd_vel)
            self.listen(Action, topics.ACTION, self._on_action, onboard.CALLS)
            self.listen_raw(views.PoseStamped, base_topics.ESTIMATE, self._on_estimate, onboard.NEWEST)
            self._keep(Broadcast, self.fleet_topic(topics.RADIO), topics.RADIO)
        for topic, kind in own.items():
            self._keep(kind, topic, f"{self._member}/{topic}")
        self._keep(Broadcast, base_topics.HEARD, topics.RADIO)
        self._keep(ros_messages.DiagnosticArray, base_topics.DIAGNOSTICS, base_topics.DIAGNOSTICS)
        onboard.every(self, FLUSH_S, self._flush)
        onboard.report_status(self, self._status)

    def _keep(self, kind: type, topic: str, kept_as: str) -> None:
        qos = latest(1024) if topic == topics.ORDER_LOG else onboard.CALLS
        self.listen_raw(kind, topic, partial(self._write, kind, kept_as), qos)

    def _write(self, kind: type, topic: str, data: bytes) -> None:
        self._bag.write(topic, Encoded(kind, data))

    def _on_estimate(self, data: bytes) -> None:
        self._estimate = data
        self._write(views.PoseStamped, f"{self._member}/{base_topics.ESTIMATE}", data)

    def _on_action(self, action: Action) -> None:
        self._bag.write(f"{self._member}/{topics.ACTION}", action)
        estimate, self._estimate = self._estimate, None
        if estimate:
            pose = decode(estimate, views.PoseStamped).pose
            stamped = views.PoseStamped(views.header(action.step * self._step_ns), pose)
            self._bag.write(f"{self._member}/{topics.STEP_POSE}", stamped)

    def _flush(self) -> None:
        self._bag.flush()
        if self._bag.fault != self._said:
            self._said = self._bag.fault
            self.get_logger().error(self._said)

    def _status(self) -> onboard.Status:
        return onboard.WARN if self._bag.fault else onboard.OK, self._bag.fault or "recording", {}

    def close(self) -> None:
        self._bag.close()
