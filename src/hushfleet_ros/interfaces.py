"""Making sure that ROS and `hushfleet_msgs` can be imported.

A colcon workspace builds the messages itself. With the ROS wheels from PyPI they are compiled here, once,
into the user's cache folder, which keeps Hushfleet's own wheel pure Python.
The wheels lack `tf2_msgs`, so its one message is compiled here too.
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from hushfleet.errors import RunError
from hushfleet.messages.cdr import DEFINITIONS

TF_MESSAGE = "geometry_msgs/TransformStamped[] transforms\n"
WHEEL_SETTINGS = (f"-DPython3_EXECUTABLE={sys.executable}", "-DBUILD_TESTING=OFF", "-DJOIN_SOURCES=ON")


def wheel_build_environment() -> dict[str, str]:
    """The variables under which CMake finds the ROS wheels and this Python."""
    return os.environ | {
        "AMENT_PREFIX_PATH": sys.prefix,
        "CMAKE_PREFIX_PATH": sys.prefix,
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", os.defpath),
    }


@cache
def ensure_interfaces() -> None:
    """Call this before importing `hushfleet_msgs`."""
    if find_spec("rclpy") is None:
        raise RunError(
            "ROS 2 is not installed. Source a ROS 2 workspace, install Hushfleet's `ros` extra"
            " (Linux x86_64), or pass --no-ros"
        )
    if find_spec("ros_wheels_bootstrapper") is None:
        if find_spec("hushfleet_msgs") is None or find_spec("hushfleet_msgs.msg") is None:
            raise RunError("hushfleet_msgs is not built. Run `colcon build`, then source install/setup.bash")
        return
    _load(cached_prefix(), lambda scratch: DEFINITIONS)
    if find_spec("tf2_msgs") is None:
        _load(_prefix("tf", TF_MESSAGE.encode()), _write_tf_package)


def _load(prefix: Path, source: Callable[[Path], Path]) -> None:
    """`source` gives the package's folder, and may write it under the folder that it is handed."""
    if not prefix.exists():
        from filelock import FileLock

        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not prefix.exists():
                _build(prefix, source)
    # ROS opens type support by its bare name, which finds a library that is already loaded.
    for library in sorted(prefix.glob("lib/*.so")):
        ctypes.CDLL(library)
    sys.path.insert(0, str(next(prefix.glob("lib/python*/*-packages"))))


def cached_prefix() -> Path:
    """Where `hushfleet_msgs` is installed."""
    paths = sorted(DEFINITIONS.rglob("*.*"))
    return _prefix("messages", b"".join(path.name.encode() + path.read_bytes() for path in paths))


def _prefix(name: str, definitions: bytes) -> Path:
    """A build holds only for this Python and its ROS wheels."""
    digest = hashlib.sha256(f"{sys.prefix} {sys.version} {version('ros-rclpy')}".encode() + definitions)
    return user_cache_path("hushfleet") / f"{name}-{digest.hexdigest()[:16]}"


def _write_tf_package(scratch: Path) -> Path:
    """It is built as `hushfleet_msgs` is, under another name and with another dependency."""
    package = scratch / "tf2_msgs"
    (package / "msg").mkdir(parents=True)
    (package / "msg" / "TFMessage.msg").write_text(TF_MESSAGE)
    for name in ("CMakeLists.txt", "package.xml"):
        text = (DEFINITIONS / name).read_text()
        text = text.replace("hushfleet_msgs", "tf2_msgs").replace("action_msgs", "geometry_msgs")
        (package / name).write_text(
            text.replace("${interfaces})", "${interfaces} DEPENDENCIES geometry_msgs)")
        )
    return package


def _build(prefix: Path, source: Callable[[Path], Path]) -> None:
    if not all(shutil.which(tool) for tool in ("c++", "make")):
        raise RunError(
            "building the ROS messages needs a C++ compiler and make. Install them, or pass --no-ros"
        )
    print("hushfleet: building the ROS messages; this happens once.", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        build, install = Path(scratch, "build"), Path(scratch, "install")
        settings = [
            f"-DCMAKE_INSTALL_PREFIX={install}",
            "-DCMAKE_INSTALL_RPATH=$ORIGIN",
            *WHEEL_SETTINGS,
        ]
        for arguments in (
            ["-S", str(source(Path(scratch))), "-B", str(build), *settings],
            ["--build", str(build), "--parallel", str(os.process_cpu_count() or 1)],
            ["--install", str(build)],
        ):
            done = subprocess.run(
                ["cmake", *arguments], env=wheel_build_environment(), capture_output=True, text=True
            )
            if done.returncode:
                raise RunError(
                    f"building the ROS messages failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}"
                )
        install.rename(prefix)  # so that a build that was cut short leaves nothing to mistake for a whole one


if __name__ == "__main__":
    ensure_interfaces()
