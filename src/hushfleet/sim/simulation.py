"""The truth around a team: one world, its perturbations and the radio."""

import zlib
from collections.abc import Sequence

import numpy as np

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.scenario import Scenario
from hushfleet.maps import Grid
from hushfleet.messages.records import Action, Observation, Scene, Step, pack_alone
from hushfleet.perturbations.schedule import Schedule
from hushfleet.radio.air_time import air_shares
from hushfleet.radio.channel import SimulatedChannel
from hushfleet.sim.station import SimulatedStation, show_goals
from hushfleet.worlds import make_world
from hushfleet.worlds.base import IDLE, Outcome


def step_record(
    step: int, episode: int, scene: Scene, actions: list[Action], outcome: Outcome, changes: list[str]
) -> Step:
    return Step(
        step=step,
        episode=episode,
        scene=scene,
        actions=np.array([action.action for action in actions], np.int32),
        rewards=outcome.rewards[0].astype(np.float32),
        utility=float(outcome.utility[0]),
        collisions=int(outcome.collisions[0]),
        confusion=np.array([action.confusion for action in actions], np.float32),
        blueprints=np.array([action.blueprint for action in actions], np.uint64),
        sent_bytes=np.array([action.sent_bytes for action in actions], np.uint32),
        sent_crcs=np.array([action.sent_crc for action in actions], np.uint32),
        observation_crc=0,
        perturbations=changes,
        alone=pack_alone(actions),
    )


class Simulation:
    """A step is `observe`, then `advance`. Perturbations fire just before `observe`."""

    def __init__(self, scenario: Scenario, station: SimulatedStation | None = None) -> None:
        self.station = station
        self.world = make_world(scenario)
        self.world.seed(scenario.seed)
        self.world.reset()
        self.step = 0
        self.episode = 0
        self._began = 0
        self.changes: list[str] = []  # the perturbations of this step
        self._schedule = Schedule(scenario, self.world)
        self._radio = SimulatedChannel(scenario)
        self._scenario = scenario
        self._actions = np.full(scenario.agents, IDLE)
        self._outcome: Outcome | None = None
        self._final = np.empty((scenario.agents, 0), np.float32)
        self._observation_crc = 0

    def inject(self, perturbation: Perturbation) -> str:
        """Change the world between two steps, or raise InputError and change nothing."""
        self.changes.append(self._schedule.inject(perturbation))
        return self.changes[-1]

    def observe(self) -> list[Observation]:
        self.changes += self._schedule.fire_due(self.step, self.episode)
        values = self._sense()
        self._observation_crc = zlib.crc32(values.data)
        last = self._outcome
        rewards = last.rewards[0].tolist() if last else [0.0] * len(values)
        ended = (bool(last.terminated[0]), bool(last.truncated[0])) if last else (False, False)
        arrivals = self._radio.arrivals(self.step)
        if self.station:
            self.station.arrivals = arrivals[-1]
        return [
            Observation(
                self.step,
                self.episode,
                own,
                action,
                reward,
                *ended,
                final,
                senders,
                steps,
                self.step - self._began,
                view,
            )
            for own, action, reward, final, (senders, steps), view in zip(
                values,
                self._actions.tolist(),
                rewards,
                self._final,
                arrivals[: len(values)],
                self.world.views(values),
                strict=True,
            )
        ]

    def new_grid(self) -> Grid | None:
        """After `observe`, the walls if this is the first step or the world has just changed."""
        return self.world.grid() if self.step == 0 or self.changes else None

    def advance(self, actions: Sequence[Action | None]) -> Step:
        """Apply one action for each robot. A robot that has none, or has broken down, idles in silence."""
        world = self.world
        taken = [
            Action(self.step, robot, IDLE) if action is None or broken else action
            for robot, (action, broken) in enumerate(zip(actions, world.broken.tolist(), strict=True))
        ]
        self._actions = np.array([action.action for action in taken], np.int64)
        scene = world.scene()
        self._outcome = outcome = world.advance(self._actions[None])
        record = step_record(self.step, self.episode, scene, taken, outcome, self.changes)
        record.observation_crc = self._observation_crc
        self._transmit(record)
        if self.station:
            self.station.add_to(record)
            show_goals(self._scenario, scene, taken)
        self._final = self._final[:, :0]
        if outcome.terminated[0] or outcome.truncated[0]:
            self._final = self._sense()
            world.reset()
            self.episode += 1
            self._began = self.step + 1
        self.step += 1
        self.changes = []
        return record

    def _transmit(self, record: Step) -> None:
        sizes, positions = record.sent_bytes, record.scene.positions.reshape(-1, 2)
        if station := self.station:
            sizes = np.append(sizes, np.uint32(station.sent_bytes))
            positions = np.vstack([positions, station.position])
        sizes = self._radio.send(self.step, sizes, positions)
        record.sent_bytes, record.air_shares = sizes[: self.world.agents], air_shares(self._scenario, sizes)
        if station:
            station.sent_bytes = int(sizes[-1])

    def _sense(self) -> np.ndarray:
        return self.world.flat_observations()[0].astype(np.float32, copy=False)
