"""What `--radio` names."""

import math
from contextlib import suppress
from ipaddress import IPv4Address
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from hushfleet.errors import InputError
from hushfleet.radio.air_time import MODEMS
from hushfleet.radio.byte_framing import FRAMINGS, Framing
from hushfleet.radio.link_profile import LinkProfile

DEFAULT_URL = "udp://239.255.72.70:22270"
ROS_URL = "ros"
SMALLEST_PACKET, LARGEST_PACKET = 32, 255
PREAMBLE_BYTES = 16  # assumed of a modem of which only the rate is known
CABLE_BITS = 10  # in a byte


class UdpAddress(NamedTuple):
    group: str
    port: int
    interface: str  # empty to leave it to the routes


class SerialAddress(NamedTuple):
    device: str
    baud: int
    framing: Framing
    profile: LinkProfile


def parse_link(url: str, modem: str | None = None) -> UdpAddress | SerialAddress | None:
    """None for the `ros` link. `modem` is the scenario's `channel.link`."""
    try:
        if url == ROS_URL:
            return None
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        if parts.scheme == "udp":
            return _udp(parts.netloc + parts.path, options)
        if parts.scheme == "serial":
            return _serial(unquote(parts.netloc + parts.path), options, modem)
        raise ValueError("give udp://GROUP:PORT, serial://DEVICE?baud=N or ros")
    except ValueError as error:
        raise InputError(f"radio: {url[:100]!r}: {error}") from None


def _udp(place: str, options: dict[str, str]) -> UdpAddress:
    _allow(options, "interface")
    group, _, port = place.partition(":")
    try:
        multicast = IPv4Address(group).is_multicast
    except ValueError:
        multicast = False
    if not multicast:
        raise ValueError(f"the group must be an IPv4 multicast address, as in {DEFAULT_URL}")
    return UdpAddress(group, _number("the port", port, 1, 65535), options.get("interface", ""))


def _serial(device: str, options: dict[str, str], modem: str | None) -> SerialAddress:
    _allow(options, "baud", "framing", "packet", "rate", "duty")
    if not device or "\0" in device:
        raise ValueError("name the device, as in serial:///dev/ttyUSB0?baud=57600")
    baud = _number("`baud`", options.get("baud", ""), 50, 12_000_000)
    if not (framing := FRAMINGS.get(options.get("framing", "transparent"))):
        raise ValueError(f"`framing` is {' or '.join(FRAMINGS)}")
    packet = _number("`packet`", options.get("packet", framing.usual_packet), SMALLEST_PACKET, LARGEST_PACKET)
    rate = _number("`rate`", options["rate"], 50, 12_000_000) if "rate" in options else None
    duty = _duty(options["duty"]) if "duty" in options else MODEMS[modem].duty if modem else 1.0

    def air_s(frame_bytes: int) -> float:
        size = frame_bytes + framing.air_bytes
        # Timers that suit a slow modem only make a fast one wait.
        seconds = 8 * (PREAMBLE_BYTES + size) / rate if rate else MODEMS[modem or "lora-sf7"].seconds(size)
        return max(seconds, CABLE_BITS * size / baud)

    return SerialAddress(
        device, baud, framing, LinkProfile(packet - framing.air_bytes, air_s=air_s, duty=duty)
    )


def _duty(given: str) -> float:
    percent = math.nan
    with suppress(ValueError):
        percent = float(given)
    if not 0.1 <= percent <= 100:
        raise ValueError("give `duty` as a percentage from 0.1 to 100")
    return percent / 100


def _allow(options: dict[str, str], *names: str) -> None:
    if unknown := options.keys() - names:
        raise ValueError(f"there is no option `{min(unknown)}`; choose from {', '.join(names)}")


def _number(name: str, given: str | int, least: int, most: int) -> int:
    if not (str(given).isdecimal() and least <= int(given) <= most):
        raise ValueError(f"give {name} as a whole number from {least} to {most}")
    return int(given)
