"""The examples of every page run, in order, in an empty folder. Their lengths are cut, and runs stay in one
process, which `tests/ros` shows to give the same result.

A block whose first line is a comment with a file's name is saved as that file. Other commands than
`hushfleet` need a ROS install, Docker or a peer, and are left out.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import hushfleet

from hushfleet import load_scenario, shipped
from hushfleet.files import parse_yaml
from hushfleet.studies.study import load_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_A_FLEET = re.compile(r"rosbag2_|robot_0/|^hushfleet (robot|station|fleet|doctor|order|area|page)\b")


def shortened(words):
    verb, name = words[:2]
    if verb == "run":
        is_short = any(word.startswith("steps=1") for word in words)
        return [*words, "--no-ros", *[f"--set=steps={1 if name == 'turtlebots' else 20}"] * (not is_short)]
    if verb == "train":
        return [*words, "--set=learning.steps=1", *["--set=episode_steps=10"] * (name == "lone")]
    if verb == "study":
        study = load_study(name)
        keys = ["seeds=1", "steps=20" if study.kind == "runs" else "learning.steps=1"]
        keys += ["settle_steps=1", "adapt_steps=1"] * bool(study.k)
        return [*words, "--workers=1", *(f"--set={key}" for key in keys)]
    return words


def run_commands(text, request):
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("hushfleet ") and not NEEDS_A_FLEET.search(line):
            words = shlex.split(line, comments=True)[1:]
            if words[0] == "plan":
                for name in words[1:3]:
                    shutil.copy(next(request.getfixturevalue("shared_data").rglob(name)), name)
            done = hushfleet(*shortened(words))
            assert done.returncode == 0, f"{line}\n{done.stderr}"


def load_settings(text, name):
    keys = parse_yaml(text, name)
    Path(name).write_text(text if keys.keys() & {"world", "kind"} else f"world: warehouse\n{text}")
    assert (load_study if "kind" in keys else load_scenario)(name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()
    shutil.copy(shipped.locate("maps", "depot"), "my-floor.txt")  # the reader's own maps
    shutil.copy(shipped.locate("maps", "lab"), "office.yaml")
    shutil.copy(shipped.locate("maps", "lab").with_suffix(".png"), ".")
    for language, text in BLOCK.findall(page.read_text()):
        named = re.match(r"# (\S+\.(?:py|yaml))\n", text)
        if language == "python":
            Path(script := named[1] if named else "example.py").write_text(text)
            done = subprocess.run([sys.executable, script], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        elif language == "yaml":
            load_settings(text, named[1] if named else "example.yaml")
        else:
            run_commands(text, request)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
