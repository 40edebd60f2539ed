"""Exact tests on lanes, in whole numbers. Distances are squared, and rounded down."""

import numpy as np

from hushfleet.kernels import kernel


@kernel
def distance_to_lane(x: int, y: int, end_x: int, end_y: int) -> int:
    """From a point to the lane between the origin and an end."""
    along, length = x * end_x + y * end_y, end_x * end_x + end_y * end_y
    if along <= 0:
        return x * x + y * y
    if along >= length:
        return (x - end_x) ** 2 + (y - end_y) ** 2
    return (x * end_y - y * end_x) ** 2 // length


@kernel
def too_sharp(x: int, y: int, other_x: int, other_y: int, following: int) -> bool:
    """Whether two lanes from the origin meet at under 75 degrees, or bring a follower too near its leader."""
    dot = x * other_x + y * other_y
    if dot > 0 and 15 * dot * dot > (x * x + y * y) * (other_x * other_x + other_y * other_y):
        return True
    return distance_to_lane(x, y, x + other_x, y + other_y) < following


@kernel
def corners_near(corners: np.ndarray, x: int, y: int, reach: int) -> np.ndarray:
    """Offsets from a point to the corners of the walls' pixels, in a square round it."""
    found, count = np.empty(((reach + 2) ** 2, 2), np.int64), 0
    for row in range(max((y - reach) // 2, 0), min((y + reach) // 2 + 1, corners.shape[0])):
        for column in range(max((x - reach) // 2, 0), min((x + reach) // 2 + 1, corners.shape[1])):
            if corners[row, column]:
                found[count, 0], found[count, 1] = 2 * column - x, 2 * row - y
                count += 1
    return found[:count]


@kernel
def lane_room(near: np.ndarray, end_x: int, end_y: int, room: int) -> int:
    """The least room along a lane from the origin, given the corners near it and the room at its ends."""
    for index in range(len(near)):
        room = min(room, distance_to_lane(near[index, 0], near[index, 1], end_x, end_y))
    return room
