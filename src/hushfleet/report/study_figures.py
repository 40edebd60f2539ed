"""A study's figures, sized for a paper's page."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from hushfleet.report.symbols import hex_of
from hushfleet.report.text import printable
from hushfleet.resilience.intervals import UNBOUNDED, Estimate
from hushfleet.studies.results import Curve, Results, Table
from hushfleet.worlds import colours

WIDTH, NARROW_WIDTH, PANEL_HEIGHT = 7.0, 3.1, 1.9  # inches; the narrow figures are for phones
_COLOURS = (
    colours.BLACK,
    colours.BLUE,
    colours.VERMILION,
    colours.GREEN,
    colours.PURPLE,
    colours.ORANGE,
    colours.SKY,
)
_PHASES = {"train": "Training", "settle": "Before the perturbation", "adapt": "Adapting", "run": "Run"}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ec",
    "lines.markersize": 4,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # names are text
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "hushfleet",  # the same results give the same file
}

Looks = dict[str, dict[str, Any]]  # by arm
Panels = Callable[[list[str], str, str], tuple[Figure, list[Axes]]]  # from their titles and the axes' labels


class Picture(NamedTuple):
    name: str
    title: str
    svg: bytes
    pdf: bytes
    narrow: bytes  # SVG


def pictures(results: Results, tables: list[Table]) -> list[Picture]:
    # Arms differ in marker and dash too, for grey print and colour-blind eyes.
    kinds = zip(results.study.arms, _colours(), cycle("os^DvP<X>p"), cycle(["-", "--", "-.", ":"]))
    looks = {arm: {"color": ink, "marker": mark, "linestyle": dash} for arm, ink, mark, dash in kinds}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        both = (_figures(results, tables, looks, width) for width in (WIDTH, NARROW_WIDTH))
        return [
            Picture(name, title, _saved(wide, "svg"), _saved(wide, "pdf"), _saved(narrow, "svg"))
            for (name, title, wide), (_, _, narrow) in zip(*both, strict=True)
        ]


def _colours() -> Iterator[str]:
    """No two are the same. After the set that suits colour-blind eyes come hues a golden angle apart."""
    yield from map(hex_of, _COLOURS)
    for number in count():
        yield to_hex(tuple(hsv_to_rgb(((0.76 + 0.381966 * number) % 1, 0.8, (0.55, 0.75, 0.4)[number % 3]))))


def _figures(
    results: Results, tables: list[Table], looks: Looks, width: float
) -> Iterator[tuple[str, str, Figure]]:
    panels = partial(_panels, width, looks)
    utility = f"utility per {results.study.per_steps:,} steps"
    if ratios := [table for table in tables if table.name.endswith("c_k")]:
        yield "c_k", "Resilience against K", _resilience(ratios, results.study.k, looks, panels)
    if curves := results.curves():
        title = "Utility over the run" if results.study.kind == "runs" else "Learning curves"
        yield "curves", title, _curves(curves, utility, looks, panels)
    yield "utility_bytes", "Utility against bytes", _costs(results, utility, looks, panels)


def _panels(
    width: float, looks: Looks, titles: list[str], x_label: str, y_label: str
) -> tuple[Figure, list[Axes]]:
    columns = 1 if width < WIDTH else 2 if len(titles) == 4 else min(len(titles), 3)
    rows = -(-len(titles) // columns)
    across = min(len(looks), max(1, int(16 * width) // (8 + max(map(len, looks)))))
    size = (width, PANEL_HEIGHT * rows + 0.75 + 0.15 * -(-len(looks) // across))
    figure, panels = Figure(size, layout="constrained"), list[Axes]()
    handles = [Line2D([], [], **look) for look in looks.values()]
    legend = figure.legend(
        handles, ["arm"] * len(looks), loc="outside upper center", ncols=across, frameon=False
    )
    for label, arm in zip(legend.get_texts(), looks, strict=True):
        label.set_text(printable(arm)[:60])  # set afterwards, since a legend drops a name like `_a`
    for index, title in enumerate(titles):
        panel = figure.add_subplot(rows, columns, index + 1, sharey=panels[0] if panels else None)
        panel.set(title=title, xlabel=x_label, ylabel="" if index % columns else y_label)
        panel.tick_params(labelleft=not index % columns)
        panels.append(panel)
    return figure, panels


def _errors(estimate: Estimate) -> list[list[float]] | None:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    return [[max(0.0, estimate.value - estimate.low)], [max(0.0, estimate.high - estimate.value)]]


def _mark(panel: Axes, x: Estimate, y: Estimate, look: dict[str, Any]) -> None:
    if x.value is not None and y.value is not None:
        panel.errorbar(
            x.value, y.value, _errors(y), _errors(x), look["marker"], color=look["color"], capsize=2
        )
        if y.note == UNBOUNDED:  # a point with no bar would look exact
            panel.axvline(x.value, color=look["color"], linestyle=":")


def _k_title(k: float) -> str:
    return f"K = {k:g}" if k else "unperturbed"


def _resilience(tables: list[Table], ks: list[float], looks: Looks, make: Panels) -> Figure:
    figure, panels = make([table.title for table in tables], "K", "share of utility kept")
    for panel, table in zip(panels, tables, strict=True):
        panel.axhline(1, color="grey", linewidth=0.6)
        panel.set_xticks(range(len(ks)), [f"{k:g}" for k in ks])
        panel.set_xlim(-0.5, len(ks) - 0.5)
        panel.grid(False, axis="x")
        for index, (arm, *cells) in enumerate(table.rows):
            aside = 0.6 * ((index + 0.5) / len(table.rows) - 0.5)  # so that intervals do not hide each other
            for place, cell in enumerate(cells):
                if isinstance(cell, Estimate):
                    _mark(panel, Estimate(place + aside), cell, looks[str(arm)])
    return figure


def _curves(curves: list[Curve], utility: str, looks: Looks, make: Panels) -> Figure:
    order = list(_PHASES)
    stages = sorted({(each.phase, each.k) for each in curves}, key=lambda it: (order.index(it[0]), it[1]))
    titles = [_PHASES[phase] + (f", {_k_title(k)}" if k or phase == "adapt" else "") for phase, k in stages]
    figure, panels = make(titles, "steps", utility)
    for curve in curves:
        panel = panels[stages.index((curve.phase, curve.k))]
        look = looks.get(curve.arm, {"color": "grey"})  # all arms share a resilience study's first training
        panel.fill_between(curve.steps, curve.low, curve.high, color=look["color"], alpha=0.13, linewidth=0)
        panel.plot(curve.steps, curve.mean, markevery=max(1, len(curve.steps) // 5), **look)
        panel.xaxis.set(major_locator=MaxNLocator(4), major_formatter=EngFormatter(sep=""))
    return figure


def _costs(results: Results, utility: str, looks: Looks, make: Panels) -> Figure:
    study, points = results.study, results.points()
    ks = [0.0, *study.k]
    titles = [_k_title(k) if study.k else "" for k in ks]
    figure, panels = make(titles, f"bytes per {study.per_steps:,} steps", utility)
    for point in points:
        _mark(panels[ks.index(point.k)], point.bytes, point.utility, looks[point.arm])
    # Logarithmic, since arms differ by orders of magnitude, but with room for silence at zero.
    spent = [point.bytes.value for point in points if point.bytes.value] or [1.0]
    lowest, highest = (math.floor(math.log10(each)) for each in (min(spent), max(spent)))
    for panel in panels:
        panel.set_xscale("symlog", linthresh=10.0**lowest)
        panel.set_xticks(
            [0, *(10.0**power for power in range(lowest, highest + 2, 1 + (highest - lowest) // 3))]
        )
        panel.minorticks_off()
        panel.set_xlim(-0.4 * 10.0**lowest, 1.2 * 10.0 ** (highest + 1))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def _saved(figure: Figure, kind: str) -> bytes:
    figure.savefig(
        file := io.BytesIO(), format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None}
    )
    return file.getvalue()
