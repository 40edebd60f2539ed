"""The agent node: one robot's policy, its learning and its radio."""

from pathlib import Path
from typing import Any

from hushfleet.agents.agent import Agent
from hushfleet.agents.roles import make_robot, uses_planner
from hushfleet.fleet.orders.robot import OrderRobot
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief, Blueprint, Knowledge
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, Observation
from hushfleet.robot import ros_messages
from hushfleet.robot import topics as base_topics
from hushfleet.robot.inbox import Inbox
from hushfleet.worlds.warehouse.scenario import warehouse_keys
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode, latest, publish_if_heard
from hushfleet_ros.nodes.planner import PlannerNode
from hushfleet_ros.payload_interface import PayloadInterface
from hushfleet_ros.radio_topic import RadioTopic

HEARTBEAT_S = 0.08


class AgentNode(FleetNode):
    def __init__(
        self,
        radio: RadioTopic | None = None,
        planner: PlannerNode | None = None,
        answers: list[Action] | None = None,
        **placement: Any,
    ) -> None:
        """A packed node shares its host's radio topic, calls its planner directly, and adds to `answers`."""
        super().__init__("agent", **placement)
        self._planner, self._answers = planner, answers
        scenario = self.scenario()
        self._index = self.robot_index(scenario)
        self._robot = make_robot(scenario, self._index)
        self._agent = Agent(self._robot, self._index, self._ask)
        self._folder = self.setting("out", "", "The folder for what the robot learns; empty for none")
        self._on_base = scenario.base is not None
        self._waiting: Observation | None = None
        self._asked: bytes | None = None
        self._inbox: Inbox | None = None
        self._reporting = False

        self._payload = None
        if isinstance(self._robot, OrderRobot):
            self._payload = PayloadInterface(self, warehouse_keys(scenario), self._robot)
        self._actions = self.advertise(Action, topics.ACTION, latest())
        if answers is None:
            self.listen(Observation, topics.OBSERVATION, self._on_observation, latest())
        else:
            self._observations = self.advertise(Observation, topics.OBSERVATION, latest())
        if scenario.protocol != "none":
            self._radio = radio or RadioTopic(self, scenario, self.fleet_topic(topics.RADIO))
            self._radio.listeners.append(self._on_broadcast)
            simulated = self._on_base and self.setting(
                "simulated_radio", False, "For simulation: apply the scenario's loss, delay and jamming"
            )
            self._inbox = Inbox(scenario, self._index, simulated, self._radio.screen)
        if uses_planner(scenario):
            self._knowledge = self.advertise(Knowledge, topics.KNOWLEDGE, latest())
            if not planner:
                self.listen(Belief, topics.BLUEPRINT, self._on_belief, latest())
        if self._on_base:
            # It beats on the thread that decides, so the safety node notices a policy that hangs.
            heart = self.advertise(ros_messages.Empty, base_topics.HEARTBEAT, onboard.NEWEST)
            beat = encode(ros_messages.Empty(0))
            onboard.every_tick(self, HEARTBEAT_S, lambda: heart.publish(beat))
            self._report_drops()

    def hand_over(self, observation: Observation) -> None:
        publish_if_heard(self._observations, observation)
        self._on_observation(observation)

    def _on_observation(self, observation: Observation) -> None:
        self._waiting = observation
        self._begin_step()

    def _on_broadcast(self, data: bytes) -> None:
        assert self._inbox is not None
        if self._inbox.receive(data):
            self._begin_step()
        else:
            self._report_drops()

    def _report_drops(self) -> None:
        """A simulated fleet may be large, so it pays for diagnostics only once there is something to say."""
        if not self._reporting:
            self._reporting = True
            onboard.report_status(self, self._status)

    def _status(self) -> onboard.Status:
        dropped = dict(self._inbox.dropped) if self._inbox else {}
        if missed := getattr(self._robot, "dropped", 0):  # news that came after its checkpoint
            dropped["stale"] += missed
        if self._payload and self._payload.fault:
            return onboard.ERROR, self._payload.fault, dropped
        total = sum(dropped.values())
        return onboard.WARN if total else onboard.OK, f"{total} broadcasts dropped", dropped

    def _on_belief(self, belief: Belief) -> None:
        if encode(belief.knowledge) == self._asked:
            self._asked = None
            if self._agent.resume(belief.blueprint):
                self._act()
            self._begin_step()

    def _begin_step(self) -> None:
        """Go on once the observation and all the broadcasts that it announces are here."""
        seen = self._waiting
        if seen is None or self._asked is not None:
            return
        heard: list[Broadcast] | None = []
        if self._inbox and self._on_base:
            heard = self._inbox.due(seen.step)
        elif self._inbox:
            announced = zip(seen.heard_steps.tolist(), seen.heard_senders.tolist(), strict=True)
            heard = self._inbox.announced(seen.step, list(announced))
        if heard is None:
            return
        self._waiting = None
        if self._agent.observe(seen, heard):
            self._act()

    def _ask(self, knowledge: Knowledge) -> Blueprint | None:
        if self._planner:
            publish_if_heard(self._knowledge, knowledge)
            return self._planner.plan(knowledge)
        self._asked = encode(knowledge)
        self._knowledge.publish(self._asked)
        return None

    def _act(self) -> None:
        action, broadcast = self._agent.act()
        if broadcast:
            assert self._inbox is not None
            self._inbox.note_sent(data := encode(broadcast))
            self._radio.publish(data)
        if self._answers is None:
            self._actions.publish(encode(action))
        else:
            self._answers.append(action)
            publish_if_heard(self._actions, action)
        if self._payload:
            self._payload.after_step()

    def close(self) -> None:
        if self._folder:
            self._robot.keep(Path(self._folder))
