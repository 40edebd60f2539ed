"""`hushfleet station`"""

from typing import Annotated

import typer

from hushfleet.cli.member_options import Discovery, Key, Out, Radio, SimTime, State
from hushfleet.cli.options import Assignments, ScenarioName, chosen_scenario


def station(
    scenario: ScenarioName,
    radio: Radio = "",
    key: Key = "",
    state: State = "",
    out: Out = "",
    port: Annotated[
        int | None,
        typer.Option(metavar="N", help="Of the live page, on localhost. [default: 8470, if it is free]"),
    ] = None,
    assignments: Assignments = None,
    discovery: Discovery = None,
    use_sim_time: SimTime = False,
) -> None:
    """Run the operator's station, for orders, arming, the stop and the live page, until Ctrl-C."""
    from hushfleet.radio.link_urls import DEFAULT_URL
    from hushfleet_ros.deployment import Options, station_deployment

    options = Options(radio or DEFAULT_URL, key, state, out, discovery or "", use_sim_time=use_sim_time)
    station_deployment(chosen_scenario(scenario, None, assignments), options, port).run()
