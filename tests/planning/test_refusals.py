import json
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from hushfleet.cli.plan import plan
from hushfleet.errors import InputError
from hushfleet.maps import load_map
from hushfleet.planning import Problem, assign, read_movingai, solve, validate

MAP = "type octile\nheight 3\nwidth 5\nmap\n...@.\n.@.@.\n...@.\n"


def scenario(*robots, header="yard.map\t5\t3"):
    return "version 1\n" + "".join(
        f"0\t{header}\t" + "\t".join(map(str, ends)) + "\t2.5\n" for ends in robots
    )


def files(folder, text):
    (folder / "yard.map").write_text(MAP)
    (folder / "yard.scen").write_bytes(text.encode())
    return folder / "yard.map", folder / "yard.scen"


CLEAN = scenario((0, 0, 2, 1), (2, 0, 0, 1))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\n", "\t\n\n").upper(),
        CLEAN.replace("yard.map", r"my maps\yard.map").removeprefix("version 1").rstrip(),
    ],
)
def test_a_scenario_reads_alike_however_it_was_saved(tmp_path, text):
    problem = read_movingai(*files(tmp_path, text))
    assert problem.roadmap.places(problem.starts) == [[0, 0], [2, 0]]
    assert [problem.roadmap.places(goals) for goals in problem.goals] == [[[2, 1]], [[0, 1]]]


@pytest.mark.parametrize(
    ("text", "agents", "cause"),
    [
        (scenario((1, 1, 0, 0)), 1, r"robot 0's start \(1, 1\) is on a wall"),
        (scenario((0, 0, 0, 1), (0, 4, 0, 0)), 2, r"robot 1's start \(0, 4\) is off the map"),
        (scenario((0, 0, -1, 0)), 1, r"goal \(-1, 0\) is off the map"),
        (scenario((0, 0, 2, 0), (0, 0, 2, 2)), 2, r"robots 0 and 1 share the start \(0, 0\)"),
        (scenario((0, 0, 2, 0), (0, 1, 2, 0)), 2, r"robots 0 and 1 share the goal \(2, 0\)"),
        (scenario((0, 0, 4, 0)), 1, r"goal \(4, 0\) is unreachable"),
        (CLEAN, 3, "asked for 3 agents but the file holds 2"),
        (CLEAN, 0, "asked for 0 agents"),
        (scenario((0, 0, 2, 0), header="shed.map\t5\t3"), 1, "for another map, shed.map"),
        (scenario((0, 0, 2, 0), header="yard.map\t3\t5"), 1, "for another map"),
        (CLEAN[:-6], 1, "line 3: truncated"),
        ("version 1\n", 1, "holds no agents"),
    ],
)
def test_a_bad_scenario_is_refused_by_name(tmp_path, text, agents, cause):
    with pytest.raises(InputError, match=f"yard.scen.*{cause}"):
        solve(read_movingai(*files(tmp_path, text), agents=agents))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda row: Problem(row, [0, 1], [2]), "2 starts but 1 goals"),
        (lambda row: Problem(row, [], []), "0 robots"),
        (lambda row: Problem(row, [-1], [2]), "off the map"),
        (lambda row: Problem(row, [(0, 0)], [(2, 0)]), "from_places"),
        (lambda row: Problem(row, [0, 1], [1, 2], names=["a", "a"]), "name of its own"),
        (lambda row: Problem(row.closing([0]), [0], [2]), "is closed"),
        (lambda row: Problem.from_places(row, {"a": (0, 0)}, {"b": (1, 0)}), "the same robots"),
        (lambda row: Problem.from_places(row, [(0.5, 0)], [(1, 0)]), "two whole numbers"),
        (lambda row: solve(Problem(row.closing([1]), [0], [2])), "unreachable"),
        (lambda row: solve(Problem(row, [0], [[2, 0] * 20_000])), "limit of 60,000 steps"),
        (lambda row: solve(Problem(row, [0], [2]), "astar"), "use auto or cbs"),
        (lambda row: solve(Problem(row, [0], [2]), budget=-1), "budget is -1"),
        (lambda row: solve(Problem(row, [0], [2]), horizon=0), "horizon is 0"),
        (lambda row: solve(Problem(row, [0], [2]), "cbs", horizon=5), "only the auto solver"),
        (lambda row: assign([[0.5]]), "whole numbers"),
        (lambda row: assign([[2**50]]), "within"),
    ],
)
def test_bad_arguments_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call(load_map("..."))


def beside_a_busy_hall(pocket, starts, goals):
    rows = [row.ljust(12, "#") for row in pocket] + ["#" * 12] + ["." * 12] * 8
    roadmap, rng = load_map("\n".join(rows)), np.random.default_rng(0)
    others = (len(roadmap) - 1 - rng.permutation(96)[:20] for _ in range(2))
    return Problem(roadmap, [*starts, *next(others)], [*goals, *next(others)])


@pytest.mark.parametrize("solver", ["auto", "cbs"])
@pytest.mark.parametrize(
    "problem",
    [
        Problem(load_map(".."), [0, 1], [1, 0]),
        Problem(load_map("." * 9), [0, 8], [8, 0]),
        Problem(load_map("." * 3000), range(0, 120, 10), range(2900, 2780, -10)),
        Problem(load_map(nx.cycle_graph(range(100, 300), nx.DiGraph)), range(12), [1, 0, *range(2, 12)]),
        beside_a_busy_hall(["...", "#.#"], [0, 1, 2], [2, 1, 0]),
    ],
)
def test_impossible_problems_are_called_unsolvable(problem, solver):
    blueprint = solve(problem, solver)
    assert (blueprint.status, blueprint.sum_of_costs, blueprint.paths) == ("unsolvable", None, [])


@pytest.mark.parametrize("options", [{"solver": "cbs"}, {}, {"budget": 0}, {"budget": 0, "following": False}])
def test_a_start_may_equal_its_goal(options):
    roadmap = load_map("...\n#.#")
    assert solve(Problem(roadmap, [0, 3], [0, 3]), **options).paths == [[[0, 0]], [[1, 1]]]
    in_the_way = Problem(roadmap, [0, 1], [2, 1])
    assert validate(in_the_way, solve(in_the_way, **options)) == []


def test_the_command_prints_the_blueprint(tmp_path):
    app, paths = typer.Typer(), files(tmp_path, CLEAN)
    app.command()(plan)
    blueprint = solve(read_movingai(*paths), "cbs", following=False)
    arguments = [*map(str, paths), "--agents", "2", "--solver", "cbs", "--no-following"]
    printed = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    assert printed == blueprint.as_json()
    assert (printed["status"], printed["paths"][1][0], printed["paths"][1][-1]) == ("optimal", [2, 0], [0, 1])
    assert blueprint.sha256 in CliRunner().invoke(app, arguments).stdout


LONG_SOLVE = """
import os, signal, threading
from hushfleet.maps import load_map
from hushfleet.planning import Problem, solve, warm_up
signal.signal(signal.SIGINT, signal.default_int_handler)
warm_up()
problem = Problem(load_map(("." * 40 + "\\n") * 40), range(600), range(1599, 999, -1))
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
solve(problem, {solver!r}, budget=10**12)
"""


@pytest.mark.parametrize("solver", ["auto", "cbs"])
def test_ctrl_c_interrupts_a_long_solve(solver):
    ended = subprocess.run(
        [sys.executable, "-c", LONG_SOLVE.format(solver=solver)], capture_output=True, text=True
    )
    assert ended.returncode == -signal.SIGINT
    assert "KeyboardInterrupt" in ended.stderr
