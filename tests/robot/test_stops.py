"""A release clears the stops that its author had seen and no others, whatever the radio does."""

import random
from itertools import permutations

import pytest

from hushfleet.robot import stops
from hushfleet.robot.stop_file import load_stops, save_stops

NOW_S = stops.EPOCH_S + 10**7


class Member:
    """The counters, beside the specification: every stop seen by name, and those seen to be released."""

    def __init__(self, author):
        self.author, self.counters, self.seen, self.released = author, {}, frozenset(), frozenset()

    def press(self, name, wall_s=0.0):
        self.counters, self.seen = stops.stop(self.counters, self.author, wall_s), self.seen | {name}

    def release(self):
        self.counters, self.released = stops.release(self.counters), self.seen

    def say(self):
        return self.counters, self.seen, self.released

    def hear(self, counters, seen, released):
        self.counters = stops.merge(self.counters, counters, self.author)
        self.seen, self.released = self.seen | seen, self.released | released

    def check(self):
        assert bool(stops.latched(self.counters)) == bool(self.seen - self.released)


@pytest.mark.parametrize("seed", range(10))
def test_under_loss_delay_repeats_partitions_and_restarts(seed, tmp_path):
    draw = random.Random(seed)
    for _ in range(30):
        team = [Member(author) for author in range(draw.randint(2, 5))]
        air, sides = [], [0] * len(team)
        for event in range(150):
            member, roll = draw.choice(team), draw.random()
            if roll < 0.08:
                member.press(event, draw.choice([0, NOW_S + draw.uniform(-1e6, 1e6)]))  # any clock will do
            elif roll < 0.25:
                member.release()
            elif roll < 0.5:
                air.append((member.author, member.say()))
            elif roll < 0.55:
                sides = [draw.randrange(2) for _ in team]
            elif roll < 0.555:
                save_stops(tmp_path / "stops.json", member.counters)
                member.counters = load_stops(tmp_path / "stops.json", member.author, 0.0)
            elif air:
                sender, message = draw.choice(air)  # any that was ever sent, however often
                if sides[sender] == sides[member.author]:
                    member.hear(*message)
            member.check()
        for message in [member.say() for member in team]:
            for member in team:
                member.hear(*message)
                member.check()
        (agreed,) = {frozenset(member.counters.items()) for member in team}
        assert len(agreed) <= len(team)


@pytest.mark.parametrize("second_author", range(2))
def test_in_every_order_of_delivery_and_every_loss(second_author):
    team, messages = [Member(0), Member(1)], []
    for name, member in enumerate((team[0], team[second_author], team[1])):
        member.press(name)
        messages.append(member.say())
        member.release()
        messages.append(member.say())
    for order in permutations(messages):  # a loss is a prefix of some order
        listener = Member(2)
        for message in order:
            listener.hear(*message)
            listener.check()


def test_an_author_that_lost_its_file_is_not_released_by_an_old_release():
    old = stops.release(stops.stop({}, 0, NOW_S))
    new = stops.stop({}, 0, NOW_S + 1)
    assert stops.latched(stops.merge(old, new, 1)) and stops.latched(stops.merge(new, old, 0))
    # With its clock reset too, it renumbers the stop when it hears how far it had counted.
    renumbered = stops.merge(stops.stop({}, 0), old, 0)
    assert stops.latched(renumbered) and stops.latched(stops.merge(old, renumbered, 1))
    assert not stops.latched(stops.merge({}, old, 0))


def test_counters_are_bounded_and_fail_latched():
    assert stops.stop({}, 0, 1e18)[0] < stops.MAX_COUNTER
    assert stops.release(stops.stop({0: stops.MAX_COUNTER}, 0)) == {0: stops.MAX_COUNTER}


@pytest.mark.parametrize("text", [b"", b"\xff\x00", b'{"version": 3, "stops": []}', b'{"stops": [-1]}'])
def test_a_damaged_file_counts_as_a_stop_and_a_missing_one_does_not(text, tmp_path):
    assert load_stops(tmp_path / "stops.json", 1, NOW_S) == {}
    (tmp_path / "stops.json").write_bytes(text)
    assert stops.latched(load_stops(tmp_path / "stops.json", 1, NOW_S))


def test_a_file_of_the_first_version_keeps_its_stop(tmp_path):
    (tmp_path / "stops.json").write_text('{"version": 1, "stops": [0, 4, 7]}')
    assert load_stops(tmp_path / "stops.json", 1, NOW_S) == {1: 4, 2: 7}


@pytest.mark.parametrize("pressed_again_at", [0.5, 1.9, 2.1])
@pytest.mark.parametrize("arrives_at", [2.2, 9.0])
def test_a_release_does_not_cancel_a_press_that_it_had_not_seen(pressed_again_at, arrives_at):
    button, other = stops.Latch(0), stops.Latch(1)
    button.press(0.0, NOW_S)
    other.merge(button.stops)
    other.release()
    button.press(pressed_again_at, NOW_S)
    button.tick(arrives_at)
    button.merge(other.stops)
    other.merge(button.stops)
    assert button.stopped and other.stopped
    other.release()
    button.merge(other.stops)
    button.tick(20.0)
    assert not button.stopped


def test_a_button_that_is_held_makes_two_stops():
    button, made = stops.Latch(0), set()
    for tenth in range(200):
        if tenth < 100:
            button.press(tenth / 10, NOW_S)
        button.tick(tenth / 10)
        made.add(button.stops[0])
    assert len(made) == 2
