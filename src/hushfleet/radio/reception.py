"""Which robots a broadcast reaches."""

import numpy as np

from hushfleet.config.scenario import Channel

_FARTHEST = float(np.finfo(np.float32).max)  # positions are float32


def reception(
    channel: Channel, step: int, positions: np.ndarray, senders: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """From positions [..., robots, 2] to bool [..., senders, robots]. No robot reaches itself."""
    *worlds, robots, _ = positions.shape
    shape = (*worlds, len(senders), robots)
    if any(start <= step < end for start, end in channel.jamming):
        return np.zeros(shape, np.bool_)
    reached = (random.random(shape) >= channel.loss) & (senders[:, None] != np.arange(robots))
    if channel.range is not None:
        offsets = positions[..., senders, None, :] - positions[..., None, :, :]
        reached &= np.linalg.norm(offsets, axis=-1) <= min(channel.range, _FARTHEST)
    return reached
