import numpy as np

from hushfleet import load_scenario
from hushfleet.comms.experience import unpack
from hushfleet.learning.rehearsal import STEPS, WORLDS
from hushfleet.team.loop import Team
from hushfleet.worlds import make_world


def test_the_shipped_team_makes_85_percent_of_the_scripted_teams_deliveries():
    learned = scripted = 0.0
    for seed in range(3):
        scenario = load_scenario(
            "taxi", {"seed": seed, "perturbations": [], "learning.online": False, "steps": 3000}
        )
        learned += sum(turn.step.utility for turn in Team(scenario).turns())
        world = make_world(scenario)
        world.seed(seed)
        world.reset()
        for _ in range(scenario.steps):
            outcome = world.advance(world.scripted_actions())
            scripted += outcome.utility[0]
            world.reset(outcome.terminated | outcome.truncated)
    assert 0.85 * scripted <= learned <= 1.05 * scripted


def test_the_most_confusing_transitions_are_broadcast_within_the_bandwidth_and_enter_replay():
    keys = {"steps": 102, "channel.bandwidth": 2, "perturbations": [{"kind": "wall", "step": 5, "k": 200}]}
    team = Team(load_scenario("taxi", keys))
    turns, world = list(team.turns()), team.simulation.world
    assert [turn.step.step for turn in turns if turn.broadcasts] == list(range(10, 101, 10))
    for turn in turns:
        for broadcast in turn.broadcasts:
            # Confusion at a step is about the action of the step before.
            window = range(turn.step.step - 9, turn.step.step + 1)
            worst = sorted(window, key=lambda step: -turns[step].step.confusion[broadcast.sender])[:2]
            told = unpack(broadcast.transitions, world.senses, world.action_count)
            assert told.rewards.tolist() == [turns[step - 1].step.rewards[broadcast.sender] for step in worst]
            assert told.actions.tolist() == [turns[step - 1].step.actions[broadcast.sender] for step in worst]
    assert [len(robot.learner.memories[0]) for robot in team.robots] == [
        WORLDS * STEPS + 101 + 2 * 10 * 2
    ] * 3


def test_taxis_that_keep_learning_recover_from_new_walls_and_frozen_ones_do_not():
    keys = {"steps": 2500, "perturbations": [{"kind": "wall", "step": 0, "k": 100}]}
    late = {}
    for online in (True, False):
        turns = Team(load_scenario("taxi", keys | {"learning.online": online})).turns()
        late[online] = np.sum([turn.step.utility for turn in turns][1000:])
    assert late[True] > 1.5 * late[False]


def test_a_surprised_taxi_speaks_once_about_each_blocked_move_and_is_silent_otherwise():
    walls = [{"kind": "wall", "step": 100, "cells": [[3, 2]]}]
    team = Team(load_scenario("taxi", {"steps": 400, "protocol": "surprise", "perturbations": walls}))
    senses = team.simulation.world.senses
    said = [
        (turn.step.step, unpack(each.transitions, senses, 6))
        for turn in team.turns()
        for each in turn.broadcasts
    ]
    moves = {(*told.observations[0, :2], told.actions[0]) for _, told in said}
    assert 0 < len(said) <= len(moves) + 1  # two taxis may bump before either has heard the other
    assert all(step > 100 and told.rewards[0] == -20 for step, told in said)
    assert moves <= {(2, 2, 2), (4, 2, 3), (3, 3, 1)}
