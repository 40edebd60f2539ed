"""`hushfleet report`"""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hushfleet.cli.options import AsJson, show
from hushfleet.config.extras import require_learn
from hushfleet.errors import InputError
from hushfleet.report.output import claim_file, write_file, write_folder
from hushfleet.report.text import printable

PAGE = "report.html"


def report(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="A run, a study, or the bags of one run.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"The page. [default: {PAGE} in PATH]")
    ] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an animation.")] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="FIRST:END", help="The part to animate. [default: all]")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the tables as CSV.")] = None,
    parquet: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the tables as Parquet.")] = None,
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which fleet, if the bags hold several.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make one offline page of a run or a study. With another output and no --out, make only that."""
    from hushfleet.studies.results import is_study

    stretch = _stretch(steps, gif)
    if out and out.suffix.lower() in (".gif", ".csv", ".parquet"):
        raise InputError(f"--out {out}: this names the HTML page; use --{out.suffix[1:].lower()}")
    if gif and out and gif.resolve() == out.resolve():
        raise InputError(f"{gif}: is given to both --out and --gif; give each its own file")
    if not (out or gif or csv or parquet or as_json):
        out = (paths[0] if paths[0].is_dir() else paths[0].parent) / PAGE
    for path, option in ((out, "--out"), (gif, "--gif")):
        if path:
            claim_file(path, option)

    if is_study(paths[0]):
        if gif or namespace or len(paths) > 1:
            raise InputError(f"{paths[0]}: is a study; give it alone, and without --gif or --namespace")
        figures = _report_study(paths[0], out, csv, parquet)
    else:
        figures = _report_run(paths, namespace, out, csv, parquet, gif, stretch)
    if not as_json:
        figures = {name: value for name, value in figures.items() if not isinstance(value, list | dict)}
    written = {"report": out, "gif": gif, "csv": csv, "parquet": parquet}
    show(figures | {name: str(path.resolve()) for name, path in written.items() if path}, as_json)


def _report_run(
    paths: list[Path],
    namespace: str | None,
    out: Path | None,
    csv: Path | None,
    parquet: Path | None,
    gif: Path | None,
    stretch: tuple[int, int | None],
) -> dict[str, Any]:
    from hushfleet.bags.reader import read_run
    from hushfleet.report.gif import gif_of
    from hushfleet.report.run_page import run_page

    run = read_run(*paths, namespace=namespace)
    for note in run.notes:
        print(f"hushfleet: {printable(note)}", file=sys.stderr)
    if gif:
        write_file(gif, gif_of(run, *stretch), "--gif")
    if csv or parquet:
        from hushfleet.report.tables import tables_of

        _export(tables_of(run), csv, parquet)
    if out:
        write_file(out, run_page(run), "--out")
    return run.figures()


def _report_study(folder: Path, out: Path | None, csv: Path | None, parquet: Path | None) -> dict[str, Any]:
    from hushfleet.report.study_tables import frames_of, tidy_rows
    from hushfleet.studies.results import read_results

    results = read_results(folder)
    tables, seeds = results.tables(), len(results.seeds)
    figures = {
        "seeds": seeds,
        "complete": seeds >= results.study.seeds,
        "tables": {table.name: tidy_rows(table) for table in tables},
    }
    if csv or parquet:
        _export(frames_of(results, tables), csv, parquet)
    if out:
        require_learn("a study's page", "matplotlib")
        from hushfleet.report.study_page import study_page

        beside = out.with_name(f"{out.stem}-files")
        page, files = study_page(results, tables, beside.name)
        write_folder(beside, files, "--out")
        write_file(out, page, "--out")
        figures["files"] = str(beside.resolve())
    return figures


def _stretch(steps: str | None, gif: Path | None) -> tuple[int, int | None]:
    if steps is not None and not gif:
        raise InputError("--steps: this picks the part to animate; add --gif FILE")
    if not (match := re.fullmatch(r"(\d{0,10}):(\d{0,10})", (steps or ":").strip())):
        raise InputError(f"--steps {steps}: expected FIRST:END, such as 100:160")
    return int(match[1] or 0), int(match[2]) if match[2] else None


def _export(tables: dict[str, Any], csv: Path | None, parquet: Path | None) -> None:
    from hushfleet.report.tables import as_csv, as_parquet

    for folder, kind, encode in ((csv, "csv", as_csv), (parquet, "parquet", as_parquet)):
        if folder:
            write_folder(
                folder, {f"{name}.{kind}": encode(table) for name, table in tables.items()}, f"--{kind}"
            )
