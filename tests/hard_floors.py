"""Small floors on which traffic is hard, drawn from a seed. On each, robots can pass each other somehow."""

import networkx as nx
import numpy as np


def _text(cells):
    xs, ys = zip(*cells, strict=True)
    columns, rows = range(min(xs), max(xs) + 1), range(min(ys), max(ys) + 1)
    return "".join("".join("." if (x, y) in cells else "#" for x in columns) + "\n" for y in rows)


def _room(left, width, height):
    return {(left + x, y) for x in range(width) for y in range(height)}


def tree(rng):
    """A maze with no ring."""
    while True:
        rooms = nx.grid_2d_graph(*rng.integers(3, 7, 2))
        nx.set_edge_attributes(rooms, {edge: rng.random() for edge in rooms.edges}, "weight")
        halls = nx.minimum_spanning_tree(rooms).edges
        cells = {(2 * x, 2 * y) for x, y in rooms} | {(a[0] + b[0], a[1] + b[1]) for a, b in halls}
        if max(degree for _, degree in nx.Graph(halls).degree) > 2:
            return _text(cells)


def dead_ends(rng):
    """A room with aisles off one side."""
    width, height = rng.integers(3, 7), rng.integers(3, 8)
    cells = _room(0, width, height)
    for y in range(rng.integers(2), height, rng.integers(2, 5)):
        cells |= {(width + x, y) for x in range(rng.integers(2, 13))}
    return _text(cells)


def bridges(rng):
    """Rooms in a row, joined by one lane."""
    cells, left = set(), 0
    for _ in range(rng.integers(2, 4)):
        if cells:
            length, y = rng.integers(1, 13), rng.integers(3)
            cells |= {(left + x, y) for x in range(length)}
            left += length
        width = rng.integers(3, 6)
        cells |= _room(left, width, rng.integers(3, 6))
        left += width
    return _text(cells)


def one_way_loops(rng):
    """A one-way ring with one-way loops and two-way spurs on it."""
    lanes = nx.cycle_graph(rng.integers(8, 20), nx.DiGraph)
    for _ in range(rng.integers(1, 4)):
        ends = rng.choice(len(lanes), 2, replace=False).tolist()
        nx.add_path(lanes, [ends[0], *range(len(lanes), len(lanes) + rng.integers(2, 8)), ends[1]])
    for _ in range(rng.integers(3)):
        spur = [int(rng.integers(len(lanes))), *range(len(lanes), len(lanes) + rng.integers(1, 5))]
        nx.add_path(lanes, spur + spur[-2::-1])
    return lanes


KINDS = [tree, dead_ends, bridges, one_way_loops]


def draw_keys(seed, folder):
    """A scenario's keys: a floor, up to one robot to four places, and often a few shared stations."""
    rng = np.random.default_rng(seed)
    floor = KINDS[seed % len(KINDS)](rng)
    if isinstance(floor, str):
        lanes = nx.grid_2d_graph(floor.index("\n"), floor.count("\n"))
        rows = floor.split()
        lanes = lanes.subgraph([(x, y) for x, y in lanes if rows[y][x] == "."])
        places = [list(cell) for cell in sorted(lanes)]
    else:
        lanes, places = floor, [str(node) for node in floor]
        floor = folder / f"{seed}.graphml"
        nx.write_graphml(lanes, floor)
    most = min(len(places) // 4, _most_that_can_pass(lanes))
    keys = {"map": str(floor), "agents": int(most if rng.random() < 0.5 else rng.integers(2, most + 1))}
    if rng.random() < 0.5:
        keys["stations"] = [places[index] for index in rng.permutation(len(places))[: rng.integers(2, 6)]]
    return keys | {"seed": seed}


def _most_that_can_pass(lanes):
    """On a tree, robots can be put in any order only with more empty places than its longest corridor has."""
    if lanes.is_directed() or not nx.is_tree(lanes):
        return len(lanes)
    corridors = lanes.subgraph(node for node, degree in lanes.degree if degree <= 2)
    return len(lanes) - max(map(len, nx.connected_components(corridors))) - 3
