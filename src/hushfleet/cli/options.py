"""The options and the output that commands share."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from hushfleet.config.scenario import Scenario

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A YAML file, or a shipped name like taxi.")
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="Overrides the scenario's seed.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Overrides a key, as in channel.loss=0.1."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def chosen_scenario(name: str, seed: int | None, assignments: list[str] | None) -> Scenario:
    from hushfleet.config.loading import load_scenario, parse_assignments

    return load_scenario(
        name, parse_assignments(assignments or []) | ({} if seed is None else {"seed": seed})
    )


def show(figures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(figures))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        print(f"{name:<{width}}  {round(value, 3) if isinstance(value, float) else value}")
