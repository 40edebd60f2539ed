"""The links that carry frames: UDP multicast, and a serial modem. Each opens itself again when it fails."""

import fcntl
import select
import socket
import struct
import termios
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Protocol

import serial

from hushfleet.radio.byte_framing import Deframer
from hushfleet.radio.link_profile import UDP, LinkProfile
from hushfleet.radio.link_urls import SerialAddress, UdpAddress

REOPEN_S = 0.5
WRITE_S = 0.2
MOST_AT_ONCE = 256  # datagrams, so that a flood cannot keep a member from sending
RECEIVE_BUFFER = 2**20
_SIOCGIFADDR = 0x8915


class Link(Protocol):
    profile: LinkProfile
    fault: str  # why it is down, or empty

    def send(self, frame: bytes) -> None:
        """A frame that cannot go now is lost, as it might be on the air."""

    def receive(self, timeout: float) -> list[bytes]: ...

    def close(self) -> None: ...


class Port(Protocol):
    """An open device. It raises when it fails."""

    def send(self, frame: bytes) -> None: ...

    def receive(self, timeout: float) -> list[bytes]: ...

    def close(self) -> None: ...


class UdpPort:
    def __init__(self, address: UdpAddress) -> None:
        self._group = address.group, address.port
        with ExitStack() as on_failure:
            self._socket = on_failure.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # members may share a computer
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
            self._socket.setblocking(False)
            self._socket.bind(self._group)
            if address.interface:
                self._join(socket.if_nametoindex(address.interface))
            else:
                try:
                    self._join(0)
                except OSError:  # a field network often has no default route
                    self._join(self._first_interface())
            on_failure.pop_all()

    def _join(self, interface: int) -> None:
        request = struct.pack("4s4xi", socket.inet_aton(self._group[0]), interface)  # ip_mreqn
        self._socket.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, request)
        self._socket.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, request)

    def _first_interface(self) -> int:
        """Never loopback, or a robot that starts before its Wi-Fi would stay there."""
        for index, name in socket.if_nameindex():
            with suppress(OSError):
                fcntl.ioctl(self._socket, _SIOCGIFADDR, struct.pack("40s", name.encode()))
                if name != "lo":
                    return index
        raise OSError("no network has an IPv4 address; connect one, or add ?interface=lo")

    def send(self, frame: bytes) -> None:
        with suppress(BlockingIOError, PermissionError):  # a full queue, or a firewall's drop
            self._socket.sendto(frame, self._group)

    def receive(self, timeout: float) -> list[bytes]:
        frames: list[bytes] = []
        if select.select([self._socket], [], [], timeout)[0]:
            with suppress(BlockingIOError):
                while len(frames) < MOST_AT_ONCE:
                    frames.append(self._socket.recv(UDP.longest + 1))
        return frames

    def close(self) -> None:
        self._socket.close()


class SerialPort:
    def __init__(self, address: SerialAddress) -> None:
        self._framing, self._deframer = address.framing, Deframer(address.framing)
        try:
            self._serial = serial.Serial(
                address.device, address.baud, timeout=0, write_timeout=WRITE_S, exclusive=True
            )
        except (ValueError, termios.error) as error:  # the device refuses the speed, or has just gone
            raise OSError(str(error)) from None

    def send(self, frame: bytes) -> None:
        self._serial.write(self._framing.wrap(frame))

    def receive(self, timeout: float) -> list[bytes]:
        ready = select.select([self._serial], [], [], timeout)[0]
        return self._deframer.feed(self._serial.read(4096)) if ready else []

    def close(self) -> None:
        self._serial.close()


class DeviceLink:
    def __init__(self, address: UdpAddress | SerialAddress) -> None:
        self.profile = UDP if isinstance(address, UdpAddress) else address.profile
        self.fault = ""
        self._address = address
        self._port: Port | None = None
        self._open()

    def send(self, frame: bytes) -> None:
        if self._port:
            with self._closing_on_failure():
                self._port.send(frame)

    def receive(self, timeout: float) -> list[bytes]:
        if self._port:
            with self._closing_on_failure():
                return self._port.receive(timeout)
        time.sleep(timeout)
        if time.monotonic() > self._reopen_at:
            self._open()
        return []

    def close(self) -> None:
        if self._port:
            with suppress(OSError):
                self._port.close()
        self._port = None

    def _open(self) -> None:
        address = self._address
        with self._closing_on_failure():
            self._port = UdpPort(address) if isinstance(address, UdpAddress) else SerialPort(address)
            self.fault = ""

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.close()
            self.fault, self._reopen_at = error.strerror or str(error), time.monotonic() + REOPEN_S
