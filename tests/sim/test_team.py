"""A team that `load_team` gives acts in an environment as its robots do in a run."""

import pytest

import hushfleet
from hushfleet.errors import InputError
from hushfleet.sim.lockstep_loop import LockstepLoop


@pytest.mark.parametrize(
    ("name", "world_keys", "team_keys"),
    [
        ("taxi", {}, {"protocol": "none", "learning.online": False}),
        ("spread", {"sensing": "none"}, {}),
        ("warehouse", {"agents": 6}, {}),
    ],
)
def test_the_same_actions_as_in_a_run(name, world_keys, team_keys):
    keys = world_keys | {"perturbations": []}
    env, team = hushfleet.parallel_env(name, **keys), hushfleet.load_team(name, **keys)
    observations, _ = env.reset(seed=3)
    team.reset(seed=3)
    run = LockstepLoop(hushfleet.load_scenario(name, keys | team_keys | {"seed": 3, "steps": 120}))
    for turn in run.turns():
        actions = team.act(observations)
        assert list(actions.values()) == turn.step.actions.tolist()
        observations = env.step(actions)[0]
        if not env.agents:
            observations, _ = env.reset()
            team.reset()


def test_observations_of_another_world_are_refused():
    with pytest.raises(InputError, match="observations"):
        hushfleet.load_team("taxi").act(hushfleet.parallel_env("spread").reset()[0])
