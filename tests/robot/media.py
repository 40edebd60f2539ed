"""What lies between real radio nodes: network namespaces on a bridge, or pseudo-terminals on one channel."""

import json
import os
import select
import subprocess
import threading
import time
import tty
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from random import Random
from types import SimpleNamespace

from hushfleet.radio.link_urls import DEFAULT_URL


def shell(command, given=None):
    return subprocess.run(command.split(), input=given, check=True, text=True, stdout=subprocess.PIPE).stdout


@contextmanager
def inside(namespace):
    """Sockets and threads that are made meanwhile stay there. None is where this thread already is."""
    if namespace is None:
        yield
        return
    with Path("/proc/thread-self/ns/net").open() as home, Path("/run/netns", namespace).open() as away:
        os.setns(away)
        try:
            yield
        finally:
            os.setns(home)


class Network(ExitStack):
    """A namespace for each member, with no route to anything else. It needs root, iproute2 and nftables."""

    def __init__(self, members, kbit=None):
        super().__init__()
        self.hub = hub = f"hushfleet-{os.getpid()}"
        self.namespaces = [f"{hub}-{member}" for member in range(members)]
        self.urls = [DEFAULT_URL] * members
        for name in (hub, *self.namespaces):
            shell(f"ip netns add {name}")
            self.callback(shell, f"ip netns delete {name}")
            shell(f"ip -n {name} link set lo up")
        shell(f"ip -n {hub} link add wire type bridge mcast_snooping 0")
        for member, name in enumerate(self.namespaces):
            shell(f"ip -n {hub} link add port{member} up master wire type veth peer name wire netns {name}")
            for place, device in ((name, "wire"), (hub, f"port{member}")) if kbit else ():
                shell(f"tc -n {place} qdisc add dev {device} root tbf rate {kbit}kbit burst 1600 latency 2s")
        for number, name in enumerate((hub, *self.namespaces), 1):
            shell(f"ip -n {name} address add 10.77.0.{number}/24 dev wire")
            shell(f"ip -n {name} link set wire up")

    def counters(self):
        """The bytes that each member has sent and received, by the kernel, with all headers."""
        links = (json.loads(shell(f"ip -n {name} -s -j link show wire"))[0] for name in self.namespaces)
        return [(link["stats64"]["tx"]["bytes"], link["stats64"]["rx"]["bytes"]) for link in links]

    def lose(self, percent):
        """Each member drops this share of what arrives."""
        chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        rules = f"""
            add table ip air
            add chain ip air in {{ type filter hook prerouting priority -450; }}
            flush chain ip air in
            add rule ip air in iifname wire {chance} drop
        """
        for name in self.namespaces:
            shell(f"ip netns exec {name} nft -f -", rules)


class Modems(ExitStack):
    """Transparent modems. Packets that overlap are garbled, and bytes reach a host split and joined."""

    def __init__(self, members, folder, seconds=lambda size: size / 960, loss=0.0, damage=0.0, baud=9600):
        """`loss` is of packets at each receiver. `damage` is of bytes: half are changed, and half dropped."""
        super().__init__()
        self.namespaces = [None] * members
        self._devices = [folder / f"modem_{member}" for member in range(members)]
        self.urls = [f"serial://{device}?baud={baud}" for device in self._devices]
        self.loss, self._seconds, self._damage, self._random = loss, seconds, damage, Random(0)
        self.sent = [0] * members
        self._ptys, self._waiting, self._on_air = {}, [b""] * members, []
        self._lock, self._closing = threading.Lock(), threading.Event()
        for member in range(members):
            self.plug(member)
            self.callback(self.unplug, member)
        thread = threading.Thread(target=self._carry, daemon=True)
        thread.start()
        self.callback(lambda: (self._closing.set(), thread.join()))

    def plug(self, member):
        modem, host = os.openpty()
        tty.setraw(host)
        os.set_blocking(modem, False)
        self._devices[member].symlink_to(os.ttyname(host))
        with self._lock:
            self._ptys[member] = modem, host

    def unplug(self, member):
        self._devices[member].unlink(missing_ok=True)
        with self._lock:
            for end in self._ptys.pop(member, ()):
                os.close(end)

    def counters(self):
        return [(sent, sum(self.sent) - sent) for sent in self.sent]

    def inject(self, data):
        with self._lock:
            self._waiting = [waiting + data for waiting in self._waiting]

    def _carry(self):
        while not self._closing.wait(0.005):
            with self._lock:
                now = time.monotonic()
                for packet in [each for each in self._on_air if each.ends <= now]:
                    self._on_air.remove(packet)
                    self._deliver(packet)
                for member, (modem, _) in self._ptys.items():
                    if select.select([modem], [], [], 0)[0]:
                        self._transmit(now, member, os.read(modem, 4096))
                    cut = self._random.randrange(40)
                    with suppress(BlockingIOError):
                        os.write(modem, self._waiting[member][:cut])
                    self._waiting[member] = self._waiting[member][cut:]

    def _transmit(self, now, member, data):
        self.sent[member] += len(data)
        begins = max([now, *(each.ends for each in self._on_air if each.sender == member)])
        rivals = [each for each in self._on_air if each.sender != member and each.ends > begins]
        packet = SimpleNamespace(sender=member, data=data, ends=begins + self._seconds(len(data)))
        self._on_air.append(packet)
        for each in (packet, *rivals) if rivals else ():
            each.data = self._random.randbytes(len(each.data))

    def _deliver(self, packet):
        draw = self._random
        for member in self._ptys:
            if member != packet.sender and draw.random() >= self.loss:
                kept = [byte for byte in packet.data if draw.random() >= self._damage / 2]
                damaged = (draw.randrange(256) if draw.random() < self._damage / 2 else byte for byte in kept)
                self._waiting[member] += bytes(damaged)
