"""Lane preferences: what each move costs, given the traffic that a fleet of some size will cause.

This is traffic assignment by successive averages. Trips between stations take their cheapest routes, a move
gets dearer with the flow that it meets head on or crosses, and the next trips heed the new costs. Opposing
flows part, and one-way streets appear wherever the map has room for them. All sums are in whole numbers.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.cost_tables import Agenda, Network, fill_table, mirror, new_agenda, new_network
from hushfleet.planning.primitives import mix
from hushfleet.planning.vocabulary import NONE, Ints

UNIT = 8  # the cost of a move that meets no traffic
_MAX_COST = 8 * UNIT
# What a flow of one robot a step adds to a move that meets it. The planner's window absorbs most meetings
# on a light floor, so the price grows with the square of the crowding.
_HEAD_ON = 4
_HEAD_ON_IN_SINGLE_FILE = 28  # more, where there is no room to pass
_CROWDED = 85  # for crossing, if every vertex in use were always taken; half of it for meeting
_ABSORBED = 7  # the part of that which the window saves
_MAX_CROWDING = 80  # per cent
_ONE = 2**16  # that flow, in fixed point
_WAITING = 160  # per cent of what traffic adds to the usual move
_ROUNDS, _GOALS_A_ROUND = 40, 16
_MEMORY = 8  # rounds
_GOLDEN = 0x9E3779B9  # 2**32 over the golden ratio, whose multiples spread the goals evenly


class Lanes(NamedTuple):
    costs: Ints  # [vertices, slots], like the exits
    unit: int  # the cost of a move that meets no traffic
    wait: int  # the cost of staying for a step
    trip: int  # the mean number of moves from one station to another


def draw_lanes(exits: Ints, stations: Ints, robots: int) -> Lanes:
    """The lanes for so many robots, whose goals are drawn evenly from `stations`."""
    network = new_network(exits, np.full(exits.shape, UNIT))
    agenda, exits = new_agenda(network), network.exits
    prices = _Prices(exits)
    table, closed = np.empty(len(exits), np.uint16), np.zeros(len(exits), np.bool_)
    origins = np.bincount(stations, minlength=len(exits))
    flow, farthest = np.zeros(exits.shape, np.int64), 0
    for turn in range(_ROUNDS):
        moves = np.zeros_like(flow)
        for draw in range(turn * _GOALS_A_ROUND, (turn + 1) * _GOALS_A_ROUND):
            goal = int(stations[(draw * _GOLDEN % 2**32) * len(stations) >> 32])
            reached = fill_table(network, closed, goal, table, agenda)
            _count_moves(network, table, agenda, reached, origins.copy(), moves, draw)
            farthest = max(farthest, table.item(agenda.order[reached - 1]))
        shares = moves * (_ONE * _ONE // max(1, int(moves.sum()))) * (robots - 1) // _ONE
        flow += (shares - flow) // min(turn + 1, _MEMORY)
        network.exit_costs[:] = prices.given(flow)
        mirror(network)
    trip = int(moves.sum()) // (_GOALS_A_ROUND * len(stations))
    if 2 * farthest >= UNREACHABLE:  # on a floor this long, only plain distances fit the tables
        return Lanes(np.ones_like(exits), 1, 1, trip)
    # A robot that waits in a crowd holds up those behind it, so waiting gets dearer faster than moving.
    extra = (network.exit_costs - UNIT) * (exits != NONE) * flow.sum(axis=1, keepdims=True)
    usual = int(extra.sum()) * _WAITING // max(1, 100 * int((exits != NONE).sum(axis=1) @ flow.sum(axis=1)))
    return Lanes(network.exit_costs, UNIT, UNIT + usual, trip)


class _Prices:
    def __init__(self, exits: Ints) -> None:
        leads_back = exits[exits] == np.arange(len(exits))[:, None, None]
        self._exits, self._slot_back, self._two_way = exits, leads_back.argmax(axis=2), leads_back.any(axis=2)
        narrow = (exits != NONE).sum(axis=1) <= 2
        self._head_on = _HEAD_ON + _HEAD_ON_IN_SINGLE_FILE * (narrow[:, None] & narrow[exits])

    def given(self, flow: Ints) -> Ints:
        """Each move's cost, from each move's flow."""
        load = np.minimum(flow.sum(axis=1), 16 * _ONE)
        crowding = min(int(load @ load) // max(1, int(load.sum())), _MAX_CROWDING * _ONE // 100)
        crowded = max(0, _CROWDED * crowding**2 // _ONE**2 - _ABSORBED)
        head_on = np.where(self._two_way, flow[self._exits, self._slot_back], 0)
        crossing = np.maximum(load[self._exits] - flow, 0)
        extra = (self._head_on + crowded // 2) * head_on + crowded * crossing
        return np.minimum(UNIT + (extra + _ONE // 2) // _ONE, _MAX_COST)


@bare_kernel
def _count_moves(
    network: Network, table: Ints, agenda: Agenda, reached: int, trips: Ints, moves: Ints, salt: int
) -> None:
    """Pass each vertex's trips on towards the goal, farthest first, by one of its cheapest exits."""
    for place in range(reached - 1, 0, -1):
        vertex, chosen, ties = agenda.order[place], 0, 0
        for slot in range(network.exits.shape[1]):
            onto = network.exits[vertex, slot]
            if onto != NONE and table[onto] + network.exit_costs[vertex, slot] == table[vertex]:
                ties += 1
                if ties == 1 or mix(mix(salt, vertex), slot) % ties == 0:
                    chosen = slot
        moves[vertex, chosen] += trips[vertex]
        trips[network.exits[vertex, chosen]] += trips[vertex]
