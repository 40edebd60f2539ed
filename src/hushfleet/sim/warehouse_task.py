"""The warehouse for QMIX. Whole robots play it, radio too, and a network picks manoeuvres."""

from functools import partial

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.fleet.policies import FIT, Situation, features_of, steered
from hushfleet.fleet.robot import WarehouseRobot
from hushfleet.fleet.route_follower import Manoeuvre
from hushfleet.learning.episodes import episode_limit
from hushfleet.learning.tasks import Task
from hushfleet.planning.distances import atlas_of
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys


def _chosen(manoeuvre: int, _situation: Situation) -> int:
    return manoeuvre


class _Episode(LockstepLoop):
    """A team that pauses between looking and acting."""

    robots: list[WarehouseRobot]  # type: ignore[assignment]

    def __init__(self, scenario: WarehouseScenario) -> None:
        super().__init__(scenario)
        self._roadmap = floor_of(scenario).roadmap
        self.look()

    def advance(self, manoeuvres: list[int]) -> tuple[float, bool]:
        """The mean of the moves gained towards goals, and whether a one-shot episode is complete."""
        for robot, manoeuvre in zip(self.robots, manoeuvres, strict=True):
            robot.policy = partial(steered, partial(_chosen, manoeuvre))
        goals, episode = [robot.view.goal for robot in self.robots], self.simulation.episode
        before = self._moves_to(goals)
        self.act()
        self.look()
        complete = self.simulation.episode > episode
        return 0.0 if complete else float(np.mean(before - self._moves_to(goals))), complete

    def state(self) -> np.ndarray:
        """For each robot: on time, held up, off the blueprint for a detour, and robots in sight."""
        now = (robot.situation() for robot in self.robots)
        rows = [
            (s.on_time, s.follower.waited > 0, s.follower.on_blueprint, len(s.view.robots) / 4) for s in now
        ]
        return np.array(rows, np.float32).ravel()

    def _moves_to(self, goals: list[int]) -> np.ndarray:
        atlas = atlas_of(self._roadmap)
        row_of = atlas.rows(goals)
        vertices = [robot.view.vertex for robot in self.robots]
        return atlas.distances[[row_of[goal] for goal in goals], vertices].astype(np.int64)


class WarehouseTask(Task):
    """Goals are too rare to learn from, so the reward is progress towards them, which adds up to the same."""

    def __init__(self, scenario: Scenario, batch: int) -> None:
        keys = warehouse_keys(scenario)
        self.fit = FIT
        self.action_count = len(Manoeuvre)
        self.horizon = self._last_step = episode_limit(keys) or keys.steps
        # The task ends its episodes itself, so that their last step is not a fresh start.
        # `advance` replaces the policy. Under `random`, as under a QMIX policy, no lone driver takes over.
        own = {"episode_steps": self._last_step + 1, "policy": "random", "perturbations": []}
        self._scenario = keys.model_copy(update=own)
        self._batch = batch
        self._episodes: list[_Episode] = []

    def suit(self, inputs: int) -> None:
        """Every network that fits has the same inputs."""

    def reset(self, seed: int) -> None:
        seeds = range(seed, seed + self._batch)
        self._episodes = [_Episode(self._scenario.model_copy(update={"seed": own})) for own in seeds]
        self.step = 0

    def features(self) -> np.ndarray:
        return np.array(
            [[features_of(r.situation(), r.index) for r in episode.robots] for episode in self._episodes]
        )

    def allowed(self) -> np.ndarray:
        return np.empty((self._batch, self._scenario.agents, 0), np.bool_)

    def state(self) -> np.ndarray:
        return np.array([episode.state() for episode in self._episodes])

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        played = [episode.advance(own) for episode, own in zip(self._episodes, actions.tolist(), strict=True)]
        rewards, terminated = map(np.array, zip(*played, strict=True))
        self.step += 1
        return rewards, terminated, ~terminated & (self.step >= self._last_step)

    def metrics(self) -> dict[str, float]:
        return {"goals": float(np.mean([episode.metrics.utility for episode in self._episodes]))}
