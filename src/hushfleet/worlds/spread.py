"""N particles cover N landmarks.

With default keys this is mpe2's `simple_spread_v4`: same seed, same episode.

| Space | Form |
|---|---|
| Action | 0 none, 1 -x, 2 +x, 3 -y, 4 +y, each a force of 5 |
| Observation | [6N]: own velocity, own position, landmarks and teammates relative to self, 2(N-1) zeros |
| State | [6N]: all positions, all velocities, all landmarks |

- Reset: `default_rng(seed).uniform(-1, 1, (2N, 2))`, agents and then landmarks, at rest. Each later reset
  takes the next draws of that stream, which nothing else uses.
- Step: forces come from the current positions; `p += 0.1 v` with the old velocity; `v = 0.75 v + 0.1 F`.
- Contact: bodies that overlap by x repel with `0.1 softplus(x / 0.001)`. An agent's radius is 0.15.
- Reward: -0.5 for each metre from a landmark to its closest agent, and -0.5 for each other agent or
  obstacle that the agent touches. Utility is the mean reward. Collisions count touching pairs.
- The episode is truncated after `episode_steps`. With `end_when_covered` it terminates once every
  landmark has an agent within 0.1.
- A teammate beyond the `sensing` radius reads as exactly zero. Landmarks are always seen, obstacles never.
- `action_noise` is the standard deviation of a normal force on each axis, as a share of the action's force.
- Perturbations name cells of a 10 x 10 grid over [-1, 1] x [-1, 1]. A wall is a disc that fills its cell.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hushfleet.config.scenario import Scenario
from hushfleet.config.settings import Word
from hushfleet.kernels import bare_kernel, inline_kernel
from hushfleet.maps import Grid, Roadmap
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds.base import Outcome, Senses
from hushfleet.worlds.kernel_world import (
    MAP_KINDS,
    RUNNING,
    Episodes,
    KernelWorld,
    begin_episode,
    check_size,
    count_step,
    report_status,
)
from hushfleet.worlds.keys import EpisodeSteps, unused
from hushfleet.worlds.layout import Layout
from hushfleet.worlds.streams import below, normal_pair, uniform

NONE, LEFT, RIGHT, DOWN, UP = range(5)
TIME_STEP = 0.1
FORCE = 5.0
VELOCITY_KEPT = 0.75
RADIUS = 0.15
COVERED = 0.1
CONTACT_FORCE = 100.0
CONTACT_MARGIN = 0.001
CONTACT_REACH = 40 * CONTACT_MARGIN  # across a wider gap the force is below 1e-18
DISTANCE_COST = TOUCH_COST = 0.5
USUAL_AGENTS = 3  # compiled as a constant beside the general case, which unrolls the loops
X, Y, SIZE = range(3)

_CELLS = 10
_CELL_SIZE = 2 / _CELLS
_ARENA = Grid(np.ones((_CELLS, _CELLS), np.bool_), _CELL_SIZE, (-1.0, -1.0, 0.0))


class SpreadScenario(Scenario):
    episode_steps: EpisodeSteps = 25
    action_noise: float = Field(0.0, ge=0, le=10)
    end_when_covered: bool = False
    frozen_priors: bool = False  # a control: the blueprint leaves everyone at the start
    prior_parts: Annotated[Literal["both", "teammates", "own"], Word] = "both"  # whose plans a policy reads
    # Discs [x, y, radius], in metres.
    obstacles: list[tuple[float, float, Annotated[float, Field(gt=0)]]] = Field([], max_length=1000)

    _no_map = unused("map", "spread has no map; place discs with `obstacles`")


class Particles(NamedTuple):
    positions: np.ndarray  # [batch, agents, 2]
    velocities: np.ndarray
    landmarks: np.ndarray
    obstacles: np.ndarray  # [obstacles, (X, Y, SIZE)]
    forces: np.ndarray  # [agents, 2], scratch
    noise: float
    end_when_covered: bool


@bare_kernel
def _reset(particles: Particles, episodes: Episodes, corners: np.ndarray, which: np.ndarray) -> None:
    """Agents start anywhere, or in the cells whose lower-left `corners` are given."""
    positions, landmarks = particles.positions, particles.landmarks
    for world in range(len(which)):
        if not which[world]:
            continue
        begin_episode(episodes, world)
        for agent in range(positions.shape[1]):
            x, y = uniform(episodes.starts, world), uniform(episodes.starts, world)
            if len(corners):
                cell = below(episodes.noise, world, len(corners))
                x, y = corners[cell, X] + _CELL_SIZE * x, corners[cell, Y] + _CELL_SIZE * y
            else:
                x, y = 2 * x - 1, 2 * y - 1
            positions[world, agent, X], positions[world, agent, Y] = x, y
            particles.velocities[world, agent, X] = particles.velocities[world, agent, Y] = 0.0
        for landmark in range(landmarks.shape[1]):
            for axis in range(2):
                landmarks[world, landmark, axis] = 2 * uniform(episodes.starts, world) - 1


@inline_kernel
def _repulsion(dx: float, dy: float, touching: float) -> float:
    """The contact force for each metre of offset. Bodies at the very same point have no way to push."""
    squared = dx * dx + dy * dy
    if squared > (touching + CONTACT_REACH) ** 2 or squared == 0:
        return 0.0
    distance = math.sqrt(squared)
    depth = (touching - distance) / CONTACT_MARGIN
    softplus = depth if depth > CONTACT_REACH / CONTACT_MARGIN else math.log(1 + math.exp(depth))
    return CONTACT_FORCE * CONTACT_MARGIN * softplus / distance


@inline_kernel
def _sum_forces(
    particles: Particles, episodes: Episodes, actions: np.ndarray, world: int, agents: int
) -> None:
    positions, forces, obstacles = particles.positions, particles.forces, particles.obstacles
    for agent in range(agents):
        action = actions[world, agent]
        x, y = positions[world, agent, X], positions[world, agent, Y]
        fx = FORCE * (int(action == RIGHT) - int(action == LEFT))
        fy = FORCE * (int(action == UP) - int(action == DOWN))
        if particles.noise:
            noise_x, noise_y = normal_pair(episodes.noise, world)
            fx, fy = fx + FORCE * particles.noise * noise_x, fy + FORCE * particles.noise * noise_y
        for other in range(agent):
            dx, dy = x - positions[world, other, X], y - positions[world, other, Y]
            push = _repulsion(dx, dy, 2 * RADIUS)
            fx, fy = fx + push * dx, fy + push * dy
            forces[other, X] -= push * dx
            forces[other, Y] -= push * dy
        for obstacle in range(len(obstacles)):
            dx, dy = x - obstacles[obstacle, X], y - obstacles[obstacle, Y]
            push = _repulsion(dx, dy, RADIUS + obstacles[obstacle, SIZE])
            fx, fy = fx + push * dx, fy + push * dy
        forces[agent, X], forces[agent, Y] = fx, fy


@inline_kernel
def _integrate(particles: Particles, episodes: Episodes, world: int, agents: int) -> None:
    for agent in range(agents):
        moving = 0.0 if episodes.broken[agent] else 1.0
        for axis in range(2):
            velocity = particles.velocities[world, agent, axis] * moving
            particles.positions[world, agent, axis] += velocity * TIME_STEP
            pushed = particles.forces[agent, axis] * TIME_STEP * moving
            particles.velocities[world, agent, axis] = velocity * VELOCITY_KEPT + pushed


@inline_kernel
def _landmark_gaps(particles: Particles, world: int, agents: int) -> tuple[float, float]:
    """The sum and the largest of the distances from each landmark to its closest agent."""
    positions, landmarks = particles.positions, particles.landmarks
    total = largest = 0.0
    for landmark in range(agents):
        closest = math.inf
        for agent in range(agents):
            dx = positions[world, agent, X] - landmarks[world, landmark, X]
            dy = positions[world, agent, Y] - landmarks[world, landmark, Y]
            closest = min(closest, dx * dx + dy * dy)
        gap = math.sqrt(closest)
        total, largest = total + gap, max(largest, gap)
    return total, largest


@inline_kernel
def _score(particles: Particles, outcome: Outcome, world: int, agents: int, total_gap: float) -> None:
    positions, obstacles = particles.positions, particles.obstacles
    collisions, total = 0, 0.0
    for agent in range(agents):
        x, y = positions[world, agent, X], positions[world, agent, Y]
        touched = 0
        for other in range(agents):
            dx, dy = x - positions[world, other, X], y - positions[world, other, Y]
            touches = dx * dx + dy * dy < (2 * RADIUS) ** 2
            touched += touches & (other != agent)
            collisions += touches & (other < agent)
        for obstacle in range(len(obstacles)):
            dx, dy = x - obstacles[obstacle, X], y - obstacles[obstacle, Y]
            touches = dx * dx + dy * dy < (RADIUS + obstacles[obstacle, SIZE]) ** 2
            touched += touches
            collisions += touches
        reward = outcome.rewards[world, agent] - DISTANCE_COST * total_gap - TOUCH_COST * touched
        outcome.rewards[world, agent] = reward
        total += reward
    outcome.utility[world], outcome.collisions[world] = total / agents, collisions


@inline_kernel
def _step(
    particles: Particles, episodes: Episodes, actions: np.ndarray, outcome: Outcome, agents: int
) -> None:
    for world in range(len(actions)):
        if episodes.status[world] == RUNNING:
            _sum_forces(particles, episodes, actions, world, agents)
            _integrate(particles, episodes, world, agents)
            total_gap, largest_gap = _landmark_gaps(particles, world, agents)
            _score(particles, outcome, world, agents, total_gap)
            count_step(episodes, world, particles.end_when_covered and largest_gap < COVERED)


@bare_kernel
def _advance(particles: Particles, episodes: Episodes, actions: np.ndarray, outcome: Outcome) -> None:
    if actions.shape[1] == USUAL_AGENTS:
        _step(particles, episodes, actions, outcome, USUAL_AGENTS)
    else:
        _step(particles, episodes, actions, outcome, actions.shape[1])
    report_status(episodes, outcome)


@inline_kernel
def _look(particles: Particles, radius: float, seen: np.ndarray, agents: int) -> None:
    positions, landmarks = particles.positions, particles.landmarks
    for world in range(len(seen)):
        for agent in range(agents):
            x, y = positions[world, agent, X], positions[world, agent, Y]
            seen[world, agent, 0, X] = particles.velocities[world, agent, X]
            seen[world, agent, 0, Y] = particles.velocities[world, agent, Y]
            seen[world, agent, 1, X], seen[world, agent, 1, Y] = x, y
            slot = 2 + agents
            for other in range(agents):
                seen[world, agent, 2 + other, X] = landmarks[world, other, X] - x
                seen[world, agent, 2 + other, Y] = landmarks[world, other, Y] - y
                if other != agent:
                    dx, dy = positions[world, other, X] - x, positions[world, other, Y] - y
                    if dx * dx + dy * dy <= radius * radius:
                        seen[world, agent, slot, X], seen[world, agent, slot, Y] = dx, dy
                    slot += 1


@bare_kernel
def _observe(particles: Particles, radius: float, seen: np.ndarray) -> None:
    if seen.shape[1] == USUAL_AGENTS:
        _look(particles, radius, seen, USUAL_AGENTS)
    else:
        _look(particles, radius, seen, seen.shape[1])


class Spread(KernelWorld):
    """`positions`, `velocities` and `landmarks` are float64 [batch, N, 2], and may be written in place."""

    scenario_type = SpreadScenario
    perturbation_kinds = MAP_KINDS
    utility_is_reward = True
    action_count = 5

    def __init__(self, scenario: SpreadScenario, batch: int) -> None:
        agents = scenario.agents
        check_size(batch, 24 * agents * (agents + 2))
        everywhere = _ARENA.free.ravel()
        self.layout = Layout(Roadmap.from_grid(_ARENA), ~everywhere, starts=everywhere, starts_needed=1)
        super().__init__(scenario, batch, scenario.episode_steps)
        self.senses = Senses((6 * agents,), np.float32)
        self.positions, self.velocities, self.landmarks = (np.zeros((batch, agents, 2)) for _ in range(3))
        self._scenario = scenario
        self._radius = float(scenario.sensing_radius)
        self.rearrange(self.layout)

    def rearrange(self, layout: Layout) -> None:
        before = self.layout
        super().rearrange(layout)
        centres, scenario = layout.roadmap.xy, self._scenario
        walls = [(x, y, _CELL_SIZE / 2) for x, y in centres[layout.closed]]
        self.obstacles = np.array([*scenario.obstacles, *walls], np.float64).reshape(-1, 3)
        # Walls alone leave the starts as they were, so that the seed still tells them.
        self._corners = centres[[] if layout.starts.all() else layout.open_starts] - _CELL_SIZE / 2
        self._particles = Particles(
            self.positions,
            self.velocities,
            self.landmarks,
            self.obstacles,
            np.zeros((self.agents, 2)),
            float(scenario.action_noise),
            scenario.end_when_covered,
        )
        self._redraw_fresh_episodes(before)

    def places(self) -> np.ndarray:
        """Agents outside the arena count as being in its nearest cell."""
        cells = _ARENA.to_cells(self.positions).clip(0, _CELLS - 1)
        return cells[..., Y] * _CELLS + cells[..., X]

    def observe(self) -> np.ndarray:
        seen = np.zeros((self.batch, self.agents, 3 * self.agents, 2), np.float32)
        _observe(self._particles, self._radius, seen)
        return seen.reshape(self.batch, self.agents, -1)

    def state(self) -> np.ndarray:
        parts = (self.positions, self.velocities, self.landmarks)
        return np.concatenate(parts, axis=1, dtype=np.float32).reshape(self.batch, -1)

    def scene(self, index: int = 0) -> Scene:
        counts = (self.agents, len(self.obstacles))
        return Scene(
            self.positions[index].astype(np.float32).ravel(),
            item_kinds=np.array([Item.LANDMARK, Item.OBSTACLE], np.uint8).repeat(counts),
            item_positions=np.append(self.landmarks[index], self.obstacles[:, :SIZE]).astype(np.float32),
            item_sizes=np.append([COVERED] * self.agents, 2 * self.obstacles[:, SIZE]).astype(np.float32),
            robot_size=2 * RADIUS,
        )

    def _reset(self, which: np.ndarray) -> None:
        _reset(self._particles, self.episodes, self._corners, which)

    def _advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        _advance(self._particles, self.episodes, actions, outcome)
