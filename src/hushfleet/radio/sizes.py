"""How long the frames are that carry a payload over a modem."""

HEADER_BYTES = 4  # it has the sender and the step
SHORT_TAG, LONG_TAG = 4, 16
MODEM_FRAME_BYTES = 252
MODEM_OVERHEAD = HEADER_BYTES + SHORT_TAG


def frame_sizes(payload: int, longest: int = MODEM_FRAME_BYTES, overhead: int = MODEM_OVERHEAD) -> list[int]:
    whole, rest = divmod(payload, longest - overhead)
    return [longest] * whole + ([overhead + rest] if rest or not whole else [])


def broadcast_bytes(payload: int, from_station: bool = False) -> int:
    """The station's broadcasts carry orders, so they have the long tag."""
    return sum(frame_sizes(payload, overhead=HEADER_BYTES + (LONG_TAG if from_station else SHORT_TAG)))
