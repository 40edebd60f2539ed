"""Robots' radios and a station on one channel, on simulated time, each with a clock of its own.

On a modem, frames take LoRa's air time, a sender is deaf, and frames that overlap are lost to everyone.
"""

from random import Random
from typing import NamedTuple

from robot.making import scenario

from hushfleet.radio.air_time import MODEMS
from hushfleet.radio.frames import STATION
from hushfleet.radio.link_profile import UDP
from hushfleet.radio.link_urls import parse_link
from hushfleet.robot.robot_radio import RobotRadio
from hushfleet.robot.safety import Safety
from hushfleet.robot.station import Station, Verb

KEY = bytes(range(32))
TICK_S = 0.02  # as in the nodes
KISS = "serial:///modem?baud=57600&framing=kiss"
LINKS = {
    "udp": (UDP, lambda size: 0.0),
    "lora-sf7": (parse_link(KISS, "lora-sf7").profile, MODEMS["lora-sf7"].seconds),
    "lora-sf9": (parse_link(KISS, "lora-sf9").profile, MODEMS["lora-sf9"].seconds),
    "32 bytes": (parse_link("serial:///modem?baud=57600&packet=32").profile, MODEMS["lora-sf7"].seconds),
}


def mission(robots, **keys):
    keys = {"starts": None, "goals": None, "lifelong": True, "steps": 10**6} | keys
    return scenario(agents=robots, perturbations=[], **keys)


class Computer:
    """A member, and for a robot its safety logic, whose sensors never fail."""

    def __init__(self, air, number, scenario=None, key=KEY):
        self.number, self.heard, self._air, self._key = number, [], air, key
        self._offset, self._rate = air.random.uniform(0, 1e5), 1 + air.drift * (-1) ** number
        self._scenario = scenario or air.scenario
        self.safety = None if number == STATION else Safety(self._scenario, number)
        if self.safety:
            self.safety._fault = lambda now: None
        self.restart_radio()

    def restart_radio(self):
        common = self._key, self._air.link, self.now, Random(self._air.random.random())
        scenario = self._scenario
        self.member = (
            RobotRadio(scenario, self.number, *common) if self.safety else Station(scenario, *common)
        )

    @property
    def now(self):
        return self._offset + self._rate * self._air.now

    @property
    def team(self):
        return self.member.team(self.now)

    @property
    def mission_s(self):
        return self.now - self.team.start

    def tick(self):
        if self.safety:
            self.safety.on_team(self.now, self.team)
            self.safety.output(self.now)
            self.member.on_clearance(self.now, self.safety.clearance)
            self.heard += self.member.take_broadcasts()
        return self.member.poll(self.now)


class Sent(NamedTuple):
    begins: float
    ends: float
    sender: Computer
    frame: bytes


class Air:
    def __init__(self, robots=4, link="udp", loss=0.0, seed=0, drift=0.0, scenario=None):
        self.scenario, self.loss, self.drift = scenario or mission(robots), loss, drift
        (self.link, self._seconds), self.random = LINKS[link], Random(seed)
        self.now, self.log, self._flying = 0.0, [], []
        self.reaches = lambda sender, listener: True
        self.robots = [Computer(self, robot) for robot in range(robots)]
        self.station = Computer(self, STATION)

    @property
    def computers(self):
        return [*self.robots, *filter(None, [self.station])]

    def tick(self, seconds=TICK_S):
        self.now += seconds
        for sent in [sent for sent in self._flying if sent.ends <= self.now]:
            self._flying.remove(sent)
            if not any(self._overlap(sent, other) for other in self.log[-50:]):
                for each in self.computers:
                    near = each is not sent.sender and self.reaches(sent.sender.number, each.number)
                    if near and self.random.random() >= self.loss:
                        each.member.receive(each.now, sent.frame)
        for each in self.computers:
            for frame in each.tick():
                self._flying.append(Sent(self.now, self.now + self._seconds(len(frame)), each, frame))
                self.log.append(self._flying[-1])

    @staticmethod
    def _overlap(one, other):
        return one.sender is not other.sender and one.begins < other.ends and other.begins < one.ends

    def run_until(self, condition, seconds=120, tick=TICK_S):
        """Returns how long it took."""
        began = self.now
        while not condition():
            assert self.now - began < seconds, "it did not happen"
            self.tick(tick)
        return self.now - began

    def run_for(self, seconds, tick=TICK_S):
        end = self.now + seconds
        self.run_until(lambda: self.now >= end, seconds + 2 * tick, tick)

    def ask(self, verb, robot=None):
        """Returns why each robot failed, for those that did."""
        request = self.station.member.request(self.station.now, Verb(verb), robot)
        self.run_until(lambda: not request.waiting, 600)
        return {robot: why for robot, why in request.outcomes.items() if why}

    def start(self):
        assert self.ask("arm") == {}
        self.run_until(lambda: all(each.team.start and each.mission_s > 0 for each in self.robots))
        return self

    def armed(self):
        return [each.safety.armed for each in self.robots]

    def frames(self, since=0.0, sender=None):
        return [sent.frame for sent in self.log if sent.begins >= since and sender in (None, sent.sender)]

    def seconds_to_stop(self):
        self.station.member.request(self.station.now, Verb.STOP)
        return self.run_until(lambda: all(each.safety.latch.stopped for each in self.robots))

    def play(self, frames):
        for frame in frames:
            for each in self.computers:
                each.member.receive(each.now, frame)
            self.tick(0.001)
