"""The simulated radio around any PettingZoo `ParallelEnv`."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from hushfleet.config.scenario import Scenario
from hushfleet.config.settings import check
from hushfleet.envs.parallel_env import ByAgent, WorldEnv
from hushfleet.errors import InputError
from hushfleet.radio.channel import SimulatedChannel, longest_flight
from hushfleet.radio.payloads import SYMBOL_BYTES
from hushfleet.radio.sizes import broadcast_bytes
from hushfleet.worlds.external import MASK, External, mask_in

MOST_SYMBOLS = 255
CHANNEL_KEYS = ("loss", "delay", "range", "jamming", "link")


class _Said(NamedTuple):
    symbol: int = 0  # silence
    payload: bytes = b""


class Radio(BaseParallelWrapper):
    """Agents broadcast symbols as part of their actions, and bytes of any kind with `send`.

    For an agent with n actions, `symbol * n + action` does both, and symbol 0 is silence. Its observation is
    flattened, and followed by a one-hot vector of `symbols` entries for each teammate. Its info gains
    `bytes`, the length of its frames in this step, and each of those costs it `byte_cost` of its reward.
    Other keywords are those of a scenario's `channel`. Every episode starts with empty air, at step 0.
    """

    def __init__(self, env: ParallelEnv, symbols: int = 0, byte_cost: float = 0.0, **channel: Any) -> None:
        super().__init__(env)
        if not (isinstance(symbols, int) and 0 <= symbols <= MOST_SYMBOLS):
            raise InputError(f"Radio: symbols: give a whole number from 0 to {MOST_SYMBOLS}, not {symbols!r}")
        if unknown := channel.keys() - CHANNEL_KEYS:
            raise InputError(f"Radio: unknown key `{min(unknown)}`; choose from {', '.join(CHANNEL_KEYS)}")
        self._names, self._symbols, self._byte_cost = list(env.possible_agents), symbols, byte_cost
        self._keys = check(Scenario, {"world": "", "agents": len(self._names), "channel": channel}, "Radio")
        inner = env.unwrapped
        self._world = inner.world if isinstance(inner, WorldEnv) else None
        if self._keys.channel.range and (self._world is None or isinstance(self._world, External)):
            raise InputError("Radio: range: this environment's agents have no positions; leave it out")
        self.observation_spaces = {name: self._observation_space(name) for name in self._names}
        self.action_spaces = {name: self._action_space(name) for name in self._names}
        self._random = np.random.default_rng()
        self._empty_the_air()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def send(self, agent: str, payload: bytes) -> None:
        """Broadcast these bytes in the next `step`. An agent makes one broadcast a step."""
        if agent not in self.agents or agent in self._outbox:
            raise InputError(f"send: `{agent}` is not in the episode, or has already sent in this step")
        self._outbox[agent] = bytes(payload)

    def received(self, agent: str) -> list[tuple[str, bytes]]:
        """The payloads that reached an agent in the last `step`, each with its sender."""
        return [(self._names[sender], said.payload) for sender, said in self._heard[agent] if said.payload]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._empty_the_air()
        return self._observations(observations), self._infos(
            observations, infos, dict.fromkeys(self._names, 0)
        )

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        split = {name: self._split(name, action) for name, action in actions.items()}
        positions = self._world.scene().positions if self._world else np.zeros(2 * len(self._names))
        observations, rewards, terminations, truncations, infos = self.env.step(
            {name: action for name, (_, action) in split.items()}
        )
        said = [_Said(split.get(name, (0,))[0], self._outbox.pop(name, b"")) for name in self._names]
        spent = dict(zip(self._names, self._transmit(said, positions.reshape(-1, 2)), strict=True))
        rewards = {name: reward - self._byte_cost * spent[name] for name, reward in rewards.items()}
        infos = self._infos(observations, infos, spent)
        return self._observations(observations), rewards, terminations, truncations, infos

    def _empty_the_air(self) -> None:
        self._air = SimulatedChannel(self._keys.model_copy(update={"seed": self._random.integers(2**62)}))
        self._step = 0
        self._outbox: dict[str, bytes] = {}
        self._on_air: dict[int, list[_Said]] = {}  # by step
        self._heard: dict[str, list[tuple[int, _Said]]] = defaultdict(list)

    def _transmit(self, said: list[_Said], positions: np.ndarray) -> list[int]:
        lengths = (SYMBOL_BYTES * bool(symbol) + len(payload) for symbol, payload in said)
        sizes = np.array([length and broadcast_bytes(length) for length in lengths], np.uint32)
        if self._world:
            sizes[self._world.broken] = 0
        self._on_air[self._step] = said
        sent = self._air.send(self._step, sizes, positions)
        self._step += 1
        for name, (senders, steps) in zip(self._names, self._air.arrivals(self._step), strict=True):
            pairs = zip(senders.tolist(), steps.tolist(), strict=True)
            self._heard[name] = [(sender, self._on_air[step][sender]) for sender, step in pairs]
        self._on_air.pop(self._step - longest_flight(self._keys), None)
        return sent.tolist()

    def _split(self, name: str, action: Any) -> tuple[int, Any]:
        if not self._symbols:
            return 0, action
        if name not in self.action_spaces or int(action) not in self.action_spaces[name]:
            raise InputError(f"actions: {action!r} is no action of `{name}`")
        own = self.env.action_space(name)
        symbol, action = divmod(int(action), int(own.n))
        return symbol, action + int(own.start)

    def _observations(self, observations: ByAgent) -> ByAgent:
        if not self._symbols:
            return observations
        joined = {}
        for name, seen in observations.items():
            heard = np.zeros((len(self._names), 1 + self._symbols), np.float32)
            for sender, said in self._heard[name]:
                heard[sender, said.symbol] = 1
            teammates = np.delete(heard[:, 1:], self._names.index(name), axis=0)
            own = np.asarray(spaces.flatten(self.env.observation_space(name), seen))
            joined[name] = np.concatenate([own, teammates.ravel()], dtype=np.float32)
        return joined

    def _infos(self, observations: ByAgent, infos: ByAgent, spent: dict[str, int]) -> ByAgent:
        infos = {name: infos.get(name, {}) | {"bytes": spent[name]} for name in observations}
        for name, info in infos.items():
            if self._symbols and (mask := mask_in(observations[name], info)) is not None:
                info[MASK] = np.tile(mask, 1 + self._symbols)
        return infos

    def _observation_space(self, name: str) -> spaces.Space:
        own = self.env.observation_space(name)
        if not self._symbols:
            return own
        size = spaces.flatdim(own) + (len(self._names) - 1) * self._symbols
        return spaces.Box(-np.inf, np.inf, (size,), np.float32)

    def _action_space(self, name: str) -> spaces.Space:
        own = self.env.action_space(name)
        if self._symbols and not isinstance(own, spaces.Discrete):
            raise InputError(f"Radio: symbols: `{name}` acts in {own}; symbols need Discrete actions")
        return spaces.Discrete(int(own.n) * (1 + self._symbols)) if self._symbols else own
