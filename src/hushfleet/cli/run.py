"""`hushfleet run`"""

from pathlib import Path
from typing import Annotated

import typer

from hushfleet.cli.options import AsJson, Assignments, ScenarioName, Seed, chosen_scenario, show


def run(
    name: ScenarioName,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder. [default: in runs/]")
    ] = None,
    seed: Seed = None,
    assignments: Assignments = None,
    no_ros: Annotated[bool, typer.Option("--no-ros", help="Run the same team in one process.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a team as ROS 2 nodes, and record a bag."""
    scenario = chosen_scenario(name, seed, assignments)
    if no_ros:
        from hushfleet.running import run as run_here

        show(run_here(scenario, out), as_json)
    else:
        from hushfleet_ros.running import run as run_nodes

        show(run_nodes(scenario, out), as_json)
