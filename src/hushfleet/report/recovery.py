"""How long a team took to get over each perturbation."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hushfleet.bags.recording import Recording
from hushfleet.messages.records import unpack_alone
from hushfleet.report.series import agreement, jamming, place_changes, running_mean, utility_window
from hushfleet.report.text import counted

TOLERANCE = 0.1  # of the utility before
CHANCE = 2.0  # standard errors; a smaller fall is no dip
BASELINE_WINDOWS = 4
ONSET_STEPS = 20  # blueprints that part this soon after a change count for it, whatever came between
_ROWS_AT_ONCE = 128


class Wait(NamedTuple):
    """A number of steps, or why there is none."""

    steps: int | None
    note: str = ""

    def __str__(self) -> str:
        return self.note or ("" if self.steps is None else counted(self.steps, "step"))


NOT_APPLICABLE, NOT_BY_THE_END = Wait(None), Wait(None, "not by the end")


class Recovery(NamedTuple):
    step: int
    change: str
    utility_before: float  # a step; NaN without enough steps to tell
    utility_after: float
    utility: Wait  # until it was back
    knowledge: Wait  # until every working robot had the closed and opened cells right
    agreement: Wait  # until all blueprints were the same again


def recoveries(run: Recording) -> list[Recovery]:
    """One for each step at which the world changed, or jamming began or ended."""
    changes: dict[int, list[str]] = defaultdict(list)
    for row, step in enumerate(run.steps):
        if step.perturbations:
            changes[row] += step.perturbations
    for start, end in jamming(run):
        for number, line in ((start, "jamming: began"), (end, "jamming: ended")):
            if run.numbers[0] <= number <= run.numbers[-1]:
                changes[int(np.searchsorted(run.numbers, number))].append(line)
    rows = sorted(changes)
    utility, knowledge, shares = _Utility(run), _Knowledge(run), agreement(run.blueprints)
    return [
        Recovery(
            int(run.numbers[row]),
            "; ".join(changes[row]),
            *utility.around(row),
            knowledge.wait(row),
            _agreement_wait(run, shares, row, max(following, row + ONSET_STEPS)),
        )
        for row, following in zip(rows, [*rows[1:], len(run.steps)], strict=False)
    ]


def _first(run: Recording, row: int, since: int, reached: np.ndarray) -> Wait:
    """Steps from `row` to the first true value of `reached`, which begins at the row `since`."""
    if not reached.any():
        return NOT_BY_THE_END
    return Wait(int(run.numbers[since + reached.argmax()] - run.numbers[row]))


def _agreement_wait(run: Recording, shares: np.ndarray, row: int, following: int) -> Wait:
    if np.isnan(shares[row:following]).all():
        return NOT_APPLICABLE
    apart = shares[row:following] < 1
    if not apart.any():
        return Wait(0, "never apart")
    since = row + int(apart.argmax())
    return _first(run, row, since, shares[since:] == 1)


class _Utility:
    def __init__(self, run: Recording) -> None:
        self._run = run
        self._window = utility_window(run.utility)
        self._ahead = running_mean(run.utility, self._window)

    def around(self, row: int) -> tuple[float, float, Wait]:
        if not self._run.has_truth:
            return math.nan, math.nan, NOT_APPLICABLE
        earlier = self._run.utility[max(0, row - BASELINE_WINDOWS * self._window) : row]
        before = float(earlier.mean()) if row >= self._window else math.nan
        after = float(self._ahead[row]) if row < len(self._ahead) else math.nan
        if math.isnan(before) or math.isnan(after):
            return before, after, Wait(None, f"too {'early' if math.isnan(before) else 'late'} to tell")
        if before == 0:
            return before, after, Wait(None, "none before")
        enough = before - TOLERANCE * abs(before)
        error = float(earlier.std()) * math.sqrt(1 / self._window + 1 / len(earlier))
        if after >= min(enough, before - CHANCE * error):
            return before, after, Wait(0, "no clear dip")
        return before, after, _first(self._run, row, row, self._ahead[row:] >= enough)


class _Knowledge:
    def __init__(self, run: Recording) -> None:
        self._run = run
        self._closed_in: dict[int, list[int]] = defaultdict(list)  # the plans that take a vertex as closed
        self._flips = place_changes(run) if run.blueprints.any() else {}
        self._holds_until: dict[int, int] = {}  # by row: the first row that undoes any of its changes
        for index, plan in enumerate(run.plans.values()):
            for vertex in plan.closed.tolist():
                self._closed_in[vertex].append(index)
        next_flip: dict[int, int] = {}
        for row, flips in reversed(self._flips.items()):
            self._holds_until[row] = min(next_flip.get(vertex, len(run.steps)) for vertex in flips)
            next_flip |= dict.fromkeys(flips, row)

    def wait(self, row: int) -> Wait:
        """A robot that has broken down does not count. One whose belief was not recorded does not know."""
        if row not in self._flips:
            return NOT_APPLICABLE
        run, flips, end = self._run, self._flips[row], self._holds_until[row]
        right = np.ones(len(run.plans) + 1, np.bool_)  # the last is for robots with no plan
        for vertex, closed in flips.items():
            taken_as_closed = np.zeros(len(run.plans), np.bool_)
            taken_as_closed[self._closed_in[vertex]] = True
            right[:-1] &= taken_as_closed == closed
        for since in range(row, end, _ROWS_AT_ONCE):
            rows = slice(since, min(end, since + _ROWS_AT_ONCE))
            held, working = run.in_force[rows], run.blueprints[rows] != 0
            for offset in np.flatnonzero(right[held].all(axis=1) & working.any(axis=1)).tolist():
                alone = unpack_alone(run.steps[since + offset])
                if all(
                    robot in alone
                    and all((vertex in alone[robot]) == closed for vertex, closed in flips.items())
                    for robot in np.flatnonzero(working[offset] & (held[offset] < 0)).tolist()
                ):
                    return Wait(int(run.numbers[since + offset] - run.numbers[row]))
        return NOT_BY_THE_END if end == len(run.steps) else Wait(None, "undone first")
