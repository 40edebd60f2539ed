"""How long each robot has gone without a goal, which decides who goes first where only one can.

It is the only thing that one blueprint hands on to the next. Counted in ticks, it takes one byte a robot.
"""

import numpy as np

TICK = 8  # steps
MOST_TICKS = 255


def waits_at(
    step: int, numbers: np.ndarray, earlier_step: int, earlier_numbers: np.ndarray, earlier_waits: np.ndarray
) -> np.ndarray:
    """Ticks since each robot's goal number changed, from those at an earlier step. Empty waits are zeros."""
    waits = earlier_waits.astype(np.int64) if len(earlier_waits) else 0
    longer = np.clip(waits + step // TICK - earlier_step // TICK, 0, MOST_TICKS)
    return np.where(np.asarray(numbers) == earlier_numbers, longer, 0).astype(np.uint8)
