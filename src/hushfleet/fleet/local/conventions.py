"""Which way traffic runs on each lane, and who gives way. Every robot draws the same from the map alone.

Rows and columns first take turns to run one way and the other. Then trips to and from sample places are
routed in turn, and each pays for the traffic that it would meet head-on. That mends what the pattern gets
wrong, and leaves lanes one-way wherever there is another way back.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.local.routes import NO_LANE, STEP, Links, Tree, links_of, new_tree, spread
from hushfleet.fleet.local.tuning import Tuning
from hushfleet.kernels import bare_kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.warehouse.floor import Floor

LONGEST_CORRIDOR = 255  # moves; longer ones, and dead ends, count as this long
SHORT_CORRIDOR = 3
WRONG_WAY = 80  # what a sample trip pays for a move on which all traffic is against it
SEARCHED = 2**20  # vertices reached in all, which bounds the work on a large map
FEWEST_SAMPLES, MOST_SAMPLES = 48, 100

LANE = np.dtype(
    [
        ("head", np.int32),
        ("back", np.int32),  # the lane in the other direction, or NO_LANE
        ("onward", np.int32),  # the only lane that leads on from the head, or NO_LANE
        ("run", np.int32),  # moves to the next junction
        ("cost", np.int32),
        ("rank", np.int32),  # of two robots that meet, the one on the lower rank gives way
        ("traffic", np.float32),  # robots in a step, if they were all on the move
    ]
)


class Conventions(NamedTuple):
    exits: np.ndarray
    inward: Links
    lanes: np.ndarray
    junction: np.ndarray  # bool [vertices]: whether robots can pass each other there
    places: np.ndarray  # the vertices that can all be reached from each other
    crowding: float  # robots to a place


@lru_cache(maxsize=8)
def conventions_of(floor: Floor, robots: int, tuning: Tuning) -> Conventions:
    inward, lanes, junction, flows = _survey(floor)
    lanes, places = lanes.copy(), floor.main_region
    heads, back, tails = lanes["head"], lanes["back"], np.arange(len(lanes)) // len(floor.exits[0])
    opposed = np.where(back == NO_LANE, 0, flows[back])
    behind = np.where(back == NO_LANE, LONGEST_CORRIDOR, lanes["run"][back] - 1)  # to back out to a junction
    wrong = np.where(behind + lanes["run"] > SHORT_CORRIDOR, tuning.wrong_in_corridor, tuning.wrong_in_short)
    wrong = np.where(junction[heads] & junction[tails], tuning.wrong_in_open, wrong)
    lanes["cost"] = STEP + (opposed > flows) * (wrong * min(10 * robots, 2 * len(places)) // len(places))
    lanes["rank"] = STEP * behind + tuning.head_start * (flows > opposed)
    lanes["traffic"] = flows * (robots / max(flows.sum(), 1))
    exits = np.array(floor.roadmap.neighbours, np.int32)
    return Conventions(exits, inward, lanes, junction, places, robots / len(places))


@lru_cache(maxsize=8)
def _survey(floor: Floor) -> tuple[Links, np.ndarray, np.ndarray, np.ndarray]:
    """What does not depend on the fleet: inward links, the lanes' shapes, junctions, and flows."""
    exits, places = floor.roadmap.neighbours, floor.main_region
    outward, inward = links_of(exits)
    lanes, slots = np.zeros(exits.size, LANE), exits.shape[1]
    heads, tails = outward.vertices.ravel(), np.arange(exits.size) // slots
    real = (heads != NO_VERTEX)[:, None] & (exits[heads] != NO_VERTEX)
    returns = real & (exits[heads] == tails[:, None])
    leads_on = real & ~returns
    junction = (exits != NO_VERTEX).sum(axis=1) > 2
    lanes["head"] = heads
    lanes["back"] = back = np.where(returns.any(axis=1), heads * slots + returns.argmax(axis=1), NO_LANE)
    lanes["onward"] = onward = np.where(
        leads_on.sum(axis=1) == 1, heads * slots + leads_on.argmax(axis=1), NO_LANE
    )
    run = np.where(leads_on.sum(axis=1) > 1, 1, LONGEST_CORRIDOR)
    within = np.flatnonzero(onward != NO_LANE)
    while len(shorter := within[run[onward[within]] + 1 < run[within]]):
        run[shorter] = run[onward[shorter]] + 1
    lanes["run"] = run

    samples = int(np.clip(SEARCHED // len(exits), FEWEST_SAMPLES, MOST_SAMPLES))
    roots = places[np.arange(1, samples + 1) * 0x9E3779B9 % 2**32 * len(places) >> 32]  # evenly spread
    drafts = _alternations(floor.roadmap.xy, tails, heads)[: max(1, SEARCHED // (len(exits) * samples))]
    settled = (_settle(outward, inward, back, places, roots, against) for against in drafts)
    return inward, lanes, junction, min(settled, key=lambda draft: draft[0])[1]


def _alternations(xy: np.ndarray, tails: np.ndarray, heads: np.ndarray) -> list[np.ndarray]:
    """The ways in which rows and columns can alternate, each as the lanes that run against it."""
    millimetres = np.rint(1000 * xy).astype(np.int64)
    moves = millimetres[heads] - millimetres[tails]
    axes = np.abs(moves).argmax(axis=1)
    odd = np.zeros(len(heads), np.bool_)
    for axis in (0, 1):
        along = (axes == axis) & (heads != NO_VERTEX)
        line = np.unique(millimetres[tails[along], 1 - axis], return_inverse=True)[1]
        odd[along] = (line % 2 == 1) ^ (moves[along, axis] > 0)
    return [odd, odd ^ (axes == 1)]  # the other two are these, reversed


def _settle(
    outward: Links,
    inward: Links,
    back: np.ndarray,
    places: np.ndarray,
    roots: np.ndarray,
    against: np.ndarray,
) -> tuple[int, np.ndarray]:
    """The cost of the later trips, and the flow on each lane."""
    flows, total = np.zeros(len(back), np.int64), 0
    tree, totals = new_tree(outward.vertices), np.zeros(len(outward.vertices), np.int32)
    origins = np.bincount(places, minlength=len(totals))
    for sample, root in enumerate(roots.tolist(), 1):
        opposed = flows[back]
        toll = (
            WRONG_WAY * against if 4 * sample <= len(roots) else WRONG_WAY * opposed // (opposed + flows + 1)
        )
        costs = (STEP + toll * (back != NO_LANE)).astype(np.int32)
        for links in (outward, inward):
            trips = origins * sample**2  # late trips know more
            _load(links, outward.vertices, costs, root, tree, totals, trips, flows)
            total += int(totals[places].sum()) * (2 * sample > len(roots))
    return total, flows


@bare_kernel
def _load(
    links: Links,
    exits: np.ndarray,
    costs: np.ndarray,
    root: int,
    tree: Tree,
    totals: np.ndarray,
    trips: np.ndarray,
    flows: np.ndarray,
) -> None:
    """Add the trips between each vertex and the root to the flows."""
    for index in range(spread(links, costs, root, tree, totals) - 1, 0, -1):
        vertex = tree.order[index]
        lane = tree.via[vertex]
        tail, head = lane // exits.shape[1], exits[lane // exits.shape[1], lane % exits.shape[1]]
        flows[lane] += trips[vertex]
        trips[tail if head == vertex else head] += trips[vertex]
