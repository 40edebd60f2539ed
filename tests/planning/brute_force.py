"""Dijkstra's search over every joint move: slow, plain, and independent of the planner."""

import heapq
import itertools

import networkx as nx
import numpy as np

from hushfleet.maps import Grid, load_map
from hushfleet.planning import Problem


def least_sum_of_costs(problem, delay=0):
    """None if there is no plan. A robot pays for each step until it declares that it has parked for good."""
    exits = [
        [vertex, *(v for v in row if v >= 0)]
        for vertex, row in enumerate(problem.roadmap.neighbours.tolist())
    ]
    robots = range(len(problem))

    def advance(reached, vertices):
        reached = list(reached)
        for robot in robots:
            goals = problem.goals[robot]
            while reached[robot] < len(goals) and goals[reached[robot]] == vertices[robot]:
                reached[robot] += 1
        return tuple(reached)

    starts = tuple(problem.starts)
    queue, seen = [(0, ((starts,), advance([0] * len(problem), starts), (False,) * len(problem)))], set()
    while queue:
        cost, state = heapq.heappop(queue)
        if state in seen:
            continue
        seen.add(state)
        history, reached, parked = state
        now = history[-1]
        if all(parked):
            return cost
        for robot in robots:
            goals = problem.goals[robot]
            if not parked[robot] and reached[robot] == len(goals) and now[robot] == goals[-1]:
                heapq.heappush(
                    queue, (cost, (history, reached, (*parked[:robot], True, *parked[robot + 1 :])))
                )
        for after in itertools.product(*([now[r]] if parked[r] else exits[now[r]] for r in robots)):
            if len(set(after)) == len(after) and not any(
                (after[a] == now[b] and after[b] == now[a])
                or (delay and any(after[a] == past[b] for past in history))
                for a, b in itertools.permutations(robots, 2)
            ):
                recent = (*history, after)[-max(delay, 1) :]
                heapq.heappush(queue, (cost + parked.count(False), (recent, advance(reached, after), parked)))
    return None


def as_graph(roadmap):
    rows = enumerate(roadmap.neighbours.tolist())
    return nx.DiGraph({vertex: [onto for onto in row if onto >= 0] for vertex, row in rows})


def crowd(seed, side, robots, walls=0.15):
    """Robots with random starts and goals in the largest open region of a random square grid."""
    rng = np.random.default_rng(seed)
    roadmap = load_map(Grid(rng.random((side, side)) >= walls))
    floor = sorted(max(nx.weakly_connected_components(as_graph(roadmap)), key=len))
    return Problem(roadmap, rng.permutation(floor)[:robots], rng.permutation(floor)[:robots])


def random_problem(rng, *, side, robots, walls=0.25, legs=1, lanes=False):
    """Every goal can be reached, though perhaps not by all the robots together."""
    while True:
        if lanes:
            graph = nx.gnp_random_graph(
                side * 2, 0.3, seed=int(rng.integers(2**31)), directed=rng.random() < 0.6
            )
            roadmap = load_map(graph)
        else:
            free = rng.random((rng.integers(1, side + 1), side)) >= walls
            free[0, 0] = True
            roadmap = load_map(Grid(free))
        if len(roadmap) < robots:
            continue
        graph = as_graph(roadmap)
        starts, ends = (rng.permutation(len(roadmap))[:robots].tolist() for _ in range(2))
        goals = [[*rng.integers(len(roadmap), size=rng.integers(legs)).tolist(), end] for end in ends]
        tours = [[start, *sequence] for start, sequence in zip(starts, goals, strict=True)]
        if all(nx.has_path(graph, *leg) for tour in tours for leg in itertools.pairwise(tour)):
            return Problem(roadmap, starts, goals)
