import numpy as np
import pytest
from mpe2 import simple_spread_v4
from worlds.making import act, random_actions, scenario, started

from hushfleet.envs.parallel_env import WorldEnv
from hushfleet.errors import InputError


def largest_difference(ours, theirs, seeds):
    rng, largest = np.random.default_rng(0), 0.0
    for seed in seeds:
        mine, other = ours.reset(seed=seed), theirs.reset(seed=seed)
        while True:
            for found, expected in zip(mine[:-1], other[:-1], strict=True):
                assert found.keys() == expected.keys()
                largest = max(largest, *(np.abs(np.float64(found[n]) - expected[n]).max() for n in found))
            assert ours.agents == theirs.agents
            if not ours.agents:
                break
            actions = {name: int(rng.integers(5)) for name in ours.agents}
            mine, other = ours.step(actions), theirs.step(actions)
    return largest


@pytest.mark.parametrize(("agents", "seeds"), [(3, range(100)), (1, [5]), (7, [1, None, None, 2])])
def test_it_matches_mpe2(agents, seeds):
    ours, theirs = WorldEnv(scenario("spread", agents=agents)), simple_spread_v4.parallel_env(N=agents)
    assert largest_difference(ours, theirs, seeds) < 1e-5
    assert ours.observation_space("agent_0") == theirs.observation_space("agent_0")


def test_layouts_are_numpys_draws_whatever_the_noise():
    world, rng = started("spread", seed=2**62, action_noise=0.5), np.random.default_rng(2**62)
    for _ in range(3):
        assert np.array_equal(np.hstack([world.positions, world.landmarks])[0], rng.uniform(-1, 1, (6, 2)))
        act(world, 1, 2, 3)
        world.reset()


@pytest.mark.parametrize(("steer", "expected"), [(1, -26.5), (0, -24.2)])
def test_random_and_still_teams_earn_the_known_returns(steer, expected):
    world = started("spread", 4000)
    returns = sum(world.advance(steer * actions).utility for actions in random_actions(world, 25))
    assert returns.mean() == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize(
    ("sensing", "slots"), [("none", [0, 0, 0, 0]), (0.6, [0.5, 0, 0, 0]), ("full", [0.5, 0, 0, 1])]
)
def test_an_unsensed_teammate_reads_as_zero(sensing, slots):
    world = started("spread", sensing=sensing)
    world.positions[0] = [(0, 0), (0.5, 0), (0, 1)]
    seen = world.observe()[0, 0]
    assert seen[10:].tolist() == [*slots, 0, 0, 0, 0]
    assert np.allclose(seen[4:10], world.landmarks.ravel())


def test_action_noise_has_the_stated_spread():
    world = started("spread", 4000, agents=1, action_noise=0.2)
    act(world, 2)
    assert world.velocities.mean(axis=(0, 1)) == pytest.approx([0.5, 0], abs=0.007)
    assert world.velocities.std(axis=(0, 1)) == pytest.approx([0.1, 0.1], rel=0.05)


def test_agents_at_one_point_stay_finite_and_collide():
    world = started("spread", agents=2)
    world.positions[:] = world.landmarks[:] = 0
    outcome = act(world, 0, 0)
    assert np.isfinite(world.state()).all()
    assert outcome.rewards.tolist() == [[-0.5, -0.5]] and outcome.collisions.tolist() == [1]


@pytest.mark.parametrize(("offset", "ends"), [(0.09, True), (0.11, False)])
def test_covering_every_landmark_can_end_the_episode(offset, ends):
    world = started("spread", end_when_covered=True, episode_steps=1)
    world.positions[:] = world.landmarks + np.array([offset, 0])
    outcome = act(world, 0, 0, 0)
    assert (outcome.terminated[0], outcome.truncated[0]) == (ends, not ends)


def test_an_obstacle_stops_an_agent():
    world = started("spread", agents=1, obstacles=[[0, 0, 0.4]])
    world.positions[0] = (-1, 0)
    collisions = sum(act(world, 2).collisions[0] for _ in range(25))
    assert collisions > 0 and world.positions[0, 0, 0] < 0


def test_a_map_is_refused():
    with pytest.raises(InputError, match="map: spread has no map"):
        scenario("spread", map="taxi")
