"""Driving on with a poor pose, among teammates that show only a turret, through doors and past people."""

import math

import numpy as np
import pytest
from maps.floors import save, two_rooms
from robot.making import POOR, Onlooker, run_for, run_until, scenario, team_of

from hushfleet.config.base import Base
from hushfleet.config.loading import scenario_from
from hushfleet.maps import NO_VERTEX
from hushfleet.robot.geometry import ORIGIN, RAYS, Pose, Scan, Velocity
from hushfleet.robot.world_adapter import make_adapter
from hushfleet.sim.base_loop import BaseLoop
from hushfleet.worlds.warehouse.floor import floor_of

WAFFLE = {"base__profile": "turtlebot3_waffle"}


def scan_of_circle(centre, radius, base):
    local = (centre - complex(*base.laser[:2])) / RAYS
    met = (local.real > 0) & (abs(local.imag) < radius)
    ranges = np.where(met, local.real - np.sqrt(abs(radius**2 - local.imag**2)), np.inf)
    return Scan(ranges, 0.0, math.tau / 360, 0.12, 3.5)


def test_the_step_follows_from_the_lanes_unless_it_is_given():
    assert scenario().base.step_s == pytest.approx(0.5 / 0.22 / 0.92, abs=0.01)
    assert scenario(base__max_speed=0.11).base.step_s == pytest.approx(0.5 / 0.11 / 0.92, abs=0.01)
    stored = scenario(base__step_s=3.5).model_dump(mode="json")
    assert scenario_from(stored, "stored").base.step_s == 3.5


def test_a_base_with_a_poor_pose_does_not_halt_at_vertices_or_corners():
    team, speeds = team_of([[1, 1]], [[5, 4]], base__faults=POOR | {"slow": 0}), []
    body = team.bases.bodies[0]
    run_until(team, lambda: body.velocity.speed > 0.15)
    while math.dist(body.pose.point, (2.75, 1.25)) > 0.15:
        speeds.append(body.velocity.speed)
        team.tick()
        assert len(speeds) < 400
    assert min(speeds) > 0.1 and np.mean(speeds) > 0.85 * 0.22


@pytest.mark.parametrize("error", [Pose(0.3, -0.25, 0.0), Pose(-0.1, 0.1, 0.1)])
def test_the_scan_outweighs_a_localiser_that_is_off(error):
    bases = team_of([[2, 2]], [[5, 4]]).bases
    pose, onlooker = bases.bodies[0].pose, Onlooker(grid=bases.grid)
    onlooker.look(bases.scan(0), pose)
    for _ in range(25):
        assert math.dist(onlooker.look(bases.scan(0), pose, pose.then(error)).pose.point, pose.point) < 0.02
    assert onlooker.surroundings.jumps == 0


def test_a_base_that_is_carried_goes_on_from_where_it_is_put():
    team = team_of([[1, 1]], [[7, 1]])
    run_for(team, 7)
    team.bases.bodies[0].pose = Pose(2.9, 1.9, 2.0)
    run_until(team, lambda: team.bases.metrics.finished_s, 40)
    assert team.bases.metrics.collisions == 0


def test_a_waffle_with_a_poor_pose_passes_a_door_that_is_15_cm_wider(tmp_path):
    keys = {"map": save(tmp_path, two_rooms(0.456, 3.01 + 3.02j, 0.52)), "perturbations": []}
    places = {"agents": 1, "starts": ["2m,2.5m"], "goals": ["4m,3.5m"]}
    team = BaseLoop(scenario(**keys, **places, **WAFFLE, base__faults=POOR | {"slow": 0}))
    run_until(team, lambda: team.bases.metrics.finished_s, 50)
    assert team.bases.metrics.least_gap_m > 0.02


def test_the_body_around_a_turret_limits_the_speed():
    base = Base(profile="turtlebot3_waffle")
    # Nose to tail, two Waffles touch when the turret is 0.086 + 0.133 m ahead.
    near, far = (Onlooker(base).ways(scan_of_circle(ahead, 0.032, base)) for ahead in (0.3, 0.7))
    assert (near, far) == ((0, 1), (1, 1))


def test_a_rectangle_does_not_swing_its_tail_into_a_wall_that_it_may_drive_along():
    base = Base(profile="turtlebot3_waffle")
    ranges = np.where(RAYS.imag > 0.1, 0.2 / RAYS.imag.clip(0.1), np.inf)
    onlooker = Onlooker(base)
    assert min(onlooker.ways(Scan(ranges, 0.0, math.tau / 360, 0.12, 3.5))) > 0.3
    assert onlooker.surroundings.headroom.share(ORIGIN, Velocity(0.0, -1.8)) < 0.2


@pytest.mark.parametrize(("speed", "halts"), [(0.0, False), (0.22, False), (0.6, True), (1.4, True)])
def test_a_base_stands_while_something_nears_faster_than_a_teammate_could(speed, halts):
    onlooker = Onlooker()
    for scans_left in range(6, -1, -1):
        ways = onlooker.ways(scan_of_circle(1j * (0.8 + 0.2 * speed * scans_left), 0.06, Base()))
    assert ways == ((0, 0) if halts else (1, 1))
    assert [onlooker.ways(scan_of_circle(0.8j, 0.06, Base())) for _ in range(10)][-1] == (1, 1)


def test_with_orders_a_base_has_no_goal_and_starts_from_the_nearest_free_vertex():
    mission = scenario(orders=[], lifelong=True, goals=None, perturbations=[])
    adapter, base = make_adapter(mission), mission.base
    x, y = adapter.start_place(Pose(-1.7, 0.0, 0.0))
    between = Pose(x + 0.24, y, 0.0)
    alone = Onlooker().look(scan_of_circle(3j, 0.03, base), between)
    assert adapter.free_place(alone) == (x, y)
    beside_a_teammate = Onlooker().look(scan_of_circle(-0.3, 0.03, base), between)
    assert adapter.free_place(beside_a_teammate) == pytest.approx((x + 0.5, y))
    view = adapter.observe(7, (x, y), alone, None).view
    assert (view.goal, view.goal_number) == (NO_VERTEX, 0)


def test_a_step_clock_that_jumps_back_is_a_new_beginning():
    team = team_of([[1, 1]], [[2, 1]])
    onboard = team.onboards[0]
    run_until(team, lambda: onboard.driver.step == 3)
    steps_at = onboard.clock.steps_at
    onboard.clock.steps_at = lambda now: steps_at(now) - 3
    assert onboard.driver.tick(onboard.steady.reading(team.now))[1].step == 0


def test_with_no_blueprint_a_teammate_that_moves_is_taken_to_go_straight_on():
    mission = team_of([[2, 3]], [[7, 3]]).scenario
    adapter, here = make_adapter(mission), Pose(1.25, 1.75, 0.0)
    for stride, signalled in ((0.04, 2.25), (0.0, None)):
        onlooker = Onlooker()
        for scans_left in range(5, -1, -1):
            seen = onlooker.look(scan_of_circle(0.5 - stride * scans_left, 0.032, mission.base), here)
        (target,) = adapter.observe(0, here.point, seen, None).view.robots.values()
        assert (None if target == NO_VERTEX else floor_of(mission).roadmap.xy[target, 0]) == signalled
