import numpy as np
import pytest

from hushfleet.config.scenario import Channel, Scenario
from hushfleet.radio.air_time import MODEMS
from hushfleet.radio.channel import SimulatedChannel


def heard(sizes, steps=1, link="lora-sf9", **keys):
    """For each step, the pairs of a listener and a sender; and the bytes that went out."""
    channel = Channel.model_validate({"link": link} | keys)
    radio = SimulatedChannel(Scenario(world="taxi", agents=len(sizes), channel=channel))
    positions, pairs, sent = np.column_stack([np.arange(len(sizes)), np.zeros(len(sizes))]), [], 0
    for step in range(steps):
        sent += radio.send(step, np.array(sizes), positions)
        arrivals = enumerate(radio.arrivals(step + 1))
        pairs.append({(listener, int(sender)) for listener, (senders, _) in arrivals for sender in senders})
    return pairs, sent


def test_air_time_is_semtechs():
    assert [round(1000 * MODEMS[link].seconds(12)) for link in ("lora-sf7", "lora-sf9")] == [41, 144]


def test_short_frames_keep_to_their_slots_and_a_long_one_drowns_the_next():
    assert len(heard([12] * 4)[0][0]) == 12
    assert heard([200, 12, 0, 12])[0] == [{(0, 3), (1, 3), (2, 3)}]


def test_a_collision_spares_those_in_range_of_only_one_sender_but_not_the_senders():
    assert heard([0, 200, 12, 0], range=1)[0] == [{(0, 1), (3, 2)}]


def test_a_modem_stops_at_its_duty_limit():
    _, sent = heard([12, 0], steps=1400)  # just under an hour
    assert sent[0] == 12 * int(36 / 0.144384)


def test_loss_comes_in_bursts_at_the_given_mean():
    lost = np.array([not pairs for pairs in heard([12, 0], steps=6000, link="sik", loss=0.3)[0]])
    assert lost.mean() == pytest.approx(0.3, abs=0.02)
    assert lost[1:][lost[:-1]].mean() > lost[1:][~lost[:-1]].mean() + 0.04
