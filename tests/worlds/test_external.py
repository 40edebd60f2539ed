import sys

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.test import parallel_api_test
from worlds.making import act, random_actions, running, scenario, started

from hushfleet.envs.parallel_env import WorldEnv
from hushfleet.errors import InputError
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.base import IDLE

MPE = "mpe2.simple_spread_v4:parallel_env"
RELAY = "worlds.test_external:Relay"


class Relay(ParallelEnv):
    """Two unlike agents earn their actions. The first leaves after one step, the second after two."""

    possible_agents = ("first", "second")

    def __init__(self, cut_short=False):
        self.cut_short = cut_short

    def observation_space(self, agent):
        return spaces.Discrete(3) if agent == "first" else spaces.Dict(time=spaces.Box(0, 9, (1,)))

    def action_space(self, agent):
        return spaces.Discrete(2, start=10) if agent == "first" else spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return {"first": 2, "second": {"time": np.array([5.0])}}, {}

    def step(self, actions):
        assert list(actions) == self.agents
        leaving, cut = self.agents.pop(0), self.cut_short and not self.agents
        seen = {"second": {"time": np.array([7.0])}}
        return seen, actions, {leaving: not cut}, {leaving: cut}, {}


def test_mpe2_by_import_path_equals_our_spread():
    theirs, ours = running(MPE, 2, seed=3, options={"N": 2}), running("spread", 2, seed=3, agents=2)
    for actions in random_actions(ours, 30):
        for found, expected in zip(theirs.step(actions)[:4], ours.step(actions)[:4], strict=True):
            assert np.allclose(found, expected, atol=1e-5)
    parallel_api_test(WorldEnv(scenario(MPE)), num_cycles=30)


@pytest.mark.parametrize("cut_short", [False, True])
def test_unlike_agents_that_leave_one_by_one(cut_short):
    world = started(RELAY, options={"cut_short": cut_short})
    assert world.observe().tolist() == [[[0, 0, 1], [5, 0, 0]]] and world.action_count == 4
    first, last = act(world, 1, IDLE), act(world, 3, 3)
    assert first.rewards.tolist() == [[11, 0]] and not (first.terminated[0] or first.truncated[0])
    assert last.rewards.tolist() == [[0, 3]]
    assert (last.terminated[0], last.truncated[0]) == (not cut_short, cut_short)
    assert world.state().tolist() == [[0, 0, 0, 7, 0, 0]]


def test_a_team_runs_in_it():
    team = LockstepLoop(
        scenario(RELAY, steps=6, perturbations=[{"kind": "breakdown", "robot": 1, "step": 2}])
    )
    steps = [turn.step for turn in team.turns()]
    assert [step.episode for step in steps] == [0, 0, 1, 1, 2, 2]
    assert not any(step.rewards[1] for step in steps[2:])


def test_a_module_in_the_working_folder_is_found(tmp_path, monkeypatch):
    (tmp_path / "my_own_world.py").write_text("from worlds.test_external import Relay as make")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path[:])
    assert scenario("my_own_world:make").agents == 2


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("no_such_module:make", {}, "cannot load"),
        ("mpe2.simple_spread_v4:nothing", {}, "cannot load"),
        ("mpe2.simple_spread_v4:env", {}, "must make a PettingZoo ParallelEnv"),
        (MPE, {"options": {"continuous_actions": True}}, "only Discrete"),
        (RELAY, {"options": {"colour": 1}}, "options"),
        (RELAY, {"agents": 5}, "agents: .* has 2"),
        (RELAY, {"idle_action": 2}, "idle_action"),
        (RELAY, {"channel": {"range": 3}}, "no positions"),
        (RELAY, {"perturbations": [{"kind": "wall", "k": 50}]}, "takes breakdown"),
    ],
)
def test_what_cannot_work_is_refused(name, keys, words):
    with pytest.raises(InputError, match=words):
        running(name, **keys)
