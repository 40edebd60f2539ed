"""Running a scenario in this process, into a results folder."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hushfleet.bags import views
from hushfleet.bags.writer import BagWriter
from hushfleet.maps import Grid
from hushfleet.records import Step
from hushfleet.results import BAG, claim_folder, read_summary, write_summary
from hushfleet.scenario import Scenario
from hushfleet.tally import Tally
from hushfleet.team.loop import Team
from hushfleet.team.roles import robot_names


def run(
    scenario: Scenario,
    out: str | Path | None = None,
    on_step: Callable[[Step], None] | None = None,
    on_grid: Callable[[Grid], None] | None = None,
) -> dict[str, Any]:
    """Run without ROS, write the bag, and return the figures that `hushfleet run --json` prints."""
    if scenario.base:
        from hushfleet.field.running import run as run_bases

        return run_bases(scenario, out)
    team = Team(scenario)
    folder = claim_folder(Path(out) if out else None, scenario)
    tally = Tally()
    with BagWriter(folder / BAG, scenario, robot_names(scenario)) as bag:
        started = time.perf_counter()
        for turn in team.turns():
            if turn.grid:
                bag.write_map(views.occupancy(turn.grid, turn.step.step * scenario.step_ns))
                if on_grid:
                    on_grid(turn.grid)
            for robot, belief in turn.beliefs:
                bag.write_belief(robot, belief)
            bag.write_step(turn.step, turn.broadcasts)
            tally.add(turn.step)
            if on_step:
                on_step(turn.step)
        write_summary(folder, tally, time.perf_counter() - started)
    return read_summary(folder)
