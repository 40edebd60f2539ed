"""Serving a fleet on localhost, on threads of its own."""

import logging
import os
import re
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from waitress import create_server, wasyncore

from hushfleet.errors import InputError
from hushfleet.station.discovery import LOCALHOST, Address, announced, require_only_real_station, ros_domain
from hushfleet.station.operations import Operations
from hushfleet.station.web_app import MOST_WAITING, web_app

USUAL_PORT = 8470
USUAL_SIMULATION_PORT = 8471
MOST_BODY_BYTES = 2**16


def new_token() -> str:
    return secrets.token_urlsafe(24)


def kept_token(path: Path) -> str:
    """The same after a restart, so that open pages and other programs carry on."""
    try:
        with suppress(FileNotFoundError):
            token = path.read_text(encoding="ascii", errors="replace").strip()
            if re.fullmatch(r"[\w-]{22,200}", token, re.ASCII) and not path.stat().st_mode & 0o077:
                return token
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            print(token := new_token(), file=file)
    except OSError as error:
        raise InputError(f"{path}: cannot be kept: {error.strerror}; give --state another folder") from None
    return token


@contextmanager
def serving(operations: Operations, token: str, port: int | None = None) -> Iterator[Address]:
    """With no port, the usual one, or any other if that is taken."""
    fleet, channels = operations.fleet, dict[int, object]()
    usual = USUAL_SIMULATION_PORT if fleet.simulated else USUAL_PORT
    with _listening(port, usual) as listener:
        address = Address(
            listener.getsockname()[1], token, fleet.scenario.name, fleet.simulated, ros_domain()
        )
        app = web_app(operations, token)
        with announced(address):
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            server = create_server(
                app,
                channels,
                sockets=[listener],
                threads=2 * MOST_WAITING,
                max_request_body_size=MOST_BODY_BYTES,
                asyncore_use_poll=True,
                ident="hushfleet",
            )
            thread = Thread(target=server.run, daemon=True)
            thread.start()
            try:
                yield address
            finally:
                operations.closing.set()
                server.task_dispatcher.shutdown()
                server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
                thread.join()


def say_where(address: Address) -> None:
    """Only a terminal is shown the token. Logs are read by others."""
    where = (
        address.link
        if sys.stderr.isatty()
        else f"{address.url}; `hushfleet page` prints a link that opens it"
    )
    print(f"hushfleet: the live page is at {where}", file=sys.stderr, flush=True)


def require_room(port: int | None) -> None:
    """Refuse a real station that could not serve, before anything is started."""
    require_only_real_station()
    _listening(port, USUAL_PORT).close()


def _listening(port: int | None, usual: int) -> socket.socket:
    try:
        return socket.create_server((LOCALHOST, usual if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return socket.create_server((LOCALHOST, 0))
        cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
        raise InputError(f"port: cannot listen on {port}: {cause}; choose another") from None
