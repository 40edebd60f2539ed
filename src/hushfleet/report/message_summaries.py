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
    opened, lag = len(report.cells) - closed, int(report.lag.sum())
    parts = {
        f"{counted(closed, 'cell')} closed": closed,
        f"{counted(opened, 'cell')} open": opened,
        "my position": len(report.place),
        f"{counted(lag, 'step')} late" if lag else "on time": len(report.lag),
        "roll call": len(report.roll_call),
        "radio quality": len(report.echoes) + len(report.delay),
        counted(len(report.note_members), "note"): len(report.note_members),
        "teammates' news": len(report.relayed_lags) + len(report.relayed_places) + len(report.relayed_cells),
        "request for a snapshot": len(report.asks),
        "snapshot": len(report.snapshot.vertices),
        counted(transitions, "transition"): transitions,
    }
    for member in fields(broadcast):
        if isinstance(part := getattr(broadcast, member.name), np.ndarray):
            parts[member.name.replace("_", " ")] = len(part)
    return ", ".join(words for words, said in parts.items() if said) or "digest" * len(report.digest)


def summaries_of(run: Recording) -> dict[tuple[int, int], str]:
    """By step and sender, for the broadcasts that the bags hold."""
    found = {}
    for data in run.radio:
        with suppress(SerdeError):
            broadcast = decode(data, Broadcast)
            found[broadcast.step, broadcast.sender] = summary_of(broadcast)
    return found
