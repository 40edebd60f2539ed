"""What every member of a fleet does on the radio, robot or station: join, be known, and pass on stops.

A member sends its presence when that changes or is asked for, and again while it lacks a teammate's.
Otherwise it sends only a short beacon now and then, which keeps clocks together and shows what was missed.
"""

import math
from collections import Counter, deque
from random import Random
from typing import NamedTuple

from hushfleet.config.scenario import Scenario
from hushfleet.radio.backoff import Backoff
from hushfleet.radio.frames import STATION, BadFrameError, Fault, FrameCodec, Header, Kind, read_header
from hushfleet.radio.link_budget import LinkBudget
from hushfleet.radio.link_profile import LinkProfile
from hushfleet.radio.session import Message, Rank, Session
from hushfleet.radio.turns import Turns
from hushfleet.robot import stops
from hushfleet.robot.digests import difference, digests_of
from hushfleet.robot.limits import base_of
from hushfleet.robot.presence import Presence, pack_stops, unpack_stops

STOP_COPIES = 12  # at 30% loss, one robot in two million misses them all
PRESENCE_COPIES = 2
MOST_ASKED = 8
HELLO_BURST = 10  # beyond this, hellos take at most 1% of the time, whatever is replayed
BEACONS_MISSED = 3.5  # then a member is absent
_STOP_BYTES = 19
_STATION_SLOTS = 2  # its commands are long


def member_name(member: int) -> str:
    return "the station" if member == STATION else f"robot_{member}"


def _place(member: int) -> int:
    return 0 if member == STATION else member + _STATION_SLOTS


class Timing(NamedTuple):
    """In seconds."""

    slot: float  # members take turns, this far apart
    round: float  # for all to have a turn
    stop_gap: float
    urgent: float  # between repeats that must never end: 1% duty
    beacon: float  # in this time, clocks 200 ppm apart drift by at most 0.12 s
    patience: float  # the most that a frame may take

    @classmethod
    def of(cls, link: LinkProfile, robots: int) -> Timing:
        slot = 1.5 * link.turn_s
        whole_round = slot * (robots + _STATION_SLOTS)
        stop_gap = max(0.03, 3 * link.air_s(_STOP_BYTES))
        beacon = min(max(60, 100 * whole_round), 600)
        return cls(slot, whole_round, stop_gap, 100 * link.turn_s, beacon, 5 + 2 * whole_round)


class Heard(NamedTuple):
    at: float
    presence: Presence


class Member:
    """Give it each frame that arrives, and send what `poll` returns. `now` is the time of a steady clock."""

    def __init__(
        self, scenario: Scenario, number: int, key: bytes, link: LinkProfile, now: float, random: Random
    ) -> None:
        self.number, self.timing = number, Timing.of(link, scenario.agents)
        self.latch = stops.Latch(number)
        self.heard: dict[int, Heard] = {}
        self.dropped = dict.fromkeys(Fault, 0)
        self.traffic = Counter(frames_sent=0, bytes_sent=0, frames_heard=0, bytes_heard=0)
        self.budget = LinkBudget(link)
        self._link, self._random = link, random
        self._digests = digests_of(scenario)
        self._robots = [robot for robot in range(scenario.agents) if robot != number]
        self._session = Session(
            FrameCodec(key, link), number, base_of(scenario).step_s, self.timing.patience, now, random
        )
        self._open_fleet = self._session.leaves_missions = scenario.has_orders  # its robots come and go
        self._joined_at, self._heard_other_session = now, False
        self._outbox: deque[bytes] = deque()  # the frames of one message
        self._stop_outbox: deque[bytes] = deque()
        self._echoes: deque[bytes] = deque(maxlen=64)  # multicast and DDS return a sender's own frames
        self._hello_credit = self._quiet_until = -math.inf

        self._turns = Turns(_place(number), _place(scenario.agents), self.timing.slot, now, random)
        first_s = max(0.5, self.timing.round)
        self._hello, self._presence = Backoff(first_s, random), Backoff(first_s, random)
        self._hello.restart(now)
        self._beacon_at = self._stop_at = math.inf
        self._presence_copies = self._stop_copies = 0
        self._doubted: set[int] = set()  # members whose beacon showed that something was missed
        self._told = Presence(self._digests)

    def receive(self, now: float, frame: bytes) -> bool:
        """Returns whether the frame was taken."""
        if frame in self._echoes:
            self._echoes.remove(frame)
            return False
        session = self._session.id
        try:
            if message := self._session.open(now, frame, header := read_header(frame)):
                self._on_message(now, message)
            self.traffic.update(frames_heard=1, bytes_heard=len(frame))
        except BadFrameError as error:
            self.dropped[error.fault] += 1
            self._heard_other_session |= error.fault == Fault.BAD_TAG
            return False
        if self._session.id != session:
            self._on_joined(now)
        self._keep_turn(now, header, len(frame))
        self._notice_changes(now)
        return True

    def poll(self, now: float) -> list[bytes]:
        """The frames to send now. None is stamped until the link is free, so that its time is true."""
        self._notice_changes(now)
        frames = []
        while self.budget.is_free(now) and (frame := self._next_frame(now)):
            self.budget.spend(now, len(frame))
            self._echoes.append(frame)
            self.traffic.update(frames_sent=1, bytes_sent=len(frame))
            frames.append(frame)
        return frames

    def present(self, now: float, member: int) -> Presence | None:
        heard = self.heard.get(member)
        return heard.presence if heard and now - heard.at < BEACONS_MISSED * self.timing.beacon else None

    def absent(self, now: float) -> list[int]:
        return [robot for robot in self._robots if not self.present(now, robot)]

    def unconfirmed(self) -> list[int]:
        """The robots that are not known to have every stop that is latched."""
        latched = stops.latched(self.latch.stops)
        return (
            [robot for robot in self._robots if not stops.covers(self._stops_of(robot), latched)]
            if latched
            else []
        )

    def difference(self, presence: Presence) -> str:
        return difference(self._digests, presence.digests)

    # What robots and the station each do in their own way

    def _own(self) -> Presence:
        return Presence(self._digests, stops=self.latch.stops)

    def _lacking(self, now: float) -> list[int]:
        """The robots whose presence is needed."""
        return self.unconfirmed() or self._missed(now)

    def _missed(self, now: float) -> list[int]:
        """Where robots come and go, only a newcomer asks who else is there. Beacons tell it the rest."""
        settled = self._open_fleet and now - self._joined_at > 2 * self.timing.patience
        return [] if settled else self.absent(now)

    def _is_urgent(self) -> bool:
        return bool(self.unconfirmed())

    def _is_seeking(self, now: float) -> bool:
        """Whether a robot that is needed may be in another session."""
        return bool(self._missed(now)) or self._is_urgent()

    def _next_broadcast(self, now: float) -> list[bytes]:
        """These go by the step clock, not by turns."""
        return []

    def _next_message(self, now: float) -> list[bytes]:
        if now < self._quiet_until:
            return self._next_hello(now) if self._session.owes_hello else []
        return self._next_hello(now) or self._next_presence(now)

    def _presence_to_send(self, now: float) -> Presence:
        lacking = sorted({*self._lacking(now), *self._doubted})
        asked = self._random.sample(lacking, min(len(lacking), MOST_ASKED))
        return self._own()._replace(asked=tuple(asked))

    def _on_message(self, now: float, message: Message) -> None:
        if message.sender == self.number or not (message.sender in self._robots or message.sender == STATION):
            self._on_stranger(now, message)
        elif message.kind == Kind.STOP:
            self._on_stop(now, message.body)
        elif message.late:
            if message.kind == Kind.PRESENCE:
                self.latch.merge(stops.latched(Presence.unpack(message.body).stops))
            self._answer(now)  # in case its clock is behind
            raise BadFrameError(Fault.REPLAYED)
        elif message.kind == Kind.PRESENCE:
            self._on_presence(now, message.sender, Presence.unpack(message.body))
        elif message.kind == Kind.BEACON:
            self._on_beacon(now, message.sender, message.body)
        elif message.kind == Kind.BROADCAST:
            self._on_broadcast(now, message)

    def _on_broadcast(self, now: float, message: Message) -> None:
        if heard := self.heard.get(message.sender):
            self.heard[message.sender] = heard._replace(at=now)

    def _on_stranger(self, now: float, message: Message) -> None:
        """Whoever holds the key may stop this fleet."""
        if message.kind == Kind.STOP:
            self._on_stop(now, message.body)
        raise BadFrameError(Fault.FOREIGN)

    def _on_presence(self, now: float, sender: int, presence: Presence) -> None:
        if sender not in self.heard:
            self._on_newcomer(now)
        self.heard[sender] = Heard(now, presence._replace(answer=None))
        self._doubted.discard(sender)
        differs = self.difference(presence)
        self.latch.merge(stops.latched(presence.stops) if differs else presence.stops)
        asked = self.number in presence.asked and (self._own().armed_ms or not presence.asks_if_armed)
        if asked or not (differs or stops.covers(presence.stops, self.latch.stops)):
            self._answer(now)
        if differs:
            raise BadFrameError(Fault.FOREIGN)

    def _on_newcomer(self, now: float) -> None:
        """Others may be about to follow."""
        self._presence.restart(now + 2 * self.timing.round)

    def _on_joined(self, now: float) -> None:
        self._joined_at = now
        self.heard.clear()
        self._outbox.clear()
        self._stop_outbox.clear()
        self._hello.due = math.inf
        self._hello.restart(now + 3 * self.timing.round)
        self._announce(now)
        if self.number in stops.latched(self.latch.stops):
            self._stop_at, self._stop_copies = now, STOP_COPIES

    # Hearing

    def _on_stop(self, now: float, body: bytes) -> None:
        self.latch.merge(stops.latched(unpack_stops(body)))
        # A confirmation would collide with the copies that others still need.
        self._quiet_until = now + 4 * self.timing.stop_gap

    def _on_beacon(self, now: float, sender: int, checksum: bytes) -> None:
        if (heard := self.heard.get(sender)) and heard.presence.checksum() == checksum:
            self._on_presence(now, sender, heard.presence._replace(asked=()))
        else:
            self._doubted.add(sender)
            self._answer(now)

    def _stops_of(self, member: int) -> stops.Stops:
        return self.heard[member].presence.stops if member in self.heard else {}

    # Sending

    def _keep_turn(self, now: float, header: Header, size: int) -> None:
        if not header.part and header.kind not in (Kind.STOP, Kind.BROADCAST):
            self._turns.on_heard(_place(header.sender), now - self._link.air_s(size))

    def _answer(self, now: float) -> None:
        self._presence_copies = max(self._presence_copies, 1)
        self._presence.hasten(now)

    def _announce(self, now: float) -> None:
        self._presence_copies = PRESENCE_COPIES
        self._presence.restart(now)

    def _notice_changes(self, now: float) -> None:
        if (own := self._own()) == self._told:
            return
        self._announce(now)
        if stops.latched(own.stops).get(self.number, 0) > self._told.stops.get(self.number, 0):
            self._stop_at, self._stop_copies = now, STOP_COPIES
            self._hello.restart(now + STOP_COPIES * self.timing.stop_gap * (self._session.rank > Rank.ALONE))
        self._told = own

    def _next_frame(self, now: float) -> bytes | None:
        if self._session.rank == Rank.ALONE or not self.latch.stopped:
            self._stop_copies = 0
        if self._stop_copies and now >= self._stop_at and not self._stop_outbox:
            gap = self.timing.stop_gap
            self._stop_copies -= 1
            self._stop_at = max(self._stop_at, now - gap / 2) + gap * self._random.uniform(0.7, 1.3)
            self._quiet_until = now + 4 * gap + self.timing.round
            body = pack_stops(stops.latched(self.latch.stops))
            self._stop_outbox.extend(self._session.seal(now, Kind.STOP, body))
        if self._stop_outbox:
            allowed = self.budget.allows(now, len(self._stop_outbox[0]), is_stop=True)
            return self._stop_outbox.popleft() if allowed else None
        has_turn = self._turns.take(now)
        if not self._outbox and self.budget.allows(now, self._link.longest):
            self._outbox.extend(self._next_broadcast(now) or (self._next_message(now) if has_turn else []))
        return (
            self._outbox.popleft() if self._outbox and self.budget.allows(now, len(self._outbox[0])) else None
        )

    def _next_hello(self, now: float) -> list[bytes]:
        if now < self._hello_credit or not (self._session.owes_hello or now >= self._hello.due):
            return []
        rank, others = self._session.rank, self._heard_other_session and bool(self.absent(now))
        may_move = rank < Rank.UNDER_WAY or self._open_fleet
        seeking = rank == Rank.ALONE or (may_move and (others or self._is_seeking(now)))
        self._heard_other_session = False
        self._hello.postpone(now, 2 * self.timing.urgent if self._is_urgent() else self.timing.beacon / 2)
        if not (seeking or self._session.owes_hello):
            return []
        self._hello_credit = (
            max(self._hello_credit, now - HELLO_BURST * self.timing.urgent) + self.timing.urgent
        )
        return self._session.hello(now)

    def _next_presence(self, now: float) -> list[bytes]:
        if self._session.rank == Rank.ALONE or now < min(self._presence.due, self._beacon_at):
            return []
        if self._presence_copies or self._lacking(now):
            # The station is the first to repeat a stop. Robots relay it, and share the time for that.
            urgent = self.timing.urgent * (1 if self.number == STATION else max(1, len(self._robots) / 2))
            self._presence.postpone(now, urgent if self._is_urgent() else self.timing.beacon)
            self._presence_copies = max(0, self._presence_copies - 1)
            kind, body = Kind.PRESENCE, self._presence_to_send(now).pack()
            self._doubted.clear()
        elif now >= self._beacon_at:
            kind, body = Kind.BEACON, self._own().checksum()
        else:
            self._presence.due = math.inf
            return []
        self._beacon_at = now + self.timing.beacon * self._random.uniform(0.9, 1.1)
        return self._session.seal(now, kind, body)
