"""Which robots a broadcast reaches."""

import numpy as np

from hushfleet.config.scenario import Channel

_FARTHEST = float(np.finfo(np.float32).max)  # positions are float32


def is_jammed(channel: Channel, step: int) -> bool:
    return any(start <= step < end for start, end in channel.jamming)


def in_range(channel: Channel, positions: np.ndarray, senders: np.ndarray) -> np.ndarray:
    """From positions [..., robots, 2] to bool [..., senders, robots]."""
    *worlds, robots, _ = positions.shape
    if channel.range is None:
        return np.ones((*worlds, len(senders), robots), np.bool_)
    offsets = positions[..., senders, None, :] - positions[..., None, :, :]
    return np.linalg.norm(offsets, axis=-1) <= min(channel.range, _FARTHEST)


def reception(
    channel: Channel, step: int, positions: np.ndarray, senders: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """As `in_range`, less what is jammed or lost. No robot reaches itself."""
    reached = in_range(channel, positions, senders) & (senders[:, None] != np.arange(positions.shape[-2]))
    if is_jammed(channel, step):
        return np.zeros_like(reached)
    return reached & (random.random(reached.shape) >= channel.loss)
