import json
from importlib.util import find_spec

import numpy as np
import pytest
from commands import hushfleet, settings

from hushfleet import load_scenario
from hushfleet.sim.lockstep_loop import LockstepLoop

BLOCKED = {
    "map": "........\n",
    "agents": 2,
    "steps": 120,
    "lifelong": False,
    "starts": [[0, 0], [4, 0]],
    "goals": [[6, 0], [7, 0]],
    "perturbations": [{"kind": "breakdown", "robot": 1}],
}


@pytest.mark.parametrize("ros", [False, True])
def test_a_fleet_that_cannot_move_says_so(ros, tmp_path):
    if ros and not find_spec("rclpy"):
        pytest.skip("ROS 2 is not installed")
    keys = BLOCKED | {"lifelong": "false", "perturbations": json.dumps(BLOCKED["perturbations"])}
    runtime = [] if ros else ["--no-ros"]
    done = hushfleet("run", "warehouse", *settings(**keys), *runtime, "--json", "--out", tmp_path)
    assert done.stderr.count("the fleet is stalled") == 1
    figures = json.loads(done.stdout)
    assert figures["stalled"] and figures["longest_wait"] == 120


def test_a_stall_ends_when_the_way_opens():
    repaired = [{"kind": "breakdown", "robot": 1, "duration": 80}]
    team = LockstepLoop(load_scenario("warehouse", BLOCKED | {"perturbations": repaired}))
    stalled = [team.metrics.progress.stalled for _ in team.turns()]
    assert stalled[79] and not any(stalled[:50] + stalled[100:])


def test_the_longest_wait_is_the_longest_gap_between_a_robots_goals():
    team = LockstepLoop(load_scenario("warehouse", {"agents": 6, "steps": 200}))
    paid = np.array([turn.step.rewards > 0 for turn in team.turns()])
    gaps = [np.diff([-1, *np.flatnonzero(own), 200]).max() - 1 for own in paid.T]
    figures = team.metrics.figures()
    assert (figures["longest_wait"], figures["stalled"]) == (max(gaps), False)
