"""The options that `hushfleet robot` and `hushfleet station` share."""

from typing import Annotated, Literal

import typer

Radio = Annotated[
    str,
    typer.Option(
        metavar="URL", help="udp://GROUP:PORT, serial://DEVICE?baud=N, or ros. [default: a fixed UDP group]"
    ),
]
Key = Annotated[str, typer.Option(metavar="FILE", help="The fleet's key, from `hushfleet key`.")]
State = Annotated[
    str,
    typer.Option(
        metavar="DIR", help="Where orders and emergency stops are kept. [default: under ~/.local/state]"
    ),
]
Out = Annotated[
    str,
    typer.Option(
        metavar="DIR", help="A new folder for the bag, the resolved scenario and logs. [default: in runs/]"
    ),
]
Discovery = Annotated[
    Literal["LOCALHOST", "SUBNET"] | None,
    typer.Option(help="How far DDS reaches. [default: LOCALHOST, unless the radio is ros]"),
]
SimTime = Annotated[bool, typer.Option("--use-sim-time", help="Keep the time of /clock, as under Gazebo.")]
