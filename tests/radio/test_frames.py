"""Frames and their way through a serial port, against the layout in docs/radio.md."""

import hashlib
import hmac
import os
from contextlib import suppress
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushfleet.errors import InputError
from hushfleet.radio.air_time import MODEMS
from hushfleet.radio.byte_framing import FRAMINGS, Deframer
from hushfleet.radio.frames import STATION, BadFrameError, FrameCodec, Kind, read_header
from hushfleet.radio.keys import read_key, write_key
from hushfleet.radio.link_budget import LinkBudget
from hushfleet.radio.link_profile import DDS, UDP, LinkProfile
from hushfleet.radio.link_urls import parse_link
from hushfleet.radio.sizes import broadcast_bytes, frame_sizes

KEY = bytes(range(32))


def opened(frames, link=DDS, key=KEY, context=b"session"):
    codec, messages = FrameCodec(key, link), []
    for frame in frames:
        with suppress(BadFrameError):
            messages.append(codec.open(frame, read_header(frame), context))
    return [message for message in messages if message is not None]


def sealed(message, link=DDS, kind=Kind.BROADCAST):
    return FrameCodec(KEY, link).seal(kind, 5, 1027, b"session", message)


def test_a_frame_has_the_documented_layout():
    untagged = int("001 0000 00000000101 0000000011 000 1".replace(" ", ""), 2).to_bytes(4) + b"news"
    tag = hmac.new(KEY, b"\x07session" + untagged, hashlib.sha256).digest()
    assert sealed(b"news") == [untagged + tag[:4]]
    assert sealed(b"news", UDP) == [untagged + tag[:16]]


@pytest.mark.parametrize("kind", [Kind.HELLO, Kind.PRESENCE, Kind.COMMAND])
def test_what_can_arm_or_release_has_a_long_tag_on_a_modem_too(kind):
    assert len(sealed(b"", kind=kind)[0]) == 4 + 16


def test_the_sizes_that_a_run_counts_are_those_of_real_frames():
    for size in range(1000):
        assert [len(frame) for frame in sealed(bytes(size))] == frame_sizes(size)
        order = FrameCodec(KEY, DDS).seal(Kind.BROADCAST, STATION, 0, b"", bytes(size))
        assert sum(map(len, order)) == broadcast_bytes(size, from_station=True)


@given(st.binary(max_size=600), st.integers(29, 255), st.sampled_from(Kind))
def test_any_message_crosses_any_link_whole(message, longest, kind):
    frames = sealed(message, link := LinkProfile(longest), kind)
    assert max(map(len, frames)) <= longest
    assert opened(frames, link) == [message]
    assert opened(frames, link, key=bytes(32)) == opened(frames, link, context=b"earlier") == []


def test_no_flipped_bit_cut_or_disorder_gives_a_message():
    frames = sealed(bytes(range(250)), link := LinkProfile(32))
    for index, frame in enumerate(frames):
        flips = [(int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame)) for bit in range(8 * len(frame))]
        for damaged in (*flips, *(frame[:cut] for cut in range(len(frame)))):
            assert opened([*frames[:index], damaged, *frames[index + 1 :]], link) == []
    assert opened([frames[0], frames[8], *frames[2:8], frames[1], *frames[9:]], link) == []


@pytest.mark.parametrize("framing", FRAMINGS.values(), ids=FRAMINGS)
def test_frames_are_found_among_noise_however_bytes_are_split(framing):
    draw, deframer, found = Random(0), Deframer(framing), []
    frames = [bytes(draw.choices(b"\x00\xc0\xdb\xdc\xdd\x01", k=draw.randint(8, 252))) for _ in range(200)]
    stream = b"".join(draw.randbytes(draw.choice([0, 3, 5000])) + framing.wrap(frame) for frame in frames)
    while stream:
        found += deframer.feed(stream[: (cut := draw.randint(1, 400))])
        stream = stream[cut:]
    assert [frame for frame in found if frame in frames] == frames


def test_kiss_is_as_its_specification_has_it():
    assert FRAMINGS["kiss"].wrap(b"a\xc0\xdb") == b"\xc0\x00a\xdb\xdc\xdb\xdd\xc0"
    assert Deframer(FRAMINGS["kiss"]).feed(b"\xc0\x23\x50\xc0\xc0\x00hi\xc0") == [b"hi"]


def test_a_transparent_modem_is_never_given_more_than_its_packet():
    _, _, framing, link = parse_link("serial:///modem?baud=9600&packet=32")
    assert max(len(framing.wrap(frame)) for frame in sealed(os.urandom(500), link)) == 32


def test_a_greedy_sender_keeps_the_duty_limit_is_never_shut_out_and_can_still_stop():
    link = parse_link("serial:///modem?baud=57600&framing=kiss", "lora-sf7").profile
    budget, seconds, times = LinkBudget(link), MODEMS["lora-sf7"].seconds(40), []
    for now in range(3 * 3600):
        if budget.allows(now, 40):
            budget.spend(now, 40)
            times.append(now)
        assert budget.allows(now, 250, is_stop=True)
    busiest = max(sum(first <= each < first + 3600 for each in times) for first in times)
    assert 0.008 < busiest * seconds / 3600 <= 0.009
    assert max(later - earlier for earlier, later in pairwise(times)) < 30


@pytest.mark.parametrize(
    ("url", "mend"),
    [
        ("tcp://x", "give udp://"),
        ("udp://10.0.0.1:5000", "multicast"),
        ("udp://239.1.1.1", "the port"),
        ("udp://[", "radio: "),
        ("udp://239.1.1.1:5000?baud=1", "no option `baud`"),
        ("serial://?baud=9600", "name the device"),
        ("serial:///dev/x", "`baud`"),
        ("serial:///dev/x?baud=9600&framing=slip", "transparent or kiss"),
        ("serial:///dev/x?baud=9600&packet=20", "from 32 to 255"),
        ("serial:///dev/x?baud=9600&duty=nan", "percentage"),
    ],
)
def test_a_bad_link_is_refused_with_its_mend(url, mend):
    with pytest.raises(InputError, match=mend):
        parse_link(url)


def test_a_key_is_private_new_each_time_and_never_overwritten(tmp_path):
    one, other = tmp_path / "one.key", tmp_path / "other.key"
    write_key(one)
    write_key(other)
    assert one.stat().st_mode & 0o777 == 0o600
    assert len(read_key(one)) == 32 and read_key(one) != read_key(other)
    with pytest.raises(InputError, match="already exists"):
        write_key(one)
    other.write_text(other.read_text()[:-5])
    for path in (other, tmp_path / "missing.key"):
        with pytest.raises(InputError, match="hushfleet key"):
            read_key(path)


def test_a_key_that_was_pasted_into_an_editor_is_the_same_key(tmp_path):
    made, pasted = tmp_path / "made.key", tmp_path / "pasted.key"
    write_key(made)
    pasted.write_bytes(("\ufeff\r\n" + made.read_text().upper().replace(" ", "\t") + "\r\n").encode())
    assert read_key(pasted) == read_key(made)
