"""How commands ask a station. It imports little, since a stop goes this way."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from typing import Any

from hushfleet.errors import InputError, RunError
from hushfleet.station.discovery import LOCALHOST, Address, ros_domain, running_stations

ANSWER_S = 600.0  # the station gives up on a robot long before this, even on a slow link
_REFUSALS = (400, 404, 409, 413)


def stations_meant(port: int | None = None) -> list[Address]:
    """At least one. A terminal with no ROS_DOMAIN_ID means the station of any."""
    running = running_stations()
    if port is not None:
        meant, where = [each for each in running if each.port == port], f" on port {port}"
    elif os.environ.get("ROS_DOMAIN_ID"):
        meant = [each for each in running if each.domain == ros_domain()]
        where = f" with ROS_DOMAIN_ID={ros_domain()}"
    else:
        meant, where = running, ""
    if meant:
        return meant
    if running:
        raise RunError(f"no station runs{where}; choose with --port from {_listed(running)}")
    raise RunError(
        "no station of yours runs on this machine; start one with `hushfleet station SCENARIO --key FILE`, "
        "or `hushfleet run` a scenario that has `orders` and a `rate`"
    )


def the_station(port: int | None = None) -> Address:
    """It never guesses, since an order meant for a simulation must not move a real robot."""
    meant = stations_meant(port)
    if len(meant) > 1:
        raise InputError(f"{len(meant)} stations are running; choose with --port from {_listed(meant)}")
    return meant[0]


def stop_all(port: int | None) -> dict[str, Any]:
    """A stop is never refused as ambiguous: every station gets it, at once. The worst answer is returned."""
    meant = sorted(stations_meant(port), key=lambda station: station.simulated)
    with ThreadPoolExecutor(len(meant)) as pool:
        answers = list(pool.map(lambda station: ask(station, "POST", "fleet/stop"), meant))
    return min(answers, key=lambda answer: answer["ok"])


def ask(station: Address, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    connection = HTTPConnection(LOCALHOST, station.port, timeout=ANSWER_S)  # unlike urllib, it uses no proxy
    headers = {"Authorization": f"Bearer {station.token}", "Content-Type": "application/json"}
    try:
        connection.request(method, f"/api/{path}", None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        content = response.read()
    except (OSError, HTTPException) as error:
        unsure = "" if method == "GET" else "; it may have done it all the same, so look before you repeat it"
        raise RunError(f"the station did not answer ({error}){unsure}") from None
    finally:
        connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    answer = json.loads(content) if is_json else {"error": f"the station said: {response.reason}"}
    if "error" in answer:
        raise (InputError if response.status in _REFUSALS else RunError)(answer["error"])
    return answer


def _listed(stations: list[Address]) -> str:
    return ", ".join(map(str, stations))
