"""The colcon workspace, and the launch file under the real `ros2 launch` where that is installed."""

import json
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from hushfleet import load_scenario, run
from hushfleet_ros.interfaces import WHEEL_SETTINGS, wheel_build_environment

SOURCE = Path(__file__).parents[2] / "src"


def test_colcon_builds_the_workspace_and_its_entry_points_run(tmp_path):
    environment = wheel_build_environment() if find_spec("ros_wheels_bootstrapper") else None

    def shell(command):
        return subprocess.run(
            ["bash", "-c", command], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    options = shlex.join(["--cmake-args", *WHEEL_SETTINGS]) if environment else ""
    # With the wheels, nodes load their own build of every message, so here one message does.
    left_out = shutil.ignore_patterns("[!F]*.msg", "*.srv", "*.action") if environment else None
    messages = shutil.copytree(SOURCE / "hushfleet_msgs", tmp_path / "messages", ignore=left_out)
    built = shell(f"colcon build --base-paths '{messages}' '{SOURCE}/hushfleet_ros' {options}")
    assert built.returncode == 0, built.stdout + built.stderr
    install = tmp_path / "install"
    assert (install / "hushfleet_ros/share/hushfleet_ros/launch/sim.launch.py").is_file()
    found = shell(
        f"source install/setup.bash && '{sys.executable}' -c 'import hushfleet_msgs.msg as m; print(m)'"
    )
    assert str(install) in found.stdout
    refused = shell("source install/setup.bash && install/hushfleet_ros/lib/hushfleet_ros/agent")
    assert refused.returncode == 2
    assert "set the `scenario` parameter" in refused.stderr


@pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2")), reason="needs launch_ros and ros2"
)
def test_ros2_launch_gives_the_in_process_trace(tmp_path):
    arguments = ["scenario:=spread", "record:=true", "set:=steps=50", f"out:={tmp_path / 'launched'}"]
    subprocess.run(["ros2", "launch", "hushfleet_ros", "sim.launch.py", *arguments], check=True, timeout=240)
    launched = json.loads((tmp_path / "launched" / "summary.json").read_text())
    here = run(load_scenario("spread", {"steps": 50}), tmp_path / "here")
    assert launched["trace_sha256"] == here["trace_sha256"]
