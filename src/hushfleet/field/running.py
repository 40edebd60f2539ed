"""Running simulated bases in this process, into a results folder."""

import time
from pathlib import Path
from typing import Any

from hushfleet.bags import views
from hushfleet.bags.writer import BagWriter
from hushfleet.field import messages, topics
from hushfleet.field.loop import FieldTeam
from hushfleet.results import BAG, claim_folder, read_summary, write_summary
from hushfleet.scenario import Scenario
from hushfleet.team.roles import robot_names


def run(scenario: Scenario, out: str | Path | None = None) -> dict[str, Any]:
    """As fast as it goes, on simulated time. Writes the same topics as a run over ROS."""
    team = FieldTeam(scenario)
    arena, started = team.arena, time.perf_counter()
    folder = claim_folder(Path(out) if out else None, scenario)
    with BagWriter(folder / BAG, scenario, robot_names(scenario)) as bag:
        if arena.grid:
            bag.write_map(views.occupancy(arena.grid, 0))
        while not arena.over:
            turn = team.tick()
            if truth := arena.truth():
                bag.write(topics.TRUTH, messages.stamp_ns(truth.header), truth)
            if turn:
                for robot, belief in turn.beliefs:
                    bag.write_belief(robot, belief)
                bag.write_step(turn.step, turn.broadcasts)
    write_summary(folder, arena.tally, time.perf_counter() - started)
    return read_summary(folder)
