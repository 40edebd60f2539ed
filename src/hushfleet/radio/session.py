"""A session: a random id and a clock that a fleet's members share, and by which they know a frame is new.

Each member begins in a session of its own, and joins any that outranks it. It does so only on a hello that
echoes a nonce which it has just drawn, so no recording can draw it in. All other frames are tagged with the
session's id and carry its time, so one from an earlier shift does not open, and one from this shift is old.

A frame can be late but never early, so a member moves its clock up to any later time that it hears. All thus
follow the fastest clock, and neither a queue nor a recording can mislead them. No wall clock is read.
"""

import math
from collections import deque
from enum import IntEnum
from random import Random
from typing import NamedTuple

from hushfleet.radio.fields import TIME_BYTES, Reader, pack_list
from hushfleet.radio.frames import SERIALS, BadFrameError, Fault, FrameCodec, Header, Kind

NONCE_BYTES = 6  # of a session's id too
MOST_ECHOES = 6  # so that a hello fits its turn
REMEMBERED_HELLOS = 4096
STEPS_LATE = 46  # robots can use news that is this old; any older counts as replayed
FIRST_MS = 2**36  # a new clock's time, so that it can tell of a mission that began two years before


class Rank(IntEnum):
    ALONE = 0
    SHARED = 1
    WATCHING = 2  # a station that has heard of a mission
    UNDER_WAY = 3  # a robot on a mission; a mission adds to this as it ages


class Message(NamedTuple):
    kind: Kind
    sender: int
    body: bytes
    step: int = 0  # of a broadcast
    late: bool = False  # delayed, or from a clock that is behind: it may stop a robot, and no more


class Session:
    """`now` is the time of a steady clock, in seconds. `patience_s` is the most that a frame may take."""

    leaves_missions = False  # for an older one, so that groups that started apart come together

    def __init__(
        self, codec: FrameCodec, member: int, step_s: float, patience_s: float, now: float, random: Random
    ) -> None:
        self._codec, self._member, self._random = codec, member, random
        self._step_ms, self._patience_s = 1000 * step_s, patience_s
        self._nonces: deque[tuple[int, float]] = deque(maxlen=8)  # own, with when each was sent
        self._hellos: dict[int, None] = {}  # the nonces of all, oldest first
        self._enter(self._draw(), Rank.ALONE, now, FIRST_MS)

    def _enter(self, session: int, rank: Rank, now: float, time_ms: int) -> None:
        self.id, self.rank = session, rank
        self.start_ms = 0  # when step 0 begins; 0 until the team has agreed
        self._origin = now - time_ms / 1000
        self._joined_ms = time_ms
        self._stamps: dict[int, int] = {}  # each sender's latest
        self._steps: dict[int, tuple[int, int]] = {}  # each sender's latest start and step
        self._owed: list[int] = []  # nonces to echo
        self._outranked = False

    def time_ms(self, now: float) -> int:
        return int(1000 * (now - self._origin))

    @property
    def start(self) -> float | None:
        """When step 0 begins, by the steady clock."""
        return self._origin + self.start_ms / 1000 if self.start_ms else None

    @property
    def owes_hello(self) -> bool:
        return bool(self._owed) or self._outranked

    def hello(self, now: float) -> list[bytes]:
        """It asks to join, and lets in those that have asked."""
        nonce, echoes = self._draw(), self._owed
        self._nonces.append((nonce, now))
        self._remember(nonce)
        self._owed, self._outranked = [], False
        body = bytes([self._standing(now)]) + self.id.to_bytes(NONCE_BYTES) + nonce.to_bytes(NONCE_BYTES)
        return self.seal(now, Kind.HELLO, body + pack_list(echoes, NONCE_BYTES))

    def seal(self, now: float, kind: Kind, body: bytes) -> list[bytes]:
        latest = self._stamps.get(self._member, self._joined_ms)
        self._stamps[self._member] = stamp = max(self.time_ms(now), latest + 1)
        return self._codec.seal(
            kind, self._member, stamp, self._context(kind), stamp.to_bytes(TIME_BYTES) + body
        )

    def seal_broadcast(self, step: int, payload: bytes) -> list[bytes]:
        self._steps[self._member] = self.start_ms, step
        return self._codec.seal(Kind.BROADCAST, self._member, step, self._step_context(step), payload)

    def open(self, now: float, frame: bytes, header: Header) -> Message | None:
        """Raises `BadFrameError`. There is no message until its last part, and none for a hello."""
        if header.kind == Kind.BROADCAST:
            return self._open_broadcast(now, frame, header)
        if (data := self._codec.open(frame, header, self._context(header.kind))) is None:
            return None
        body = Reader(data)
        stamp = body.number(TIME_BYTES)
        if header.kind == Kind.HELLO:
            self._on_hello(now, stamp, body)
            return None
        if stamp <= self._stamps.get(header.sender, self._joined_ms):
            raise BadFrameError(Fault.REPLAYED)
        self._stamps[header.sender] = stamp
        self._origin = min(self._origin, now - stamp / 1000)
        self.rank = max(self.rank, Rank.SHARED)
        late = self.time_ms(now) - stamp > 1000 * self._patience_s
        return Message(header.kind, header.sender, body.rest, late=late)

    def _open_broadcast(self, now: float, frame: bytes, header: Header) -> Message | None:
        present = math.floor((self.time_ms(now) - self.start_ms) / self._step_ms)
        step = present + (header.serial - present + SERIALS // 2) % SERIALS - SERIALS // 2
        if (payload := self._codec.open(frame, header, self._step_context(step))) is None:
            return None
        start_ms, latest = self._steps.get(header.sender, (0, 0))
        oldest = max(present - STEPS_LATE, (self._joined_ms - self.start_ms) // self._step_ms, 0)
        if (start_ms == self.start_ms and step <= latest) or not oldest <= step <= present + 2:
            raise BadFrameError(Fault.REPLAYED)
        self._steps[header.sender] = self.start_ms, step
        return Message(Kind.BROADCAST, header.sender, payload, step)

    def _on_hello(self, now: float, stamp: int, body: Reader) -> None:
        rank, session, nonce = body.number(), body.number(NONCE_BYTES), body.number(NONCE_BYTES)
        echoes = body.numbers(NONCE_BYTES)
        if nonce in self._hellos:
            raise BadFrameError(Fault.REPLAYED)
        self._remember(nonce)
        if session != self.id and (rank, session) < (self._standing(now), self.id):
            self._owed = [*self._owed, nonce][-MOST_ECHOES:]
            return
        self._owed = [each for each in self._owed if each not in echoes]  # one answer is enough
        if session == self.id or (self.rank == Rank.UNDER_WAY and not self.leaves_missions):
            return
        if any(own in echoes and now - sent < self._patience_s for own, sent in self._nonces):
            self._enter(session, Rank.SHARED, now, stamp)
        else:
            self._outranked = True

    def _standing(self, now: float) -> int:
        """A mission's age counts coarsely, so that two members seldom judge it differently."""
        minutes = max(self.time_ms(now) - self.start_ms, 0) // 60_000
        return self.rank + (minutes.bit_length() if self.rank == Rank.UNDER_WAY else 0)

    def _remember(self, nonce: int) -> None:
        self._hellos[nonce] = None
        if len(self._hellos) > REMEMBERED_HELLOS:
            del self._hellos[next(iter(self._hellos))]

    def _context(self, kind: Kind) -> bytes:
        return b"" if kind == Kind.HELLO else self.id.to_bytes(NONCE_BYTES)

    def _step_context(self, step: int) -> bytes:
        """A session may outlive a mission, if its station does."""
        mission = self.id.to_bytes(NONCE_BYTES) + self.start_ms.to_bytes(TIME_BYTES)
        return mission + step.to_bytes(8, signed=True)

    def _draw(self) -> int:
        return self._random.getrandbits(8 * NONCE_BYTES)
