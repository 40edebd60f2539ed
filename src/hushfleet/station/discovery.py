"""How commands find the stations of this user on this machine, and their tokens.

Each station writes a file that only its owner can read, and holds a lock on it, which no crash leaves behind.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from hushfleet.errors import InputError

LOCALHOST = "127.0.0.1"


class Address(NamedTuple):
    port: int
    token: str
    scenario: str
    simulated: bool
    domain: str  # its ROS_DOMAIN_ID

    @property
    def url(self) -> str:
        return f"http://{LOCALHOST}:{self.port}"

    @property
    def link(self) -> str:
        """Browsers send no fragment, so the token reaches no log."""
        return f"{self.url}/#token={self.token}"

    def __str__(self) -> str:
        return f"{self.scenario} ({'simulated' if self.simulated else 'real'}) on port {self.port}"


def ros_domain() -> str:
    return os.environ.get("ROS_DOMAIN_ID") or "0"


def require_only_real_station() -> None:
    if any(not other.simulated and other.domain == ros_domain() for other in running_stations()):
        raise InputError(
            f"a station already runs on this machine with ROS_DOMAIN_ID={ros_domain()}; use it, or end it"
        )


@contextmanager
def announced(address: Address) -> Iterator[None]:
    if not address.simulated:
        require_only_real_station()
    path = _folder() / f"{_network()}-{address.port}.json"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written: {error.strerror}; set XDG_STATE_HOME to a folder that can be"
        ) from None
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        json.dump({"version": 1, **address._asdict()}, file)
        file.flush()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def running_stations() -> list[Address]:
    found = []
    for path in sorted(_folder().glob(f"{_network()}-*.json")):
        with suppress(OSError, ValueError, KeyError), path.open(encoding="utf-8") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                values = json.load(file)
                found.append(Address(*(values[name] for name in Address._fields)))
    return found


def _folder() -> Path:
    return user_state_path("hushfleet") / "stations"


def _network() -> int:
    """Containers may share a home folder, but each has a localhost of its own."""
    try:
        return Path("/proc/self/ns/net").stat().st_ino
    except OSError:
        return 0
