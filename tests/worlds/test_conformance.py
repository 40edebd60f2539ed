"""What holds in every registered world."""

import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test
from worlds.making import random_actions, running, started

import hushfleet
from hushfleet import shipped
from hushfleet.config.registry import WORLDS
from hushfleet.errors import InputError
from hushfleet.sim.warm_up import compile_worlds
from hushfleet.worlds.base import IDLE

every_world = pytest.mark.parametrize("name", WORLDS)
NOISY = {"spread": {"action_noise": 0.3}, "warehouse": {"slip": 0.2}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*WORLDS, "cleanup-small", "harvest-small"])
def test_pettingzoos_own_tests_pass(name):
    parallel_api_test(hushfleet.parallel_env(name, episode_steps=60), num_cycles=100)
    parallel_seed_test(lambda: hushfleet.parallel_env(name), num_cycles=100)


@every_world
def test_observations_and_states_lie_in_their_spaces(name):
    env = hushfleet.parallel_env(name, episode_steps=30, render_mode="rgb_array")
    seen, _ = env.reset(seed=1)
    for actions in random_actions(env.world, 30):
        assert all(env.observation_space(agent).contains(values) for agent, values in seen.items())
        assert env.state_space.contains(env.state())
        if env.agents:
            seen = env.step(dict(zip(env.agents, actions[0], strict=True)))[0]
    picture = env.render()
    assert picture.dtype == np.uint8 and picture.shape[2] == 3 and picture.std() > 0


@every_world
def test_world_i_of_a_batch_equals_that_world_alone(name):
    keys = {"episode_steps": 12} | NOISY.get(name, {})
    together = running(name, 4, seed=7, **keys)
    alone = [running(name, seed=7 + index, **keys) for index in range(4)]
    for actions in random_actions(together, 40):
        *results, info = together.step(actions)
        for index, envs in enumerate(alone):
            *own, own_info = envs.step(actions[index : index + 1])
            for theirs, mine in zip([*results, info["utility"]], [*own, own_info["utility"]], strict=True):
                assert np.array_equal(theirs[index], mine[0])
            assert np.array_equal(together.state()[index], envs.state()[0])


@every_world
def test_the_step_limit_truncates_and_never_terminates(name):
    world = started(name, 8, episode_steps=3)
    outcomes = [world.advance(actions) for actions in random_actions(world, 3)]
    assert [outcome.truncated.tolist() for outcome in outcomes] == [[False] * 8, [False] * 8, [True] * 8]
    assert not any(outcome.terminated.any() for outcome in outcomes)
    ended = world.state()
    later = world.advance(random_actions(world, 1)[0])
    assert np.array_equal(world.state(), ended) and later.truncated.all() and not later.rewards.any()


@every_world
def test_how_an_episode_starts_does_not_depend_on_what_happened_before(name):
    played, unplayed = (started(name, 3, **NOISY.get(name, {})) for _ in range(2))
    first = played.state()
    for actions in random_actions(played, 20):
        played.advance(actions)
    played.reset()
    unplayed.reset()
    assert np.array_equal(played.state(), unplayed.state())
    assert not np.array_equal(played.state(), first)


@every_world
def test_a_masked_reset_leaves_the_other_worlds_alone(name):
    world = started(name, 8)
    before = world.state()
    world.reset(np.arange(8) < 4)
    assert np.array_equal(world.state()[4:], before[4:]) and not np.array_equal(world.state()[:4], before[:4])


@every_world
def test_results_are_safe_to_keep(name):
    envs = running(name, 2, episode_steps=3)
    kept = []
    for actions in random_actions(envs, 8):
        *arrays, info = envs.step(actions)
        kept += [(array, array.copy()) for array in (*arrays, info["utility"], info["final_observations"])]
    assert all(np.array_equal(array, copy) for array, copy in kept)


@every_world
def test_unknown_actions_and_broken_robots_idle(name):
    idle, wild, broken = (started(name, 2) for _ in range(3))
    broken.broken[:] = True
    for actions in random_actions(idle, 5):
        idle.advance(np.full_like(actions, IDLE))
        wild.advance((actions + 1) * 2**40 * (-1) ** actions)
        broken.advance(actions)
    assert np.array_equal(idle.state(), wild.state())
    assert np.array_equal(broken.scene().positions, started(name).scene().positions)
    with pytest.raises(InputError, match="shape"):
        idle.advance(np.zeros((3, idle.agents), np.int64))


@every_world
def test_an_enormous_batch_is_refused(name):
    with pytest.raises(InputError, match="batch"):
        hushfleet.batch_env(name, batch=10**9)


def test_every_world_has_a_shipped_scenario_and_warms_up():
    assert set(WORLDS) <= set(shipped.catalogue("scenarios"))
    compile_worlds()


def test_a_batch_imports_no_heavy_library():
    code = (
        "import sys, hushfleet\n"
        "for name in 'apples', 'cleanup', 'spread', 'taxi': hushfleet.batch_env(name, 2, perturbations=[])\n"
        "print(*{'torch', 'scipy.sparse', 'scipy.optimize', 'pettingzoo', 'gymnasium'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
