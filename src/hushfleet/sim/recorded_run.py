"""Running a scenario in this process, into a results folder."""

import sys
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hushfleet.agents.roles import robot_names
from hushfleet.bags import views
from hushfleet.bags.metrics import write_summary
from hushfleet.bags.writer import BagWriter
from hushfleet.comms.effects import Use, require_effect
from hushfleet.config.output_folder import BAG, claim_folder, read_summary
from hushfleet.config.scenario import Scenario
from hushfleet.maps import Grid
from hushfleet.messages.records import Step
from hushfleet.sim.lockstep_loop import LockstepLoop, Turn

if TYPE_CHECKING:
    from hushfleet.sim.base_loop import BaseLoop


def make_team(scenario: Scenario) -> LockstepLoop | BaseLoop:
    """The team for a run, unless the scenario cannot be run as it is written."""
    require_effect(scenario, Use.RUN)
    if not scenario.base:
        return LockstepLoop(scenario)
    from hushfleet.sim.base_loop import BaseLoop

    return BaseLoop(scenario)


def run(
    scenario: Scenario,
    out: str | Path | None = None,
    on_step: Callable[[Step], None] | None = None,
    on_grid: Callable[[Grid], None] | None = None,
    turns_of: Callable[[Any], Generator[Turn]] | None = None,
) -> dict[str, Any]:
    """Run without ROS, write the bag, and return the figures that `hushfleet run --json` prints.

    `turns_of` takes the team's turns in its own way, as at a pace.
    """
    team = make_team(scenario)
    folder = claim_folder(Path(out) if out else None, scenario)
    with BagWriter(folder / BAG, scenario, robot_names(scenario)) as bag, ExitStack() as ending:
        for member in team.robots:
            ending.callback(member.keep, folder)
        started, stalled = time.perf_counter(), False
        for turn in ending.enter_context(closing(turns_of(team))) if turns_of else team.turns():
            if turn.grid:
                bag.write_map(views.occupancy(turn.grid, turn.step.step * scenario.step_ns))
                if on_grid:
                    on_grid(turn.grid)
            for timed_message in turn.between_steps:
                bag.write(*timed_message)
            for robot, belief in turn.beliefs:
                bag.write_belief(robot, belief)
            bag.write_step(turn.step, turn.broadcasts)
            if news := team.metrics.progress.news(stalled):
                stalled = not stalled
                print(f"hushfleet: step {turn.step.step}: {news}", file=sys.stderr)
            if on_step:
                on_step(turn.step)
        write_summary(folder, team.metrics, time.perf_counter() - started)
    return read_summary(folder)
