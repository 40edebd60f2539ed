"""Without the `learn` extra, robots work, and what needs it says how to install it."""

import subprocess
import sys

import pytest

HIDDEN = ("torch", "matplotlib", "ot", "tensorboardX", "threadpoolctl")


def without_learn(folder, *words):
    code = f"import sys; sys.modules.update(dict.fromkeys({HIDDEN})); from hushfleet.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True, cwd=folder)


@pytest.mark.parametrize("name", ["warehouse", "spread", "turtlebots"])
def test_a_team_runs_and_is_reported(name, tmp_path):
    for words in (["run", name, "--no-ros", "--set=steps=2", "--out=run"], ["report", "run"]):
        done = without_learn(tmp_path, *words)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["train", "spread"],
        ["study", "warehouse"],
        ["run", "taxi", "--no-ros"],
    ],
    ids=["train", "study", "online"],
)
def test_a_command_that_needs_the_extra_says_so_and_leaves_nothing(words, tmp_path):
    done = without_learn(tmp_path, *words, "--out=out")
    assert done.returncode == 1
    assert '".[learn]"' in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
