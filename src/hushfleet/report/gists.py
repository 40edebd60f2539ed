"""What broadcasts say, in a few words."""

from contextlib import suppress
from dataclasses import fields

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.bags.codec import decode
from hushfleet.bags.recording import Recording
from hushfleet.knowledge import Broadcast
from hushfleet.report.text import counted


def gist(broadcast: Broadcast) -> str:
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


def gists(run: Recording) -> dict[tuple[int, int], str]:
    """By step and sender, for the broadcasts that the bags hold."""
    found = {}
    for data in run.radio:
        with suppress(SerdeError):
            broadcast = decode(data, Broadcast)
            found[broadcast.step, broadcast.sender] = gist(broadcast)
    return found
