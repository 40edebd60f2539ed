"""QMIX (Rashid et al. 2018): one agent network for the team, a monotonic mixer, and TD(lambda) targets."""

import numpy as np
import torch

from hushfleet.comms.protocols import require_protocol
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.learning.acting import epsilon_greedy, schedules
from hushfleet.learning.actors import GruActor
from hushfleet.learning.episode_replay import EpisodeReplay, Episodes
from hushfleet.learning.episodes import episode_steps
from hushfleet.learning.networks import TensorLayers, Trainable, forward, initial_layers, mask, open_device
from hushfleet.learning.policy import Layers, Policy
from hushfleet.learning.recurrent import gru, gru_layers
from hushfleet.learning.returns import lambda_returns
from hushfleet.learning.starting import starting_policy
from hushfleet.learning.storage import Arrays
from hushfleet.learning.tasks import Task, task_type

MIXER_WIDTH = 16
HYPER_WIDTH = 64
MIXER_LAYERS = 2
MAX_ROUND_BYTES = 2**30


def mixer_layers(state_size: int, agents: int, random: np.random.Generator) -> Layers:
    return initial_layers([state_size, HYPER_WIDTH, (agents + 2) * MIXER_WIDTH + 1], 1, random)


def mix(hypernetwork: TensorLayers, values: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    """The team's value [rows], which no agent's value [rows, agents] can lower by rising.

    The plain sum is added, so that agents still learn when negative values have saturated the hidden layer.
    """
    rows, agents = values.shape
    sizes = [agents * MIXER_WIDTH, MIXER_WIDTH, MIXER_WIDTH, 1]
    first, bias, second, offset = forward(hypernetwork, states[None])[0].split(sizes, dim=1)
    hidden = (values[..., None] * first.abs().view(rows, agents, MIXER_WIDTH)).sum(dim=1) + bias
    return (torch.nn.functional.elu(hidden) * second.abs()).sum(dim=1) + offset[:, 0] + values.sum(dim=1)


def _require_room(features: np.ndarray, steps: int) -> None:
    if features.nbytes * steps > MAX_ROUND_BYTES:
        raise InputError(
            f"learning.worlds: {len(features):,} episodes of {steps:,} steps would take over 1 GiB;"
            " lower learning.worlds or episode_steps"
        )


def play(task: Task, policy: Policy, seed: int, epsilon: float, random: np.random.Generator) -> Episodes:
    """One episode in each world, padded to the longest of them."""
    task.reset(seed)
    features, states, allowed, steps = [task.features()], [task.state()], [task.allowed()], []
    batch, agents, size = features[0].shape
    running = np.ones(batch, np.bool_)
    act = GruActor(policy) if policy.algorithm == "qmix-gru" else policy.values
    for step in episode_steps(task.horizon):
        values = act(features[-1].reshape(1, -1, size)).reshape(batch, agents, -1)
        actions = epsilon_greedy(values, epsilon, random, _if_any(allowed[-1]))
        rewards, terminated, truncated = task.advance(actions)
        steps.append((actions, (rewards * running).astype(np.float32), terminated, running))
        running = running & ~(terminated | truncated)
        features.append(task.features())
        states.append(task.state())
        allowed.append(task.allowed())
        if not running.any():
            break
        if not task.horizon:
            _require_room(features[0], step)
    columns = features, states, *zip(*steps, strict=True), allowed
    return Episodes(*(np.stack(arrays, axis=1) for arrays in columns))


def _if_any(allowed: np.ndarray) -> np.ndarray | None:
    return allowed if allowed.size else None


class QmixTrainer:
    """`learning.batch` and `learning.replay` count steps, and are rounded to whole episodes."""

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        self._scenario, self._random = scenario, random
        self._learning = learning = scenario.learning
        self.algorithm = "qmix-gru" if learning.recurrent else "qmix"
        self._task = task = task_type(scenario)(scenario, learning.worlds)
        if scenario.world != "warehouse":  # there the robots speak for themselves, whatever steers them
            require_protocol(scenario, "qmix", task.world)
        self._device = open_device(learning.device)
        task.reset(0)
        _, agents, size = task.features().shape
        _require_room(task.features(), task.horizon or 1)
        if learning.start:  # a policy holds no mixer, so that is learned anew
            start = starting_policy(learning, self.algorithm, task.fit)
            task.suit(start.inputs)
            agent = start.layers
        elif learning.recurrent:
            agent = gru_layers(size, learning.hidden[0], task.action_count, random)
        else:
            agent = initial_layers([size, *learning.hidden, task.action_count], 1, random)
        self._network = Trainable(agent + mixer_layers(task.state().shape[1], agents, random), self._device)
        self._replay = EpisodeReplay(learning.replay)

    def policy(self) -> Policy:
        return Policy(self.algorithm, self._network.arrays()[:-MIXER_LAYERS], self._task.fit)

    def train_round(self, steps: int) -> tuple[int, dict[str, float]]:
        """Play one episode in each world, then learn. Returns the new step count, and figures for the log."""
        learning, random, task = self._learning, self._random, self._task
        epsilon, rate = schedules(learning, steps)
        played = play(task, self.policy(), int(random.integers(2**32, 2**62)), epsilon, random)
        self._replay.add(played)
        batch = self._replay.episodes_in(learning.batch)
        for _ in range(max(1, round(learning.reuse * learning.worlds / batch))):
            self.learn(self._replay.sample(batch, random), rate)
        return steps + int(played.running.sum()), _figures(task, played)

    def learn(self, episodes: Episodes, rate: float) -> None:
        learning, network = self._learning, self._network
        count, times, agents, size = episodes.features.shape
        features, states, actions, running = (
            torch.as_tensor(array, device=self._device)
            for array in (episodes.features, episodes.states, episodes.actions, episodes.running)
        )

        def agent_values(layers: TensorLayers) -> torch.Tensor:
            if not learning.recurrent:
                return forward(layers[:-MIXER_LAYERS], features.view(1, -1, size)).view(
                    count, times, agents, -1
                )
            q, _ = gru(layers[:-MIXER_LAYERS], features.transpose(0, 1).flatten(1, 2), None)
            return q.view(times, count, agents, -1).transpose(0, 1)

        def team_values(
            layers: TensorLayers, q: torch.Tensor, chosen: torch.Tensor, when: slice
        ) -> torch.Tensor:
            own = q[:, when].gather(-1, chosen[..., None]).reshape(-1, agents)
            return mix(layers[-MIXER_LAYERS:], own, states[:, when].flatten(0, 1)).view(count, -1)

        q = agent_values(network.layers)
        with torch.no_grad():
            target_q = agent_values(network.target)
            best = mask(q[:, 1:], _if_any(episodes.allowed[:, 1:])).argmax(dim=-1)
            following = team_values(network.target, target_q, best, slice(1, None))
        targets = lambda_returns(
            learning.reward_scale * episodes.rewards,
            following.cpu().numpy(),
            episodes.terminated,
            episodes.running,
            learning.gamma,
            learning.td_lambda,
        )
        values = team_values(network.layers, q, actions, slice(-1))
        errors = (values - torch.as_tensor(targets, device=self._device)) * running
        # One batch of agents that strayed far would otherwise undo what has been learned.
        network.descend(errors.square().sum(), rate, learning.target_rate, unit_gradient=True)

    def evaluate(self, seed: int, episodes: int) -> dict[str, float]:
        task = task_type(self._scenario)(self._scenario, episodes)
        task.suit(self.policy().inputs)
        played = play(task, self.policy(), seed, 0.0, self._random)
        length = float(played.running.sum() / episodes)
        return _figures(task, played) | {"episodes": episodes, "steps_per_episode": length}

    def snapshot(self) -> Arrays:
        return self._network.snapshot() | self._replay.snapshot("replay")

    def resume(self, arrays: Arrays) -> None:
        arrays = self._with_all_inputs(arrays)
        self._network.resume(arrays)
        self._replay.resume(arrays, "replay", self._task.allowed().shape[-1])

    def _with_all_inputs(self, arrays: Arrays) -> Arrays:
        """A checkpoint of the first release may lack the last inputs. They start with no weight."""
        _, inputs, width = self._network.layers[0][0].shape
        stored = arrays["replay.0"].shape[-1]
        if stored == inputs:
            return arrays
        rows = [stored * width] * ((inputs - stored) * width)
        grown = {name: np.insert(arrays[name], rows, 0) for name in ("weights", "target", "mean", "square")}
        return arrays | grown | {"replay.0": self._task.view.completed(arrays["replay.0"])}


def _figures(task: Task, played: Episodes) -> dict[str, float]:
    return {
        "return_per_agent": float(played.rewards.sum(axis=1).mean()),
        "utility_per_step": float(played.rewards.sum() / played.running.sum()),
    } | task.metrics()
