"""A batch of robots that drive alone. No robot reads another's row of anything."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.local.conventions import Conventions, conventions_of
from hushfleet.fleet.local.features import (
    FEATURE_COUNT,
    FEATURES,
    FIRST_PRIOR,
    describe,
    is_offered,
    leaves_a_choice,
)
from hushfleet.fleet.local.memory import NOBODY, PLACE, STATE, TOLL, Mind, Sight, measure, remember
from hushfleet.fleet.local.routes import Tree, new_tree
from hushfleet.fleet.local.rules import negotiate, price_options, steer
from hushfleet.fleet.local.tuning import Tuning
from hushfleet.kernels import bare_kernel, inline_kernel
from hushfleet.learning.policy import Policy
from hushfleet.learning.scoring import Options, scores_and_values
from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

FIT = {"world": "warehouse", "features": FEATURE_COUNT}  # what a network must have been trained with


class Minds(NamedTuple):
    """A row of each `Mind`'s arrays for each robot, and what they share."""

    states: np.ndarray
    places: np.ndarray
    tolls: np.ndarray
    costs: np.ndarray
    via: np.ndarray
    moves: np.ndarray
    prices: np.ndarray  # [robots, options]
    tuning: Tuning
    memory: int
    blind: bool
    signals: np.ndarray  # this and the rest are room for one robot at a time
    lane_costs: np.ndarray
    tree: Tree


class LocalDrivers:
    def __init__(
        self, scenario: WarehouseScenario, floor: Floor, keys: np.ndarray, tuning: Tuning | None = None
    ) -> None:
        """`keys` seed each robot's random draws."""
        tuning = tuning or Tuning()
        self.conventions = conventions_of(floor, scenario.agents, tuning)
        robots, exits = len(keys), self.conventions.exits
        states = np.zeros(robots, STATE)
        states["key"] = keys
        states["vertex"] = states["goal"] = states["aim"] = NO_VERTEX
        costs, via, moves = np.zeros((3, robots, len(exits)), np.int32)
        self.minds = Minds(
            states,
            np.zeros((robots, len(exits)), PLACE),
            np.zeros((robots, exits.size), TOLL),
            costs,
            via,
            moves,
            np.zeros((robots, 2 * floor.actions.signals), np.int64),
            tuning,
            scenario.memory,
            scenario.base is not None,
            np.full(len(exits), NOBODY, np.int32),
            np.zeros(exits.size, np.int32),
            new_tree(exits),
        )
        self._features = np.zeros((self.minds.prices.size, FEATURE_COUNT), np.float32)
        self._offered = np.zeros(self.minds.prices.size, np.int64)

    def resume(self, step: int, obstacles: Collection[int]) -> None:
        """Take over at this step from another way of driving, which knew of these obstacles."""
        states = self.minds.states
        states["step"], states["vertex"], states["goal"] = step, NO_VERTEX, NO_VERTEX
        self.hear(obstacles, ())

    def hear(self, closed: Collection[int], opened: Collection[int]) -> None:
        states, places = self.minds.states, self.minds.places
        states["costs_until"] = states["moves_until"] = 0
        places["closed_since"][:, list(closed)] = states["step"][:, None] + 1
        places["closed_until"][:, list(closed)] = states["step"][:, None] + 1 + self.minds.memory
        places["closed_since"][:, list(opened)] = places["closed_until"][:, list(opened)] = 0

    def choose(self, sight: Sight, network: Policy | None = None) -> np.ndarray:
        """Each robot's option, by the network or else the rules. Call this or `offer` once in each step."""
        if network:
            return scores_and_values(network.layers, self.offer(sight, network.fit["priors"]))[0].argmax(
                axis=1
            )
        _think(self.conventions, self.minds, sight, self._features[:0].view(FEATURES)[:, 0], self._offered)
        return self.minds.prices.argmin(axis=1)

    def offer(self, sight: Sight, priors: bool) -> Options:
        """The options for a network to choose from. Where the rules decide, a robot has only theirs."""
        count = _think(
            self.conventions, self.minds, sight, self._features.view(FEATURES)[:, 0], self._offered
        )
        features = self._features[:count].copy()
        self._features[:count] = 0
        if not priors:
            features[:, FIRST_PRIOR:] = 0
        return Options(features, self._offered[:count].copy(), self.minds.prices.shape)


@inline_kernel
def _mind_of(minds: Minds, sight: Sight, robot: int) -> Mind:
    return Mind(
        sight.own[robot],
        minds.states[robot],
        minds.places[robot],
        minds.tolls[robot],
        minds.signals,
        minds.costs[robot],
        minds.via[robot],
        minds.tuning,
        minds.memory,
        minds.blind,
    )


@bare_kernel
def _think(floor: Conventions, minds: Minds, sight: Sight, rows: np.ndarray, offered: np.ndarray) -> int:
    """Price every option. Given `rows`, describe those on offer too, and return how many they are."""
    count = 0
    for robot in range(len(minds.states)):
        mind, prices, moves = _mind_of(minds, sight, robot), minds.prices[robot], minds.moves[robot]
        for index in range(mind.own.robots):
            mind.signals[sight.robots[robot, index]] = sight.targets[robot, index]
        remember(floor, mind, sight, robot)
        steer(floor, mind, minds.lane_costs, minds.tree)
        negotiate(floor, mind)
        steer(floor, mind, minds.lane_costs, minds.tree)
        best = price_options(floor, mind, prices)
        if len(rows):
            measure(floor, mind, minds.lane_costs, minds.tree, moves)
            free = leaves_a_choice(floor, mind, moves)
            for option in range(len(prices)):
                if option == best or (free and is_offered(floor, mind, option, prices[option])):
                    describe(floor, mind, moves, option, prices[option] - prices[best], rows[count])
                    offered[count] = robot * len(prices) + option
                    count += 1
        for index in range(mind.own.robots):
            mind.signals[sight.robots[robot, index]] = NOBODY
    return count
