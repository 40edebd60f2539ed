import numpy as np
import pytest

from hushfleet import load_scenario, run
from hushfleet.comms.experience import unpack
from hushfleet.errors import InputError
from hushfleet.learning.policy import load_policy
from hushfleet.learning.rehearsal import STEPS, WORLDS
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds import make_world


def test_the_shipped_team_makes_85_percent_of_the_scripted_teams_deliveries():
    learned = scripted = 0.0
    for seed in range(3):
        scenario = load_scenario(
            "taxi", {"seed": seed, "perturbations": [], "learning.online": False, "steps": 1000}
        )
        learned += sum(turn.step.utility for turn in LockstepLoop(scenario).turns())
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
    team = LockstepLoop(load_scenario("taxi", keys))
    turns, world = list(team.turns()), team.simulation.world
    assert [turn.step.step for turn in turns if turn.broadcasts] == list(range(10, 101, 10))
    for turn in turns:
        for broadcast in turn.broadcasts:
            # Confusion at a step is about the action of the step before.
            window = range(turn.step.step - 9, turn.step.step + 1)
            worst = sorted(window, key=lambda step: -turns[step].step.confusion[broadcast.sender])[:2]
            told = unpack(broadcast.transitions, world.senses)
            assert told.rewards.tolist() == [turns[step - 1].step.rewards[broadcast.sender] for step in worst]
            assert told.actions.tolist() == [turns[step - 1].step.actions[broadcast.sender] for step in worst]
    assert [len(robot.learner.memories[0]) for robot in team.robots] == [
        WORLDS * STEPS + 101 + 2 * 10 * 2
    ] * 3


def test_taxis_that_keep_learning_recover_from_new_walls_and_frozen_ones_do_not():
    keys = {"steps": 1500, "perturbations": [{"kind": "wall", "step": 0, "k": 100}]}
    late = {}
    for online in (True, False):
        turns = LockstepLoop(load_scenario("taxi", keys | {"learning.online": online})).turns()
        late[online] = np.sum([turn.step.utility for turn in turns][800:])
    assert late[True] > 1.5 * late[False]


def test_a_surprised_taxi_speaks_once_about_each_blocked_move_and_is_silent_otherwise():
    walls = [{"kind": "wall", "step": 100, "cells": [[3, 2]]}]
    team = LockstepLoop(load_scenario("taxi", {"steps": 400, "protocol": "surprise", "perturbations": walls}))
    senses = team.simulation.world.senses
    said = [
        (turn.step.step, unpack(each.transitions, senses))
        for turn in team.turns()
        for each in turn.broadcasts
    ]
    moves = {(*told.observations[0, :2], told.actions[0]) for _, told in said}
    assert 0 < len(said) <= len(moves) + 1  # two taxis may bump before either has heard the other
    assert all(step > 100 and told.rewards[0] == -20 for step, told in said)
    assert moves <= {(2, 2, 2), (4, 2, 3), (3, 3, 1)}


def test_what_robots_learn_in_a_run_is_a_policy(tmp_path):
    scenario = load_scenario("taxi", {"steps": 30})
    team = LockstepLoop(scenario)
    list(team.turns())
    run(scenario, tmp_path)
    learned, shipped = load_policy(str(tmp_path / "learned")), load_policy("taxi")
    for index, robot in enumerate(team.robots):
        assert (learned.layers[0][0][index] == robot.learner.policy().layers[0][0][0]).all()
        assert (learned.layers[0][0][index] != shipped.layers[0][0][index]).any()
    (tmp_path / "learned/robot_2.safetensors").unlink()
    with pytest.raises(InputError, match=r"robot_2\.safetensors: no such policy file"):
        load_policy(str(tmp_path / "learned"))


def test_a_users_own_protocol_chooses_what_is_sent(tmp_path, monkeypatch):
    code = "from hushfleet.comms import Sharing\nBEST = Sharing(lambda window, *_: window.rewards)\n"
    (tmp_path / "own_protocol.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    keys = {"protocol": "own_protocol:BEST", "channel.bandwidth": 1, "steps": 101, "learning.online": False}
    turns = list(LockstepLoop(load_scenario("taxi", keys)).turns())
    sent = [[each.transitions.rewards[0] for each in turn.broadcasts] for turn in turns if turn.broadcasts]
    assert (sent == np.reshape([turn.step.rewards for turn in turns[:100]], (10, 10, 3)).max(axis=1)).all()
    for name, message in (("own_protocol:Sharing", "not a Sharing"), ("own_protocol:WORST", "cannot load")):
        with pytest.raises(InputError, match=message):
            LockstepLoop(load_scenario("taxi", {"protocol": name}))
