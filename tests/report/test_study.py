import csv
import json
from xml.etree import ElementTree

import pandas as pd
import pytest
from report.studies import UTILITY, made_up_study
from typer.testing import CliRunner

from hushfleet.cli import app
from hushfleet.errors import InputError
from hushfleet.studies.results import RESULTS, Row, write_rows


def report(*words):
    done = CliRunner().invoke(app, ["report", *map(str, words), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def test_a_study_gives_its_tables_in_every_form(tmp_path):
    study = made_up_study(tmp_path / "study", {"none": 0.5, "full": 0.875})
    found = report(study, "--out", tmp_path / "paper.html", "--parquet", tmp_path / "frames")
    files, expected = tmp_path / "paper-files", [0.5, 0.5, 0.875, 0.875]
    assert (found["seeds"], found["complete"]) == (4, True)
    assert [row["value"] for row in found["tables"]["c_k"]] == expected
    assert pd.read_csv(files / "c_k.csv").value.tolist() == expected
    assert pd.read_parquet(tmp_path / "frames" / "c_k.parquet").value.tolist() == expected
    assert set(pd.read_csv(files / "curves.csv").query("arm == 'none' and k == 50")["mean"]) == {UTILITY / 2}
    assert r"  full & $\mathbf{0.875}$ & $\mathbf{0.875}$" in (files / "c_k.tex").read_text()
    assert "<b>0.875</b>" in (tmp_path / "paper.html").read_text(encoding="utf-8")
    for name in ("c_k", "curves", "utility_bytes"):
        assert ElementTree.parse(files / f"{name}.svg").getroot().tag.endswith("svg")
        assert b"/Type3" not in (files / f"{name}.pdf").read_bytes()


def test_latex_gives_the_interval_of_seeds_that_differ(tmp_path):
    study = made_up_study(tmp_path, {"none": 0.5, "full": 0.875}, noise=5.0)
    row = report(study, "--out", study / "report.html")["tables"]["c_k"][0]
    cell = r"${value:.3f}$ {{\scriptsize $[{low:.3f}, {high:.3f}]$}}".format(**row)
    assert cell in (study / "report-files" / "c_k.tex").read_text()


def test_an_interval_without_bounds_says_so_in_every_form(tmp_path):
    study = made_up_study(tmp_path, {"none": 1.0}, seeds=2, planned=2, ks=(50,))
    utilities = {(0, 0): 10, (0, 50): 9, (1, 0): 30, (1, 50): 10}
    rows = [Row("none", seed, "adapt", k, 0, 100, each, 0, 10.0) for (seed, k), each in utilities.items()]
    write_rows(study / RESULTS, rows)
    tables = report(study, "--out", study / "report.html")["tables"]
    assert [tables["c_k"][0][key] for key in ("value", "low", "high")] == [19 / 40, None, None]
    assert [tables["recovery"][0][key] for key in ("value", "low", "high")] == [100, 100, None]
    page = (study / "report.html").read_text(encoding="utf-8")
    assert "<b>0.475</b><small>unbounded interval" in page and "[100.0, ∞)" in page
    assert r"$0.475$ {\scriptsize (unbounded)}" in (study / "report-files" / "c_k.tex").read_text()
    assert r"$[100.0, \infty)$" in (study / "report-files" / "recovery.tex").read_text()


def test_names_stay_text_and_an_unfinished_study_says_so(tmp_path):
    names = ["=cmd|calc", r"_50% & $\input{x}$ ~^#", "[1]<b>--></b>"]
    study = made_up_study(tmp_path, dict.fromkeys(names, 1.0), seeds=1, ks=())
    assert not report(study, "--out", study / "report.html")["complete"]
    files, page = study / "report-files", (study / "report.html").read_text(encoding="utf-8")
    with (files / "utility.csv").open(newline="") as file:
        assert list(dict.fromkeys(row["arm"] for row in csv.DictReader(file))) == ["'=cmd|calc", *names[1:]]
    latex = (files / "utility.tex").read_text()
    assert (
        r"  \_50\% \& \$\textbackslash{}input\{x\}\$ \textasciitilde{}\textasciicircum{}\# & $120.0$ &"
        in latex
    )
    assert r"  {[}1{]}\textless{}b\textgreater{}" in latex
    assert "[1]&lt;b&gt;--&gt;&lt;/b&gt;" in page
    assert "the results of 1 of its 4 seeds" in page
    figure = (files / "utility_bytes.svg").read_text(encoding="utf-8")
    assert r"_50% &amp; $\input{x}$" in figure
    assert not [each for each in ElementTree.fromstring(figure).iter() if each.tag.endswith("}b")]


def test_a_study_has_no_animation(tmp_path):
    with pytest.raises(InputError, match="is a study"):
        report(made_up_study(tmp_path, {"none": 1.0}), "--gif", tmp_path / "a.gif")
