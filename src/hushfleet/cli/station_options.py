"""What the commands that ask a station share."""

import json
from typing import Annotated, Any

import typer

Port = Annotated[
    int | None, typer.Option("--port", metavar="N", help="Which station, if several are running.")
]
TAKES_NEGATIVE_PLACES = {"ignore_unknown_options": True}  # such as -1.5m,2m


def command_group(description: str) -> typer.Typer:
    return typer.Typer(help=description, no_args_is_help=True, rich_markup_mode=None)


def request(port: int | None, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    from hushfleet.station.client import ask, the_station

    return ask(the_station(port), method, path, body)


def show_rows(answer: dict[str, Any], rows: list[dict[str, Any]], as_json: bool, if_none: str) -> None:
    if as_json or not rows:
        print(json.dumps(answer) if as_json else if_none)
        return
    lines = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())
