"""A study's results: one tidy file, and the tables and curves that follow from it."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hushfleet.config.settings import check
from hushfleet.errors import InputError
from hushfleet.files import for_spreadsheets, read_text, read_yaml, write_atomically
from hushfleet.resilience import Estimate, c_k
from hushfleet.resilience.intervals import crossing_estimate, mean_band, mean_estimate
from hushfleet.studies.study import Study

STUDY, RESULTS = "study.yaml", "results.csv"
RANDOM = "random"  # the phase of a random team's row, in a world whose utility has no natural zero
MOST_COMPARED = 24  # arms; with more, a table of all pairs would be unreadable
RECOVERED = 0.9  # of the reference utility


class Row(NamedTuple):
    """One stretch of one seed. Utility, bytes and the reference are for the study's `per_steps`."""

    arm: str  # empty for the first training of a resilience study, which all arms share
    seed: int
    phase: str  # train, settle, adapt, run, random, or final for the evaluation after `train`
    k: float  # 0 where nothing is perturbed
    sample: int
    step: int  # since the phase began, at the end of this stretch, summed over the worlds
    utility: float
    bytes: float
    reference: float | None = None  # what a scripted team that sees the truth makes of the same world


class Table(NamedTuple):
    name: str  # fit for a file name
    title: str
    columns: list[str]
    rows: list[list[str | Estimate]]


class Curve(NamedTuple):
    """Utility against steps: the mean over seeds, and its 95% interval at each step (NaN for one seed)."""

    arm: str
    phase: str
    k: float
    steps: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Point(NamedTuple):
    """What one arm gained, and what it spent."""

    arm: str
    k: float
    utility: Estimate
    bytes: Estimate


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row._fields)
    writer.writerows(row._replace(arm=for_spreadsheets(row.arm)) for row in rows)
    write_atomically(path, text.getvalue().encode())


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


def read_rows(path: Path) -> list[Row]:
    text = read_text(path, 2**30)
    try:
        lines = [line for line in csv.reader(io.StringIO(text)) if any(line)]
        if tuple(lines[0]) != Row._fields:
            raise ValueError
        return [
            Row(
                arm.removeprefix("'"),
                int(seed),
                phase,
                _finite(k),
                int(sample),
                int(step),
                _finite(utility),
                _finite(sent),
                _finite(best) if best else None,
            )
            for arm, seed, phase, k, sample, step, utility, sent, best in lines[1:]
        ]
    except IndexError, ValueError, csv.Error:
        raise InputError(
            f"{path}: expected the columns {', '.join(Row._fields)}, as `hushfleet study` wrote them"
        ) from None


def is_study(path: Path) -> bool:
    return (path / STUDY).is_file()


def read_results(folder: Path) -> Results:
    """The seeds that have finished so far."""
    study = check(Study, read_yaml(folder / STUDY), str(folder / STUDY))
    rows = read_rows(folder / RESULTS) if (folder / RESULTS).exists() else []
    if not rows:
        raise InputError(f"{folder}: no seed of this study has finished; go on with `hushfleet study`")
    return Results(study, rows)


@dataclass
class Results:
    """Intervals are at 95%, with each seed as one sample. Differences between arms are paired by seed."""

    study: Study
    rows: list[Row]

    def __post_init__(self) -> None:
        self.seeds = sorted({row.seed for row in self.rows})
        self._series: dict[tuple[str, str, float], dict[tuple[int, int], list[Row]]] = defaultdict(dict)
        for row in self.rows:
            self._series[row.arm, row.phase, row.k].setdefault((row.seed, row.sample), []).append(row)

    def values(self, arm: str, phase: str, k: float = 0.0, column: str = "utility") -> np.ndarray:
        """One column as [seeds, samples, stretches]. Series are cut to the shortest."""
        series = self._series.get((arm, phase, k), {})
        if {seed for seed, _ in series} != set(self.seeds):
            raise InputError(f"{RESULTS}: some seeds have no `{phase}` rows for `{arm}`; run the study again")
        if len(series) != len(self.seeds) * len({sample for _, sample in series}):
            raise InputError(f"{RESULTS}: some seeds of `{arm}` lack a sample; run the study again")
        length = min(map(len, series.values()))
        table = [[getattr(row, column) for row in series[key][:length]] for key in sorted(series)]
        return np.array(table, np.float64).reshape(len(self.seeds), -1, length)

    def scores(self, arm: str, k: float = 0.0, column: str = "utility") -> np.ndarray:
        """[seeds, samples]: the mean after the perturbation, or of the final evaluation or the run."""
        phase = next((each for each in ("adapt", "final") if (arm, each, k) in self._series), "run")
        return self.values(arm, phase, k, column).mean(axis=-1)

    def curves(self) -> list[Curve]:
        curves = []
        for arm, phase, k in self._series:
            if phase not in ("final", RANDOM):
                by_seed = self.values(arm, phase, k).mean(axis=1)
                low, high = mean_band(by_seed)
                steps = self.values(arm, phase, k, "step").mean(axis=(0, 1))
                curves.append(Curve(arm, phase, k, steps, by_seed.mean(axis=0), low, high))
        return curves

    def points(self) -> list[Point]:
        return [
            Point(
                arm,
                k,
                *(mean_estimate(self.scores(arm, k, column).mean(axis=1)) for column in ("utility", "bytes")),
            )
            for k in (0.0, *self.study.k)
            for arm in self.study.arms
        ]

    def random_utility(self) -> np.ndarray | None:
        """For each seed that has one. A study that the first release began has none for its early seeds."""
        found = [row.utility for row in self.rows if row.phase == RANDOM]
        return np.array(found) if found else None

    def gain(self, arm: str, k: float = 0.0, over: str | None = None) -> Estimate:
        """Utility above another arm's, by default the first."""
        baseline = self.scores(over or next(iter(self.study.arms)), k)
        return mean_estimate((self.scores(arm, k) - baseline).mean(axis=1))

    def comparisons(self) -> list[Table]:
        """For each K, every arm's gain over every other."""
        study, arms = self.study, list(self.study.arms)
        return [
            Table(
                f"pairs_{k:g}" if k else "pairs",
                f"Utility above each other arm, per {study.per_steps:,} steps" + f", at K = {k:g}" * bool(k),
                ["arm", *(f"above {arm}" for arm in arms)],
                [[arm, *("" if over == arm else self.gain(arm, k, over) for over in arms)] for arm in arms],
            )
            for k in (study.k or [0.0])
            if 2 < len(arms) <= MOST_COMPARED
        ]

    def recovery(self, arm: str, k: float, share: float = RECOVERED) -> Estimate:
        """The first step at which the mean over seeds reaches this share of the reference utility."""
        shares = (self.values(arm, "adapt", k) / self.values(arm, "adapt", k, "reference")).mean(axis=1)
        found = crossing_estimate(shares, self.values(arm, "adapt", k, "step").mean(axis=(0, 1)), share)
        if found.value is None:
            return found._replace(note=f"{found.note}; it ends at {shares[:, -1].mean():.0%}")
        return found

    def tables(self) -> list[Table]:
        study, per = self.study, f"per {self.study.per_steps:,} steps"
        baseline, points = next(iter(study.arms)), {(point.arm, point.k): point for point in self.points()}
        if not study.k:
            rows: list[list[str | Estimate]] = [
                [arm, points[arm, 0].utility, self.gain(arm), points[arm, 0].bytes] for arm in study.arms
            ]
            return [
                Table(
                    "utility",
                    f"Utility and bytes {per}",
                    ["arm", "utility", f"above {baseline}", "bytes"],
                    rows,
                )
            ]

        def table(
            name: str, title: str, cell: Callable[[str, float], Estimate], ks: Iterable[float] = study.k
        ) -> Table:
            columns = ["arm", *(f"K = {k:g}" if k else "unperturbed" for k in ks)]
            return Table(name, title, columns, [[arm, *(cell(arm, k) for k in ks)] for arm in study.arms])

        zero = self.random_utility()
        ratios = {
            (arm, k): c_k(
                self.scores(arm)[:, 0], self.scores(arm, k), random=None if zero is None else zero.mean()
            )
            for arm in study.arms
            for k in study.k
        }
        every_k = (0.0, *study.k)
        tables = [
            table("c_k", "C_K in expectation", lambda arm, k: ratios[arm, k].expected),
            table("utility", f"Utility {per}", lambda arm, k: points[arm, k].utility, every_k),
            table("gain", f"Utility above {baseline}, {per}", self.gain, every_k),
            table("bytes", f"Bytes {per}", lambda arm, k: points[arm, k].bytes, every_k),
        ]
        if zero is not None:
            row: list[str | Estimate] = ["random", mean_estimate(zero)]
            tables.append(
                Table("random", f"A random team, which is C_K's zero, {per}", ["team", "utility"], [row])
            )
        if study.samples > 1:
            tables.insert(
                1, table("worst_c_k", "C_K in the worst world", lambda arm, k: ratios[arm, k].worst_case)
            )
        if all(row.reference for row in self.rows if row.phase == "adapt"):
            tables.append(
                table("recovery", f"Steps to {RECOVERED:.0%} of the scripted team's utility", self.recovery)
            )
        return tables
