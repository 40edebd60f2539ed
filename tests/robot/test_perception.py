"""What the driver makes of a laser, against what the world itself would have the robot observe."""

import numpy as np
import pytest
from robot.making import Onlooker, scenario

from hushfleet import load_scenario
from hushfleet.robot.world_adapter import make_adapter
from hushfleet.sim.bases import SimulatedBases
from hushfleet.sim.simulation import Simulation
from hushfleet.worlds.warehouse.floor import floor_of


def observed(mission, bases, robot):
    pose, adapter = bases.bodies[robot].pose, make_adapter(mission, robot)
    measurement = Onlooker(mission.base, adapter.walls()).look(bases.scan(robot), pose)
    return adapter.observe(0, adapter.start_place(pose), measurement, None)


@pytest.mark.parametrize("laser", [(-0.032, 0, 0), (-0.04, 0, 1.571)])
def test_a_scan_gives_the_warehouses_own_sightings(laser):
    seen = {"closed": 0, "robots": 0, "visible": 0, "could": 0}
    for seed in range(10):
        walls = [{"kind": "wall", "k": 8, "measure": "edits"}]
        mission = scenario(
            seed=seed, agents=8, starts=None, goals=None, perturbations=walls, base__laser=laser
        )
        bases, exits = SimulatedBases(mission), floor_of(mission).exits
        for robot, truth in enumerate(Simulation(mission).observe()):
            view, true = observed(mission, bases, robot).view, truth.view
            for name in ("vertex", "target", "goal", "goal_number"):
                assert getattr(view, name) == getattr(true, name)
            assert set(exits[view.vertex]) - {-1} <= set(view.visible) <= {-1, *true.visible}
            assert {*view.closed, *view.robots} == {*true.closed, *true.robots} & set(view.visible)
            assert set(view.closed) <= set(true.closed)
            assert set(true.closed) & set(exits[view.vertex]) <= set(view.closed)
            seen["closed"] += len(view.closed)
            seen["robots"] += len(view.robots)
            seen["visible"] += len(set(view.visible) - {-1})
            seen["could"] += len(set(true.visible) - {-1})
    assert seen["closed"] > 10 and seen["robots"] > 50 and seen["visible"] > 0.6 * seen["could"]


def test_a_scan_gives_spreads_own_observation():
    for seed in range(3):
        mission = load_scenario("spread", {"seed": seed, "steps": 25, "sensing": 1.4, "base": {}})
        bases = SimulatedBases(mission)
        for robot, truth in enumerate(Simulation(mission).observe()):
            assert observed(mission, bases, robot).values == pytest.approx(truth.values, abs=0.02)
    assert np.any(truth.values[10:14])
