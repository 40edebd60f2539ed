"""A simulated fleet with orders, whose members can be killed, restarted and parted."""

from collections import Counter, defaultdict
from functools import partial

import numpy as np

from hushfleet import load_scenario
from hushfleet.agents.agent import Agent
from hushfleet.agents.roles import make_robot
from hushfleet.config.settings import check
from hushfleet.fleet.orders.entries import Progress
from hushfleet.fleet.orders.replica import MemoryStore
from hushfleet.messages.records import Action
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.warehouse.order_keys import OrderRequest

ROOM = "\n".join(["." * 12] * 7) + "\n"


class WitnessedDisk(MemoryStore):
    """It checks each stop that a robot claims against where the robot truly stands."""

    def __init__(self, fleet, robot):
        super().__init__()
        self.fleet, self.robot = fleet, robot

    def save(self, book):
        for id in book.entries.keys() - self.book.entries:
            if (
                id.robot == self.robot
                and not self.book.has_seen(id)
                and isinstance(book.entries[id], Progress)
            ):
                self.fleet.witness(self.robot, book.entries[id], book.orders.get(book.entries[id].order))
        super().save(book)


class Off:
    def observe(self, *_):
        pass

    def act(self):
        return Action(0, 0, -1), None


class Fleet(LockstepLoop):
    def __init__(self, **keys):
        defaults = {
            "map": ROOM,
            "agents": 3,
            "orders": [],
            "perturbations": [],
            "slip": 0,
            "steps": "endless",
        }
        super().__init__(load_scenario("warehouse", defaults | keys))

        self.served = defaultdict(Counter)  # by order: how often each robot served each stop
        self.failures = defaultdict(list)
        self.sides = np.zeros(self.scenario.members, int)
        self.station_is_on = True
        self.disks = [WitnessedDisk(self, robot) for robot in range(self.scenario.agents)]
        for robot, disk in zip(self.robots, self.disks, strict=True):
            robot.use_store(disk)
        arrivals, turn = self.simulation._radio.arrivals, self.station.turn
        self.simulation._radio.arrivals = lambda step: [
            (senders[same := self.sides[senders] == side], steps[same])
            for side, (senders, steps) in zip(self.sides, arrivals(step), strict=True)
        ]
        self.station.turn = lambda step, heard: turn(step, heard) if self.station_is_on else None

    def confirm_stops(self, robots):
        """Tests do that."""

    @property
    def register(self):
        return self.station.member.register

    @property
    def step(self):
        return self.simulation.step

    def witness(self, robot, progress, order):
        if progress.failure:
            self.failures[progress.order].append((robot, progress))
        elif progress.served:
            assert self.vertices[robot] == order.stops[progress.served - 1].vertex
            self.served[progress.order][robot, progress.served] += 1

    @property
    def vertices(self):
        return self.simulation.world.places()[0].tolist()

    def where(self, robot):
        return self.register.places.name(self.vertices[robot])

    def order(self, *stops, **keys):
        return self.register.add(check(OrderRequest, {"stops": list(stops), **keys}, "order"))["id"]

    def state(self, id):
        return self.register.order(id)["state"]

    def is_on(self, robot):
        return not isinstance(self.agents[robot], Off)

    def kill(self, robot):
        self.agents[robot] = Off()

    def restart(self, robot):
        self.robots[robot] = make_robot(self.scenario, robot)
        self.robots[robot].use_store(self.disks[robot])
        self.agents[robot] = Agent(self.robots[robot], robot, partial(self._plan, robot))

    def restart_station(self):
        self.station.restart()
        self.station_is_on = True

    def run(self, steps):
        return [self.turn() for _ in range(steps)]

    def run_until(self, condition, steps=300):
        for _ in range(steps):
            if condition():
                return
            self.turn()
        raise AssertionError(f"not within {steps} steps: {self.register.orders(ended=3)}")
