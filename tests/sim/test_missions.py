"""Whole missions, on simulated time."""

import networkx as nx
import numpy as np
import pytest
from robot.making import run_until, scenario, team_of
from sim.judge import judge

from hushfleet import load_scenario, run, shipped
from hushfleet.errors import InputError
from hushfleet.sim.base_loop import BaseLoop
from hushfleet.sim.bases import TICK_S


def check_mission(map_yaml, seed, folder, onlookers=1):
    figures = run(scenario(map=str(map_yaml), seed=seed), folder)
    verdict = judge(figures["bag"], map_yaml)
    assert verdict.least_gap > 0.05 > verdict.longest_stride
    assert verdict.farthest_from_goal < 0.1
    assert verdict.obstacles == 1 <= len(verdict.reporters) <= onlookers
    assert (figures["utility"], figures["collisions"]) == (4, 0)
    assert figures["least_gap_m"] == pytest.approx(verdict.least_gap, abs=0.01)


def finish(team, seconds=120):
    run_until(team, lambda: team.bases.metrics.finished_s, seconds)
    assert team.bases.metrics.collisions == 0


@pytest.mark.parametrize("seed", range(3))
def test_four_bases_round_an_obstacle_that_one_reports(seed, tmp_path):
    check_mission(shipped.locate("maps", "lab"), seed, tmp_path)


def test_the_same_on_a_real_map(shared_data, tmp_path):
    check_mission(shared_data / "ros-maps/nav2_depot/depot.yaml", 0, tmp_path, onlookers=4)  # no pillars


def test_a_team_that_nothing_surprises_is_silent_and_keeps_to_its_limits():
    team, commands = BaseLoop(scenario(perturbations=[], steps=13, base__faults={})), []
    broadcasts = []
    while not team.bases.over:
        if turn := team.tick():
            broadcasts += turn.broadcasts
        commands.append([body.command for body in team.bases.bodies])
    assert team.bases.metrics.finished_s and not broadcasts
    assert np.abs(commands).max(axis=(0, 1)) == pytest.approx([0.22, 2.0])
    assert np.all(np.abs(np.diff(commands, axis=0)).max(axis=(0, 1)) / TICK_S <= [1.001, 6.001])


def test_a_team_that_cannot_arm_ends_with_the_reason():
    team = team_of([[1, 1], [1, 5]], [[7, 1], [7, 5]])
    team.bases.bodies[1].pose = team.bases.bodies[1].pose._replace(x=-3.0)
    with pytest.raises(InputError, match=r"did not all arm .*robot_1: .* move the robot"):
        next(team.turns())


def test_a_robot_that_runs_late_says_so():
    team = BaseLoop(scenario(perturbations=[], steps=30, base__faults={"slow": 0.6}))
    late = int(np.argmin([body.vigour for body in team.bases.bodies]))
    reports = (sent for turn in team.turns() for sent in turn.broadcasts)
    assert next(sent.sender for sent in reports if len(sent.report.place) or len(sent.report.lag)) == late
    finish(team)


@pytest.mark.parametrize("channel", [{"loss": 1.0}, {"loss": 0.2, "jamming": [[2, 5]]}, {"delay": 1}])
def test_the_fleet_finishes_whatever_the_radio_loses(channel):
    team = BaseLoop(scenario(channel=channel, steps=40))
    finish(team)
    assert team.bases.metrics.messages


@pytest.mark.parametrize("rival", [[4, 2], [5, 3]])
@pytest.mark.parametrize("skew", [0.0, 0.2, 0.6])
def test_of_two_bases_sent_to_one_cell_one_backs_out(rival, skew):
    team = team_of([[3, 3], rival], [[1, 1], [7, 5]], protocol="none")
    steps_at = team.onboards[1].clock.steps_at
    team.onboards[1].clock.steps_at = lambda now: steps_at(now - skew)
    west, east, south = 2 * 4, 2 * 3, 2 * 1
    for onboard, signal in zip(team.onboards, (east, south if rival == [4, 2] else west), strict=True):
        act = onboard.agent.robot.act
        script = {0: signal, 1: 1, 2: 1}  # it insists, as a robot does after a slip
        onboard.agent.robot.act = lambda r=onboard.agent.robot, s=script, act=act: act()._replace(
            action=s.get(r.step, 0)
        )
    run_until(team, lambda: team.bases.metrics.steps == 5)
    cells = [team.bases.grid.to_cells(body.pose.point).tolist() for body in team.bases.bodies]
    assert cells in ([[4, 3], rival], [[3, 3], [4, 3]])
    assert team.bases.metrics.least_gap_m > 0.03


def test_clocks_that_are_hours_apart_and_drift_make_no_difference():
    team = BaseLoop(scenario(base__faults={"clock_skew": 36_000, "clock_drift": 200}, steps=40))
    finish(team)
    steps = [each.clock.steps_at(each.steady.reading(team.now)) for each in team.onboards]
    assert 0 < np.ptp(steps) < 0.01


def test_every_frame_between_bases_is_counted():
    team, sizes = BaseLoop(scenario()), []
    listen = team.onboards[0].radio.receive  # it is handed its own frames too
    team.onboards[0].radio.receive = lambda now, frame: (sizes.append(len(frame)), listen(now, frame))
    broadcasts = sum(len(turn.broadcasts) for turn in team.turns())
    assert (team.metrics.messages, team.metrics.bytes) == (len(sizes), sum(sizes))
    assert 0 < broadcasts < len(sizes)


def test_a_crowd_with_no_radio_touches_nothing():
    keys = {"agents": 7, "starts": None, "goals": None, "lifelong": True, "steps": 25, "perturbations": []}
    team = BaseLoop(scenario(**keys, channel__loss=1.0, base__faults={"slow": 0.5, "clock_skew": 0.4}))
    assert sum(turn.step.utility for turn in team.turns()) >= 7
    assert team.bases.metrics.least_gap_m > 0.02


def test_the_others_go_round_a_base_that_has_broken_down():
    broken = [{"kind": "breakdown", "robot": 1, "step": 1}]
    team = team_of([[1, 3], [4, 3]], [[7, 3], [4, 1]], perturbations=broken)
    run_until(team, lambda: team.bases.metrics.utility, 90)
    assert team.bases.metrics.collisions == 0


def test_bases_follow_a_lane_graph(tmp_path):
    ring = nx.cycle_graph("abcdef")
    for number, node in enumerate(ring):
        ring.nodes[node].update(x=0.6 * np.cos(number * np.pi / 3), y=0.6 * np.sin(number * np.pi / 3))
    nx.write_graphml(ring, tmp_path / "ring.graphml")
    finish(
        team_of(["a", "d"], ["d", "a"], map=str(tmp_path / "ring.graphml"), cell_size=None, base__step_s=4)
    )


@pytest.mark.parametrize("policy", ["blueprint", "spread"])
def test_bases_cover_spreads_landmarks(policy):
    team = BaseLoop(load_scenario("spread", {"base": {}, "steps": 25, "policy": policy}))
    steps = [turn.step for turn in team.turns()]
    landmarks, first, last = (
        points.reshape(-1, 2) @ (1, 1j)
        for points in (steps[0].scene.item_positions, steps[0].scene.positions, steps[-1].scene.positions)
    )
    assert abs(landmarks[:, None] - first).min(axis=1).max() > 1
    assert abs(landmarks[:, None] - last).min(axis=1).max() < 0.5
    assert team.bases.metrics.collisions == 0


@pytest.mark.parametrize(
    ("name", "keys", "mend"),
    [
        ("harvest", {"base": {}}, "choose a world from apples, spread, taxi, warehouse"),
        ("spread", {"base": {}}, "set steps=25"),
        ("turtlebots", {"base.radius": 0.17}, "cell_size: .* make it 0.54"),
        ("turtlebots", {"base.step_s": 1}, "base.step_s: .* 2.5 or more"),
        ("turtlebots", {"rate": 2}, "remove `rate`"),
        ("turtlebots", {"base.max_sped": 2}, "did you mean `max_speed`"),
        ("turtlebots", {"perturbations": [{"kind": "start", "k": 1}]}, "cannot happen to bases"),
    ],
)
def test_what_bases_cannot_do_is_refused(name, keys, mend):
    with pytest.raises(InputError, match=mend):
        BaseLoop(load_scenario(name, keys))
