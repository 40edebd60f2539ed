"""Moving lanes to the very middle of tight gaps, which the search finds only to within a block."""

from itertools import product

from hushfleet.maps.fitting.free_space import FreeSpace, Point
from hushfleet.maps.fitting.network import Network

MOST_PASSES = 6
_SHIFTS = sorted(product(range(-2, 3), repeat=2), key=lambda shift: abs(shift[0]) + abs(shift[1]))[1:]


def centre_lanes(space: FreeSpace, network: Network) -> None:
    """Shift each vertex of a chain for as long as the tightest of its lanes gains room."""
    limits = space.limits
    enough = (limits.usual + limits.ample) // 2

    def least_room(point: Point, exits: list[Point]) -> int:
        return min((network.lane_room(point, to, enough) for to in exits), default=enough)

    waiting = [point for point, price in network.price.items() if price > 1]
    for _ in range(MOST_PASSES):
        again: list[Point] = []
        for x, y in waiting:
            exits = list(network.exits.get((x, y), ()))
            if (room := least_room((x, y), exits)) >= enough:
                continue
            places = [(x + dx, y + dy) for dx, dy in _SHIFTS if space.room[y + dy, x + dx] >= limits.to_turn]
            rooms = {place: least_room(place, exits) for place in places}
            for place in sorted(rooms, key=lambda at: -rooms[at]):
                if rooms[place] > room and network.move((x, y), place):
                    again += [place, *exits]
                    break
        waiting = [point for point in dict.fromkeys(again) if network.price.get(point, 1) > 1]
