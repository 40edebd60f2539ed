import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from bags.samples import core, messages_of, record_warehouse, write_bag
from commands import HUSHFLEET, bag_messages, hushfleet, settings
from PIL import Image, ImageSequence
from rich.console import Console
from typer.testing import CliRunner

from hushfleet import load_scenario
from hushfleet.bags.reader import read_run
from hushfleet.cli import app
from hushfleet.errors import InputError
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import RunInfo
from hushfleet.report import read_tables, symbols
from hushfleet.report.terminal import Watch


def report(*words):
    return CliRunner().invoke(app, ["report", *map(str, words)], catch_exceptions=False).stdout


def test_a_bag_gives_the_figures_of_its_run_without_torch_or_ros(warehouse, tmp_path):
    script = "import sys; sys.modules.update(torch=None, rclpy=None); from hushfleet.cli import main; main()"
    command = [
        sys.executable,
        "-c",
        script,
        "report",
        warehouse[0],
        "--json",
        "--out",
        tmp_path / "page.html",
    ]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert core(found) == warehouse[1]
    assert (found["complete"], found["report"]) == (True, str(tmp_path / "page.html"))


def test_a_ros_run_is_watched_and_its_bag_gives_its_figures(tmp_path):
    pytest.importorskip("rclpy")
    done = hushfleet(
        "run", "warehouse", "--watch", "--json", "--out", tmp_path, *settings(agents=2, steps=60)
    )
    ran = json.loads(done.stdout)
    assert core(json.loads(report(tmp_path, "--json"))) == core(ran)
    assert "#" * 40 in done.stderr
    assert "goals reached" in done.stderr
    assert bag_messages(tmp_path / "bag", "robot_1/path")


def test_bad_input_exits_2_with_one_line(tmp_path):
    done = hushfleet("report", tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert str(tmp_path) in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--steps", "1:5"], "add --gif"),
        (["--gif", "a.gif", "--steps", "five"], "expected FIRST:END"),
        (["--gif", "a.gif", "--steps", "500:600"], "has steps 0 to 119"),
        (["--out", "a.gif"], "use --gif"),
        (["--out", "."], "is a folder"),
        (["--namespace", "other", "--json"], "under /hushfleet"),
    ],
)
def test_mistaken_options_are_named(warehouse, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        report(warehouse[0], *words)
    assert not list(tmp_path.iterdir())


def test_a_report_replaces_its_own_files_and_no_others(warehouse, tmp_path):
    run = shutil.copytree(warehouse[0], tmp_path / "run")
    everything = (run, "--out", run / "report.html", "--csv", run, "--gif", run / "a.gif", "--steps", ":3")
    report(run)
    assert (run / "report.html").exists()
    report(*everything)
    report(*everything)
    for name in ("steps.csv", "a.gif", "report.html"):
        (run / name).write_text("mine")
        with pytest.raises(InputError, match=f"{name}: exists"):
            report(*everything)
        assert (run / name).read_text() == "mine"


def test_tables_agree_with_the_messages_and_survive_export(warehouse, tmp_path):
    folder, ran = warehouse
    tables, steps = read_tables(folder), bag_messages(folder / "bag", "steps")
    own = tables["robots"].query("robot == 'robot_2'")
    assert own[["x", "y"]].to_numpy().tolist() == [step.scene.positions[4:6] for step in steps]
    assert [int(each, 16) for each in own.blueprint] == [step.blueprints[2] for step in steps]
    assert tables["steps"].utility.sum() == ran["utility"]
    assert (len(tables["broadcasts"]), tables["broadcasts"].bytes.sum()) == (ran["messages"], ran["bytes"])
    assert tables["broadcasts"].says.str.contains(r"cell \(\d+, \d+\) closed since step").any()
    # A robot reports no confusion only while it is where its blueprint has it.
    calm = tables["robots"].query("confusion == 0")
    assert len(calm) > 300
    assert calm.x.equals(calm.planned_x) and calm.y.equals(calm.planned_y)
    report(folder, "--csv", tmp_path, "--parquet", tmp_path)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / f"{name}.parquet"), table, check_dtype=False)
        numbers = table.select_dtypes("number")
        np.testing.assert_allclose(
            pd.read_csv(tmp_path / f"{name}.csv")[numbers.columns], numbers.astype(float), 1e-6
        )


def test_formulas_stay_text_in_spreadsheets(warehouse, tmp_path):
    robots = ["=1+1", "@SUM(A1)", "-2", "a\r=3,x"]
    messages = messages_of(warehouse[0])
    info = RunInfo(1, "name: '+cmd|calc'\nworld: ' =9'\n", robots, 120)
    bag = write_bag(tmp_path / "bag", [messages[0]._replace(data=encode(info)), *messages[1:]])
    report(bag, "--csv", tmp_path, "--parquet", tmp_path)
    rows = {}
    for name in ("run", "robots"):
        with (tmp_path / f"{name}.csv").open(newline="") as file:
            rows[name] = list(csv.DictReader(file))
    assert (rows["run"][0]["name"], rows["run"][0]["world"]) == ("'+cmd|calc", "' =9")
    assert [row["robot"] for row in rows["robots"][:4]] == ["'=1+1", "'@SUM(A1)", "'-2", "a\r=3,x"]
    assert pd.read_parquet(tmp_path / "robots.parquet").robot[:4].tolist() == robots


def test_the_animation_shows_robots_where_they_were_and_who_spoke(warehouse, tmp_path):
    steps = bag_messages(warehouse[0] / "bag", "steps")
    first = next(
        n
        for n in range(3, 120)
        if any(steps[n].sent_bytes) and not any(any(s.sent_bytes) for s in steps[n - 3 : n])
    )
    report(warehouse[0], "--gif", tmp_path / "a.gif", "--steps", f"{first - 1}:{first + 1}")
    with Image.open(tmp_path / "a.gif") as gif_of:
        silent, _, speaking, _ = (frame.convert("RGB") for frame in ImageSequence.Iterator(gif_of))
    cell, speaker = silent.width / 12, int(np.argmax(steps[first].sent_bytes))

    def colour_of(frame, step, robot):
        x, y = step.scene.positions[2 * robot : 2 * robot + 2]
        return frame.getpixel((x * cell, (6 - y) * cell))

    assert [colour_of(silent, steps[first - 1], robot) for robot in range(4)] == [symbols.ROBOT] * 4
    assert colour_of(speaking, steps[first], speaker) == symbols.SPEAKER


def test_the_terminal_shows_the_world_and_keeps_names_as_text(tmp_path):
    record_warehouse(tmp_path, steps=60, protocol="none", name="[red]x[/blue]\x1b[2J")
    run, screen = read_run(tmp_path), io.StringIO()
    with Watch(load_scenario(tmp_path / "scenario.yaml"), Console(file=screen, width=80, height=24)) as watch:
        watch.show_grid(run.grid_at(0))
        for step in run.steps:
            watch.show_step(step)
    lines = screen.getvalue().splitlines()
    cells = [[line.ljust(24)[at : at + 2] for at in range(0, 24, 2)] for line in lines[:6]]
    assert [cells[5 - int(y)][int(x)] for x, y in run.positions[-1]] == [" 0", " 1", " 2", " 3"]
    assert (cells[1][1], cells[2][5]) == ("##", "><")
    assert lines[6].startswith("[red]x[/blue] [2J")
    assert lines[7].startswith(f"{run.utility.sum():.0f} goals reached")


def test_progress_shows_on_a_terminal_and_leaves_the_result_alone(tmp_path):
    ours, theirs = pty.openpty()
    command = [HUSHFLEET, "run", "apples", "--no-ros", "--json", "--out", tmp_path, *settings(steps=20)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    shown = os.read(ours, 65536)
    for end in (ours, theirs):
        os.close(end)
    assert b"step 1 of 20" in shown
    assert json.loads(done.stdout)["steps"] == 20
