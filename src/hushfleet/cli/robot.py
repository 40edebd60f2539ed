"""`hushfleet robot`"""

from typing import Annotated

import typer

from hushfleet.cli.member_options import Discovery, Key, Out, Radio, SimTime, State
from hushfleet.cli.options import Assignments, ScenarioName, chosen_scenario


def robot(
    scenario: ScenarioName,
    name: Annotated[
        str, typer.Option("--robot", metavar="NAME", help="Which this is: robot_0, robot_1, ...")
    ],
    base: Annotated[
        str, typer.Option(metavar="NS", help="The base's namespace. [default: the robot's]")
    ] = "",
    radio: Radio = "",
    key: Key = "",
    state: State = "",
    out: Out = "",
    assignments: Assignments = None,
    discovery: Discovery = None,
    use_sim_time: SimTime = False,
) -> None:
    """Run one real robot's nodes, until Ctrl-C. It starts disarmed."""
    from hushfleet.radio.link_urls import DEFAULT_URL
    from hushfleet_ros.deployment import Options, robot_deployment

    options = Options(radio or DEFAULT_URL, key, state, out, discovery or "", use_sim_time=use_sim_time)
    robot_deployment(chosen_scenario(scenario, None, assignments), name, options, base).run()
