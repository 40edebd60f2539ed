"""`hushfleet run`"""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hushfleet.cli.options import AsJson, Assignments, ScenarioName, Seed, chosen_scenario, show

if TYPE_CHECKING:
    from hushfleet.config.scenario import Scenario
    from hushfleet.messages.records import Step


def run(
    name: ScenarioName,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder. [default: in runs/]")
    ] = None,
    seed: Seed = None,
    assignments: Assignments = None,
    no_ros: Annotated[bool, typer.Option("--no-ros", help="Run the same team in one process.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Draw the world in the terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a team as ROS 2 nodes, and record a bag."""
    scenario = chosen_scenario(name, seed, assignments)
    show((_run_here if no_ros else _run_nodes)(scenario, out, watch), as_json)


def _run_here(scenario: Scenario, out: Path | None, watch: bool) -> dict[str, Any]:
    from hushfleet.sim import recorded_run

    turns_of = None
    if scenario.has_orders and scenario.rate and not scenario.base:
        from hushfleet.station.simulated_fleet import operated_turns

        turns_of = operated_turns
    if not (watch or sys.stderr.isatty()):
        return recorded_run.run(scenario, out, turns_of=turns_of)
    from hushfleet.report.terminal import Progress, Watch

    with (Watch if watch else Progress)(scenario) as display:
        due = 0.0

        def on_step(step: Step) -> None:
            nonlocal due
            display.show_step(step)
            if watch and scenario.rate and not turns_of:
                time.sleep(max(0.0, due - time.monotonic()))
                due = time.monotonic() + 1 / scenario.rate

        return recorded_run.run(scenario, out, on_step, display.show_grid, turns_of)


def _run_nodes(scenario: Scenario, out: Path | None, watch: bool) -> dict[str, Any]:
    from hushfleet_ros import bringup

    return bringup.run(scenario, out, "world" if watch else "progress" if sys.stderr.isatty() else "")
