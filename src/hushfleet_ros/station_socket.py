"""How `hushfleet fleet` reaches the station on this machine: a line of JSON each way, with no ROS."""

import errno
import json
import os
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer
from typing import Any

from hushfleet.errors import InputError, RunError

MOST_REQUEST_BYTES = 1024
ANSWER_S = 600.0  # the station gives up on a robot long before this, even on a slow link
_NAME = "hushfleet-station-"


def _domain() -> str:
    return os.environ.get("ROS_DOMAIN_ID") or "0"


def _address() -> str:
    """An abstract socket: no crash leaves it behind, and it reaches as far as DDS on localhost does."""
    return f"\0{_NAME}{_domain()[:20]}"


def _address_to_ask() -> str:
    """A stop must not fail because this terminal lacks the station's ROS_DOMAIN_ID."""
    with suppress(OSError):
        names = set(re.findall(rf"@({_NAME}\S+)", Path("/proc/net/unix").read_text(errors="replace")))
        if len(names) == 1 and not os.environ.get("ROS_DOMAIN_ID"):
            return "\0" + names.pop()
    return _address()


def ask_station(verb: str, robot: str | None) -> dict[str, Any]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_S)
        try:
            connection.connect(_address_to_ask())
        except ConnectionRefusedError:
            raise RunError(
                f"no station runs on this machine with ROS_DOMAIN_ID={_domain()}; "
                "start one with `hushfleet station SCENARIO --key FILE`"
            ) from None
        connection.sendall(json.dumps({"verb": verb, "robot": robot}).encode() + b"\n")
        with connection.makefile("rb") as answers:
            if not (line := answers.readline()):
                raise RunError("the station ended before it answered; start it again")
    if "error" in (answer := json.loads(line)):
        raise InputError(answer["error"])
    return answer


class StationServer(ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, answer: Callable[[str, str | None], dict[str, Any]]) -> None:
        self.answer = answer
        try:
            super().__init__(_address(), _Handler)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            raise InputError(
                f"a station already runs on this machine with ROS_DOMAIN_ID={_domain()}; use it, or end it"
            ) from None

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(StreamRequestHandler):
    server: StationServer
    timeout = 5

    def handle(self) -> None:
        with suppress(OSError):  # the command was interrupted
            self.wfile.write(json.dumps(self._answer()).encode() + b"\n")

    def _answer(self) -> dict[str, Any]:
        try:
            match json.loads(self.rfile.readline(MOST_REQUEST_BYTES)):
                case {"verb": str(verb), "robot": str() | None as robot}:
                    return self.server.answer(verb, robot)
            return {"error": "a request has a `verb` and a `robot`"}
        except (InputError, ValueError) as error:
            return {"error": str(error)}
