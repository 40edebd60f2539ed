"""What broadcasts say, in a few words."""

from contextlib import suppress
from dataclasses import fields

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.bags.recording import Recording
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import decode
from hushfleet.report.text import counted


def summary_of(broadcast: Broadcast) -> str:
    report, transitions = broadcast.report, len(broadcast.transitions.actions)
    closed = int(np.count_nonzero(report.closed_for))
    opened = len(report.cells) - closed
    parts = {
        f"{counted(closed, 'cell')} closed": closed,
        f"{counted(opened, 'cell')} open": opened,
        "my position": len(report.place),
        "roll call": len(report.roll_call),
        counted(transitions, "transition"): transitions,
    }
    for member in fields(broadcast):
        if isinstance(part := getattr(broadcast, member.name), np.ndarray):
            parts[member.name.replace("_", " ")] = len(part)
    return ", ".join(words for words, said in parts.items() if said)


def summaries_of(run: Recording) -> dict[tuple[int, int], str]:
    """By step and sender, for the broadcasts that the bags hold."""
    found = {}
    for data in run.radio:
        with suppress(SerdeError):
            broadcast = decode(data, Broadcast)
            found[broadcast.step, broadcast.sender] = summary_of(broadcast)
    return found
