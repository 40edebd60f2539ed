import math

from hushfleet.config.loading import scenario_from
from hushfleet.sim.recorded_run import make_team


def test_bases_deliver_an_order_and_one_with_a_low_battery_charges():
    keys = {
        "world": "warehouse",
        "map": "......\n......\n......\n",
        "cell_size": 0.5,
        "agents": 2,
        "starts": [[0, 0], [5, 2]],
        "protocol": "surprise",
        "charging": [[5, 0]],
        "orders": [{"stops": [[1, 0], [3, 0]], "robot": "robot_0"}],
        "base": {"battery": {"charging_s": 30}},
    }
    team = make_team(scenario_from(keys, "shift"))
    carrier, drained = team.bases.bodies
    drained.charge = 0.1
    for turn in team.turns():
        assert turn.step.step < 40
        if team.metrics.orders_done and drained.charge > 0.5:
            break
    assert math.dist(carrier.pose.point, (1.75, 1.25)) < 0.15 and team.metrics.collisions == 0
