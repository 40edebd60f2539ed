"""What broadcasts say, in a few words."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.bags.recording import Recording
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import decode
from hushfleet.report.series import place_changes
from hushfleet.report.text import counted

MOST_NAMED = 3  # cells of one kind; more are counted


def summary_of(broadcast: Broadcast, name_of: Callable[[int, bool], str]) -> str:
    """`name_of` words a vertex that is said to be closed, or not."""
    report, transitions = broadcast.report, len(broadcast.transitions.actions)
    lag, parts = int(report.lag.sum()), {}
    for state, closed in (("closed", True), ("open", False)):
        cells = [
            cell
            for cell, steps in zip(report.cells.tolist(), report.closed_for, strict=False)
            if bool(steps) == closed
        ]
        if len(cells) > MOST_NAMED:
            parts[f"{counted(len(cells), 'cell')} {state}"] = 1
        else:
            parts |= {name_of(cell, closed): 1 for cell in cells}
    parts |= {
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


def broadcasts_of(run: Recording) -> dict[tuple[int, int], Broadcast]:
    """By step and sender, those that the bags hold."""
    found = {}
    for data in run.radio:
        with suppress(SerdeError):
            broadcast = decode(data, Broadcast)
            found[broadcast.step, broadcast.sender] = broadcast
    return found


def summaries_of(run: Recording) -> dict[tuple[int, int], str]:
    """A cell comes with the step of the change that is being reported, if there was one."""
    changes: dict[int, list[tuple[int, bool]]] = defaultdict(list)
    for row, flips in place_changes(run).items():
        for vertex, closed in flips.items():
            changes[vertex].append((run.steps[row].step, closed))

    def name_of(step: int, vertex: int, closed: bool) -> str:
        when, was_closed = max((each for each in changes[vertex] if each[0] <= step), default=(0, None))
        since = f" since step {when}" if was_closed == closed else ""
        return f"cell {run.place_name(vertex)} {'closed' if closed else 'open'}{since}"

    return {key: summary_of(each, partial(name_of, each.step)) for key, each in broadcasts_of(run).items()}
