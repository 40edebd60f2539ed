"""Robots and their station on a simulated channel. benchmarks/wire_stops.py has the long trials."""

from random import Random

import numpy as np
import pytest
from robot.air import KEY, LINKS, Air, Computer, mission

from hushfleet.messages.broadcast import Broadcast, Report
from hushfleet.radio.frames import STATION, Fault, Kind, read_header

STEP_S = mission(1).base.step_s


def news(robot):
    step = int(robot.mission_s // STEP_S)
    return Broadcast(robot.number, step, report=Report(digest=np.array([7], np.uint16)))


def dropped(computer):
    return sum(computer.member.dropped.values())


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("seed", range(2))
def test_a_fleet_starts_together_over_a_lossy_link_and_then_is_quiet(link, seed):
    air = Air(4, link, loss=0.05 if link == "32 bytes" else 0.2, seed=seed)
    air.run_for(30, 0.05)
    air.start()
    assert np.ptp([each.mission_s for each in air.robots]) < 0.3
    air.run_for(30, 0.05)
    air.loss, began = 0, air.now
    air.run_for(600, 0.5)
    assert max(sum(map(len, air.frames(began, each))) for each in air.computers) / 600 < 1


def test_clocks_that_drift_by_100_ppm_each_way_stay_together_for_hours():
    air = Air(3, loss=0.3, drift=1e-4).start()
    for _ in range(12):
        air.run_for(600, 1.0)  # a frame is then up to a second late, which must not mislead a clock
    air.run_for(70)
    assert np.ptp([each.mission_s for each in air.robots]) < 0.1


@pytest.mark.parametrize("link", ["udp", "lora-sf7"])
def test_broadcasts_of_one_step_all_arrive_once_even_after_the_header_s_step_has_gone_round(link):
    air = Air(4, link).start()
    for _ in range(2):
        for each in air.robots:
            each.heard.clear()
            each.member.broadcast(news(each))
        step, began = news(air.robots[0]).step, air.now
        air.run_for(STEP_S - 0.2)
        air.play(air.frames(began))
        for each in air.robots:
            assert sorted((sent.sender, sent.step) for sent in each.heard) == [
                (other, step) for other in range(4) if other != each.number
            ]
        air.run_for(1100 * STEP_S, 5.0)
        air.run_for(10)
        air.run_until(lambda: 0.1 < air.robots[0].mission_s % STEP_S < 0.2)


@pytest.mark.parametrize(("link", "limit"), [("udp", 0.5), ("lora-sf7", 3)])
def test_a_stop_reaches_every_robot_in_time_at_30_percent_loss(link, limit):
    air = Air(4, link).start()
    air.loss = 0.3
    for _ in range(5):
        assert air.seconds_to_stop() < limit
        assert not any(air.armed())
        air.run_until(lambda: not air.station.member.unconfirmed())
        assert air.ask("release") == {}
        assert not any(air.armed())
        air.start()


def test_a_stop_overtakes_a_long_broadcast():
    air = Air(2, "32 bytes").start()
    robot = air.robots[0]
    robot.member._unsent = 0, bytes(2000)
    air.run_for(0.5)
    began = air.now
    robot.safety.stop(robot.now)
    assert air.run_until(lambda: air.robots[1].safety.latch.stopped) < 0.3
    air.run_for(1)
    assert Kind.BROADCAST in [read_header(frame).kind for frame in air.frames(began, robot)]


def test_the_station_names_who_has_not_confirmed_and_repeats_within_the_duty_limit_until_it_has():
    air = Air(3, "lora-sf7").start()
    air.reaches = lambda *ends: 2 not in ends
    assert list(air.ask("stop")) == [2]
    air.run_for(4000, 0.5)
    status = air.station.member.status(air.station.now)
    assert status["unconfirmed"] == ["robot_2"] and status["robots"]["robot_1"]["stopped"]
    for each in air.computers:
        assert (
            sum(sent.ends - sent.begins for sent in air.log if sent.sender is each and sent.ends < 3600) < 36
        )
    air.reaches = lambda *ends: True
    air.run_until(lambda: not air.station.member.unconfirmed(), 45)
    assert not any(air.armed())


def test_a_robot_whose_safety_node_is_frozen_does_not_confirm():
    air = Air(2).start()
    air.robots[1].safety.on_team = lambda now, team: None
    assert list(air.ask("stop")) == [1]


def test_teammates_relay_a_stop_and_its_confirmation_is_not_assumed():
    air = Air(3).start()
    air.reaches = lambda *ends: set(ends) != {STATION, 2}
    assert air.seconds_to_stop() < 2
    air.run_for(10)
    assert air.station.member.unconfirmed() == [2]


def test_a_stop_made_during_a_partition_outlives_the_other_side_s_release():
    air = Air(3).start()
    assert air.ask("stop") == {}
    air.reaches = lambda *ends: 2 not in ends
    air.robots[2].safety.stop(air.robots[2].now)
    assert list(air.ask("release")) == [2]
    assert air.ask("arm", 0) == {}
    air.reaches = lambda *ends: True
    air.run_until(lambda: all(each.safety.latch.stopped for each in air.robots), 10)
    air.run_for(1)
    assert air.ask("release") == air.ask("arm") == {}


def test_a_robot_that_missed_a_stop_and_its_release_is_disarmed_like_the_rest():
    air = Air(2).start()
    air.reaches = lambda *ends: 1 not in ends
    air.ask("stop"), air.ask("release")
    air.reaches = lambda *ends: True
    air.run_until(lambda: not any(air.armed()), 70)
    assert air.ask("arm") == {}


@pytest.mark.parametrize("link", ["udp", "lora-sf7"])
@pytest.mark.parametrize("shift", ["this", "the next", "the next, with the same station"])
def test_a_recording_of_a_whole_shift_arms_and_releases_nothing(link, shift):
    air = Air(2, link).start()
    air.robots[0].member.broadcast(news(air.robots[0]))
    air.run_for(4)
    assert air.ask("stop") == air.ask("release") == air.ask("arm") == air.ask("disarm") == {}
    air.run_for(20)
    recording = air.frames()
    if shift != "this":
        air.robots = [Computer(air, robot) for robot in range(2)]
        air.station = air.station if "station" in shift else None
    for stopped in (False, True):
        if stopped:
            air.robots[0].safety.stop(air.robots[0].now)
            air.run_for(10)
        for frames in (recording, Random(0).sample(recording, len(recording))):
            air.robots[1].heard.clear()
            for frame in frames:
                air.play([frame])
                assert not any(air.armed()) and not air.robots[1].heard
                assert [each.safety.latch.stopped for each in air.robots] == [stopped] * 2
            air.run_for(10)
    assert dropped(air.robots[1]) > 3 * len(recording)


def test_a_command_that_was_held_back_is_void():
    air = Air(1)
    air.run_for(5)
    air.reaches, began = lambda *ends: False, air.now
    assert air.ask("arm")
    air.run_for(10)
    air.play(air.frames(began))
    assert air.armed() == [False]


def test_another_key_is_never_heard():
    air = Air(2)
    air.station = Computer(air, STATION, key=KEY[::-1])
    assert "same key" in air.ask("arm")[0]
    air.ask("stop")
    assert not any(each.safety.armed or each.safety.latch.stopped for each in air.robots)
    assert air.robots[0].member.dropped[Fault.BAD_TAG] > 0


def test_another_fleet_with_this_key_can_stop_a_robot_but_not_arm_or_release_it():
    air = Air(2)
    air.station = Computer(air, STATION, mission(2, seed=1))
    assert "different scenario" in air.ask("arm")[0]
    air.seconds_to_stop()
    assert air.ask("release").keys() == {0, 1}
    assert all(each.safety.latch.stopped for each in air.robots)
    assert air.robots[0].member.dropped[Fault.FOREIGN] > 0


def test_arming_says_who_is_missing_who_differs_and_who_has_a_twin():
    air = Air(3)
    third = air.robots.pop()
    assert "waits for robot_2" in air.ask("arm")[0]
    air.robots.append(Computer(air, 2, mission(3, seed=1)))
    assert "robot_2 has a different scenario" in air.ask("arm")[0]
    air.robots[2] = third
    air.reaches = lambda *ends: set(ends) != {0, 2}
    air.robots[0].restart_radio()
    air.run_for(30)
    assert "cannot hear robot_2" in air.ask("arm", 0)[0]
    air.robots.append(Computer(air, 1))
    air.run_for(90)
    assert "also named robot_1" in air.robots[1].team.refusal.message


@pytest.mark.parametrize("restarted", [[0], [0, 1]])
def test_a_restarted_radio_node_or_station_takes_up_the_mission_s_clock(restarted):
    air = Air(2).start()
    air.run_for(20)
    air.station = None
    before, began = air.robots[0].mission_s, air.now
    for robot in restarted:
        air.robots[robot].restart_radio()
    air.run_for(5)
    for each in air.robots:
        assert each.mission_s == pytest.approx(before + air.now - began, abs=0.1)
    air.station = Computer(air, STATION)
    assert air.seconds_to_stop() < 0.5


@pytest.mark.parametrize("link", ["udp", "32 bytes"])
def test_no_bytes_crash_a_member_and_none_without_the_key_are_taken(link):
    air, draw = Air(2, link).start(), Random(0)
    assert air.ask("stop") == air.ask("release") == {}
    real, before = air.frames(), [dropped(each) for each in air.computers]

    def mutant():
        frame = bytearray(draw.choice(real))
        frame[draw.randrange(len(frame))] ^= draw.randrange(1, 256)
        return draw.choice([bytes(frame), bytes(frame[: draw.randrange(len(frame))]), draw.randbytes(40)])

    for frame in (mutant() for _ in range(5000)):
        assert not any(each.member.receive(each.now, frame) for each in air.computers)
    assert [dropped(each) - 5000 for each in air.computers] == before
    assert not any(air.armed())

    # A holder of the key is trusted, but a fault in its software must not spread.
    for _ in range(3000):
        sender = draw.choice(air.computers)
        session, body = (
            sender.member._session,
            bytes(draw.choices([0, 0, 1, 2, 8, 255], k=draw.randrange(40))),
        )
        kind = draw.choice(list(Kind))
        step = draw.randrange(2000)
        air.play(session.seal(sender.now, kind, body) if kind else session.seal_broadcast(step, body))
    assert air.robots[0].member.dropped[Fault.MALFORMED] > 100


def with_orders(robots, link="udp", loss=0.0):
    return Air(robots, link, loss, scenario=mission(robots, orders=[]))


@pytest.mark.parametrize("link", ["udp", "lora-sf7"])
def test_a_fleet_with_orders_starts_short_handed_is_quiet_and_takes_a_robot_in_later(link):
    air = with_orders(4, link, loss=0.1)
    del air.robots[2:]
    assert air.ask("arm").keys() == {2, 3}
    air.run_until(lambda: all(each.team.start for each in air.robots))
    air.run_for(60, 0.1)
    air.loss, began = 0, air.now
    air.run_for(900, 0.25)
    assert {read_header(frame).kind for frame in air.frames(began + 150)} == {Kind.BEACON}

    air.robots.append(late := Computer(air, 2))
    air.run_until(lambda: late.team.start, 30)
    assert air.armed() == [True, True, False]
    assert air.ask("arm", 2) == {}
    assert np.ptp([each.mission_s for each in air.robots]) < 0.3


@pytest.mark.parametrize("link", ["udp", "lora-sf7"])
@pytest.mark.parametrize("older", range(2))
def test_groups_that_started_apart_take_up_the_older_one_s_clock(link, older):
    air = with_orders(4, link)
    air.reaches = lambda one, other: one % 2 == other % 2
    for side in (older, 1 - older):
        for each in air.robots[side::2]:
            each.safety.arm(each.now)
        air.run_for(300, 0.1)
    origin = air.now - air.robots[older].mission_s
    air.reaches = lambda *ends: True

    def together():
        return all(each.team.start and abs(air.now - each.mission_s - origin) < 0.4 for each in air.robots)

    air.run_until(together, 150)
    air.run_for(20)
    assert together() and all(air.armed())
    air.robots[0].member.broadcast(news(air.robots[0]))
    air.run_for(4)
    assert [len(each.heard) for each in air.robots] == [0, 1, 1, 1]
    assert air.seconds_to_stop() < 3
