"""Finding frames in a serial port's bytes, however these are split, joined or damaged."""

from collections.abc import Callable
from typing import NamedTuple

import sliplib
from cobs import cobs

MOST_BYTES = 2048  # of noise with no delimiter, before it is thrown away
_KISS_DATA = b"\x00"  # the command that carries a frame, on the modem's first port


class Framing(NamedTuple):
    delimiter: bytes
    encode: Callable[[bytes], bytes]
    decode: Callable[[bytes], bytes | None]  # None for what is sound but no frame
    air_bytes: int  # how many of the bytes that it adds go on the air
    usual_packet: int

    def wrap(self, frame: bytes) -> bytes:
        """The first delimiter keeps noise, or a frame that was cut short, from spoiling this one."""
        return self.delimiter + self.encode(frame) + self.delimiter


def _kiss_decode(packet: bytes) -> bytes | None:
    """An RNode also reports signal strength and the like, under other commands."""
    return sliplib.decode(packet)[1:] if packet.startswith(_KISS_DATA) else None


FRAMINGS = {
    "transparent": Framing(b"\x00", cobs.encode, cobs.decode, 3, 255),
    "kiss": Framing(sliplib.END, lambda frame: sliplib.encode(_KISS_DATA + frame), _kiss_decode, 0, 252),
}


class Deframer:
    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self._begun = b""

    def feed(self, data: bytes) -> list[bytes]:
        """What cannot be decoded comes out as an empty frame, to be counted with the other malformed ones."""
        *packets, self._begun = (self._begun + data).split(self._framing.delimiter)
        frames = [frame for packet in packets if packet and (frame := self._decode(packet)) is not None]
        if len(self._begun) > MOST_BYTES:
            self._begun = b""
            frames.append(b"")
        return frames

    def _decode(self, packet: bytes) -> bytes | None:
        try:
            return self._framing.decode(packet)
        except cobs.DecodeError, sliplib.ProtocolError:
            return b""
