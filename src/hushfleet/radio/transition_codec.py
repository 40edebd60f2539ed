"""Transitions as bytes. Each is a row of bits, in which a symbolic entry takes only as many as it needs."""

from typing import Any

import numpy as np

from hushfleet.messages.broadcast import Transitions
from hushfleet.worlds.base import Senses

MOST_ACTIONS = 256  # a broadcast holds an action in one byte


class TransitionCodec:
    def __init__(self, senses: Senses, action_count: int, most: int = 1) -> None:
        """A payload holds from one transition to `most`."""
        self._senses, self._action_count, self._most = senses, min(action_count, MOST_ACTIONS), most
        entries, width = senses.entries, 8 * np.dtype(senses.dtype).itemsize
        seen = [(width, (count - 1).bit_length()) for count in senses.categories] or [
            (width, width)
        ] * entries
        # For each value in a row, the bits that it has in memory and the lowest of them that are sent.
        values = [*seen, *seen, (8, (self._action_count - 1).bit_length()), (32, 32), (8, 1)]
        self._sent = np.concatenate([np.arange(held) < sent for held, sent in values])
        self._row_bits = int(self._sent.sum())
        self._seen_bytes = entries * width // 8
        self.most_bytes = self.size(most)

    def size(self, transitions: Any) -> Any:
        """Of the payload, in bytes, for a number or an array of them."""
        return (transitions * self._row_bits + 7) // 8

    def encode(self, sent: Transitions) -> bytes:
        if not self.is_sound(sent):
            raise ValueError("these transitions could not have come from this world")
        parts = sent.observations, sent.next_observations, sent.actions, sent.rewards, sent.terminated
        rows = np.hstack([part.view(np.uint8).reshape(len(sent.actions), -1) for part in parts])
        bits = np.unpackbits(rows, axis=1, bitorder="little")[:, self._sent]
        return np.packbits(bits, bitorder="little").tobytes()

    def decode(self, data: bytes) -> Transitions | None:
        count = 8 * len(data) // self._row_bits
        stream = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
        if len(data) != self.size(count) or stream[count * self._row_bits :].any():
            return None
        bits = np.zeros((count, len(self._sent)), np.uint8)
        bits[:, self._sent] = stream[: count * self._row_bits].reshape(count, self._row_bits)
        ends = np.cumsum([self._seen_bytes, self._seen_bytes, 1, 4])
        rows = np.packbits(bits, axis=1, bitorder="little")
        before, after, actions, rewards, ended = (part.flatten() for part in np.hsplit(rows, ends))
        sent = Transitions(before, actions, rewards.view(np.float32), after, ended.view(np.bool_))
        return sent if self.is_sound(sent) else None

    def is_sound(self, sent: Transitions) -> bool:
        count, senses = len(sent.actions), self._senses
        size = count * self._seen_bytes
        sizes = len(sent.observations), len(sent.next_observations), len(sent.rewards), len(sent.terminated)
        if not 0 < count <= self._most or sizes != (size, size, count, count):
            return False
        both = np.array([sent.observations, sent.next_observations])
        seen: np.ndarray = both.view(senses.dtype).reshape(2 * count, -1)
        possible = (seen >= 0) & (seen < senses.categories) if senses.categories else np.isfinite(seen)
        return bool(
            possible.all() and sent.actions.max() < self._action_count and np.isfinite(sent.rewards).all()
        )
