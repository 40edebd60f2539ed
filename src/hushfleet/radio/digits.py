"""Small numbers packed as the digits of one large number, so that each takes only the bits that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

type Digit = tuple[int, int]  # a value, and how many values there could have been


def packed(digits: Iterable[Digit]) -> bytes:
    """The first digit is the lowest, so zeros at the end take no room."""
    number, weight = 0, 1
    for value, base in digits:
        if not 0 <= value < base:
            raise ValueError(f"{value} is not from 0 to {base - 1}")
        number += value * weight
        weight *= base
    return number.to_bytes((number.bit_length() + 7) // 8, "little")


def counted(count: int, base: int) -> list[Digit]:
    """A number of any size that is usually below `base`."""
    digits = []
    while count >= base:
        count, low = divmod(count - base, base)
        digits += [(1, 2), (low, base)]
    return [*digits, (0, 2), (count, base)]


class Unpacker:
    def __init__(self, data: bytes) -> None:
        self.rest = int.from_bytes(data, "little")

    def take(self, base: int) -> int:
        self.rest, value = divmod(self.rest, base)
        return value

    def take_count(self, base: int) -> int:
        """What `counted` gave."""
        count, weight = 0, 1
        while self.take(2):
            count += (base + self.take(base)) * weight
            weight *= base
        return count + self.take(base) * weight


class Digits(ABC):
    """A writer or a reader, so that one layout serves both.

    Each call takes the value to write, and returns the value that was written or read.
    """

    @abstractmethod
    def digit(self, value: int, base: int) -> int: ...

    @abstractmethod
    def _counted(self, value: int, base: int) -> int: ...

    def flag(self, value: object) -> bool:
        return bool(self.digit(bool(value), 2))

    def count(self, value: int, usual: int, limit: int) -> int:
        """A number that is usually below `usual`. Raises ValueError if it is not below `limit`."""
        found = self.digit(value, limit) if limit <= usual else self._counted(value, usual)
        if not 0 <= found < limit:
            raise ValueError(f"a number is not from 0 to {limit - 1}")
        return found


class Writer(Digits):
    def __init__(self) -> None:
        self.digits: list[Digit] = []

    def digit(self, value: int, base: int) -> int:
        self.digits.append((value, base))
        return value

    def _counted(self, value: int, base: int) -> int:
        self.digits += counted(value, base)
        return value


class Reader(Digits, Unpacker):
    def digit(self, value: int, base: int) -> int:
        return self.take(base)

    def _counted(self, value: int, base: int) -> int:
        return self.take_count(base)
