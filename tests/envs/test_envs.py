import numpy as np
import pytest
from worlds.making import random_actions, running, started

import hushfleet
from hushfleet.errors import InputError


def test_a_batch_resets_itself_and_keeps_the_final_observations():
    envs, world = running("spread", 3, episode_steps=2), started("spread", 3, episode_steps=2)
    for actions in random_actions(envs, 2):
        seen, _, terminated, truncated, info = envs.step(actions)
        world.advance(actions)
        assert np.array_equal(info["final_observations"], world.observe())
    world.reset()
    assert truncated.all() and not terminated.any() and np.array_equal(seen, world.observe())


@pytest.mark.parametrize("actions", [[[0, 0, 5]], [[0, -1, 0]], [[0, 0]], [0, 0, 0], [[0.5, 0, 0]], None])
def test_a_batch_refuses_bad_actions(actions):
    envs = running("spread")
    before = envs.state()
    with pytest.raises(InputError, match="actions"):
        envs.step(actions)
    assert np.array_equal(envs.state(), before)


def test_a_batch_takes_any_integer_array():
    actions = random_actions(running("taxi", 4), 1)[0]
    forms = (actions, actions.astype(np.uint8), np.asfortranarray(actions), actions.tolist())
    assert len({running("taxi", 4).step(form)[0].tobytes() for form in forms}) == 1


@pytest.mark.parametrize(
    "actions", [{}, {"agent_0": 5}, {"agent_0": -1}, {"agent_0": 1.5}, {"agent_0": 0, "agent_9": 0}, [0]]
)
def test_the_pettingzoo_view_refuses_bad_actions(actions):
    env = hushfleet.parallel_env("spread", agents=1)
    env.reset()
    with pytest.raises(InputError, match="actions"):
        env.step(actions)


def test_stepping_needs_a_reset():
    with pytest.raises(InputError, match="reset"):
        hushfleet.batch_env("spread", agents=1).step([[0]])
    env = hushfleet.parallel_env("spread", agents=1, episode_steps=1)
    env.reset()
    env.step({"agent_0": 0})
    with pytest.raises(InputError, match="reset"):
        env.step({"agent_0": 0})


def test_the_pettingzoo_view_counts_episodes_for_its_schedule():
    env = hushfleet.parallel_env("apples", seed=0, perturbations=[{"kind": "wall", "k": 100, "episode": 2}])
    fired = [(env.reset()[1]["agent_0"]["perturbations"], "share" in str(env.changes)) for _ in range(4)]
    assert fired == [(0, False), (0, False), (1, True), (1, False)]
    assert env.changes == ["wall: closed (3, 6)"]  # it had waited for a robot to leave


def test_unseeded_copies_differ_and_seeded_ones_do_not():
    def starts(**keys):
        return {hushfleet.parallel_env("spread", **keys).reset()[0]["agent_0"].tobytes() for _ in range(3)}

    assert (len(starts()), len(starts(seed=0))) == (3, 1)


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="did you mean `agents`"):
        hushfleet.parallel_env("spread", agent=3)
    with pytest.raises(InputError, match="render_mode"):
        hushfleet.parallel_env("spread", render_mode="human")
    with pytest.raises(InputError, match="seed"):
        hushfleet.batch_env("spread").reset(seed=-1)
    with pytest.raises(InputError, match="GiB"):
        hushfleet.batch_env("spread", batch=1000, agents=2000)
