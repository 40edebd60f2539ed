"""Robots that drive with no blueprint, judged from the world's record."""

from dataclasses import replace

import numpy as np
import pytest

from hushfleet.config.loading import load_scenario
from hushfleet.fleet.local.drivers import LocalDrivers
from hushfleet.learning import training
from hushfleet.learning.policy import load_policy
from hushfleet.maps import NO_VERTEX
from hushfleet.sim.generated_floors import KINDS, generated_floor
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.sim.lone_rollouts import Rollout

SILENT = {"protocol": "none", "perturbations": []}
DEAD_END = "....########\n....########\n............\n....########\n....########\n"
PASSING_PLACE = "####.####\n.........\n"


def scenario(**keys):
    return load_scenario("warehouse", SILENT | keys)


def rolled_out(keys, policy=None, worlds=1, alter=lambda sight: None):
    """Rewards and vertices, both [steps, robots]."""
    rollout, network = Rollout(keys, worlds), policy and load_policy(policy)
    drivers = LocalDrivers(keys, rollout.floor, np.arange(worlds * keys.agents))
    rewards, places = [], []
    for _ in range(keys.steps):
        alter(sight := rollout.look())
        outcome = rollout.advance(drivers.choose(sight, network))
        assert not outcome.collisions.any()
        rewards.append(outcome.rewards.flatten())
        places.append(rollout.world.fleet.at.flatten())
    return np.array(rewards), np.array(places)


def longest_wait(rewards):
    return max(np.diff(np.flatnonzero([1, *own, 1])).max() for own in rewards.T)


def played(**keys):
    return [turn.step for turn in LockstepLoop(scenario(**keys)).turns()]


@pytest.mark.parametrize("policy", [None, "lone"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_robot_collides_or_starves_on_any_kind_of_floor(kind, policy):
    floor = generated_floor(kind, np.random.default_rng(7))
    keys = scenario(map=floor, agents=min(max(floor.count(".") // 12, 2), 20), slip=0.05, steps=1200)
    assert longest_wait(rolled_out(keys, policy)[0]) < 600


def test_robots_take_turns_at_a_station_in_a_dead_end():
    rewards, _ = rolled_out(scenario(map=DEAD_END, agents=4, stations=[[0, 0], [11, 2]], steps=2000), "lone")
    assert longest_wait(rewards) < 400
    assert rewards.sum(axis=0).min() > rewards.sum(axis=0).max() / 2


def test_a_robot_with_no_goal_stays_put_until_it_is_in_the_way():
    def idle(sight):
        sight.own["goal"][1] = sight.own["next_goal"][1] = NO_VERTEX

    keys = {"map": DEAD_END, "agents": 2, "stations": [[0, 0], [11, 2]], "steps": 300}
    for start, is_in_the_way in (([0, 4], False), ([7, 2], True)):
        rewards, places = rolled_out(scenario(**keys, starts=[[1, 1], start]), "lone", alter=idle)
        assert rewards[:, 0].sum() > 10
        assert (places[:, 1] != places[0, 1]).any() == is_in_the_way


def test_robots_that_see_no_signals_still_get_past_each_other():
    keys = scenario(map="lab", agents=4, steps=1000, base={}, slip=0)

    def blank(sight):
        for robot, own in enumerate(sight.own):
            own["may_go"] &= own["target"] not in sight.robots[robot, : own["robots"]]
        sight.targets[:] = NO_VERTEX

    assert longest_wait(rolled_out(keys, alter=blank)[0]) < 200


def test_two_whole_robots_swap_ends_by_a_passing_place():
    ends = [[0, 1], [8, 1]]
    keys = {"map": PASSING_PLACE, "agents": 2, "lifelong": False, "starts": ends, "goals": ends[::-1]}
    assert sum(step.utility for step in played(**keys, policy="local", steps=60)) >= 4


@pytest.mark.parametrize("keys", [{}, {"policy": "local"}, {"policy": "lone"}])
def test_whole_robots_work_round_a_dead_one(keys):
    dead = [{"kind": "breakdown", "robot": 0, "step": 5}]
    floor = {"map": load_scenario("lone").map, "agents": 6, "slip": 0.05}
    steps = played(**floor, **keys, perturbations=dead, steps=400)
    assert not sum(step.collisions for step in steps)
    assert longest_wait(np.array([step.rewards[1:] for step in steps])) < 200


def test_the_shipped_network_beats_the_rules_on_floors_that_it_has_not_seen():
    random, goals = np.random.default_rng(11), {None: 0, "lone": 0}
    for _ in range(5):
        floor = generated_floor("aisles", random)
        keys = scenario(map=floor, agents=floor.count(".") // 10, steps=300)
        for policy in goals:
            goals[policy] += rolled_out(keys, policy, worlds=2)[0].sum()
    assert goals["lone"] > goals[None]


def test_where_news_is_too_slow_for_crowded_single_lanes_a_radio_does_no_harm():
    shelves = "." + "########." * 3 + "\n"
    floor = shelves.join(["." * 28 + "\n"] * 6)
    closures = [{"kind": "closures", "rate": 0.05, "duration": 100}]
    goals = {"slow": 0, "silent": 0}
    for name, keys in (("slow", {"channel.delay": 4}), ("silent", {"protocol": "none"})):
        for seed in range(3):
            common = {"map": floor, "agents": 22, "steps": 300, "seed": seed, "perturbations": closures}
            steps = [turn.step for turn in LockstepLoop(load_scenario("warehouse", common | keys)).turns()]
            assert not any(step.collisions for step in steps)
            goals[name] += sum(step.utility for step in steps)
    assert goals["slow"] > 0.9 * goals["silent"]


def test_nor_does_a_lossy_and_late_one_on_a_crowded_open_floor():
    keys = {
        "agents": 64,
        "steps": 150,
        "perturbations": [{"kind": "closures", "rate": 0.05, "duration": 100}],
    }
    radio = {"protocol": "surprise", "channel.loss": 0.3, "channel.delay": 2}
    slow, silent = played(**keys, **radio), played(**keys)
    assert not any(step.collisions for step in slow + silent)
    assert sum(step.utility for step in slow) > 0.9 * sum(step.utility for step in silent)


def test_a_crowded_silent_fleet_gets_out_of_its_jams():
    floor = generated_floor("rooms", np.random.default_rng(1))
    goals = [step.utility for step in played(map=floor, agents=floor.count(".") // 5, slip=0.03, steps=500)]
    assert sum(goals[-200:]) > sum(goals[:200]) / 3


def test_a_resumed_training_gives_the_same_network_and_robots_drive_by_it(tmp_path):
    def trained(folder, steps, resume=False):
        keys = {"learning.start": "lone", "learning.worlds": 2, "episode_steps": 30, "learning.steps": steps}
        return load_policy(training.train(load_scenario("lone", keys), tmp_path / folder, resume)["policy"])

    whole, half = trained("whole", 120), trained("cut", 60)
    assert np.array_equal(trained("cut", 120, resume=True).layers[0][0], whole.layers[0][0])
    assert not np.array_equal(half.layers[0][0], whole.layers[0][0])

    weights, biases = whole.layers[-1]
    replace(whole, layers=[*whole.layers[:-1], (-100 * weights, biases)]).save(tmp_path / "worst.safetensors")
    keys = {"map": load_scenario("lone").map, "agents": 10, "steps": 100}
    good, bad = (
        sum(step.utility for step in played(**keys, policy=str(tmp_path / name)))
        for name in ("whole", "worst.safetensors")
    )
    assert good > 1.5 * bad
