"""Random floors of several kinds, as text maps, for training and for tests."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import label

from hushfleet.config.perturbation import Perturbation
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

type Free = np.ndarray  # bool [height, width]

# No shelf is 11 cells long, so that the floor on which policies are judged is never one of these.
SHELF_DEPTHS, SHELF_LENGTHS = (1, 1, 2), (4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 15, 16)


def _lines(random: np.random.Generator, count: int, gaps: tuple[int, ...], wide: float) -> np.ndarray:
    """Which rows or columns are aisles: `count` of them, of which a share is two cells wide."""
    gap = random.choice(gaps)
    even = random.random() < 0.5
    marks: list[bool] = []
    for _ in range(count):
        marks += [False] * int(gap if even else random.choice(gaps))
        marks += [True] * (1 + (random.random() < wide))
    return np.array(marks[marks.index(True) :])


def aisles(random: np.random.Generator, wide: float = 0.0) -> Free:
    """Rows of shelves between one-lane aisles."""
    rows = _lines(random, int(random.integers(4, 10)), SHELF_DEPTHS, wide)
    columns = _lines(random, int(random.integers(3, 7)), SHELF_LENGTHS, wide)
    free = rows[:, None] | columns
    return free.T if random.random() < 0.3 else free


def depot(random: np.random.Generator) -> Free:
    """Shelves with some wider aisles, in an open hall."""
    return np.pad(aisles(random, wide=0.4), ((0, 0), (0, int(random.integers(5)))), constant_values=True)


def scattered(random: np.random.Generator) -> Free:
    return random.random(random.integers(12, 24, 2)) > random.uniform(0.05, 0.3)


def _carved(random: np.random.Generator, count: np.ndarray, size: int, loops: float) -> Free:
    """Square rooms, joined by the doors of a random tree and by a share of the other doors."""
    pitch = size + 1
    free = np.ones(count * pitch - 1, np.bool_)
    free[size::pitch] = free[:, size::pitch] = False
    part = np.arange(count.prod()).reshape(count)
    walls = [(y, x, down) for y, x in np.ndindex(*count) for down in (0, 1)]
    for y, x, down in random.permutation(walls):
        if y + down < count[0] and x + 1 - down < count[1]:
            near, far = part[y, x], part[y + down, x + 1 - down]
            if near != far or random.random() < loops:
                part[part == far] = near
                along = random.integers(size)
                free[y * pitch + (size if down else along), x * pitch + (along if down else size)] = True
    return free


def rooms(random: np.random.Generator) -> Free:
    return _carved(random, random.integers(3, 6, 2), int(random.integers(3, 5)), random.uniform(0.2, 0.9))


def maze(random: np.random.Generator) -> Free:
    return _carved(random, random.integers(6, 12, 2), 1, random.uniform(0.2, 0.6))


def tree(random: np.random.Generator) -> Free:
    """One-lane corridors with no loop at all."""
    while True:
        free = _carved(random, random.integers(3, 6, 2), 1, 0.0)
        around = np.pad(free, 1).astype(int)
        exits = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]
        if (exits[free] > 2).sum() > 1:  # robots need somewhere to pass each other
            return free


def dead_ends(random: np.random.Generator) -> Free:
    """A hall with one-lane dead ends."""
    height, width, depth = random.integers(4, 10), random.integers(4, 9), random.integers(3, 12)
    free = np.zeros((height, width + depth), np.bool_)
    free[:, :width] = free[random.integers(2) :: random.integers(2, 6)] = True
    return free


def bridge(random: np.random.Generator) -> Free:
    """Two halls and a single lane between them."""
    height, left, span, right = random.integers(4, 8, 4)
    free = np.ones((height, left + span + right), np.bool_)
    free[:, left : left + span] = False
    free[random.integers(height)] = True
    return free


KINDS: dict[str, Callable[[np.random.Generator], Free]] = {
    make.__name__: make for make in (aisles, depot, scattered, rooms, maze, tree, dead_ends, bridge)
}


def generated_floor(kind: str, random: np.random.Generator) -> str:
    """The largest connected part of a floor of that kind."""
    parts, _ = label(KINDS[kind](random))
    free = parts == np.bincount(parts[parts > 0]).argmax()
    return "".join("".join(row) + "\n" for row in np.where(free, ".", "#"))


# Floors with no way round are left out, since there the rules decide.
TRAINING_SHARES = {"aisles": 0.6, "depot": 0.1, "scattered": 0.1, "rooms": 0.1, "maze": 0.1}
CROWDING = 0.04, 0.16  # robots to a place
MOST_CLOSED, CLOSURE_STEPS = 0.03, (30, 150)  # the share of places at a time, and how long each lasts


def generated_scenario(scenario: WarehouseScenario, random: np.random.Generator) -> WarehouseScenario:
    """The scenario on a random floor, with a random fleet, slips and closures."""
    kind = random.choice(list(TRAINING_SHARES), p=list(TRAINING_SHARES.values()))
    floor = generated_floor(str(kind), random)
    places, duration = floor.count("."), int(random.integers(*CLOSURE_STEPS))
    closed = max(random.uniform(-0.3, 1), 0) * MOST_CLOSED * places
    closures = [Perturbation(kind="closures", rate=closed / duration, duration=duration)] if closed else []
    keys = {
        "map": floor,
        "agents": max(2, round(random.uniform(*CROWDING) * places)),
        "slip": min(random.exponential(scenario.slip), 0.5),
        "perturbations": closures,
        "seed": int(random.integers(2**32, 2**62)),
        "lifelong": True,
    }
    of_its_own_floor = ("starts", "goals", "stations", "cell_size", "roadmap", "keepout", "base")
    return scenario.model_copy(update=keys | dict.fromkeys(of_its_own_floor))
