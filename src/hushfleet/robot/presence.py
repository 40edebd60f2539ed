"""The messages by which members arm and stop, and their bytes. Times are of the session's clock."""

import binascii
import struct
from typing import NamedTuple, Self

from hushfleet.radio.fields import MEMBER_BYTES, TIME_BYTES, Reader, pack_list
from hushfleet.radio.frames import BadFrameError, Fault
from hushfleet.robot.arming import Answer, Command
from hushfleet.robot.digests import DIGEST_BYTES
from hushfleet.robot.stops import MAX_AUTHORS, NO_STOPS, Stops

COMMAND_NUMBERS, COMMAND_BYTES = 2**31, 4  # a number only tells a command from the one before
MOST_REFUSAL_BYTES = 180
_STOP = struct.Struct(">HI")  # an author and its counter
_ARMED, _STARTED, _ASKS_IF_ARMED, _ANSWERS = 1, 2, 4, 8


class Presence(NamedTuple):
    """All that others need to know of a member."""

    digests: bytes
    armed_ms: int = 0  # when it was armed; 0 while it is disarmed
    start_ms: int = 0
    stops: Stops = NO_STOPS
    asked: tuple[int, ...] = ()  # members that are to send theirs
    asks_if_armed: bool = False  # only those of them that are armed
    answer: Answer | None = None

    def pack(self) -> bytes:
        flags = _ARMED * bool(self.armed_ms) | _STARTED * bool(self.start_ms)
        flags |= _ASKS_IF_ARMED * self.asks_if_armed | _ANSWERS * bool(self.answer)
        body = bytes([flags]) + self.digests
        if flags & (_ARMED | _STARTED):  # once there is a start, the time of arming no longer matters
            body += (self.start_ms or self.armed_ms).to_bytes(TIME_BYTES)
        body += pack_list(self.asked, MEMBER_BYTES)
        if self.answer:
            text = self.answer.refusal.encode()[:MOST_REFUSAL_BYTES]
            body += self.answer.command.to_bytes(COMMAND_BYTES) + pack_list(text, 1)
        return body + pack_stops(self.stops)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        body = Reader(data)
        flags, digests = body.number(), body.take(DIGEST_BYTES)
        time_ms = body.number(TIME_BYTES) if flags & (_ARMED | _STARTED) else 0
        asked, answer = body.numbers(MEMBER_BYTES), None
        if flags & _ANSWERS:
            answer = Answer(body.number(COMMAND_BYTES), body.take(body.number()).decode(errors="replace"))
        armed_ms, start_ms = (time_ms if flags & flag else 0 for flag in (_ARMED, _STARTED))
        stops = unpack_stops(body.rest)
        return cls(digests, armed_ms, start_ms, stops, asked, bool(flags & _ASKS_IF_ARMED), answer)

    def checksum(self) -> bytes:
        """A beacon's body. A listener that holds a presence with this checksum has missed nothing."""
        state = Presence(self.digests, self.armed_ms, self.start_ms, self.stops)
        return binascii.crc_hqx(state.pack(), 0).to_bytes(2)


class AddressedCommand(NamedTuple):
    """A command, and the robots that have yet to answer it."""

    digests: bytes
    command: Command
    robots: tuple[int, ...]

    def pack(self) -> bytes:
        number, arm = self.command
        return (
            self.digests
            + number.to_bytes(COMMAND_BYTES)
            + bytes([arm])
            + pack_list(self.robots, MEMBER_BYTES)
        )

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        body = Reader(data)
        digests = body.take(DIGEST_BYTES)
        command = Command(body.number(COMMAND_BYTES) % COMMAND_NUMBERS, body.number() == 1)
        return cls(digests, command, body.numbers(MEMBER_BYTES))


def pack_stops(stops: Stops) -> bytes:
    return b"".join(_STOP.pack(*entry) for entry in sorted(stops.items()))


def unpack_stops(data: bytes) -> Stops:
    if len(data) % _STOP.size or max(stops := dict(_STOP.iter_unpack(data)), default=0) >= MAX_AUTHORS:
        raise BadFrameError(Fault.MALFORMED)
    return stops
