"""`hushfleet area`"""

from typing import Annotated, Any

import typer

from hushfleet.cli.options import AsJson
from hushfleet.cli.station_options import TAKES_NEGATIVE_PLACES, Port, command_group, request, show_rows

Corner = Annotated[str, typer.Argument(help="A name, a cell as 3,4, or a point as 1.5m,2m.")]

area = command_group("Keep robots out of a part of the map, through the station on this machine.")


@area.command(context_settings=TAKES_NEGATIVE_PLACES)
def close(corner: Corner, opposite: Corner, port: Port = None, as_json: AsJson = False) -> None:
    """Close the rectangle between two corners."""
    closed = request(port, "POST", "areas", {"corners": [corner, opposite]})
    _show(closed, [closed], as_json)


@area.command()
def reopen(
    id: Annotated[int, typer.Argument(metavar="ID", min=0)], port: Port = None, as_json: AsJson = False
) -> None:
    """Open an area again, and show those that stay closed."""
    answer = request(port, "DELETE", f"areas/{id}")
    _show(answer, answer["areas"], as_json)


@area.command("list")
def list_areas(port: Port = None, as_json: AsJson = False) -> None:
    """Show the closed areas."""
    answer = request(port, "GET", "areas")
    _show(answer, answer["areas"], as_json)


def _show(answer: dict[str, Any], areas: list[dict[str, Any]], as_json: bool) -> None:
    rows = [
        {
            "id": each["id"],
            "corners": " to ".join(each["corners"]),
            "places": len(each["vertices"]),
            "note": "" if each["sent"] else "not yet in the robots' plan",
        }
        for each in areas
    ]
    show_rows(answer, rows, as_json, "No area is closed.")
