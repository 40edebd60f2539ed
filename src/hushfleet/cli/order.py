"""`hushfleet order`"""

from typing import Annotated, Any

import typer

from hushfleet.cli.options import AsJson
from hushfleet.cli.station_options import TAKES_NEGATIVE_PLACES, Port, command_group, request, show_rows

ENDED_SHOWN = 20
OrderId = Annotated[int, typer.Argument(metavar="ID", min=0)]

order = command_group("Give orders to the fleet, through the station on this machine.")


@order.command(context_settings=TAKES_NEGATIVE_PLACES)
def add(
    places: Annotated[
        list[str],
        typer.Argument(metavar="PLACE...", help="Each stop: a name, a cell as 3,4, or a point as 1.5m,2m."),
    ],
    robot: Annotated[str | None, typer.Option(metavar="NAME", help="Only this robot may take it.")] = None,
    priority: Annotated[int, typer.Option(metavar="N", help="From 0 to 9. Higher goes first.")] = 0,
    wait: Annotated[
        str,
        typer.Option(
            metavar="SECONDS|confirm", help="At each stop: so long, or until the robot's payload confirms."
        ),
    ] = "0",
    port: Port = None,
    as_json: AsJson = False,
) -> None:
    """Send a robot to some places, one after another."""
    body = {"stops": places, "robot": robot, "priority": priority, "wait": _number_or_word(wait)}
    added = request(port, "POST", "orders", body)
    _show(added, [added], as_json)


@order.command("list")
def list_orders(
    id: Annotated[int | None, typer.Argument(metavar="[ID]", min=0, help="Only this order.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"Not only the last {ENDED_SHOWN} that ended. --json implies it.")
    ] = False,
    port: Port = None,
    as_json: AsJson = False,
) -> None:
    """Show the orders, and how far each has come."""
    if id is None:
        answer = request(port, "GET", "orders" if everything or as_json else f"orders?ended={ENDED_SHOWN}")
    else:
        answer = {"orders": [request(port, "GET", f"orders/{id}")]}
    _show(answer, answer["orders"], as_json)


@order.command()
def cancel(id: OrderId, port: Port = None, as_json: AsJson = False) -> None:
    """Withdraw an order. Its robot is free once it has heard."""
    cancelled = request(port, "DELETE", f"orders/{id}")
    _show(cancelled, [cancelled], as_json)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text.strip().removesuffix("s"))
    except ValueError:
        return text


def _show(answer: dict[str, Any], orders: list[dict[str, Any]], as_json: bool) -> None:
    rows = [
        {
            "id": each["id"],
            "state": each["state"],
            "robot": each["robot"] or "-",
            "priority": each["priority"],
            "served": f"{each['served']}/{len(each['stops'])}",
            "stops": " -> ".join(each["stops"]),
            "note": each["reason"],
        }
        for each in orders
    ]
    show_rows(answer, rows, as_json, "There are no orders.")
