"""`hushfleet study`"""

import time
from pathlib import Path
from typing import Annotated

import typer

from hushfleet.cli.options import Assignments
from hushfleet.config.extras import STUDIES, TRAINING, require_learn


def study(
    name: Annotated[str, typer.Argument(metavar="STUDY", help="A YAML file, or a shipped name like taxi.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, or this study's, to go on with it.")
    ],
    assignments: Assignments = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Local processes. [default: one a core]")] = None,
) -> None:
    """Compare arms over seeds and perturbations, and print the tables."""
    require_learn("a study", *STUDIES)
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from hushfleet.config.loading import parse_assignments
    from hushfleet.studies.study import load_study

    chosen = load_study(name, parse_assignments(assignments or []))
    if chosen.kind != "runs":
        require_learn("a study that trains", *TRAINING)

    from hushfleet.report.study_tables import worded
    from hushfleet.studies.running import run_study

    log, started, before = Console(stderr=True, highlight=False), time.monotonic(), []

    def on_progress(done: int, total: int) -> None:
        before.append(done)
        left = (
            (time.monotonic() - started) / (done - before[0]) * (total - done) if done > before[0] else None
        )
        log.print(f"{done} of {total} jobs done" + (f"; about {left / 60:.1f} min left" if left else ""))

    results = run_study(chosen, out, ray, workers, on_progress)
    console = Console(width=None if Console().is_terminal else 200)
    for table in results.tables():
        shown = Table(title=Text(table.title), title_justify="left")
        for column in table.columns:
            shown.add_column(Text(column))
        for row in worded(table):
            shown.add_row(*(Text(str(cell)) for cell in row))
        console.print(shown)
    log.print(
        Text(
            f"Means over {len(results.seeds)} seeds, with 95% intervals. For figures: hushfleet report {out}"
        )
    )
