"""The simulated bases, against geometry that is worked out here."""

import math

import numpy as np
import pytest

from hushfleet.config.base import Base
from hushfleet.errors import InputError
from hushfleet.maps import Grid
from hushfleet.robot.geometry import ORIGIN, Pose, Velocity
from hushfleet.sim.physics.fleet import PhysicalFleet

TICK_S = 0.05
TRUE = {"wheel_slip": 0, "drift": 0, "scan_noise": 0, "pose_noise": 0}
PROFILES = ["turtlebot3_burger", "turtlebot3_waffle", "turtlebot4"]


def angles_of(scan):
    return scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))


def hits_of(scan, laser):
    seen = (scan.ranges >= scan.range_min) & (scan.ranges <= scan.range_max)
    return complex(*laser.point) + scan.ranges[seen] * np.exp(1j * (laser.yaw + angles_of(scan)[seen]))


def room(half=2.0):
    return Grid(np.ones((round(20 * half),) * 2, bool), 0.1, (-half, -half, 0.0))


def fleet_of(*starts, walls=None, seed=0, chargers=(), faults=None, **keys):
    base = Base.model_validate(keys | {"faults": TRUE | (faults or {})})
    return PhysicalFleet(base, walls, starts, np.random.default_rng(seed), chargers)


def ticks(fleet, seconds):
    for _ in range(round(seconds / TICK_S)):
        fleet.advance(TICK_S)
        yield fleet.bodies[0]


def run(fleet, seconds):
    return [body.pose for body in ticks(fleet, seconds)]


@pytest.mark.parametrize("seed", range(3))
def test_rays_and_gaps_match_a_fine_sampling_of_a_turned_map(seed):
    random = np.random.default_rng(seed)
    free = random.random((30, 40)) > 0.03
    free[3:9, 5:30] = False
    free[13:18, 18:23] = True
    grid = Grid(free, 0.1, (1.0, -2.0, 0.7))
    at = Pose(*grid.to_metres([20, 15]).tolist(), 0.3)
    engine = fleet_of(at, walls=grid, radius=0.1).engine
    engine.set_drums([(at.x + 0.9, at.y, 0.2)])
    angles, along = random.uniform(0, math.tau, 200), np.arange(0, 1.8, 0.0002)
    points = at.point + np.column_stack([np.cos(angles), np.sin(angles)])[:, None] * along[:, None]
    x, y = np.moveaxis(grid.to_cells(points), -1, 0)
    solid = ~np.pad(free, 30)[y + 30, x + 30] | (np.linalg.norm(points - (at.x + 0.9, at.y), axis=2) < 0.2)
    expected = np.where(solid.any(axis=1), along[solid.argmax(axis=1)], np.inf)
    assert 10 < np.isfinite(expected).sum() < 199
    assert engine.scan(0, at.point, angles, 1.8) == pytest.approx(expected, abs=0.001)
    engine.advance(TICK_S)
    assert engine.least_gap_m == pytest.approx(min(expected.min() - 0.1, 0.5), abs=0.02)


@pytest.mark.parametrize("profile", [None, *PROFILES])
def test_a_body_keeps_its_last_command_and_drives_the_circle_that_it_implies(profile):
    fleet = fleet_of(ORIGIN, profile=profile)
    (body,) = fleet.bodies
    body.obey(Velocity(0.2, 0.5))
    body.obey(Velocity(math.nan, 0.0))
    run(fleet, 1)
    centre = body.pose.then(Pose(0.0, 0.4, 0.0)).point
    assert [math.dist(pose.point, centre) for pose in run(fleet, 13)] == pytest.approx([0.4] * 260, abs=0.015)
    assert body.velocity == pytest.approx((0.2, 0.5), abs=0.002)
    assert body.odometry == pytest.approx(body.pose, abs=0.04)


@pytest.mark.parametrize(("speed", "braking"), [(0.22, 1.0), (1.5, 2.0)])
def test_a_body_brakes_as_hard_as_its_keys_say_and_then_stands(speed, braking):
    fleet = fleet_of(ORIGIN, max_speed=speed, acceleration=braking)
    (body,) = fleet.bodies
    body.obey(Velocity(9.0, 0.0))
    before = run(fleet, 2)[-1]
    body.obey(Velocity(0.0, 0.0))
    stood = run(fleet, 2)[-1]
    assert stood.x - before.x == pytest.approx(speed**2 / (2 * braking), abs=0.04 * speed)
    assert set(run(fleet, 10)) == {stood}


def test_slip_and_stalls_cost_travel_and_odometry_shows_only_the_stalls():
    fleet = fleet_of(ORIGIN, faults={"wheel_slip": 0.1, "stalls": 4})
    fleet.bodies[0].obey(Velocity(0.2, 0.0))
    tracks = np.array([(body.pose.point, body.odometry.point) for body in ticks(fleet, 200)])
    strides = np.linalg.norm(np.diff(tracks, axis=0), axis=2)
    assert strides[:, 0].sum() / strides[:, 1].sum() == pytest.approx(0.9, abs=0.01)
    assert 0.08 < np.mean(strides[:, 1] == 0) < 0.3  # 3 s in every 18


@pytest.mark.parametrize("profile", PROFILES)
def test_a_wall_stops_a_body_whose_wheels_spin_on_and_that_is_one_contact(profile):
    fleet = fleet_of(Pose(1.5, 0.0, 0.0), walls=room(), profile=profile)
    (body,), base = fleet.bodies, Base(profile=profile)
    body.obey(Velocity(0.2, 0.0))
    run(fleet, 10)
    assert 2 - body.pose.x == pytest.approx(base.box.front if base.box else base.radius, abs=0.005)
    assert body.odometry.x > 1 and fleet.engine.contacts == [(0, "wall")]


def test_a_waffles_tail_hits_what_it_drove_past_when_it_turns():
    fleet = fleet_of(Pose(0.0, 1.8, 0.0), walls=room(), profile="turtlebot3_waffle")
    fleet.bodies[0].obey(Velocity(0.2, 0.0))
    run(fleet, 2)
    assert fleet.engine.least_gap_m == pytest.approx(0.2 - 0.153, abs=0.002) and not fleet.engine.contacts
    fleet.bodies[0].obey(Velocity(0.0, -1.0))
    run(fleet, 2)
    assert fleet.engine.contacts == [(0, "wall")]


def test_drums_come_and_go_under_a_base_that_drives_on():
    fleet = fleet_of(ORIGIN, Pose(3.0, 0.0, 0.0))
    fleet.bodies[0].obey(Velocity(0.2, 0.0))
    fleet.engine.set_drums([(1.0, 0.0, 0.2), (0.0, 2.0, 0.2)])
    assert run(fleet, 6)[-1].x == pytest.approx(1 - 0.2 - 0.11, abs=0.005)
    fleet.engine.set_drums([(0.0, 2.0, 0.2)])
    run(fleet, 12)
    assert [other.split()[:2] for _, other in fleet.engine.contacts] == [["drum", "(1.0,"], ["base", "1"]]


@pytest.mark.parametrize(
    ("profile", "width"), [(None, 0.22), ("turtlebot3_burger", 0.064), ("turtlebot3_waffle", 0.064)]
)
def test_a_laser_sees_of_a_teammate_only_what_is_as_high_as_its_scan(profile, width):
    fleet = fleet_of(ORIGIN, Pose(0.6, 0.0, 0.0), profile=profile, laser_model="ideal")
    hits = hits_of(fleet.bodies[0].laser.scan(), ORIGIN)
    assert np.ptp(hits.imag) == pytest.approx(width, abs=0.02)


def test_a_turtlebot_4s_laser_is_turned_and_its_own_posts_shadow_it():
    scan = fleet_of(Pose(1.0, 0.0, 0.0), walls=room(), profile="turtlebot4").bodies[0].laser.scan()
    ahead = np.argmin(abs(angles_of(scan) + math.pi / 2))
    assert scan.ranges[ahead] == pytest.approx(1.04, abs=0.001)
    assert np.count_nonzero(np.diff(np.isposinf(scan.ranges))) == 2 * 5


@pytest.mark.parametrize(
    ("model", "nothing", "too_close"),
    [("ideal", np.inf, 0.1), ("lds-01", 0, 0), ("lds-02", np.nan, np.nan), ("rplidar-a1", np.inf, np.inf)],
)
def test_each_laser_writes_its_gaps_as_its_driver_does(model, nothing, too_close):
    fleet = fleet_of(ORIGIN, laser_model=model, laser=(0, 0, 0), radius=0.05)
    fleet.engine.set_drums([(1.0, 1.0, 0.1), (-0.12, 0.0, 0.02), (1.0, -1.0, 0.1)])
    scan = fleet.bodies[0].laser.scan()
    read = [scan.ranges[np.argmax(np.cos(angles_of(scan) - math.radians(angle)))] for angle in (45, 90, 180)]
    assert read == pytest.approx([math.sqrt(2) - 0.1, nothing, too_close], abs=0.001, nan_ok=True)
    assert math.degrees(scan.span) == pytest.approx(279 if model == "lds-02" else 360, abs=1)


@pytest.mark.parametrize(
    ("model", "hz", "oldest"), [("lds-01", 5, -0.2), ("lds-02", 5, -0.2), ("rplidar-a1", 7, 0)]
)
def test_each_ray_of_a_sweep_is_from_its_own_moment_and_the_last_is_the_oldest(model, hz, oldest):
    fleet = fleet_of(ORIGIN, walls=room(), laser_model=model, laser=(0, 0, 0))
    fleet.bodies[0].obey(Velocity(0.0, 1.5))
    run(fleet, 1)
    fleet.bodies[0].laser.take_age()
    scans = 0
    for body in ticks(fleet, 2):
        if (age := body.laser.take_age()) is not None:
            scans, scan = scans + 1, body.laser.scan()
            moments = oldest - age + scan.time_increment * np.arange(len(scan.ranges))[::-1]
            hits = scan.ranges * np.exp(1j * (angles_of(scan) + body.pose.yaw + 1.5 * moments))
            assert np.maximum(abs(hits.real), abs(hits.imag)) == pytest.approx(2, abs=0.01)
    assert scans == 2 * hz


def test_rays_and_scans_are_lost_as_often_as_asked():
    fleet = fleet_of(ORIGIN, walls=room(), laser_model="lds-01", faults={"ray_loss": 0.1, "scan_loss": 0.3})
    scans = [body.laser.scan().ranges for body in ticks(fleet, 40) if body.laser.take_age() is not None]
    assert (len(scans) / 200, np.mean(np.array(scans) == 0)) == pytest.approx((0.7, 0.1), rel=0.15)


def test_the_poor_localiser_wanders_7_cm_with_a_memory_of_10_s_and_jumps_once_a_minute():
    def errors(**faults):
        error = fleet_of(ORIGIN, faults=faults).bodies[0]._pose_error
        return np.array([error.added_to(ORIGIN, now).point for now in np.arange(0, 6000, 0.5).tolist()])

    wander = errors(pose_wander=0.07)
    assert wander.std(axis=0) == pytest.approx(0.07, rel=0.1)
    assert np.corrcoef(wander[20:, 0], wander[:-20, 0])[0, 1] == pytest.approx(1 / math.e, abs=0.1)
    jumps = np.linalg.norm(errors(pose_jumps=1), axis=1)
    assert np.mean(jumps > 0) == pytest.approx(2 / 62, rel=0.25)
    assert 0.2 <= jumps[jumps > 0].min() < 0.22 and 0.38 < jumps.max() <= 0.4


def test_a_battery_drains_faster_when_driving_charges_on_a_charger_and_stops_the_base_when_empty():
    battery = {"start": 0.5, "driving_s": 20, "standing_s": 100, "charging_s": 50}
    fleet = fleet_of(ORIGIN, Pose(0.0, 1.0, 0.0), Pose(0.0, 2.0, 0.0), battery=battery, chargers=[(0, 2.1)])
    fleet.bodies[0].obey(Velocity(0.22, 0.0))
    run(fleet, 5)
    assert [body.charge for body in fleet.bodies] == pytest.approx([0.25, 0.45, 0.6], abs=0.01)
    assert [body.charging for body in fleet.bodies] == [False, False, True]
    assert run(fleet, 10)[-1].x == pytest.approx(2.2, abs=0.05)


def test_people_walk_close_by_bases_and_lasers_see_their_legs_but_they_touch_nothing():
    starts = Pose(-0.7, 0.0, 0.0), Pose(0.7, 0.5, 1.0)
    fleet = fleet_of(*starts, walls=room(), profile="turtlebot3_waffle", faults={"people": 2})
    tracks = np.array([[person.at for person in fleet.people] for _ in ticks(fleet, 60)])
    assert np.all(abs(np.diff(tracks, axis=0)).sum(axis=0) > 20)
    assert np.maximum(abs(tracks.real), abs(tracks.imag)).max() < 2 - 0.16
    assert abs(tracks[:, 0] - tracks[:, 1]).min() > 0.2
    assert 0.25 < fleet.engine.least_gap_m < 0.4
    hits = hits_of(fleet.bodies[0].laser.scan(), starts[0].then(Pose(-0.064, 0.0, 0.0)))
    assert abs(hits[:, None] - tracks[-1]).min() < 0.17
    with pytest.raises(InputError, match=r"base\.faults\.people: there is room"):
        fleet_of(ORIGIN, walls=room(0.5), faults={"people": 1})


def test_a_run_is_a_function_of_its_seed():
    def record(seed):
        faults = {"wheel_slip": 0.05, "scan_noise": 0.01, "pose_wander": 0.07, "people": 1}
        fleet = fleet_of(ORIGIN, walls=room(0.9), seed=seed, profile="turtlebot3_burger", faults=faults)
        fleet.bodies[0].obey(Velocity(0.2, 0.1))
        return [(body.noisy_pose(), body.laser.scan().ranges.tobytes()) for body in ticks(fleet, 6)]

    assert record(1) == record(1) != record(2)
