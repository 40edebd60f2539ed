import numpy as np
import pytest

from hushfleet.config.scenario import Channel, Scenario
from hushfleet.radio.channel import SimulatedChannel

IN_A_ROW = np.array([[0.0, 0], [1, 0], [2, 0], [5, 0]])


def deliveries(channel, steps, senders=(0, 1, 2, 3), seed=0):
    """(step heard, receiver, sender, step sent) when these robots send at every step."""
    radio, heard = SimulatedChannel(Scenario(world="taxi", agents=4, seed=seed, channel=channel)), []
    for step in range(steps):
        for receiver, arrivals in enumerate(radio.arrivals(step)):
            heard += [
                (step, receiver, int(sender), int(sent)) for sender, sent in zip(*arrivals, strict=True)
            ]
        radio.send(step, 10 * np.isin(range(4), senders), IN_A_ROW)
    return heard


def test_a_perfect_channel_reaches_everyone_else_before_the_next_action():
    assert deliveries(Channel(), 2, senders=[1]) == [(1, 0, 1, 0), (1, 2, 1, 0), (1, 3, 1, 0)]


@pytest.mark.parametrize("delay", [0, 1, 4])
def test_delay(delay):
    heard = deliveries(Channel(delay=delay), 10)
    assert {step - sent for step, _, _, sent in heard} == {1 + delay}
    assert len(heard) == (9 - delay) * 4 * 3


def test_range_includes_its_edge():
    pairs = {(receiver, sender) for _, receiver, sender, _ in deliveries(Channel(range=2), 2)}
    assert pairs == {(0, 1), (1, 0), (1, 2), (2, 1), (0, 2), (2, 0)}


def test_jamming_drops_what_is_sent_in_its_periods():
    heard = deliveries(Channel(jamming=[(2, 4), (6, 7)], delay=1), 11)
    assert {sent for *_, sent in heard} == {0, 1, 4, 5, 7, 8}


def test_loss_is_drawn_apart_for_each_receiver():
    steps = 4000
    reached = np.zeros((steps, 4), bool)
    for _, receiver, _, sent in deliveries(Channel(loss=0.3), steps + 1, senders=[0]):
        reached[sent, receiver] = True
    assert reached[:, 1:].mean(axis=0) == pytest.approx([0.7] * 3, abs=0.03)
    assert reached[:, 1:].all(axis=1).mean() == pytest.approx(0.7**3, abs=0.03)


def test_total_loss():
    assert deliveries(Channel(loss=1), 20) == []


def test_the_seed_decides_the_losses():
    channel = Channel(loss=0.5)
    assert (
        deliveries(channel, 20, seed=3) == deliveries(channel, 20, seed=3) != deliveries(channel, 20, seed=4)
    )
