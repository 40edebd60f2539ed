"""The agent node: one robot's policy, its learning and its radio."""

from typing import Any

from hushfleet.bags import topics
from hushfleet.bags.codec import encode
from hushfleet.belief import Belief
from hushfleet.knowledge import Broadcast, Knowledge
from hushfleet.records import Action, Observation
from hushfleet.team.roles import make_robot, uses_planner
from hushfleet_ros.base import EVERYTHING, RECORDER_LAG, FleetNode, latest


class AgentNode(FleetNode):
    def __init__(self, **placement: Any) -> None:
        super().__init__("agent", **placement)
        scenario = self.scenario()
        self._index = self.robot_index(scenario)
        self._robot = make_robot(scenario, self._index)
        self._delay = scenario.channel.delay
        self._waiting: Observation | None = None
        self._step = -1
        self._asked: bytes | None = None
        self._on_air: dict[int, dict[int, Broadcast]] = {}

        self._actions = self.advertise(Action, topics.ACTION, latest())
        self.listen(Observation, topics.OBSERVATION, self._on_observation, latest())
        if scenario.protocol != "none":
            radio = self.fleet_topic(topics.RADIO)
            self._radio = self.advertise(Broadcast, radio, latest(self._delay + 2 * RECORDER_LAG))
            self.listen(Broadcast, radio, self._on_broadcast, EVERYTHING)
        if uses_planner(scenario):
            self._knowledge = self.advertise(Knowledge, topics.KNOWLEDGE, latest())
            self.listen(Belief, topics.BLUEPRINT, self._on_belief, latest())

    def _on_observation(self, observation: Observation) -> None:
        self._waiting = observation
        self._begin_step()

    def _on_broadcast(self, broadcast: Broadcast) -> None:
        self._on_air.setdefault(broadcast.step, {})[broadcast.sender] = broadcast
        self._begin_step()

    def _on_belief(self, belief: Belief) -> None:
        if encode(belief.knowledge) == self._asked:
            self._asked = None
            self._robot.adopt(belief.blueprint)
            self._finish_step()
            self._begin_step()

    def _begin_step(self) -> None:
        """Go on once the observation and all the broadcasts that it announces are here."""
        seen = self._waiting
        if seen is None or self._asked is not None:
            return
        heard = []
        for step, sender in zip(seen.heard_steps.tolist(), seen.heard_senders.tolist(), strict=True):
            if sender not in self._on_air.get(step, ()):
                return
            heard.append(self._on_air[step][sender])
        self._waiting, self._step = None, seen.step
        self._on_air = {step: sent for step, sent in self._on_air.items() if step >= seen.step - self._delay}
        self._robot.observe(seen, heard)
        self._finish_step()

    def _finish_step(self) -> None:
        if knowledge := self._robot.plan_request():
            self._asked = encode(knowledge)
            self._knowledge.publish(self._asked)
            return
        decision = self._robot.act()
        if decision.broadcast:
            self._radio.publish(encode(decision.broadcast))
        self._actions.publish(encode(decision.as_action(self._step, self._index)))
