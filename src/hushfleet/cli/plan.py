"""`hushfleet plan`: routes for the robots of a MovingAI scenario file."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Solver(StrEnum):
    auto = "auto"
    cbs = "cbs"


def plan(
    map_path: Annotated[
        Path, typer.Argument(metavar="MAP", help="A .map, a map_server YAML or a text grid.")
    ],
    scen_path: Annotated[Path, typer.Argument(metavar="SCEN", help="A .scen file of starts and goals.")],
    agents: Annotated[int | None, typer.Option(help="Plan for the first K agents. Default: all.")] = None,
    solver: Annotated[Solver, typer.Option(help="cbs is optimal; auto scales.")] = Solver.auto,
    following: Annotated[bool, typer.Option(help="Allow moving into a cell as another robot leaves.")] = True,
    delay_tolerance: Annotated[int, typer.Option(help="Stay safe if robots run this many steps late.")] = 0,
    anonymous: Annotated[bool, typer.Option("--anonymous", help="Any robot may take any goal.")] = False,
    cell_size: Annotated[float | None, typer.Option(help="Metres per cell of a map_server map.")] = None,
    budget: Annotated[int | None, typer.Option(help="Work to spend; about 20 million a second.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, with the paths.")] = False,
) -> None:
    """Plan conflict-free routes. The same input always gives the same plan."""
    from hushfleet.planning import read_movingai, solve

    problem = read_movingai(map_path, scen_path, agents, anonymous=anonymous, cell_size=cell_size)
    blueprint = solve(
        problem, solver.value, following=following, delay_tolerance=delay_tolerance, budget=budget
    )
    if as_json:
        print(json.dumps(blueprint.as_json()))
    elif blueprint.solved:
        print(
            f"{blueprint.status} plan for {len(problem)} robots, {blueprint.vertices.shape[1] - 1} steps long"
        )
        print(f"sum of costs {blueprint.sum_of_costs}, lower bound {blueprint.lower_bound}")
        print(f"sha256 {blueprint.sha256}")
    elif blueprint.status == "unsolvable":
        print("unsolvable: the robots cannot all reach their goals")
    else:
        print(f"budget: no plan after {blueprint.work:,} units of work; lower bound {blueprint.lower_bound}")
        print("Try --solver auto." if solver is Solver.cbs else "Try fewer agents or a larger --budget.")
