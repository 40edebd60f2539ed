"""`hushfleet fleet`"""

import json
import sys
from typing import Annotated, Any, Literal

import typer

from hushfleet.cli.options import AsJson
from hushfleet.cli.station_options import Port, request


def fleet(
    verb: Literal["status", "arm", "disarm", "stop", "release"],
    robot: Annotated[
        str | None, typer.Argument(help="By default, all. A stop or a release is always for all.")
    ] = None,
    port: Port = None,
    as_json: AsJson = False,
) -> None:
    """Ask the station on this machine. It exits 1 unless every robot that was addressed has confirmed."""
    from urllib.parse import quote

    from hushfleet.station.client import stop_all

    if verb == "stop":
        answer = stop_all(port)
    elif verb == "status":
        answer = request(port, "GET", f"fleet?robot={quote(robot, errors='replace')}" if robot else "fleet")
    else:
        answer = request(port, "POST", f"fleet/{verb}", {"robot": robot})
    if as_json:
        print(json.dumps(answer))
    else:
        failed = dict.fromkeys(answer["waiting"], "has not answered yet") | answer["failed"]
        for name, told in answer["robots"].items():
            print(f"{name}  {failed.get(name) or _describe(told, name in answer['unconfirmed'])}")
    if answer["link_fault"]:
        print(f"hushfleet: the station's link is down: {answer['link_fault']}", file=sys.stderr)
    for fault in answer["faults"]:
        print(f"hushfleet: {fault}", file=sys.stderr)
    if not answer["ok"]:
        raise typer.Exit(1)


def _describe(told: dict[str, Any], unconfirmed: bool) -> str:
    words = ["has not confirmed the stop"] * unconfirmed
    if told["heard_s_ago"] is None and not told["present"]:
        return ", ".join([*words, "never heard"])
    words += ["absent"] * (not told["present"])
    words.append("stopped" if told["stopped"] else "armed" if told["armed"] else "disarmed")
    words += [told["activity"] or "mission started"] * told["started"]
    if told["predicted"]:
        words.append(f"predicted at {told['predicted']['place']}")
    words.append("not heard yet" if told["heard_s_ago"] is None else f"heard {told['heard_s_ago']:.0f} s ago")
    return ", ".join(filter(None, [*words, told["fault"]]))
