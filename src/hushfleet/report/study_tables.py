"""A study's tables for readers, for LaTeX and for programs."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from hushfleet.report.text import counted, for_latex
from hushfleet.resilience.intervals import NOT_REACHED, ONE_SAMPLE, UNBOUNDED, Estimate
from hushfleet.studies.results import Results, Table

if TYPE_CHECKING:
    import pandas as pd


class Cell(NamedTuple):
    text: str
    interval: str = ""
    note: str = ""
    is_best: bool = False
    is_significant: bool = False  # a difference whose interval excludes zero

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text, self.interval, self.note and f"({self.note})")))


def worded(table: Table) -> list[list[Cell]]:
    """Each column has the decimals that give its largest value four figures, and at most three."""
    decimals = []
    for column in zip(*table.rows, strict=True):
        values = [abs(cell.value) for cell in column if isinstance(cell, Estimate) and cell.value]
        decimals.append(max(0, 3 - int(math.log10(max([1.0, *filter(math.isfinite, values)])))))
    if table.columns[-1].startswith("K = ") or table.name.startswith("pairs"):  # one quantity throughout
        decimals = [min(decimals)] * len(decimals)
    columns = zip(table.columns, zip(*table.rows, strict=True), decimals, strict=True)
    return [list(row) for row in zip(*(_column(table.name, *each) for each in columns), strict=True)]


def _column(table: str, heading: str, cells: Sequence[str | Estimate], decimals: int) -> list[Cell]:
    is_difference = table == "gain" or heading.startswith("above ")
    values = {cell.value for cell in cells if isinstance(cell, Estimate)}
    ranked = not is_difference and "bytes" not in (table, heading) and len(values) > 1
    best = (
        (min if table == "recovery" else max)(value for value in values if value is not None)
        if ranked
        else None
    )
    return [
        Cell(cell)
        if isinstance(cell, str)
        else _cell(cell, decimals)._replace(
            is_best=ranked and cell.value == best,
            is_significant=is_difference
            and cell.low is not None
            and cell.high is not None
            and cell.low * cell.high > 0,
        )
        for cell in cells
    ]


def _cell(cell: Estimate, decimals: int) -> Cell:
    if cell.note.startswith(NOT_REACHED):
        return Cell(NOT_REACHED, note=cell.note.partition("; ")[2])
    if cell.value is None:
        return Cell("undefined", note=cell.note)
    value, low, high = (None if each is None else f"{each:z.{decimals}f}" for each in cell[:3])
    if low is not None and high is None:
        return Cell(str(value), f"[{low}, ∞)", cell.note)
    return Cell(str(value), f"[{low}, {high}]" if low != high else "", cell.note)


def as_latex(table: Table, seeds: int) -> bytes:
    """A `tabular` for the booktabs package, to be wrapped in the paper's own `table` and caption."""

    def row(cells: list[str]) -> str:
        return "  " + " & ".join(cells) + r" \\"

    def figure(cell: Cell) -> str:
        if cell.text == "undefined":
            return cell.text
        value = (rf"\mathbf{{{cell.text}}}" if cell.is_best else cell.text) + "^{*}" * cell.is_significant
        note = (
            "unbounded" if cell.note == UNBOUNDED else "" if cell.note == ONE_SAMPLE else for_latex(cell.note)
        )
        small = " ".join(filter(None, (cell.interval and f"${cell.interval}$", note and f"({note})")))
        large = cell.text if cell.text == NOT_REACHED else f"${value}$"
        return large + (small and rf" {{\scriptsize {small}}}".replace("∞", r"\infty"))

    lines = [
        f"% {for_latex(table.title)}. Means over {counted(seeds, 'seed')}, with 95% intervals.",
        "% The best mean is bold. A star marks a difference whose interval excludes zero.",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        r"  \toprule",
        row([for_latex(column) for column in table.columns]),
        r"  \midrule",
        *(
            row(
                [
                    for_latex(raw) if isinstance(raw, str) else figure(cell)
                    for raw, cell in zip(*pair, strict=True)
                ]
            )
            for pair in zip(table.rows, worded(table), strict=True)
        ),
        r"  \bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join([*lines, ""]).encode()


def tidy_rows(table: Table) -> list[dict]:
    """One row for each estimate."""
    return [
        {table.columns[0]: arm, "column": column, **cell._asdict()}
        for arm, *cells in table.rows
        for column, cell in zip(table.columns[1:], cells, strict=True)
        if isinstance(cell, Estimate)
    ]


def frames_of(results: Results, tables: list[Table]) -> dict[str, pd.DataFrame]:
    """The tables, and the points of the curves."""
    import pandas as pd

    frames = {table.name: pd.DataFrame(tidy_rows(table)) for table in tables}
    if curves := [pd.DataFrame(curve._asdict()) for curve in results.curves()]:
        frames["curves"] = pd.concat(curves, ignore_index=True)
    return frames
