"""`hushfleet train`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from hushfleet.cli.options import AsJson, Assignments, ScenarioName, Seed, chosen_scenario, show
from hushfleet.config.extras import TRAINING, require_learn


def train(
    name: ScenarioName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    seed: Seed = None,
    assignments: Assignments = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the folder's checkpoint.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a team's policy in the unperturbed world."""
    require_learn("training", *TRAINING)
    from rich.console import Console
    from rich.progress import Progress

    from hushfleet.learning import training

    scenario = chosen_scenario(name, seed, assignments)
    words = ["hushfleet", "train", Path(name).name, "--out", "DIR", "--seed", str(scenario.seed)]
    command = shlex.join(words + [word for each in assignments or [] for word in ("--set", each)])
    total = scenario.learning.steps
    with Progress(console=Console(stderr=True), refresh_per_second=2, transient=True) as bar:
        task = bar.add_task("training", total=total)
        tenths = 0

        def on_round(row: dict[str, float]) -> None:
            nonlocal tenths
            text = "  ".join(
                f"{key} {value:.3g}" for key, value in row.items() if key not in ("steps", "cpu_s")
            )
            bar.update(task, completed=row["steps"], description=text)
            # A log file or a pipe shows no bar, so it gets a line for each tenth.
            if not bar.console.is_terminal and 10 * row["steps"] // total > tenths:
                tenths = int(10 * row["steps"] // total)
                bar.console.print(f"{min(100, 10 * tenths)}%  {text}")

        figures = training.train(scenario, out, resume, command, on_round)
    show(figures, as_json)
