"""A replay buffer: a ring of the latest rows of some arrays."""

from collections.abc import Sequence

import numpy as np

from hushfleet.errors import InputError
from hushfleet.learning.storage import Arrays

MAX_BYTES = 2**31


class Replay:
    """`sharers` is how many such buffers must fit the memory limit together."""

    def __init__(self, capacity: int, sharers: int = 1) -> None:
        self._capacity = capacity
        self._sharers = sharers
        self._columns: list[np.ndarray] = []
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Returns the rows that were written."""
        if not self._columns:
            self._allocate(columns)
        count = len(columns[0])
        rows = np.arange(self._added, self._added + count)[-self._capacity :] % self._capacity
        for kept, new in zip(self._columns, columns, strict=True):
            kept[rows] = new[-self._capacity :]
        self._added += count
        return rows

    def sample(self, count: int, random: np.random.Generator) -> list[np.ndarray]:
        return self.take(random.integers(len(self), size=count))

    def take(self, rows: np.ndarray) -> list[np.ndarray]:
        return [column.take(rows, axis=0) for column in self._columns]

    def columns(self) -> list[np.ndarray]:
        """Writable views of the rows in use."""
        return [column[: len(self)] for column in self._columns]

    def oldest_first(self) -> list[np.ndarray]:
        return self.take(np.arange(self._added - len(self), self._added) % self._capacity)

    def snapshot(self, name: str) -> Arrays:
        columns = {f"{name}.{index}": column for index, column in enumerate(self.columns())}
        return columns | {f"{name}.counts": np.array([self._added, len(self._columns)])}

    def resume(self, arrays: Arrays, name: str) -> None:
        added, columns = arrays[f"{name}.counts"].tolist()
        if columns:
            self.add([arrays[f"{name}.{index}"] for index in range(columns)])
        self._added = added

    def _allocate(self, columns: Sequence[np.ndarray]) -> None:
        size = self._sharers * self._capacity * sum(column[:1].nbytes for column in columns)
        if size > MAX_BYTES:
            raise InputError(
                f"learning.replay: {size / 2**30:.1f} GiB is over the limit of 2 GiB; make it smaller"
            )
        self._columns = [np.zeros((self._capacity, *column.shape[1:]), column.dtype) for column in columns]
