"""A run's figures, added up from its steps. A live run and its bag go through the same sums."""

import hashlib
import json
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from hushfleet.bags.progress import Progress
from hushfleet.config.output_folder import SUMMARY
from hushfleet.files import write_atomically
from hushfleet.messages.records import Step
from hushfleet.radio.sizes import MODEM_FRAME_BYTES

SUMMARY_VERSION = 1


def blueprints_differ(blueprints: np.ndarray) -> bool:
    """Whether the robots that hold a blueprint hold more than one between them."""
    return len(set(blueprints.tolist()) - {0}) > 1


def radio_use(step: Step) -> tuple[int, int]:
    """The frames and the bytes of all members."""
    sent = [*step.sent_bytes[step.sent_bytes > 0].tolist(), step.station_bytes]
    frames = sum(math.ceil(size / MODEM_FRAME_BYTES) for size in sent)
    return frames + step.control_frames, sum(sent) + step.control_bytes


class Metrics:
    def __init__(self, has_orders: bool = False) -> None:
        self._has_orders = has_orders
        self.steps = self.episodes = self.collisions = self.messages = self.bytes = 0
        self.perturbations = self.blueprint_mismatches = self.orders_placed = self.orders_done = 0
        self.utility = 0.0
        self.progress = Progress()
        self._air: np.ndarray | None = None  # for each robot, in steps
        self._trace = hashlib.sha256()

    def add(self, step: Step) -> None:
        frames, size = radio_use(step)
        self.steps += 1
        self.episodes = step.episode + 1
        self.utility += step.utility
        self.collisions += step.collisions
        self.messages += frames
        self.bytes += size
        self.orders_placed += step.orders_placed
        self.orders_done += step.orders_done
        if len(step.air_shares) >= len(step.actions):
            self._air = step.air_shares.astype(float) + (0 if self._air is None else self._air)
        self.progress.add(step)
        self.perturbations += len(step.perturbations)
        self.blueprint_mismatches += blueprints_differ(step.blueprints)
        self._trace.update(struct.pack("<III", step.step, step.episode, step.observation_crc))
        for array in (step.scene.positions, step.actions, step.rewards, step.blueprints, step.sent_crcs):
            self._trace.update(array.tobytes())

    def figures(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        del counts["progress"]
        if not self._has_orders:
            del counts["orders_placed"], counts["orders_done"]
        if self._air is not None:
            duties = self._air / self.steps
            counts |= {
                "air_share": round(float(duties.sum()), 6),
                "worst_duty": round(float(duties.max()), 6),
            }
        return counts | self.progress.figures() | {"trace_sha256": self._trace.hexdigest()}


def write_summary(folder: Path, metrics: Metrics, seconds: float) -> None:
    figures = metrics.figures() | {
        "steps_per_s": round(metrics.steps / seconds, 1),
        "version": SUMMARY_VERSION,
    }
    write_atomically(folder / SUMMARY, json.dumps(figures, indent=2).encode() + b"\n")
