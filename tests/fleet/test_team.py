"""Whole teams, judged from the simulator's record of each step."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hushfleet.agents.roles import Decision, make_planner
from hushfleet.bags.metrics import Metrics, blueprints_differ
from hushfleet.config.loading import load_scenario
from hushfleet.errors import InputError
from hushfleet.messages.belief import Knowledge
from hushfleet.sim.central_planner import CentralTeam
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.base import IDLE
from hushfleet.worlds.warehouse.floor import Pathfinder, floor_of

CALM = {"slip": 0, "perturbations": []}
LOSSY = {"channel.loss": 0.3, "channel.delay": 2}
SMALL = {"map": "........\n.##..##.\n........\n.##..##.\n........\n", "agents": 5}
RING = ".........\n.#######.\n.........\n"
SHUTTLE = {"map": RING, "agents": 1, "starts": [[1, 0]], "stations": [[0, 0], [8, 0]], "slip": 0}


def scenario(**keys):
    return load_scenario("warehouse", {"steps": 300} | keys)


def played(**keys):
    return [turn.step for turn in LockstepLoop(scenario(**keys)).turns()]


def metrics(steps):
    total = Metrics()
    for step in steps:
        total.add(step)
    return total


def goals_by_robot(steps):
    return sum(step.rewards for step in steps)


def track(steps):
    return np.array([step.scene.positions for step in steps])


def test_surprise_matches_full_at_a_twentieth_of_its_bytes_and_beats_silence():
    surprise, full, none = (metrics(played(protocol=name)) for name in ("surprise", "full", "none"))
    assert surprise.utility >= 0.98 * full.utility and surprise.utility > none.utility
    assert none.bytes == 0 < surprise.bytes <= 0.05 * full.bytes
    assert full.messages == 32 * 300
    assert surprise.collisions == full.collisions == none.collisions == 0
    assert surprise.blueprint_mismatches == full.blueprint_mismatches == 0
    assert surprise.perturbations > 10


def test_the_public_warehouse_map(shared_data):
    keys = {"map": shared_data / "movingai" / "warehouse-10-20-10-2-1.map"}
    surprise, central = metrics(played(**keys)), metrics(CentralTeam(scenario(**keys)).steps())
    assert surprise.utility >= 0.95 * central.utility > 50
    assert surprise.collisions == 0


@pytest.mark.parametrize(
    "keys", [{}, {"policy": "warehouse"}, {"protocol": "none"}, SMALL | {"lifelong": False}]
)
def test_with_no_surprise_the_team_is_silent_and_drives_as_the_central_planner_does(keys):
    steps = played(**CALM, **keys, steps=150)
    assert metrics(steps).bytes == 0 < metrics(steps).utility
    assert np.array_equal(track(steps), track(CentralTeam(scenario(**CALM, **keys, steps=150)).steps()))


def test_figure_1_is_solved_in_silence_where_lone_shortest_paths_would_meet():
    crossing = load_scenario("crossing")
    floor = floor_of(crossing)
    west, east = (floor.roadmap.vertex(start) for start in crossing.starts)
    there, back = Pathfinder(floor).route(west, east, set()), Pathfinder(floor).route(east, west, set())
    assert there[4] == back[4]
    team = LockstepLoop(crossing)
    total = metrics(turn.step for turn in team.turns())
    assert (total.utility, total.bytes, total.collisions) == (2, 0, 0)
    assert team.simulation.episode == 1 and total.steps == len(there)


def test_one_robots_sighting_reaches_everyones_blueprint():
    team = LockstepLoop(scenario(**SMALL, slip=0, perturbations=[{"kind": "wall", "cells": [[3, 2]]}]))
    vertex = floor_of(team.scenario).roadmap.vertex([3, 2])
    turns = team.turns()
    next(turn for turn in turns if any(vertex in said.report.cells for said in turn.broadcasts))
    next(turns)
    for robot in team.robots:
        assert robot.plan_sync.plan.closed == {vertex} and vertex not in robot.plan_sync.plan.vertices[2:]


def test_a_cell_that_reopens_out_of_sight_is_rediscovered():
    changes = [{"kind": "wall", "cells": [[4, 0]]}, {"kind": "open", "cells": [[4, 0]], "step": 40}]
    steps = played(**SHUTTLE, sensing=2, perturbations=changes, memory=50, steps=200)
    on_lower_lane = track(steps)[:, 1] < 1
    assert on_lower_lane[40:55].any() and not on_lower_lane[100:].any()
    assert metrics(steps[100:]).utility >= 12


def test_loss_and_delay_cost_little_and_strand_nobody():
    lossy, lossless = played(**LOSSY, steps=400), played(steps=400)
    assert metrics(lossy).collisions == 0
    assert metrics(lossy).utility >= 0.8 * metrics(lossless).utility
    assert goals_by_robot(lossy[200:]).min() > 0


def test_a_dead_robot_becomes_an_obstacle_and_the_rest_keep_delivering():
    team = LockstepLoop(
        scenario(perturbations=[{"kind": "breakdown", "robot": 3, "step": 20}], slip=0, steps=400)
    )
    steps, avoided = [], 0
    for turn in team.turns():
        plan = team.robots[0].plan_sync.plan
        steps.append(turn.step)
        avoided += team.robots[3].view.vertex in plan.closed and plan.vertices[0, 3] == -1
    assert avoided > 200
    assert np.delete(goals_by_robot(steps[200:]), 3).min() > 0
    assert metrics(steps).collisions == 0 and metrics(steps[200:]).messages < 100


def test_a_repaired_robot_rejoins():
    steps = played(perturbations=[{"kind": "breakdown", "robot": 3, "step": 20, "duration": 80}])
    assert goals_by_robot(steps[100:])[3] > 2
    assert not any(blueprints_differ(step.blueprints) for step in steps[130:])


def test_a_walled_up_goal_stalls_nobody():
    keys = SHUTTLE | {"agents": 2, "starts": [[1, 0], [1, 2]], "stations": [[0, 0], [8, 0], [4, 2]]}
    steps = played(**keys, perturbations=[{"kind": "wall", "cells": [[4, 2]]}])
    assert goals_by_robot(steps[150:]).min() > 0


def test_robots_that_start_in_the_wrong_place_say_so_and_carry_on():
    moved = [{"kind": "start", "cells": [[x, 2] for x in range(5)]}]
    steps = played(**SMALL, slip=0, perturbations=moved, steps=100)
    assert metrics(steps[:10]).messages > 0
    assert metrics(steps[30:]).messages <= 70 / 14  # digests
    assert goals_by_robot(steps).min() > 3


def test_a_lane_graph_with_one_way_lanes(tmp_path):
    lanes = nx.grid_2d_graph(6, 6).to_directed()
    lanes.remove_edges_from([((x + 1, y), (x, y)) for x in range(5) for y in (0, 2, 4)])
    lanes.add_edge((3, 3), "no way back")
    nx.write_graphml(nx.relabel_nodes(lanes, str), tmp_path / "lanes.graphml")
    steps = played(map=tmp_path / "lanes.graphml", agents=5, slip=0.1, **LOSSY)
    assert goals_by_robot(steps[200:]).min() > 0 == metrics(steps).collisions


@settings(max_examples=25)
@given(
    st.fixed_dictionaries(
        {
            "seed": st.integers(0, 999),
            "agents": st.integers(2, 14),
            "protocol": st.sampled_from(["surprise", "periodic", "full", "none"]),
            "policy": st.sampled_from(["blueprint", "warehouse", "random"]),
            "slip": st.sampled_from([0.05, 0.5]),
            "sensing": st.sampled_from([2, 3, "full"]),
            "channel.loss": st.sampled_from([0, 0.5, 1]),
            "channel.delay": st.integers(0, 4),
            "channel.range": st.sampled_from([None, 3]),
            "channel.bandwidth": st.integers(1, 3),
        }
    )
)
def test_no_collision_and_no_broadcast_over_the_bandwidth_whatever_robots_believe(keys):
    changes = [
        {"kind": "closures", "rate": 0.3, "duration": 20},
        {"kind": "breakdown", "robot": 0, "step": 30},
    ]
    for turn in LockstepLoop(scenario(**SMALL | keys, steps=100, perturbations=changes)).turns():
        assert turn.step.collisions == 0
        items = [
            len(said.report.cells) + len(said.report.place[:1]) + len(said.report.lag)
            for said in turn.broadcasts
        ]
        assert keys["protocol"] == "full" or max(items, default=0) <= keys["channel.bandwidth"]


def test_a_run_repeats_exactly_and_each_robot_may_have_a_planner_of_its_own():
    keys = scenario(**LOSSY, agents=12, slip=0.1, steps=120, **{"channel.jamming": [[30, 60]]})
    turns, own = list(LockstepLoop(keys).turns()), make_planner(keys)
    assert (
        metrics(turn.step for turn in turns).figures()
        == metrics(t.step for t in LockstepLoop(keys).turns()).figures()
    )
    beliefs = [belief for turn in turns for _, belief in turn.beliefs]
    assert len(beliefs) > 12
    for belief in reversed(beliefs):
        assert own.plan(belief.knowledge).sha256 == belief.blueprint.sha256


@pytest.mark.parametrize("asleep", [range(0, 200, 7), range(40, 46), range(40, 140), range(60)])
def test_a_robot_that_misses_steps_finds_its_way_back(asleep):
    team = LockstepLoop(scenario(agents=8, steps=300, perturbations=[]))
    sleeper = team.robots[0]

    class Drowsy:
        def __getattr__(self, name):
            if team.simulation.step not in asleep:
                return getattr(sleeper, name)
            return lambda *_: Decision(IDLE) if name == "act" else None

    team.agents[0].robot = Drowsy()
    steps = [turn.step for turn in team.turns()]
    assert metrics(steps).collisions == 0 < goals_by_robot(steps[200:])[0]
    assert not blueprints_differ(steps[-1].blueprints)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"protocol": "mandatory"}, "protocol: .* choose from surprise"),
        ({"sensing": 1}, "sensing: .* 2 or more"),
        ({"sensing": "none"}, "sensing: .* 2 or more"),
    ],
)
def test_robots_refuse_what_they_cannot_work_with(keys, message):
    with pytest.raises(InputError, match=message):
        LockstepLoop(scenario(**keys))


@pytest.mark.parametrize("vertices", [[0], [0, 9999]])
def test_the_planner_refuses_knowledge_of_another_team(vertices):
    knowledge = Knowledge(1, 0, np.array(vertices, np.int32), np.zeros(2, np.uint16))
    with pytest.raises(InputError, match="knowledge"):
        make_planner(scenario(agents=2)).plan(knowledge)
