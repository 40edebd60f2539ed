"""A* for a chain of lanes through a narrow place: central, straight, even, and displacing little."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import kernel
from hushfleet.maps.fitting.free_space import FreeSpace, Limits, Point
from hushfleet.maps.fitting.geometry import corners_near, lane_room, too_sharp
from hushfleet.maps.fitting.network import Network

# Costs
MOVE = 1000
UNEVEN = 2500  # for a lane that is a whole stride too long or too short
TURN = 900  # for a right angle
NARROW = 4000  # for half of the ample clearance
DISPLACE = 800  # for a vertex of price 1
NEVER = 2**40

type Terminals = dict[Point, int]  # where a chain may start or end, and the hops that this adds


class Window(NamedTuple):
    """A rectangle of blocks, row by row. A block's point is its vertex if it has one, or else its spot."""

    width: int
    points: np.ndarray  # [blocks, 2]
    room: np.ndarray
    toll: np.ndarray  # of a chain's having a vertex there
    start: np.ndarray  # of starting there
    finish: np.ndarray  # of ending there
    ahead: np.ndarray  # no more than what is left to pay from there
    arms: np.ndarray  # [blocks, 4, 3]: the offset and the price of each lane that is there already


def find_chain(
    space: FreeSpace,
    network: Network,
    box: tuple[slice, slice],
    allowed: np.ndarray,
    starts: Terminals,
    ends: Terminals,
    dense: np.ndarray | None = None,
) -> list[Point]:
    """The points from one of `ends` back to one of the vertices `starts`. Empty if there is no way.

    It keeps to the `allowed` blocks of the box. In the `dense` ones it tries every point, not only the spot.
    """
    limits, block, top, left = space.limits, space.block, box[0].start, box[1].start
    points, room = space.spots[box].astype(np.int64), space.spot_room[box]
    if dense is not None:
        rows, columns = np.indices(np.array(allowed.shape) * block)
        coarse, top, left = (rows // block, columns // block), top * block, left * block
        every = np.dstack([columns + left, rows + top])
        allowed = allowed[coarse] & (dense[coarse] | (every == points[coarse]).all(axis=2))
        points, room, block = every, space.room_at(every), 1
    height, width = allowed.shape
    toll = np.where(allowed & (room >= limits.to_turn), 0, NEVER)
    start, finish = np.full((2, height, width), NEVER)
    arms = np.zeros((height, width, 4, 3), np.int64)

    reach = math.isqrt(limits.shortest) + block
    low, high = (left * block - reach, top * block - reach), (points[-1, -1] + reach).tolist()
    for x, y in network.within(low, high):
        near = np.s_[
            max((y - reach) // block - top, 0) : max((y + reach) // block - top + 1, 0),
            max((x - reach) // block - left, 0) : max((x + reach) // block - left + 1, 0),
        ]
        toll[near] += DISPLACE * network.price[x, y] * (_squares(points[near] - (x, y)) < limits.shortest)
    for costs, terminals in ((finish, ends), (start, starts)):
        for (x, y), hops in terminals.items():
            if 0 <= (row := y // block - top) < height and 0 <= (column := x // block - left) < width:
                points[row, column], costs[row, column] = (x, y), hops * MOVE
                if (x, y) in network.exits:
                    toll[row, column] = 0
                    for slot, to in enumerate(network.exits[x, y]):
                        price = min(network.price[x, y], network.price[to])
                        arms[row, column, slot] = to[0] - x, to[1] - y, price

    points, finish = points.reshape(-1, 2), finish.ravel()
    if not len(goals := points[finish < NEVER]):
        return []
    outside = np.maximum(goals.min(axis=0) - points, points - goals.max(axis=0)).clip(0)
    ahead = outside.max(axis=1) * MOVE // limits.stride
    rooms = space.room_at(points).astype(np.int64)
    window = Window(width, points, rooms, toll.ravel(), start.ravel(), finish, ahead, arms.reshape(-1, 4, 3))
    return [(x, y) for x, y in points[_search(window, space.corners, limits, block)].tolist()]


def _squares(offsets: np.ndarray) -> np.ndarray:
    return offsets[..., 0] ** 2 + offsets[..., 1] ** 2


@kernel
def _root(square: int) -> int:
    """In sixteenths. IEEE 754 rounds a square root alike on every machine."""
    return int(math.sqrt(256 * square))


@kernel
def _narrowness(room: int, limits: Limits) -> int:
    return NARROW * _root(limits.ample) // _root(room) - NARROW


@kernel
def _displaced(arms: np.ndarray, x: int, y: int, limits: Limits) -> int:
    cost = 0
    for slot in range(len(arms)):
        if arms[slot, 2] and too_sharp(x, y, arms[slot, 0], arms[slot, 1], limits.following):
            cost += 2 * DISPLACE * arms[slot, 2]
    return cost


@kernel
def _turn(x: int, y: int, back_x: int, back_y: int, limits: Limits) -> int:
    if too_sharp(x, y, back_x, back_y, limits.following):
        return NEVER
    lengths = _root((x * x + y * y) * (back_x * back_x + back_y * back_y))
    return 16 * TURN * (abs(x * back_y - y * back_x) + 2 * max(x * back_x + y * back_y, 0)) // lengths


@kernel
def _search(window: Window, corners: np.ndarray, limits: Limits, block: int) -> np.ndarray:
    """The blocks of the cheapest chain. Each block keeps only the best way into it."""
    points, width, count = window.points, window.width, len(window.points)
    cost, parent, done = window.start.copy(), np.full(count, -1), np.zeros(count, np.bool_)
    queue = [(cost[at] + window.ahead[at], at) for at in range(count) if cost[at] < NEVER]
    heapq.heapify(queue)
    longest = _root(limits.longest) // 16 + 1
    span, best, last = longest // block + 1, NEVER, -1
    while queue:
        bound, at = heapq.heappop(queue)
        if bound >= best:
            break
        if done[at]:
            continue
        done[at] = True
        if window.finish[at] < NEVER:
            if cost[at] + window.finish[at] < best:
                best, last = cost[at] + window.finish[at], at
            continue
        x, y, before = points[at, 0], points[at, 1], parent[at]
        near = corners_near(corners, x, y, longest + _root(limits.ample) // 16)
        for row in range(max(at // width - span, 0), min(at // width + span + 1, count // width)):
            for column in range(max(at % width - span, 0), min(at % width + span + 1, width)):
                to = row * width + column
                dx, dy = points[to, 0] - x, points[to, 1] - y
                total, length = cost[at] + MOVE + window.toll[to], dx * dx + dy * dy
                if total >= cost[to] or done[to] or not limits.shortest <= length <= limits.longest:
                    continue
                if window.start[to] < NEVER:
                    continue
                room = min(window.room[at], window.room[to])
                total += UNEVEN * abs(_root(length) - 16 * limits.stride) // (16 * limits.stride)
                total += _narrowness(window.room[to], limits) // 2
                if total + _narrowness(room, limits) >= cost[to]:
                    continue
                if before >= 0:
                    total += _turn(dx, dy, points[before, 0] - x, points[before, 1] - y, limits)
                else:
                    total += _displaced(window.arms[at], dx, dy, limits)
                if window.finish[to] < NEVER:
                    total += _displaced(window.arms[to], -dx, -dy, limits)
                if total + _narrowness(room, limits) >= cost[to]:
                    continue
                room = lane_room(near, dx, dy, room)
                if room >= limits.to_drive and total + _narrowness(room, limits) < cost[to]:
                    cost[to], parent[to] = total + _narrowness(room, limits), at
                    heapq.heappush(queue, (cost[to] + window.ahead[to], to))
    chain, length = np.empty(count, np.int64), 0
    while last >= 0:
        chain[length], last, length = last, parent[last], length + 1
    return chain[:length]
