"""The update of proximal policy optimisation (Schulman et al. 2017), for a network that scores options."""

from typing import NamedTuple

import numpy as np
import torch

from hushfleet.learning.networks import Trainable, forward
from hushfleet.learning.scoring import NOT_OFFERED, PREFERENCE, SCORE, VALUE, Options

CLIP = 0.2
VALUE_WEIGHT = 1.0


class Decisions(NamedTuple):
    """One step of some robots. All but the options are [robots]."""

    options: Options
    chosen: np.ndarray
    log_chances: np.ndarray  # of those choices, when they were made
    advantages: np.ndarray
    returns: np.ndarray


def learn(network: Trainable, batch: list[Decisions], rate: float, entropy_weight: float) -> float:
    """One update. Returns the policy's entropy before it."""
    device = network.layers[0][0].device

    def joined(parts: list[np.ndarray]) -> torch.Tensor:
        return torch.as_tensor(np.concatenate(parts), device=device)

    width = max(step.options.shape[1] for step in batch)
    firsts = np.cumsum([0] + [len(step.chosen) for step in batch])
    cells = [np.divmod(step.options.places, step.options.shape[1]) for step in batch]
    robot = joined([first + own for first, (own, _) in zip(firsts, cells, strict=False)])
    option = joined([own for _, own in cells])
    features = joined([step.options.features for step in batch])
    chosen, before, advantages, returns = map(joined, list(zip(*batch, strict=True))[1:])

    outputs = forward(network.layers, features[None])[0]
    scores = outputs.new_full((width, firsts[-1]), NOT_OFFERED)  # options first, which sums faster
    scores[option, robot] = outputs[:, SCORE] + PREFERENCE * features[:, 0]
    log_chances = scores.log_softmax(0)[option, robot]
    taken = (option == chosen[robot]).nonzero()[:, 0]
    ratio = (log_chances[taken] - before).exp()
    advantages = advantages / (advantages.square().mean().sqrt() + 1e-8)
    gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
    entropy = -(log_chances.exp() * log_chances).sum() / len(chosen)
    error = (outputs[taken, VALUE] - returns).square().mean()
    network.descend(VALUE_WEIGHT * error - gain - entropy_weight * entropy, rate, unit_gradient=True)
    return entropy.item()
