"""A robot on the radio: it agrees on the start, takes the station's commands, and carries broadcasts."""

import math
from functools import partial
from random import Random

from hushfleet.config.scenario import Scenario
from hushfleet.radio.frames import STATION, Kind
from hushfleet.radio.link_profile import LinkProfile
from hushfleet.radio.session import Message, Rank
from hushfleet.robot.arming import Answer, Clearance, Command, Team
from hushfleet.robot.broadcaster import Broadcaster
from hushfleet.robot.digests import difference
from hushfleet.robot.member import BEACONS_MISSED, MOST_ASKED, member_name
from hushfleet.robot.presence import AddressedCommand, Presence
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.stops import NO_STOPS

LEAD_S = 1.5  # from the last robot's arming to step 0, on a fast link
GRACE_S = 3.0  # where robots come and go, an armed one waits this long for the rest, on a fast link
COMMAND_S = 1.0  # a command that the safety node has not taken by then is void


class RobotRadio(Broadcaster):
    """Nobody leads: the start is the latest arming plus a lead, and of two starts the earlier holds."""

    def __init__(
        self, scenario: Scenario, robot: int, key: bytes, link: LinkProfile, now: float, random: Random
    ) -> None:
        super().__init__(scenario, robot, key, link, now, random)
        self._cleared = Clearance(False, None, NO_STOPS)
        self._armed_ms = 0
        self._command: Command | None = None
        self._commanded_at = self._twin_at = -math.inf
        self._answered: Answer | None = None
        self._owes_answer = False

    def team(self, now: float) -> Team:
        command = self._command if now - self._commanded_at < COMMAND_S else None
        return Team(self._session.start, self.latch.stops, self._refusal(now), command)

    def on_clearance(self, now: float, clearance: Clearance) -> None:
        self._cleared = clearance
        self.latch.merge(clearance.stops)
        self._armed_ms = (self._armed_ms or self._session.time_ms(now)) if clearance.armed else 0
        if self._command and clearance.answer and clearance.answer.command == self._command.number:
            self._reply(now, clearance.answer)
        self._agree(now)

    def poll(self, now: float) -> list[bytes]:
        self._agree(now)
        return super().poll(now)

    def _awaited(self, now: float) -> list[int]:
        return [] if self._open_fleet or self._session.start_ms else self.absent(now)

    def _refusal(self, now: float) -> Refusal | None:
        """Once the team has started, robots may be absent or differ, and the rest go on without them."""
        if now - self._twin_at < BEACONS_MISSED * self.timing.beacon:
            message = f"another robot is also named robot_{self.number}; rename it, and start this one again"
            return Refusal(Cause.TEAMMATE_DIFFERS, message)
        if self._session.start_ms:
            return None
        for robot in self._robots:
            if (presence := self.present(now, robot)) and presence.digests != self._digests:
                return Refusal(Cause.TEAMMATE_DIFFERS, f"robot_{robot} {self.difference(presence)}")
        if absent := ", ".join(map(member_name, self._awaited(now)[:MOST_ASKED])):
            message = f"{absent} cannot be heard; start every robot, with the same key and radio"
            return Refusal(Cause.TEAMMATE_ABSENT, message)
        return None

    def _agree(self, now: float) -> None:
        if self._session.start_ms or not self._own().armed_ms or self._refusal(now):
            return
        armed = [
            self._armed_ms,
            *(told.armed_ms for told in map(partial(self.present, now), self._robots) if told),
        ]
        all_armed, time_ms = all(armed) and not self.absent(now), self._session.time_ms(now)
        waited = time_ms - self._armed_ms > 1000 * (GRACE_S + 6 * self.timing.round)
        if self._open_fleet and not (all_armed or waited):
            return
        if self._cleared.start is not None:  # this node was restarted, and no teammate's remembers the start
            self._start_at(self._session.time_ms(self._cleared.start))
        elif all_armed or self._open_fleet:
            lead_ms = round(1000 * max(LEAD_S, 3 * self.timing.round))
            self._start_at((max(armed) if all_armed else time_ms) + lead_ms)

    def _start_at(self, start_ms: int) -> None:
        self._session.start_ms = min(self._session.start_ms or start_ms, start_ms)
        self._session.rank = Rank.UNDER_WAY

    def _reply(self, now: float, answer: Answer) -> None:
        self._command, self._answered, self._owes_answer = None, answer, True
        self._answer(now)

    def _unarmed(self) -> list[int]:
        """Those that an armed robot waits for."""
        if self._session.start_ms or not self._armed_ms:
            return []
        return [
            robot for robot in self._robots if robot in self.heard and not self.heard[robot].presence.armed_ms
        ]

    def _own(self) -> Presence:
        """A stop is confirmed only once the safety node has it."""
        return Presence(self._digests, self._armed_ms, self._session.start_ms, self._cleared.stops)

    def _lacking(self, now: float) -> list[int]:
        if not self._session.start_ms:
            return super()._lacking(now) or self._unarmed()
        known = {robot: self.present(now, robot) for robot in self._robots}
        unstarted = [robot for robot, told in known.items() if told and told.armed_ms and not told.start_ms]
        return self.unconfirmed() or unstarted

    def _presence_to_send(self, now: float) -> Presence:
        answer, self._owes_answer = self._answered if self._owes_answer else None, False
        if_armed = bool(self._unarmed()) and not (self._doubted or super()._lacking(now))
        return super()._presence_to_send(now)._replace(answer=answer, asks_if_armed=if_armed)

    def _on_message(self, now: float, message: Message) -> None:
        if message.kind == Kind.COMMAND and message.sender == STATION and not message.late:
            self._on_command(now, AddressedCommand.unpack(message.body))
        else:
            super()._on_message(now, message)

    def _on_command(self, now: float, addressed: AddressedCommand) -> None:
        digests, command, robots = addressed
        if self.number not in robots:
            return
        if self._answered and self._answered.command == command.number:
            self._reply(now, self._answered)
        elif command.arm and (differs := difference(self._digests, digests)):
            self._reply(now, Answer(command.number, f"the station {differs}"))
        elif command.arm and self._awaited(now):
            self._answer(now)  # it asks for them, and the station tries again
        else:
            self._command, self._commanded_at = command, now

    def _on_stranger(self, now: float, message: Message) -> None:
        if message.sender == self.number and message.kind != Kind.BROADCAST and not message.late:
            self._twin_at = now
        super()._on_stranger(now, message)

    def _on_presence(self, now: float, sender: int, presence: Presence) -> None:
        super()._on_presence(now, sender, presence)
        if sender == STATION:
            return
        if presence.start_ms:
            self._start_at(presence.start_ms)
        if presence.start_ms != self._session.start_ms:
            self._answer(now)
        self._agree(now)

    def _on_joined(self, now: float) -> None:
        self._armed_ms = self._armed_ms and self._session.time_ms(now)
        super()._on_joined(now)
