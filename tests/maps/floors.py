"""Occupancy grids to fit roadmaps to, and checks that share no code with the fitting."""

import math

import networkx as nx
import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from hushfleet.config.base import Base
from hushfleet.maps import Grid

PROFILES = ("turtlebot3_burger", "turtlebot3_waffle", "turtlebot4")
REAL_MAPS = ("aws_small_warehouse/map.yaml", "nav2_depot/depot.yaml", "nav2_tb3_sandbox/tb3_sandbox.yaml")


def base_of(profile):
    return Base(profile=profile)


def save(folder, grid, name="floor", **settings):
    """As a map_server map."""
    Image.fromarray(np.where(grid.free, 254, 0).astype(np.uint8)).save(folder / f"{name}.png")
    keys = {"image": f"{name}.png", "resolution": grid.resolution, "origin": list(grid.origin)}
    keys |= {"occupied_thresh": 0.65, "free_thresh": 0.25} | settings
    (folder / f"{name}.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    return str(folder / f"{name}.yaml")


def two_rooms(width, middle=3 + 3j, angle=0.0, thickness=0.1, resolution=0.05):
    """A hall of 6 m, parted by a wall with one door. A pixel is a wall if its centre is in one."""
    y, x = (np.mgrid[: round(6 / resolution), : round(6 / resolution)] + 0.5) * resolution
    local = (x + 1j * (6 - y) - middle) * np.exp(-1j * angle)
    return Grid((abs(local.real) > thickness / 2) | (abs(local.imag) < width / 2), resolution)


def door_offset(roadmap, middle, angle):
    """How far from the door's middle a lane goes through it. None if none does."""
    starts, ends = ((part - middle) * np.exp(-1j * angle) for part in lanes_of(roadmap))
    through = (starts.real < 0) & (ends.real >= 0)
    starts, ends = starts[through], ends[through]
    offsets = abs(starts.imag - starts.real * (ends - starts).imag / (ends - starts).real)
    return offsets.min() if len(offsets) else None


def random_door(random):
    angle = random.uniform(0, math.pi) if random.random() < 0.75 else random.integers(4) * math.pi / 4
    return complex(*random.uniform(2.5, 3.5, 2)), angle, random.uniform(0.08, 0.3)


def clutter(random, boxes=14):
    """A hall of 10 m with boxes at all angles."""
    y, x = np.mgrid[:200, :200] * 0.05
    free = np.ones(x.shape, bool)
    for _ in range(boxes):
        local = (x + 1j * y - complex(*random.uniform(0, 10, 2))) * np.exp(1j * random.uniform(0, math.pi))
        free &= (abs(local.real) > random.uniform(0.3, 2.5)) | (abs(local.imag) > random.uniform(0.05, 0.6))
    return Grid(free, 0.05)


def lanes_of(roadmap):
    tails, slots = np.nonzero(roadmap.neighbours >= 0)
    points = roadmap.xy @ (1, 1j)
    return points[tails], points[roadmap.neighbours[tails, slots]]


def pairs(points):
    return np.column_stack([points.real.ravel(), points.imag.ravel()])


def to_walls(grid, points):
    """Metres to the nearest square of a pixel that is not free."""
    blocked = np.pad(~grid.free, 1, constant_values=True)
    y, x = np.nonzero(blocked & ndimage.binary_dilation(~blocked, np.ones((3, 3))))
    centres = grid.to_metres(np.column_stack([x, y]) - 1)
    nearest = KDTree(centres).query(points, k=6)[1]
    outside = (abs(centres[nearest] - points[:, None]) - grid.resolution / 2).clip(0)
    return np.linalg.norm(outside, axis=2).min(axis=1)


def check_safe(grid, roadmap, base):
    """One piece, whose robots touch neither walls nor each other."""
    graph = nx.DiGraph((a, b) for a, row in enumerate(roadmap.neighbours.tolist()) for b in row if b >= 0)
    assert len(graph) == len(roadmap) and nx.is_strongly_connected(graph)
    starts, ends = lanes_of(roadmap)
    assert abs(ends - starts).max() < 1.65 * abs(ends - starts).min()
    along = starts[:, None] + np.linspace(0, 1, 21) * (ends - starts)[:, None]
    assert to_walls(grid, pairs(along)).min() > base.half_width + 0.7 * base.margin
    assert to_walls(grid, roadmap.xy).min() > base.radius + 0.7 * base.margin
    assert not KDTree(roadmap.xy).query_pairs(2 * base.radius + 4 * base.margin - 1e-3)
    one_way = (starts.real < ends.real) | ((starts.real == ends.real) & (starts.imag < ends.imag))
    starts, ends, along = starts[one_way], ends[one_way], along[one_way]
    a, b = KDTree(pairs(along)).query_pairs(2 * base.radius + base.margin, output_type="ndarray").T // 21
    assert (
        (starts[a] == starts[b]) | (starts[a] == ends[b]) | (ends[a] == starts[b]) | (ends[a] == ends[b])
    ).all()


def farthest_from_lanes(grid, roadmap, base):
    """Flood the largest piece of floor on which the base can turn. Metres from it to a vertex."""
    y, x = np.nonzero(grid.free)
    room = np.zeros(grid.free.shape)
    room[y, x] = to_walls(grid, grid.to_metres(np.column_stack([x, y])))
    pieces, _ = ndimage.label(room >= base.radius + base.margin)
    piece = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    reached, steps = np.zeros_like(piece), 0
    reached[tuple(grid.to_cells(roadmap.xy).T[::-1])] = True
    while (piece & ~reached).any() and steps < 400:
        # Four and eight neighbours by turns make a nearly round front.
        shape = ndimage.generate_binary_structure(2, 1 + steps % 2)
        reached, steps = ndimage.binary_dilation(reached, shape, mask=room >= base.half_width), steps + 1
    return steps * grid.resolution
