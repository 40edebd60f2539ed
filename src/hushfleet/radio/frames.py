"""The frame: a header, a part of a message, and a tag. docs/radio.md has the layout.

A tag is a truncated HMAC-SHA-256. It also covers a *context* that both ends know and that is never sent, and
the tag of the part before. So a frame opens only in its own session, and parts only in their own order.
"""

import hmac
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from hushfleet.radio.link_profile import LinkProfile
from hushfleet.radio.sizes import HEADER_BYTES, LONG_TAG, frame_sizes

VERSION = 1
STATION = 2**11 - 1  # as a sender; robots are numbered from 0
SERIALS = 2**10
_PART_NUMBERS = 7  # after the first part's 0, they go round from 1
_WIDTHS = (3, 4, 11, 10, 3, 1)  # in bits: the version, and then the fields of `Header`


class Kind(IntEnum):
    BROADCAST = 0
    HELLO = 1
    PRESENCE = 2
    BEACON = 3
    STOP = 4
    COMMAND = 5


# These can neither arm nor release, so on a modem they make do with a short tag.
_SHORT_KINDS = (Kind.BROADCAST, Kind.BEACON, Kind.STOP)


class Fault(StrEnum):
    """Why a frame was dropped, as `/diagnostics` names it."""

    MALFORMED = auto()
    OTHER_VERSION = auto()
    BAD_TAG = auto()  # damaged, or from another key or another session
    INCOMPLETE = auto()  # an earlier part was lost
    REPLAYED = auto()
    FOREIGN = auto()  # from a holder of the key that is not of this team


class BadFrameError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Header(NamedTuple):
    kind: Kind
    sender: int
    serial: int  # the low bits of a broadcast's step, or of another message's time
    part: int = 0
    last: bool = True

    def pack(self) -> bytes:
        word = 0
        for value, width in zip((VERSION, *self), _WIDTHS, strict=True):
            word = word << width | value
        return word.to_bytes(HEADER_BYTES)


def read_header(frame: bytes) -> Header:
    if len(frame) < HEADER_BYTES:
        raise BadFrameError(Fault.MALFORMED)
    word, fields = int.from_bytes(frame[:HEADER_BYTES]), []
    for width in reversed(_WIDTHS):
        word, field = divmod(word, 1 << width)
        fields.append(field)
    last, part, serial, sender, kind, version = fields
    if version != VERSION:
        raise BadFrameError(Fault.OTHER_VERSION)
    if kind not in Kind:
        raise BadFrameError(Fault.MALFORMED)
    return Header(Kind(kind), sender, serial, part, bool(last))


def tag_bytes(link: LinkProfile, kind: Kind, sender: int) -> int:
    """The station's broadcasts carry orders."""
    gives_orders = (kind, sender) == (Kind.BROADCAST, STATION)
    return link.tag_bytes if kind in _SHORT_KINDS and not gives_orders else LONG_TAG


class _Unfinished(NamedTuple):
    serial: int
    parts: list[bytes]
    tag: bytes  # of the latest part


class FrameCodec:
    def __init__(self, key: bytes, link: LinkProfile) -> None:
        self._key, self._link = key, link
        self._unfinished: dict[tuple[int, Kind], _Unfinished] = {}  # only a holder of the key can add to it

    def seal(self, kind: Kind, sender: int, serial: int, context: bytes, message: bytes) -> list[bytes]:
        overhead = HEADER_BYTES + tag_bytes(self._link, kind, sender)
        room = self._link.longest - overhead
        count = len(frame_sizes(len(message), self._link.longest, overhead))
        frames, tag = [], b""
        for index in range(count):
            header = Header(kind, sender, serial % SERIALS, _part_number(index), index == count - 1)
            untagged = header.pack() + message[index * room : (index + 1) * room]
            tag = self._tag(context + tag, untagged)[: overhead - HEADER_BYTES]
            frames.append(untagged + tag)
        return frames

    def open(self, frame: bytes, header: Header, context: bytes) -> bytes | None:
        """The message, once this frame completes it."""
        length, source = tag_bytes(self._link, header.kind, header.sender), (header.sender, header.kind)
        if len(frame) < HEADER_BYTES + length:
            raise BadFrameError(Fault.MALFORMED)
        before = self._unfinished.get(source) if header.part else _Unfinished(header.serial, [], b"")
        if not before or (before.serial, _part_number(len(before.parts))) != (header.serial, header.part):
            raise BadFrameError(Fault.INCOMPLETE)
        untagged, tag = frame[:-length], frame[-length:]
        if not hmac.compare_digest(tag, self._tag(context + before.tag, untagged)[:length]):
            raise BadFrameError(Fault.BAD_TAG)
        before.parts.append(untagged[HEADER_BYTES:])
        if not header.last:
            self._unfinished[source] = before._replace(tag=tag)
            return None
        if header.part:
            del self._unfinished[source]
        return b"".join(before.parts)

    def _tag(self, context: bytes, untagged: bytes) -> bytes:
        text = len(context).to_bytes() + context + untagged
        return hmac.digest(self._key, text, "sha256")


def _part_number(index: int) -> int:
    return index and 1 + (index - 1) % _PART_NUMBERS
