"""Whole fleets on bad radios, judged by the blueprints that the simulator records."""

import numpy as np
import pytest

from hushfleet.agents.roles import make_robot
from hushfleet.bags.metrics import blueprints_differ
from hushfleet.config.loading import load_scenario
from hushfleet.fleet.checkpoints import Checkpoints, Pace
from hushfleet.radio import channel
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.sim.simulation import Simulation

HALL = {"map": ("." * 20 + "\n") * 14, "agents": 8, "slip": 0.05, "perturbations": []}


def fleet(**keys):
    return LockstepLoop(load_scenario("warehouse", HALL | keys))


def apart(team):
    return [blueprints_differ(turn.step.blueprints) for turn in team.turns()]


def split(monkeypatch, steps, first_group):
    """In these steps, robots hear only their own side."""
    reception = channel.reception

    def within_sides(settings, step, positions, senders, random):
        side = np.arange(len(positions)) < first_group
        same = side[senders, None] == side
        return reception(settings, step, positions, senders, random) & (same | (step not in steps))

    monkeypatch.setattr(channel, "reception", within_sides)


@pytest.mark.parametrize("protocol", ["surprise", "periodic"])
@pytest.mark.parametrize(("seed", "steps"), list(enumerate([7, 13, 22, 31, 70])))
def test_blueprints_agree_within_three_checkpoints_of_jamming(protocol, seed, steps):
    end, keys = 20 + steps, {"period": 6} if protocol == "periodic" else {}
    team = fleet(protocol=protocol, seed=seed, steps=end + 30, **keys, **{"channel.jamming": [[20, end]]})
    differed = apart(team)
    assert any(differed[20 : end + 2]) and not any(differed[end + 3 * 6 :])


@pytest.mark.parametrize(("seed", "first_group"), list(enumerate([1, 2, 4, 4, 7])))
def test_blueprints_agree_within_three_checkpoints_of_a_partition(seed, first_group, monkeypatch):
    split(monkeypatch, range(20, 80), first_group)
    differed = apart(fleet(seed=seed, steps=110))
    assert differed[79] and not any(differed[80 + 3 * 6 :])


def test_blueprints_come_together_though_nothing_more_happens(monkeypatch):
    split(monkeypatch, range(30), 4)
    team = fleet(steps=60)
    world = team.simulation.world
    for turn in team.turns():
        if turn.step.step == 27:
            assert blueprints_differ(turn.step.blueprints)
            world._site = world._site._replace(slip=0.0)
    assert not blueprints_differ(turn.step.blueprints)


@pytest.mark.parametrize("delay", [1, 4, 15])
def test_the_fleet_measures_the_delay_and_then_stays_agreed(delay):
    team = fleet(steps=100 + 8 * delay, **{"channel.delay": delay})
    assert not any(apart(team)[-30:])
    assert {robot.plan_sync.common.pace.delay for robot in team.robots} == {delay}


def test_echoes_rise_with_loss_and_fall_without_it():
    team = fleet(steps=200, **{"channel.loss": 0.3})
    assert np.mean(apart(team)[50:]) < 0.25
    assert team.robots[0].plan_sync.common.pace.echoes >= 3
    team = fleet(steps=250, **{"channel.jamming": [[20, 30]]})
    echoes = [team.robots[0].plan_sync.common.pace.echoes for _ in team.turns()]
    assert echoes[19] == 0 and echoes[-1] < max(echoes)


def test_a_robot_acts_alike_whatever_the_simulator_is_set_to():
    noisy = {"channel.loss": 0.4, "channel.delay": 3, "channel.range": 2, "channel.jamming": [[1, 9]]}
    noisy |= {"slip": 0.3, "perturbations": [{"kind": "closures", "rate": 1, "duration": 9}]}
    plain, told = (load_scenario("warehouse", HALL | {"steps": 40} | keys) for keys in ({}, noisy))
    team, other = LockstepLoop(plain), LockstepLoop(told)
    other.simulation = Simulation(plain)
    for _ in zip(team.turns(), other.turns(), strict=True):
        pass
    assert team.metrics.figures() == other.metrics.figures() and team.metrics.messages
    known = make_robot(told, 0)._scenario
    assert (known.slip, known.perturbations, known.channel) == (0, [], plain.channel)


def test_a_robot_is_not_told_the_faults_of_simulated_bases():
    assert make_robot(load_scenario("turtlebots"), 0)._scenario.base.faults.slow == 0


def test_with_half_of_the_fleet_dead_the_rest_are_as_quiet_as_a_fleet_of_that_size():
    dead = [{"kind": "breakdown", "robot": robot, "step": 5} for robot in range(4, 8)]
    halved, small = [], []
    for seed in range(4):
        keys = {"steps": 400, "slip": 0.01, "seed": seed}
        teams = fleet(**keys, perturbations=dead), fleet(**keys, agents=4)
        for counts, team in zip((halved, small), teams, strict=True):
            counts += [len(turn.broadcasts) for turn in team.turns()][200:]
        assert teams[0].robots[0].plan_sync.common.present == [0, 1, 2, 3]
    assert sum(halved) <= 1.5 * sum(small)  # the dead are still in the way


def test_periodic_robots_each_report_once_in_every_period():
    turns = list(fleet(protocol="periodic", period=15, steps=90).turns())
    assert [(said.step, said.sender) for turn in turns for said in turn.broadcasts] == [
        (step, robot) for step in range(13, 90, 15) for robot in range(8)
    ]
    assert not any(blueprints_differ(turn.step.blueprints) for turn in turns)


def test_a_fleet_on_a_slow_modem_keeps_to_its_duty():
    team = fleet(agents=14, steps=250, **{"channel.link": "lora-sf9", "channel.loss": 0.3}, slip=0.01)
    assert not all(apart(team)[-30:])
    assert 0 < team.metrics.figures()["worst_duty"] < 0.01


@pytest.mark.parametrize("keys", [{}, {"agents": 100, "map": "depot", "channel.link": "lora-sf9"}])
@pytest.mark.parametrize(("echoes", "delay"), [(0, 0), (3, 0), (12, 0), (0, 5), (12, 7)])
def test_reports_reach_the_echoers_and_echoes_the_checkpoint(keys, echoes, delay):
    checkpoints = Checkpoints.of(load_scenario("warehouse", HALL | keys))
    checkpoints = checkpoints.at(Pace(echoes, delay))
    goal = 10 * checkpoints.period
    steps = [step for step in range(goal) if checkpoints.served_by(step) == goal]
    reports, echoed = (
        list(filter(kind, steps)) for kind in (checkpoints.is_for_reports, checkpoints.is_for_echoes)
    )
    assert len(reports) == checkpoints.round_steps and bool(echoed) == bool(echoes)
    assert max(reports + echoed) + 1 + delay <= goal - 1
    assert all(reports[-1] + 1 + delay <= step for step in echoed)
    assert reports[0] >= goal - checkpoints.stride - 1  # the blueprint before it is known by then


def test_a_member_keeps_only_the_recent_past():
    team = fleet(agents=4, steps=400, **{"channel.loss": 0.2})
    for _ in team.turns():
        sync = team.robots[0].plan_sync
        assert min(sync.news, default=10**9) > team.simulation.step - 60
        assert sync.at(team.simulation.step - 60) is None
