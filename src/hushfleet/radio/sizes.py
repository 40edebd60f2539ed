"""How long the frames are that carry a payload over a modem."""

MODEM_FRAME_BYTES = 252
MODEM_OVERHEAD = 8  # the header, which has the sender and the step, and the tag


def frame_sizes(payload: int, longest: int = MODEM_FRAME_BYTES) -> list[int]:
    whole, rest = divmod(payload, longest - MODEM_OVERHEAD)
    return [longest] * whole + ([MODEM_OVERHEAD + rest] if rest or not whole else [])
