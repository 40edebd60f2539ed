"""The fields of a message's body: big-endian whole numbers, and short lists of them."""

from collections.abc import Sequence

from hushfleet.radio.frames import BadFrameError, Fault

TIME_BYTES = 5  # milliseconds of a session's clock, for over 30 years
MEMBER_BYTES = 2


def pack_list(numbers: Sequence[int], width: int) -> bytes:
    return len(numbers).to_bytes() + b"".join(number.to_bytes(width) for number in numbers)


class Reader:
    def __init__(self, body: bytes) -> None:
        self.rest = body

    def take(self, count: int) -> bytes:
        if count > len(self.rest):
            raise BadFrameError(Fault.MALFORMED)
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def number(self, width: int = 1) -> int:
        return int.from_bytes(self.take(width))

    def numbers(self, width: int) -> tuple[int, ...]:
        return tuple(self.number(width) for _ in range(self.number()))
