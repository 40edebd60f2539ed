"""Running a scenario as ROS nodes, into a results folder."""

from pathlib import Path
from typing import Any

from hushfleet.comms.effects import Use, require_effect
from hushfleet.config.output_folder import SUMMARY, claim_folder, read_summary
from hushfleet.config.scenario import Channel, Scenario
from hushfleet.errors import RunError
from hushfleet.robot.limits import base_of
from hushfleet.robot.surroundings import warm_up
from hushfleet.robot.world_adapter import make_adapter
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.sim.recorded_run import make_team
from hushfleet.worlds.warehouse.floor import require_nav2_frame
from hushfleet.worlds.warehouse.order_keys import OrderStream
from hushfleet_ros.graph import check_fits
from hushfleet_ros.interfaces import ensure_interfaces
from hushfleet_ros.supervisor import run_graph

REHEARSED_STEPS = 24


def prepare(scenario: Scenario, out: Path | None) -> Path:
    """Refuse bad input before any node starts, and claim the results folder."""
    # A rehearsed step also compiles the kernels once, rather than in every node.
    check_fits(scenario)
    next(make_team(scenario).turns())
    rehearse_orders(scenario)
    ensure_interfaces()
    return claim_folder(out, scenario)


def prepare_robot(scenario: Scenario, out: Path | None) -> Path:
    """As `prepare`, for a real robot, to which simulated faults mean nothing."""
    require_effect(scenario, Use.ROBOT)
    require_nav2_frame(scenario)
    make_adapter(scenario)
    warm_up(base_of(scenario))  # nodes that are forked then share these kernels
    LockstepLoop(scenario.model_copy(update={"perturbations": []})).turn()
    rehearse_orders(scenario)
    ensure_interfaces()
    return claim_folder(out, scenario)


def rehearse_orders(scenario: Scenario) -> None:
    """With orders nothing is planned in the first step, so the planner would be compiled under way."""
    if scenario.has_orders:
        keys: dict[str, Any] = {
            "agents": 1,
            "starts": None,
            "stations": None,
            "perturbations": [],
            "channel": Channel(),
        }
        team = LockstepLoop(scenario.model_copy(update=keys | {"orders": OrderStream(rate=1, stops=1)}))
        for _ in range(REHEARSED_STEPS):
            team.turn()


def run(scenario: Scenario, out: Path | None = None, display: str = "") -> dict[str, Any]:
    folder = prepare(scenario, out)
    run_graph(scenario, folder, display)
    figures = read_summary(folder) if (folder / SUMMARY).exists() else {"steps": 0}
    if figures["steps"] < scenario.steps:
        raise RunError(f"the simulator was stopped at step {figures['steps']}; {folder} holds the run so far")
    return figures
