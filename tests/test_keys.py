"""No key reaches git or an image, and a robot's container does not run beside the authority's."""

import os
import re
import shutil
import subprocess
from pathlib import Path, PurePath

import pytest

ROOT = Path(__file__).parents[1]
KEYS = [
    folder + name
    for folder in ("", "fleet/", "config/", "src/hushfleet/shipped/")
    for name in (
        "fleet.key",
        "keystore/private/ca.key.pem",
        "any_name/private/identity_ca.key.pem",
        "any_name/enclaves/robot_0/key.pem",
    )
]


def reaches_the_builder(name):
    """As Docker reads the file: the last pattern that matches the path, or a folder above it, decides."""
    path, sent = PurePath(name), True
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        pattern = line.removeprefix("!")
        if line and line[0] != "#" and any(part.full_match(pattern) for part in (path, *path.parents[:-1])):
            sent = line != pattern
    return sent


def test_the_image_gets_what_it_copies_and_no_key():
    copies = re.findall(r"^(?:COPY|ADD) (.+) \S+$", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE)
    sources = " ".join(copies).split()
    assert "src" in sources and "." not in sources
    assert all((ROOT / source).exists() and reaches_the_builder(source) for source in sources)
    assert [name for name in (*KEYS, "fleet/mission.yaml", "secret") if reaches_the_builder(name)] == []


def test_git_adds_no_key(tmp_path):
    shutil.copy(ROOT / ".gitignore", tmp_path)
    for name in KEYS:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    listed = subprocess.check_output(
        "git init -q && git add . && git ls-files", shell=True, cwd=tmp_path, env=environment, text=True
    )
    assert listed.split() == [".gitignore"]


@pytest.mark.parametrize(
    ("key", "refused"), [("private/ca.key.pem", True), ("enclaves/robot_0/key.pem", False)]
)
def test_a_container_refuses_to_start_with_the_authoritys_key(key, refused, tmp_path):
    (tmp_path / "keystore" / key).parent.mkdir(parents=True)
    (tmp_path / "keystore" / key).touch()
    done = subprocess.run(
        [ROOT / "docker/entrypoint.sh", "echo", "started"],
        env=os.environ | {"FLEET_MOUNT": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == ((2, "") if refused else (0, "started\n"))


def test_the_docs_make_the_keystore_outside_the_checkout():
    folders = re.findall(r"create_(?:keystore|enclave) (\S+)", (ROOT / "docs/network.md").read_text())
    assert folders and all(folder.startswith("~/") for folder in folders)
