"""`hushfleet report`"""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hushfleet.cli.options import AsJson, show
from hushfleet.errors import InputError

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
    from hushfleet.report.output import claim_file, write_file
    from hushfleet.report.text import printable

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

    from hushfleet.bags.reader import read_run

    run = read_run(*paths, namespace=namespace)
    figures = run.figures()
    for note in run.notes:
        print(f"hushfleet: {printable(note)}", file=sys.stderr)
    if gif:
        from hushfleet.report.film import film

        write_file(gif, film(run, *stretch), "--gif")
    if csv or parquet:
        from hushfleet.report.tables import tables_of

        _export(tables_of(run), csv, parquet)
    if out:
        from hushfleet.report.run_page import run_page

        write_file(out, run_page(run), "--out")
    if not as_json:
        del figures["notes"]
    written = {"report": out, "gif": gif, "csv": csv, "parquet": parquet}
    show(figures | {name: str(path.resolve()) for name, path in written.items() if path}, as_json)


def _stretch(steps: str | None, gif: Path | None) -> tuple[int, int | None]:
    if steps is not None and not gif:
        raise InputError("--steps: this picks the part to animate; add --gif FILE")
    if not (match := re.fullmatch(r"(\d{0,10}):(\d{0,10})", (steps or ":").strip())):
        raise InputError(f"--steps {steps}: expected FIRST:END, such as 100:160")
    return int(match[1] or 0), int(match[2]) if match[2] else None


def _export(tables: dict[str, Any], csv: Path | None, parquet: Path | None) -> None:
    from hushfleet.report.output import write_folder
    from hushfleet.report.tables import as_csv, as_parquet

    for folder, kind, encode in ((csv, "csv", as_csv), (parquet, "parquet", as_parquet)):
        if folder:
            write_folder(
                folder, {f"{name}.{kind}": encode(table) for name, table in tables.items()}, f"--{kind}"
            )
