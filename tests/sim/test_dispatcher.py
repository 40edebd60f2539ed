"""Taxi and apples on bases, against the same worlds on their grids."""

import pytest
from robot.making import run_for

from hushfleet import load_scenario, shipped
from hushfleet.errors import InputError
from hushfleet.messages.records import Action
from hushfleet.sim.base_loop import BaseLoop
from hushfleet.sim.simulation import Simulation
from hushfleet.worlds.base import IDLE

SOUTH, NORTH, EAST, WEST, PICKUP, DROPOFF = range(6)
BASE = {"profile": "turtlebot3_burger", "arena": [1, -2, 0.1]}


def scenario(world, **keys):
    plain = {"base": BASE, "policy": "random", "protocol": "none", "learning": {}, "perturbations": []}
    return load_scenario(world, plain | keys)


def scripted(team, scripts):
    """Returns the lists in which each robot's observations will gather."""
    seen = [[] for _ in scripts]
    for robot, script, own in zip(team.robots, scripts, seen, strict=True):
        act, observe = robot.act, robot.observe
        robot.observe = lambda told, heard, own=own, real=observe: (own.append(told), real(told, heard))
        robot.act = lambda own=own, script=script, real=act: real()._replace(action=script[len(own) - 1])
    return seen


def lived(observation):
    return observation.values.tolist(), observation.last_action, observation.reward, observation.terminated


@pytest.mark.parametrize(
    ("world", "keys", "scripts"),
    [
        (
            "taxi",
            {"map": "SPS\n.#.\n", "agents": 2, "passengers": 3},
            [
                [SOUTH, WEST, PICKUP, EAST, EAST, DROPOFF, IDLE],
                [EAST, PICKUP, EAST, WEST, WEST, DROPOFF, IDLE],
            ],
        ),
        ("apples", {"map": "PA.\n..A\n", "agents": 1}, [[EAST, EAST, WEST, SOUTH, WEST, NORTH, IDLE]]),
    ],
)
def test_bases_live_what_robots_on_the_grid_do_and_are_stopped_by_a_new_wall(world, keys, scripts):
    crate = [{"kind": "wall", "cells": [[2, 0]]}] if world == "apples" else []
    keys |= {"steps": 7, "perturbations": crate}
    team, grid = BaseLoop(scenario(world, **keys)), Simulation(scenario(world, **keys, base=None))
    seen = scripted(team, scripts)
    steps = [turn.step for turn in team.turns()]
    for step, actions in enumerate(zip(*scripts, strict=True)):
        assert [lived(own[step]) for own in seen] == [lived(each) for each in grid.observe()]
        expected = grid.advance([Action(step, robot, action) for robot, action in enumerate(actions)])
        assert steps[step].rewards.tolist() == expected.rewards.tolist()
    assert team.metrics.utility > 0 and team.metrics.collisions == 0


def test_a_robot_learns_of_a_wall_from_its_laser_and_not_from_the_dispatcher():
    team = BaseLoop(scenario("apples", map="P.A\n...\n", agents=1, steps=2))
    x, y = team.bases.grid.to_metres([1, 0]).tolist()
    team.bases.physics.engine.set_drums([(x, y, 0.3)], square=True)
    team.bases.physics.engine.set_drums = lambda *_: None  # so the world knows nothing of it
    (seen,) = scripted(team, [[EAST, IDLE]])
    assert [turn.step.rewards[0] for turn in team.turns()] == [-1, -1]
    assert lived(seen[1]) == ([0, 0, 1], EAST, -5, False)


def test_a_new_episode_brings_new_apples_to_bases_that_stay_where_they_are():
    team = BaseLoop(scenario("apples", map="PA\n", agents=1, steps=4))
    (seen,) = scripted(team, [[EAST, WEST, EAST, IDLE]])
    assert [(turn.step.episode, turn.step.utility) for turn in team.turns()] == [
        (0, 1),
        (1, 0),
        (1, 1),
        (2, 0),
    ]
    assert lived(seen[1]) == ([1, 0, 1], EAST, 10, True) and seen[1].final_values.tolist() == [1, 0, 0]


def test_a_taxi_that_a_crate_stops_tells_its_teammates_over_the_radio():
    town = shipped.locate("maps", "taxi").read_text().replace("...#...\n.......", "...#...\n..P....")
    team = BaseLoop(load_scenario("taxi-bases", {"map": town, "steps": 3, "learning.online_updates": 1}))
    scripted(team, [[EAST, IDLE, IDLE], [IDLE] * 3, [IDLE] * 3])
    turn = next(turn for turn in team.turns() if turn.broadcasts)
    told = turn.broadcasts[0].transitions
    assert told.rewards.tolist() == [-20] and told.next_observations[:2].tolist() == [2, 2]
    next(team.turns())
    assert all(robot.learner.memories[0]._repair.flips.any() for robot in team.robots)


@pytest.mark.parametrize(
    ("change", "mend"),
    [({"kind": "open", "cells": [[3, 0]]}, "own walls stay"), ({"kind": "start", "k": 1}, "cannot happen")],
)
def test_what_cannot_happen_on_a_floor_is_refused(change, mend):
    with pytest.raises(InputError, match=mend):
        BaseLoop(scenario("taxi", perturbations=[change]))


def test_a_taxi_that_hears_no_dispatcher_stands_and_says_why():
    team = BaseLoop(scenario("taxi", agents=1))
    team.onboards[0].driver._adapter._dispatch = None
    run_for(team, 3)
    assert "nothing on `dispatch`" in team.onboards[0].driver.refusal(team.now).message
    assert not team.onboards[0].safety.armed
