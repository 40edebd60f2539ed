"""The areas that an operator has closed."""

from typing import Any

from hushfleet.errors import InputError
from hushfleet.fleet.orders.entries import Closure
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.records import QueueFullError, UnknownIdError
from hushfleet.fleet.orders.replica import MOST_NOTE_BYTES, Replica

MOST_AREAS = 32


class ClosedAreas:
    """An area's id is the number of its entry in the order book, which is all that there is to keep."""

    def __init__(self, places: Places, replica: Replica) -> None:
        self._places, self._replica = places, replica

    def close(self, corner: Any, opposite: Any) -> dict[str, Any]:
        closure = Closure(self._places.area(corner, opposite))
        if len(self._replica.book.closures) >= MOST_AREAS:
            raise QueueFullError(f"{MOST_AREAS} areas are closed already; reopen one")
        if self._replica.codec.size_of(closure) > MOST_NOTE_BYTES * 3 // 4:
            raise InputError("the area takes too many bytes for one broadcast; close it in smaller parts")
        id = self._replica.write(closure).number
        return next(area for area in self.all() if area["id"] == id)

    def reopen(self, id: int) -> None:
        if not (entries := [entry for entry in self._replica.book.closures if entry.number == id]):
            raise UnknownIdError(f"no area {id} is closed")
        self._replica.remove(entries)

    def all(self) -> list[dict[str, Any]]:
        return [
            {
                "id": entry.number,
                "corners": [self._places.name(closure.vertices[index]) for index in (0, -1)],
                "vertices": list(closure.vertices),
                "sent": self._replica.is_agreed(entry),
            }
            for entry, closure in self._replica.book.closures.items()
        ]
