"""A study's tables for readers, for LaTeX and for programs."""

import math
from typing import TYPE_CHECKING, NamedTuple

from hushfleet.report.text import counted, for_latex
from hushfleet.resilience.intervals import UNBOUNDED, Estimate
from hushfleet.studies.results import Results, Table

if TYPE_CHECKING:
    import pandas as pd


class Cell(NamedTuple):
    text: str
    interval: str = ""
    note: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text, self.interval, self.note and f"({self.note})")))


def worded(table: Table) -> list[list[Cell]]:
    """Each column has the decimals that give its largest value four figures, and at most three."""
    decimals = []
    for column in zip(*table.rows, strict=True):
        values = [abs(cell.value) for cell in column if isinstance(cell, Estimate) and cell.value]
        decimals.append(max(0, 3 - int(math.log10(max([1.0, *filter(math.isfinite, values)])))))
    if table.columns[-1].startswith("K = "):  # one quantity throughout
        decimals = [min(decimals)] * len(decimals)
    return [[_cell(*each) for each in zip(row, decimals, strict=True)] for row in table.rows]


def _cell(cell: str | Estimate, decimals: int) -> Cell:
    if isinstance(cell, str):
        return Cell(cell)
    if cell.value is None:
        return Cell("undefined", note=cell.note)
    value, low, high = (None if each is None else f"{each:z.{decimals}f}" for each in cell[:3])
    if low is not None and high is None:
        return Cell(str(value), f"[{low}, ∞)")
    return Cell(str(value), f"[{low}, {high}]" if low != high else "", cell.note)


def as_latex(table: Table, seeds: int) -> bytes:
    """A `tabular` for the booktabs package, to be wrapped in the paper's own `table` and caption."""

    def row(cells: list[str]) -> str:
        return "  " + " & ".join(cells) + r" \\"

    def figure(cell: Cell) -> str:
        if cell.text == "undefined":
            return cell.text
        interval = "(unbounded)" if cell.note == UNBOUNDED else cell.interval and f"${cell.interval}$"
        return f"${cell.text}$" + (interval and rf" {{\scriptsize {interval}}}".replace("∞", r"\infty"))

    lines = [
        f"% {for_latex(table.title)}. Means over {counted(seeds, 'seed')}, with 95% intervals.",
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
