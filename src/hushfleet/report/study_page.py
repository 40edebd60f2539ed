"""The page of a study, and the same figures and tables as files for a paper."""

import base64
from urllib.parse import quote

from hushfleet.report.pages import render_page
from hushfleet.report.study_figures import pictures
from hushfleet.report.study_tables import as_latex, frames_of, worded
from hushfleet.report.tables import as_csv
from hushfleet.report.text import counted
from hushfleet.studies.results import Results, Table


def study_page(results: Results, tables: list[Table], folder: str) -> tuple[bytes, dict[str, bytes]]:
    """The page, and by name the files that it says are in `folder`."""
    study, seeds, drawn = results.study, len(results.seeds), pictures(results, tables)
    tables = tables + results.comparisons()
    files = {f"{name}.csv": as_csv(frame) for name, frame in frames_of(results, tables).items()}
    files |= {f"{table.name}.tex": as_latex(table, seeds) for table in tables}
    for picture in drawn:
        files |= {f"{picture.name}.svg": picture.svg, f"{picture.name}.pdf": picture.pdf}
    facts = [f"{study.kind} study", f"scenario {study.scenario}", counted(len(study.arms), "arm")]
    facts.append(counted(seeds, "seed"))
    if study.k:
        facts.append(f"{counted(study.samples, 'perturbed world')} for each seed and K")
    page = render_page(
        "study.html",
        title=study.name or "study",
        facts=facts,
        study=study,
        seeds=seeds,
        tables=[(table, [(arm, cells) for arm, *cells in worded(table)]) for table in tables],
        pictures=[
            (each, *(base64.b64encode(svg).decode() for svg in (each.svg, each.narrow))) for each in drawn
        ],
        folder=quote(folder),
    )
    return page, files
