"""EPIBT and RHCR, run on given starts and goals. Both are programs that you have built."""

import csv
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

STEP_MS = 10
RHCR_TURN = 25  # steps
# EPIBT's lane preferences, by the kind of map that selects them: alternating streets, and its authors' own.
EPIBT_LANES = {"none": None, "streets": "GAME", "own": "RANDOM"}


class Instance(NamedTuple):
    """Cells are numbered row by row."""

    free: np.ndarray  # [rows, columns]
    starts: np.ndarray
    goals: np.ndarray  # [robots, goals], with none twice in a row
    moves: np.ndarray  # likewise: the fewest to each goal from the one before
    steps: int


class Result(NamedTuple):
    goals_per_step: float
    planning_ms: float  # of CPU time, a step


def _run(*words: object, cwd: Path) -> float:
    """A program's CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _lines(path: Path, *lines: object) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def epibt(binary: Path, instance: Instance, planner: str, lanes: str) -> Result:
    """`binary` is bin/main in its checkout, built without rotation. `planner` is `PIBT` or `EPIBT_LNS`."""
    rows, columns = instance.free.shape
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        drawn = map("".join, np.where(instance.free, ".", "@"))
        starts = (f"{robot},{cell // columns},{cell % columns}" for robot, cell in enumerate(instance.starts))
        keys = {
            "map_type": EPIBT_LANES[lanes] or "GAME",
            "graph_guidance_type": "ENABLE" if EPIBT_LANES[lanes] else "DISABLE",
            "planner_type": planner,
            "scheduler_type": "CONST",
            "map_file": _lines(
                folder / "map.txt", "type octile", f"height {rows}", f"width {columns}", "map", *drawn
            ),
            "agents_path": _lines(folder / "agents.csv", "agent id,row,col", *starts),
            "tasks_path": _lines(folder / "tasks.csv", "targets", *instance.goals.T.ravel()),
            "output_path": folder,
        }

        def run(steps: int, step_ms: int) -> float:
            given = keys | {"steps_num": steps, "step_time": step_ms}
            config = _lines(folder / "run.config", *(f"{key} = {value}" for key, value in given.items()))
            return _run(binary, config, cwd=binary.parent.parent)

        start_up, step_ms = run(1, 1), STEP_MS
        # It stops by the clock, so on a busy machine it is given longer, until it has had its CPU time.
        for steps in (instance.steps // 10, *[instance.steps] * 3):
            spent = 1000 * (run(steps, step_ms) - start_up) / steps
            if planner == "PIBT" or spent >= 0.9 * STEP_MS:
                if steps == instance.steps:
                    break
            else:
                step_ms = round(step_ms * STEP_MS / max(spent, 2)) + 1
        with (folder / "0" / "metrics.csv").open() as file:
            return Result(float(dict(csv.reader(file))["throughput"]), spent)


def rhcr(binary: Path, instance: Instance) -> Result | None:
    """PBS with a window of 10 and a period of 5. None if it stops at a jam.

    It takes goals only as the record of a run to resume, and plans through all that it is given. So it is
    resumed every few periods, with the goals that a robot could reach by then.
    """
    robots = np.arange(len(instance.starts))
    at, reached, seconds = instance.starts, np.zeros_like(robots), 0.0
    cells = np.where(instance.free, "e", "@")
    options = "--scenario=KIVA --map=floor.map --output=out --solver=PBS --seed=0 --screen=0"
    words = (binary, *options.split(), "--planning_window=10", "--simulation_window=5", f"-k{len(robots)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "out").mkdir()
        size = ",".join(map(str, cells.shape))
        _lines(folder / "floor.map", size, instance.free.sum(), 0, instance.steps, *map("".join, cells))
        for turn in range(instance.steps // RHCR_TURN):
            tasks = []
            for start, goals, moves, first in zip(at, instance.goals, instance.moves, reached, strict=True):
                more = 1 + np.searchsorted(np.cumsum(moves[first + 1 :]), RHCR_TURN)
                tasks.append(f"{start},0,;" + "".join(f"{goal},-1,;" for goal in goals[first:][: 1 + more]))
            _lines(folder / "out" / "tasks.txt", len(robots), *tasks)
            _lines(folder / "out" / "paths.txt", len(robots), *(f"{start},-1,0;" for start in at))
            if turn == 0:  # the first call stores distance tables, and the second only loads them
                _, start_up = (_run(*words, "--simulation_time=0", cwd=folder) for _ in range(2))
            seconds += _run(*words, f"--simulation_time={RHCR_TURN}", cwd=folder) - start_up
            lines = (folder / "out\\paths.txt").read_text().split()[1:]
            paths = np.array([[int(state.split(",")[0]) for state in line.split(";")[:-1]] for line in lines])
            if paths.shape[1] <= RHCR_TURN:
                return None
            for at in paths.T[1:]:
                reached += instance.goals[robots, reached] == at
    return Result(reached.sum() / instance.steps, 1000 * seconds / instance.steps)
