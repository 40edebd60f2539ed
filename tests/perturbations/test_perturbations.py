import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worlds.making import act, assert_rate, drawn, random_actions, running, scenario, started

from hushfleet.config.loading import parse_yaml, scenario_from, scenario_text
from hushfleet.config.perturbation import FORMS, Perturbation
from hushfleet.config.registry import WORLDS, world_type
from hushfleet.errors import InputError
from hushfleet.perturbations.schedule import Schedule
from hushfleet.resilience import edits, share, song
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds import commons_rules as rules
from hushfleet.worlds.base import IDLE

SOUTH, NORTH, EAST, WEST = range(4)
FIRES_AT = 20
ARENAS = {
    "taxi": {"map": drawn("S...S", ".#...", ".....", "S...S"), "passengers": 6},
    "apples": {"map": drawn("A.A.A", ".#...", "..A..", "A...A")},
    "cleanup": {"map": drawn("AAAAA", ".#...", ".....", "RRRRR")},
    "harvest": {"map": drawn("AAAAA", ".#...", ".....", "AAAAA")},
    "spread": {},
    "warehouse": {"map": drawn(".....", ".....", ".....", ".....")},
}


def example(name, kind):
    """Perturbations that lead up to one of this kind, which comes last."""
    floor = [[x, y] for x in range(10) for y in range(10)] if name == "spread" else [[x, 2] for x in range(5)]
    wall = {"kind": "wall", "cells": [[4, 4], [5, 5]] if name == "spread" else [[3, 1]]}
    if kind == "open":
        return [wall], {**wall, "kind": "open"}
    action = 3 if name == "warehouse" else 1
    keys = {
        "wall": wall,
        "transition": {"cells": floor, "action": action, "probability": 0.9},
        "reward": {"cells": floor, "action": action, "amount": 7},
        "start": {"cells": [[0, 1], [0, 2], [1, 2]]},
        "closures": {"rate": 0.5, "duration": 10},
        "breakdown": {"robot": 1},
        "options": {"options": {"size": 3}},
        "hook": {"hook": "module:function", "k": 1},
    }
    return [], {"kind": kind, **keys.get(kind, {"k": 500})}


def experience(name, perturbations):
    """What the robots of a real run are told, step by step, and the run's log of changes."""
    keys = {
        "agents": 3,
        "steps": 160,
        "episode_steps": 20,
        "policy": "random",
        "perturbations": perturbations,
    }
    team, told = LockstepLoop(scenario(name, **ARENAS[name], **keys)), []
    for robot in team.robots:

        def observe(seen, heard, robot_observe=robot.observe):
            told.append((seen.values.tobytes(), seen.reward))
            robot_observe(seen, heard)

        robot.observe = observe
    return told, [turn.step.perturbations for turn in team.turns()]


@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for name in WORLDS for kind in world_type(name).perturbation_kinds]
)
def test_each_kind_fires_in_a_real_run_and_changes_what_robots_experience(name, kind):
    earlier, change = example(name, kind)
    calm, _ = experience(name, earlier)
    perturbed, log = experience(name, [*earlier, {**change, "step": FIRES_AT}])
    assert any(line.startswith(f"{kind}: ") for line in log[FIRES_AT])
    assert perturbed[: 3 * FIRES_AT] == calm[: 3 * FIRES_AT] and perturbed != calm


def test_some_world_takes_every_kind():
    worlds = [*WORLDS, "module:factory"]
    assert {kind for name in worlds for kind in world_type(name).perturbation_kinds} == set(FORMS)


def lone_taxi(batch=1, **keys):
    return running("taxi", batch, agents=1, passengers=2, map=drawn("SP..S", ".....", "..#.."), **keys)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"kind": "wall", "cells": [[3, 1], [1, 0]]}, r"\(1, 0\)|start cells"),
        ({"kind": "wall", "cells": [[3, 1], [5, 0]]}, r"\(5, 0\) is off the map"),
        ({"kind": "wall", "cells": [[-1, 0]]}, "off the map"),
        ({"kind": "wall", "cells": [[2, 2]]}, "is a wall already"),
        ({"kind": "wall", "cells": [[0, 0]]}, "must stay open"),
        ({"kind": "wall", "cells": [[2, 0], [2, 1]]}, "cut one part"),
        ({"kind": "wall", "cells": [[2, 0], [2, 0]]}, "twice"),
        ({"kind": "wall", "vertices": ["dock"]}, "not a cell"),
        ({"kind": "wall"}, "takes cells; or k"),
        ({"kind": "wall", "k": 1}, "raise k"),
        ({"kind": "wall", "k": 100, "every": 2}, "fires once"),
        ({"kind": "wall", "cells": [[2, 0]], "amount": 1}, "it was given cells, amount"),
        ({"kind": "wal", "cells": [[2, 0]]}, "did you mean `wall`"),
        ({"kind": "open", "cells": [[2, 0]]}, "open already"),
        ({"kind": "river", "k": 200}, "means nothing in this world"),
        ({"kind": "start", "k": 200, "measure": "song"}, "ignores how episodes start"),
        ({"kind": "start", "cells": [[2, 2]]}, "is a wall"),
        ({"kind": "move", "cells": [[0, 0]], "to": [[4, 0]]}, "holds something"),
        ({"kind": "move", "cells": [[1, 1]], "to": [[3, 1]]}, "not a place of the resources"),
        ({"kind": "move", "cells": [[0, 0]], "to": [[1, 1], [2, 1]]}, "one cell for each"),
        ({"kind": "remove", "cells": [[0, 0]]}, "with `count`"),
        ({"kind": "remove", "count": 2}, "at least one must stay"),
        ({"kind": "reward", "cells": [[1, 1]], "action": 6, "amount": 1}, "0 to 5"),
        ({"kind": "transition", "cells": [[2, 0], [2, 1]], "action": EAST}, "cut one part"),
        ({"kind": "closures", "rate": 1, "duration": 2, "cells": [[0, 0]]}, "no place can close"),
        ({"kind": "breakdown", "robot": 1}, "0 to 0"),
    ],
)
def test_an_impossible_perturbation_is_refused_and_changes_nothing(keys, words):
    envs, untouched = lone_taxi(), lone_taxi()
    layout = envs.world.layout
    with pytest.raises(InputError, match=words):
        envs.perturb(**keys)
    assert envs.world.layout is layout
    assert envs.perturb(kind="wall", k=200) == untouched.perturb(kind="wall", k=200)
    for actions in random_actions(envs, 20):
        assert np.array_equal(envs.step(actions)[1], untouched.step(actions)[1])


def test_a_wall_on_a_robot_is_refused_live_and_waits_when_scheduled():
    wall = {"kind": "wall", "cells": [[2, 0], [4, 2]]}
    envs = lone_taxi(perturbations=[{**wall, "step": 2}])
    envs.step([[EAST]])
    with pytest.raises(InputError, match=r"\(2, 0\) has a robot on it"):
        envs.perturb(**wall)
    assert envs.world.grid().free.sum() == 14
    assert "held open until robots have left: (2, 0)" in envs.step([[4]])[4]["perturbations"][0]
    assert envs.world.grid().free[[0, 2], [2, 4]].tolist() == [True, False]
    assert envs.step([[EAST]])[4]["perturbations"] == ["wall: closed (2, 0)"]
    assert envs.step([[WEST]])[1].item() == -20


def test_a_robot_is_not_walled_in_while_its_cell_waits():
    walls = {"kind": "wall", "cells": [[2, 0], [3, 0], [4, 0]], "step": 3}
    envs = running("taxi", agents=1, map=drawn("SP...", "S.###"), perturbations=[walls])
    rewards = [envs.step([[move]])[1].item() for move in [EAST] * 3 + [WEST] * 3 + [EAST]]
    assert rewards == [-1] * 6 + [-20] and envs.world.grid().free.sum() == 4


@pytest.mark.parametrize("name", ["taxi", "harvest"])
def test_in_a_large_batch_walls_come_at_once_and_robots_step_aside(name):
    envs = running(name, 100, agents=4, **ARENAS[name])
    envs.perturb(kind="wall", cells=[[2, 1], [3, 1]])
    assert envs.world.layout.closed[[7, 8]].all() and not envs.world.layout.closed[envs.world.at].any()
    assert name == "taxi" or all(len(set(row)) == 4 for row in envs.world.at.tolist())


def test_a_schedule_that_cannot_work_is_refused_when_it_is_built():
    halves = [{"kind": "wall", "cells": [[2, y]], "step": 500 - y} for y in (0, 1)]
    with pytest.raises(InputError, match=r"perturbations\.0: cells: it would cut"):
        lone_taxi(perturbations=halves)


def test_a_scheduled_change_that_a_live_one_forestalls_is_kept_for_later(caplog):
    envs = lone_taxi(perturbations=[{"kind": "wall", "cells": [[2, 0]], "step": 1}])
    envs.perturb(kind="wall", cells=[[2, 1]])
    assert [envs.step([[4]])[4]["perturbations"] for _ in range(3)] == [[], [], []]
    assert caplog.text.count("perturbations.0 waits") == 1
    envs.perturb(kind="open", cells=[[2, 1]])
    assert envs.step([[4]])[4]["perturbations"] == ["wall: closed (2, 0)"]


def test_changes_last_across_episodes_and_a_seeded_reset_undoes_them():
    envs = lone_taxi()
    envs.perturb(kind="wall", cells=[[2, 0]])
    envs.perturb(kind="breakdown", robot=0)
    envs.reset()
    assert not envs.world.grid().free[0, 2] and envs.world.broken[0]
    envs.reset(seed=0)
    assert envs.step([[EAST]])[0][0, 0, :2].tolist() == [2, 0]


def test_a_transition_and_a_reward_change_one_action_in_one_cell():
    envs = lone_taxi(2000)
    envs.perturb(kind="transition", cells=[[1, 0]], action=EAST, becomes=SOUTH, probability=0.3)
    envs.perturb(kind="reward", cells=[[1, 0]], action=EAST, amount=5)
    assert (act(envs.world, NORTH).rewards == -20).all()
    assert (act(envs.world, EAST).rewards == 4).all() and set(envs.world.at.ravel()) == {2, 6}
    assert_rate((envs.world.at == 6).sum(), 2000, 0.3)
    assert (act(envs.world, EAST).rewards == -1).all() and set(envs.world.at.ravel()) == {3, 7}


def test_new_starts_hold_from_the_first_episode_and_leave_its_passengers():
    moved = lone_taxi(20, perturbations=[{"kind": "start", "cells": [[4, 2]]}]).world
    assert (moved.at == 14).all() and np.array_equal(moved.waiting, lone_taxi(20).world.waiting)


def test_a_moved_stand_is_a_changed_destination():
    envs = lone_taxi(2)
    envs.world.bound_for[:], envs.world.at[:, 0] = 2, (4, 8)
    envs.perturb(kind="move", cells=[[4, 0]], to=[[3, 1]])
    assert act(envs.world, 5).rewards.tolist() == [[-15], [100]]


def test_a_moved_river_keeps_its_waste_and_a_removed_site_grows_nothing():
    envs = running("cleanup", agents=1, map=drawn("RRR.A", "....A", "P...A"))
    tiles = envs.world.commons.tiles[0]
    before = tiles[:3].tolist()
    envs.perturb(kind="river", cells=[[0, 0], [1, 0], [2, 0]], to=[[1, 0], [2, 0], [3, 0]])
    assert tiles[:4].tolist() == [rules.FLOOR, *before]
    envs = running("harvest", 50, agents=1, map=drawn("AAAAP"))
    envs.perturb(kind="remove", cells=[[1, 0]])
    for _ in range(100):
        act(envs.world, rules.STAY)
    assert (envs.world.commons.tiles == [rules.APPLE, 0, rules.APPLE, rules.APPLE, 0]).all()


def test_a_breakdown_can_end():
    envs = lone_taxi(perturbations=[{"kind": "breakdown", "robot": 0, "step": 1, "duration": 2}])
    assert [envs.step([[EAST]])[0][0, 0, 0] for _ in range(4)] == [2, 2, 2, 3]


def test_draws_recur_every_few_episodes_and_ignore_what_robots_do():
    logs = []
    for seed in (1, 2):
        envs = running("taxi", episode_steps=5, perturbations=[{"kind": "wall", "k": 150, "every": 3}])
        lines = [envs.step(actions)[4]["perturbations"] for actions in random_actions(envs, 50, seed)]
        logs.append({step + 1: own[0].split(";")[0] for step, own in enumerate(lines) if "share" in str(own)})
    assert logs[0] == logs[1] and list(logs[0]) == [15, 30, 45] and len(set(logs[0].values())) == 3
    assert all("share 139.535 of 150" in line for line in logs[0].values())  # 6 of 43 cells


def is_connected(world):
    free = world.grid().free
    return nx.is_connected(nx.grid_2d_graph(*free.shape).subgraph(map(tuple, np.argwhere(free))))


def test_closures_come_at_their_rate_and_never_land_on_a_robot_or_split_the_map():
    keys = {"size": 9, "agents": 6, "perturbations": [{"kind": "closures", "rate": 0.5, "duration": 12}]}
    envs, closed = running("taxi", **keys), []
    original = started("taxi", size=9).layout.closed
    for actions in random_actions(envs, 500):
        envs.step(actions)
        layout = envs.world.layout
        assert is_connected(envs.world) and not layout.closed[envs.world.at].any()
        assert layout.closed[original].all() and not layout.closed[layout.resources].any()
        closed.append((layout.closed & ~original).sum())
    assert np.mean(closed) == pytest.approx(0.5 * 12, rel=0.2)


def test_a_lane_graphs_vertices_can_close(tmp_path):
    ring = nx.relabel_nodes(nx.cycle_graph(8), lambda node: f"v{node}")
    nx.set_node_attributes(
        ring, {name: {"x": np.cos(n).item(), "y": np.sin(n).item()} for n, name in enumerate(ring)}
    )
    nx.write_graphml(ring, tmp_path / "ring.graphml")
    envs = running("warehouse", 2, agents=1, map=str(tmp_path / "ring.graphml"))
    assert envs.perturb(kind="wall", vertices=["v3"]) == "wall: closed v3"
    with pytest.raises(InputError, match="cut one part"):
        envs.perturb(kind="wall", vertices=["v6"])


SAMPLED = [
    (name, kind)
    for name in ("taxi", "apples", "cleanup", "harvest")
    for kind in ("wall", "start", "river", "move", "remove", "mixed")
    if kind in world_type(name).perturbation_kinds
]


@settings(max_examples=60)
@given(st.sampled_from(SAMPLED), st.sampled_from([share, edits]), st.integers(250, 500), st.integers(0, 999))
def test_a_draw_stays_within_k_and_keeps_the_map_whole(sampled, distance, k, seed):
    name, kind = sampled
    envs, k = (
        running(name, 2, **({"passengers": 4} if name == "taxi" else {})),
        k if distance is share else k / 20,
    )
    original, shape = envs.world.layout, envs.world.observe().shape
    for draw in range(2):
        line = envs.perturb(kind=kind, k=k, measure=distance.__name__, seed=seed + draw)
        reached = distance(original, envs.world.layout)
        assert 0 < reached <= k and f"{reached:.6g} of {k:g}" in line
    assert is_connected(envs.world) and envs.reset()[0].shape == shape


@pytest.mark.parametrize("k", [50, 150, 200])
@pytest.mark.parametrize("name", ["taxi", "apples", "cleanup", "harvest"])
def test_share_fills_its_budget_exactly(name, k):
    envs = running(name, 2)
    floor, sites = envs.world.grid().free.sum(), len(envs.world.layout.sites)
    envs.perturb(kind="mixed", k=k)
    assert floor - envs.world.grid().free.sum() == floor * k // 1000
    assert name == "taxi" or sites - len(envs.world.layout.sites) == sites * k // 1000


def test_edits_counts_atomic_changes():
    envs = lone_taxi()
    original, counts = envs.world.layout, []
    for keys in (
        {"kind": "wall", "cells": [[3, 1]]},  # four moves led into it
        {"kind": "move", "cells": [[4, 0]], "to": [[4, 1]]},  # the paper's changed destination: two rewards
        {"kind": "reward", "cells": [[0, 1]], "action": 0, "amount": 1},
        {"kind": "start", "cells": [[0, 1]]},
        {"kind": "reward", "cells": [[0, 1]], "action": 0, "amount": 0},
        {"kind": "open", "cells": [[3, 1]]},
    ):
        envs.perturb(**keys)
        counts.append(edits(original, envs.world.layout))
    assert counts == [4, 6, 7, 8, 7, 3]


@pytest.mark.parametrize(("name", "k"), [("taxi", 5000), ("apples", 500)])
def test_a_draw_bounded_by_song(name, k):
    envs = running(name, 2, map=drawn("X...", "....", "...X").replace("X", "S" if name == "taxi" else "A"))
    world, original = envs.world, envs.world.layout
    envs.perturb(kind="wall", k=k, measure="song")
    assert 0 < song(world.mdp(original), world.mdp(world.layout)) <= k


def test_song_is_refused_where_states_cannot_be_listed():
    for name, keys in (("cleanup", {}), ("taxi", {"size": 100})):
        with pytest.raises(InputError, match="use `share` or `edits`"):
            running(name, **keys).perturb(kind="wall", k=100, measure="song")


def test_perturbations_survive_being_written_out():
    changes = [{**example("taxi", kind)[1], "step": 3} for kind in FORMS]
    first = scenario("cleanup", perturbations=changes)
    assert scenario_from(parse_yaml(scenario_text(first), "text"), "text") == first


def test_building_a_schedule_leaves_the_world_alone():
    keys = {"perturbations": [{"kind": "mixed", "k": 200}, {"kind": "breakdown", "robot": 0}]}
    world = started("taxi", **keys)
    layout, schedule = world.layout, Schedule(scenario("taxi", **keys), world)
    assert world.layout is layout and not world.broken.any()
    assert len(schedule.fire_due(0, 0)) == 2
    assert schedule.inject(Perturbation(kind="breakdown", robot=1)) == "breakdown: robot 1 stopped"
    assert act(world, 0, 0).rewards.tolist() == act(world, IDLE, IDLE).rewards.tolist()
