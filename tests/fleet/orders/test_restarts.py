"""Set HUSHFLEET_ORDERS=10000 for the full length of the test of random faults."""

import gc
import os
import sys
from collections import Counter
from random import Random

import pytest
from fleet.orders.rig import ROOM, Fleet

from hushfleet import load_scenario
from hushfleet.config.settings import check
from hushfleet.errors import InputError
from hushfleet.fleet.orders.agenda import Site
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.fleet.orders.state_file import StateFile
from hushfleet.worlds.warehouse.order_keys import OrderRequest

STARTS = [[0, 0], [11, 0], [11, 6]]
HALL = "\n".join(["." * 40] * 7)


def test_with_everyone_killed_after_the_pick_ups_each_order_is_finished_with_no_second_pick_up():
    fleet = Fleet(map=HALL, starts=STARTS)
    ids = [fleet.order(start, [39, row]) for row, start in enumerate(([1, 0], [10, 0], [10, 6]))]
    fleet.run_until(lambda: len(fleet.served) == 3)
    for robot in range(3):
        fleet.kill(robot)
    fleet.run(400)
    fleet.restart_station()
    for robot in range(3):
        fleet.restart(robot)
    fleet.run_until(lambda: all(fleet.state(id) == "done" for id in ids))
    assert [sorted(stops.values()) for stops in fleet.served.values()] == [[1, 1]] * 3


@pytest.mark.parametrize("robots", [1, 3])
def test_the_fleet_works_on_without_the_station_even_through_its_own_restart(robots):
    fleet = Fleet(agents=robots)
    ids = [fleet.order([x, 0], [x, 6]) for x in range(8)]
    fleet.run(16)
    fleet.station_is_on = False
    for robot in range(robots):
        fleet.restart(robot)
    fleet.run_until(lambda: sum(map(len, fleet.served.values())) == 16)
    assert not any(fleet.state(id) == "done" for id in ids)
    fleet.restart_station()
    fleet.run_until(lambda: all(fleet.state(id) == "done" for id in ids), steps=60)


def test_a_dead_robots_order_goes_to_another_before_the_pick_up_and_fails_after_it():
    fleet = Fleet(map=HALL, starts=STARTS, patience=100)
    fleet.run(20)
    fleet.kill(0)
    id = fleet.order([1, 1], [39, 3])
    fleet.run_until(lambda: fleet.register.order(id)["served"])
    fleet.kill(1 if fleet.register.order(id)["robot"] == "robot_1" else 2)
    fleet.run_until(lambda: fleet.state(id) != "active")
    assert (
        fleet.state(id) == "failed" and "was lost after it served 1,1" in fleet.register.order(id)["reason"]
    )


def test_a_fleet_starts_short_handed_and_a_robot_joins_later():
    fleet = Fleet(starts=STARTS)
    fleet.kill(2)
    first, second = fleet.order([5, 5]), fleet.order([6, 6], robot="robot_2")
    fleet.run(200)
    assert fleet.state(first) == "done" and fleet.register.order(second)["reason"] == "robot_2 is not at work"
    fleet.restart(2)
    fleet.run_until(lambda: fleet.state(second) == "done", steps=60)


def test_an_order_that_both_halves_of_a_split_fleet_do_is_counted_once_and_says_so():
    fleet = Fleet(map=HALL, agents=4, starts=[[0, 0], [0, 1], [0, 5], [0, 6]])
    id = fleet.order([39, 3], [30, 3])
    fleet.run(14)
    fleet.sides[:2] = 1
    fleet.run(250)
    fleet.sides[:] = 0
    fleet.run(60)
    assert (
        fleet.metrics.orders_done == 1 and "each served its first stop" in fleet.register.order(id)["reason"]
    )


def test_with_half_of_the_fleet_gone_the_rest_are_as_quiet_as_a_fleet_of_that_size():
    def bytes_of(robots):
        fleet = Fleet(
            agents=robots, map=HALL, starts=[[x, 0] for x in range(0, 4 * robots, 4)], orders={"rate": 0.05}
        )
        fleet.run(20)
        for robot in range(4, robots):
            fleet.kill(robot)
        fleet.run(300)
        before = fleet.metrics.bytes
        fleet.run(600)
        return fleet.metrics.bytes - before

    assert bytes_of(8) < 1.15 * bytes_of(4)


def test_no_order_is_lost_or_counted_twice_under_random_faults():
    count, random = (
        int(os.environ.get("HUSHFLEET_ORDERS", 150)),
        Random(int(os.environ.get("HUSHFLEET_SEED", 0))),
    )
    keys = {
        "orders": {"rate": 0.25, "count": count, "wait": 2},
        "channel.loss": 0.3,
        "slip": 0.01,
        "patience": 150,
    }
    fleet, cancelled, off_for = Fleet(agents=8, **keys), set(), Counter()
    while fleet.metrics.orders_placed < count:
        fleet.turn()
        off_for.update(
            robot for robot in range(8) if not fleet.is_on(robot) or fleet.sides[robot] != fleet.sides[-1]
        )
        robot, draw = random.randrange(8), random.random()
        if draw < 0.01:
            fleet.kill(robot)
        elif draw < 0.12 and not fleet.is_on(robot):
            fleet.restart(robot)
        elif 0.12 < draw < 0.125:
            fleet.station_is_on = False
        elif 0.13 < draw < 0.16 and not fleet.station_is_on:
            fleet.restart_station()
        elif 0.16 < draw < 0.164:
            fleet.sides[:] = random.choices([0, 1], k=9)
        elif 0.17 < draw < 0.2:
            fleet.sides[:] = 0
        elif 0.2 < draw < 0.21 and fleet.station_is_on and fleet.register.records.open:
            cancelled.add(id := random.choice(list(fleet.register.records.open.values())).id)
            fleet.register.cancel(id)
    fleet.sides[:] = 0
    fleet.restart_station()
    for robot in range(8):
        fleet.restart(robot)
    fleet.run_until(lambda: not fleet.register.records.open, steps=2000)
    fleet.run(100)

    records = fleet.register.records.ended(-1)
    assert sorted(record.id for record in records) == list(range(1, count + 1))
    for record in records:
        served = fleet.served[record.entry]
        assert set(served.values()) <= {1}, "a robot served a stop twice"
        assert (record.state == "done") == any(stop == 2 for _, stop in served), record
        assert record.state != "cancelled" or record.id in cancelled
        if len({robot for robot, _ in served}) > 1:
            assert "each served its first stop" in record.reason, record
        elif record.state == "failed":
            lost = (
                "was lost" in record.reason
                and served[int(record.robot[6:]), 1]
                and off_for[int(record.robot[6:])]
            )
            assert lost or fleet.failures[record.entry], record
    states = Counter(str(record.state) for record in records)
    assert fleet.metrics.orders_done == states["done"] > 0.85 * count and fleet.metrics.collisions == 0
    twice = sum("each served" in record.reason for record in records)
    print(f"{fleet.step} steps: {dict(states)}; {twice} begun by two robots")


def test_a_shift_takes_no_more_memory_as_it_goes_on():
    """Set HUSHFLEET_SHIFT_HOURS=24 for a whole day."""
    steps = round(float(os.environ.get("HUSHFLEET_SHIFT_HOURS", 1)) * 3600 / 2.5)
    fleet = Fleet(agents=4, orders={"rate": 0.15}, slip=0.01)
    blocks = []
    for _ in range(4):
        for _ in range(steps // 4):
            fleet.turn()
            fleet.served.clear()
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    print(f"{fleet.metrics.orders_done} orders; Python's blocks in use after each quarter: {blocks}")
    assert fleet.metrics.orders_done > 0.12 * steps and len(fleet.robots[0].orders.replica.book.entries) < 80
    assert blocks[3] - blocks[2] < 2000


def station(path, **keys):
    scenario = load_scenario("warehouse", {"map": ROOM, "agents": 3, "orders": []} | keys)
    state = StateFile(path, Site.of(scenario))
    return state, OrderRegister(scenario, state, lambda: 0.0)


def test_an_accepted_order_is_on_disk_and_a_file_has_one_user(tmp_path):
    state, register = station(tmp_path / "state.db")
    accepted = register.add(check(OrderRequest, {"stops": ["1,1", "2,2"], "wait": "confirm"}, "order"))
    with pytest.raises(InputError, match="is using it"):
        station(tmp_path / "state.db")
    state.close()
    with pytest.raises(InputError, match="open orders or closed areas for another map"):
        station(tmp_path / "state.db", map=HALL)
    state, larger = station(tmp_path / "state.db", agents=9)
    assert larger.orders() == [accepted] and larger.replica.book == register.replica.book


def test_a_full_disk_refuses_an_order_and_keeps_no_part_of_it(tmp_path):
    state, register = station(tmp_path / "state.db")
    state.query("pragma max_page_count = 1")
    register.most_open = 10_000
    request, accepted = check(OrderRequest, {"stops": ["1,1"] * 8}, "order"), 0
    with pytest.raises(Exception, match="cannot be written"):
        while register.add(request):
            accepted += 1
    assert len(register.orders()) == len(register.replica.book.orders) == accepted


def test_a_damaged_state_file_is_named_and_left_as_it_is(tmp_path):
    (path := tmp_path / "state.db").write_bytes(b"not a database" * 20)
    with pytest.raises(InputError, match=r"state\.db: cannot be opened"):
        station(path)
    assert path.read_bytes() == b"not a database" * 20
