"""A3C (Mnih et al. 2016): an actor-critic for each agent, with a head that predicts the next reward.

By default one process steps a batch of worlds, so that runs repeat. With `learning.workers` above 1,
that many processes descend the same loss on shared weights, with no lock.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from hushfleet.comms.confusion import reward_error
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.learning.acting import RULED_OUT, sample, schedules
from hushfleet.learning.episodes import episode_steps
from hushfleet.learning.independent import IndependentTrainer
from hushfleet.learning.networks import Trainable, mask, open_device
from hushfleet.learning.policy import Layers
from hushfleet.learning.recurrent import ConvLstm, Thought
from hushfleet.learning.returns import lambda_returns
from hushfleet.learning.speakers import CREDIT_WORLDS

UNROLL = 20  # steps between updates
VALUE_WEIGHT, REWARD_WEIGHT = 0.5, 0.5

_forked: A3cTrainer | None = None


class Moment(NamedTuple):
    thought: Thought
    actions: np.ndarray  # [agents, worlds]
    rewards: np.ndarray
    terminated: np.ndarray  # [worlds]
    running: np.ndarray


class A3cTrainer(IndependentTrainer):
    algorithm = "a3c"
    symbol_layer = -2

    def __init__(self, scenario: Scenario, random: np.random.Generator) -> None:
        super().__init__(scenario, random)
        if self.learning.workers > 1 and self.learning.device != "cpu":
            raise InputError(
                "learning.workers: asynchronous workers share weights on the CPU; use one on a GPU"
            )
        self._device = open_device(self.learning.device)
        tied = self.learning.shared_weights
        if tied and not all(np.allclose(weights, weights[:1], atol=1e-4) for weights, _ in self.start.layers):
            raise InputError(
                "learning.shared_weights: the agents of `learning.start` already differ; set it to false"
            )
        self.network = Trainable(self.start.layers, self._device, tied)

    def fresh_layers(self) -> Layers:
        world, encode = self.world, self.encode
        self._model = ConvLstm(world.senses.shape, encode.size - encode.symbol_size)
        layers = self._model.initial_layers(
            encode.symbol_size, self.learning.lstm, world.action_count, world.agents, self.random
        )
        if self.learning.shared_weights:
            for weights, _ in layers:
                weights[1:] = weights[0]
        return layers

    def speaker_inputs(self, layers: Layers) -> int:
        return layers[-1][0].shape[1]

    def train_round(self, steps: int) -> tuple[int, dict[str, float]]:
        global _forked
        workers = self.learning.workers
        if workers == 1:
            return super().train_round(steps)
        _forked = self
        for network in [self.network] + ([self.speakers.network] if self.speakers else []):
            network.share_memory()
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
            rounds = list(
                pool.map(_work, range(steps, steps + workers), self.random.integers(2**62, size=workers))
            )
        figures = {key: float(np.mean([each[key] for _, each in rounds])) for key in rounds[0][1]}
        return steps + sum(played for played, _ in rounds), figures

    def play(self, steps: int | None) -> None:
        """A round is one episode in each world. Actions are drawn from the policy, in evaluation too."""
        world, layers = self.world, self.network.layers
        running = np.ones(world.batch, np.bool_)
        state = self._model.blank_state(layers, world.batch)
        moments: list[Moment] = []
        with torch.set_grad_enabled(steps is not None):
            for _ in episode_steps(self.episode_limit):
                observations = self.observe()
                (seen, symbols), allowed = self._sense(observations), self.encode.allowed(observations)
                thought = self._model.think(layers, seen, symbols, *state)
                thought = thought._replace(logits=mask(thought.logits, allowed))
                actions = sample(_array(thought.logits.softmax(dim=-1)), self.random)
                if self.speakers:
                    self.speakers.speak(_array(thought.hidden))
                outcome = self.advance(actions, running)
                moment = Moment(thought, actions, outcome.rewards.T, outcome.terminated, running)
                if self.speakers and steps is not None:
                    self.speakers.credit(
                        partial(self._respond, (seen, *state), moment), moment.rewards, running
                    )
                running = running & ~(outcome.terminated | outcome.truncated)
                state = thought.hidden, thought.cell
                moments.append(moment)
                if len(moments) == UNROLL or not running.any():
                    if steps is not None:
                        self._learn(moments, schedules(self.learning, steps + self.played)[1])
                    moments, state = [], (thought.hidden.detach(), thought.cell.detach())
                if not running.any():
                    break

    def _sense(self, observations: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        features, symbols = (
            torch.as_tensor(part, device=self._device) for part in self.encode.parts(observations)
        )
        return self._model.see(self.network.layers, features.contiguous()), symbols

    def _learn(self, moments: list[Moment], rate: float) -> None:
        learning, last = self.learning, moments[-1].thought
        thoughts = [moment.thought for moment in moments]
        logits, values, expected = (
            torch.stack(part, dim=2) for part in list(zip(*thoughts, strict=True))[:3]
        )
        actions, rewards, terminated, running = (
            np.stack(part, axis=-1) for part in list(zip(*moments, strict=True))[1:]
        )
        with torch.no_grad():
            beyond = self._model.think(
                self.network.layers, *self._sense(self.observe()), last.hidden, last.cell
            ).values
        next_values = _array(torch.cat([values[..., 1:], beyond[..., None]], dim=-1))
        rewards = rewards * np.float32(self.start.reward_scale)
        blended = (1 - learning.team_share) * rewards + learning.team_share * rewards.mean(axis=0)
        returns = lambda_returns(
            blended, next_values, terminated, running, learning.gamma, learning.td_lambda
        )
        taken, targets, earned, counted = (
            torch.as_tensor(array, device=self._device)
            for array in (actions[..., None], returns, rewards, running)
        )
        log_policy, advantages = logits.log_softmax(dim=-1), targets - values
        # At unit scale, so that one entropy weight suits scarce apples and plenty alike.
        spread = (
            (advantages.detach() * counted).square().sum(dim=(1, 2), keepdim=True) / counted.sum()
        ).sqrt()
        losses = (
            -advantages.detach() / (spread + 1e-6) * log_policy.gather(-1, taken)[..., 0]
            + learning.entropy * (log_policy.exp() * log_policy).sum(dim=-1)
            + VALUE_WEIGHT * _huber(advantages)
            + REWARD_WEIGHT * _huber(expected.gather(-1, taken)[..., 0] - earned)
        )
        self.network.descend((losses * counted).sum() / counted.sum(), rate)

    @torch.no_grad()
    def _respond(
        self, context: tuple[torch.Tensor, ...], moment: Moment, heard: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        agents, variants, rows, _ = heard.shape
        seen, hidden, cell = (part[:, :CREDIT_WORLDS].repeat(1, variants, 1) for part in context)
        symbols = torch.as_tensor(
            self.encode.symbols(heard).reshape(agents, variants * rows, -1), device=self._device
        )
        thought = self._model.think(self.network.layers, seen, symbols, hidden, cell)
        allowed = np.tile(_array(moment.thought.logits[:, :CREDIT_WORLDS]) > RULED_OUT / 2, (1, variants, 1))
        log_policy, expected = (
            _array(part).reshape(agents, variants, rows, -1)
            for part in (mask(thought.logits, allowed).log_softmax(-1), thought.rewards)
        )
        actions, rewards = (part[:, np.newaxis, :CREDIT_WORLDS] for part in (moment.actions, moment.rewards))
        return log_policy, reward_error(rewards, expected / self.start.reward_scale, actions, self.learning)


def _work(steps: int, seed: int) -> tuple[int, dict[str, float]]:
    assert _forked is not None
    _forked.random.bit_generator.state = np.random.default_rng(seed).bit_generator.state
    after, figures = IndependentTrainer.train_round(_forked, steps)
    return after - steps, figures


def _huber(errors: torch.Tensor) -> torch.Tensor:
    """Squared near zero and linear beyond, so that a fine of 50 does not drown the apples."""
    return torch.nn.functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none")


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()
