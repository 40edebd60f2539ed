"""A network from another library as a policy file, which robots run without that library."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from hushfleet.envs.parallel_env import WorldEnv
from hushfleet.errors import InputError
from hushfleet.learning.features import fit_of
from hushfleet.learning.policy import Layers, Policy
from hushfleet.wrappers.priors import Priors


def export_policy(env: WorldEnv | Priors, networks: Any, path: str | Path) -> None:
    """`networks` is a torch `Sequential` that all agents share, or a list with one for each agent.

    Each has `Linear` layers with a `ReLU` between them. It takes a flat observation of `env`, and scores the
    actions. A robot takes the best that it may.
    """
    if not isinstance(env, WorldEnv | Priors) or env.scenario.world == "warehouse":
        raise InputError(
            "export_policy: give the `parallel_env`, or its `Priors`, of any world but the warehouse"
        )
    each = [_layers_of(network) for network in (networks if isinstance(networks, Sequence) else [networks])]
    name, agents = env.possible_agents[0], len(env.possible_agents)
    shapes = {tuple(weights.shape for weights, _ in layers) for layers in each}
    if len(each) not in (1, agents) or len(shapes) > 1:
        raise InputError(f"export_policy: give one network, or {agents} of the same shape")
    sizes = each[0][0][0].shape[0], each[0][-1][0].shape[1]
    if sizes != (wanted := (spaces.flatdim(env.observation_space(name)), env.world.action_count)):
        raise InputError(f"export_policy: the network's inputs and outputs are {sizes}, and must be {wanted}")
    layers = [
        (np.stack([weights for weights, _ in depth]), np.stack([biases for _, biases in depth]))
        for depth in zip(*each, strict=True)
    ]
    plain = env.scenario.model_copy(update={"priors": False})
    fit = env.view.fit if isinstance(env, Priors) else fit_of(plain, env.world)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Policy("exported", layers, fit).save(Path(path))


def _layers_of(network: Any) -> Layers:
    from torch import nn

    parts: list[Any] = list(network) if isinstance(network, nn.Sequential) else []
    kinds = [nn.ReLU if depth % 2 else nn.Linear for depth in range(len(parts) | 1)]
    if list(map(type, parts)) != kinds or any(part.bias is None for part in parts[::2]):
        raise InputError(
            "export_policy: give a Sequential of Linear layers with biases, and ReLUs between them"
        )
    return [
        (part.weight.detach().float().cpu().numpy().T, part.bias.detach().float().cpu().numpy()[None])
        for part in parts[::2]
    ]
