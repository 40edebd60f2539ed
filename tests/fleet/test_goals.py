import numpy as np

from hushfleet import load_scenario
from hushfleet.agents.roles import make_planner
from hushfleet.fleet.goals import seeded_goals
from hushfleet.messages.belief import Knowledge


def test_a_planner_heads_for_the_goals_that_it_is_handed():
    keys = {"map": ".........\n.........\n", "agents": 1, "starts": [[4, 0]], "lifelong": False}
    west, east = (load_scenario("warehouse", keys | {"goals": [[x, 0]]}) for x in (0, 8))
    knowledge = Knowledge(1, 0, np.array([4], np.int32), np.zeros(1, np.uint16))
    assert make_planner(west).plan(knowledge).vertices[-1] == 0
    assert make_planner(west, seeded_goals(east)).plan(knowledge).vertices[-1] == 8
