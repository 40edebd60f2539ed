"""`hushfleet fleet`"""

import json
import sys
from typing import Annotated, Any, Literal

import typer

from hushfleet.cli.options import AsJson


def fleet(
    verb: Literal["status", "arm", "disarm", "stop", "release"],
    robot: Annotated[
        str | None, typer.Argument(help="By default, all. A stop or a release is always for all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Ask the station on this machine. It exits 1 unless every robot that was addressed has confirmed."""
    from hushfleet_ros.station_socket import ask_station

    # A mistyped name must not keep a fleet from stopping.
    answer = ask_station(verb, None if verb == "stop" else robot)
    if as_json:
        print(json.dumps(answer))
    else:
        for name, told in answer["robots"].items():
            print(f"{name}  {answer['failed'].get(name) or _describe(told, name in answer['unconfirmed'])}")
    if answer["link_fault"]:
        print(f"hushfleet: the station's link is down: {answer['link_fault']}", file=sys.stderr)
    if not answer["ok"]:
        raise typer.Exit(1)


def _describe(told: dict[str, Any], unconfirmed: bool) -> str:
    words = ["has not confirmed the stop"] * unconfirmed
    if told["heard_s_ago"] is None:
        return ", ".join([*words, "never heard"])
    words += ["absent"] * (not told["present"])
    words.append("stopped" if told["stopped"] else "armed" if told["armed"] else "disarmed")
    words += ["mission started"] * told["started"]
    return ", ".join(filter(None, [*words, f"heard {told['heard_s_ago']:.0f} s ago", told["fault"]]))
