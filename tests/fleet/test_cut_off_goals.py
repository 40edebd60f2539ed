import numpy as np
import pytest

from hushfleet import load_scenario
from hushfleet.sim.recorded_run import make_team

ROOM = {
    "map": "......\n" * 4,
    "cell_size": 0.5,
    "agents": 3,
    "steps": 100,
    "slip": 0,
    "starts": [[0, 0], [2, 2], [4, 1]],
    "stations": [[0, 0], [5, 0], [0, 3], [5, 3]],
    "perturbations": [{"kind": "breakdown", "step": 0, "robot": 0}],
}


@pytest.mark.parametrize("keys", [{}, {"protocol": "none"}, {"base": {}}], ids=["grid", "silent", "bases"])
def test_the_others_keep_working_when_a_robot_dies_on_a_station(keys):
    steps = [turn.step for turn in make_team(load_scenario("warehouse", ROOM | keys)).turns()]
    assert sum(step.collisions for step in steps) == 0
    assert np.sum([step.rewards for step in steps[60:]], axis=0)[1:].min() >= 2
