"""Trainable networks. They are small, so speed comes from making few torch calls."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.optim.adam import adam

from hushfleet.errors import InputError
from hushfleet.learning.acting import RULED_OUT
from hushfleet.learning.policy import Layers
from hushfleet.learning.storage import Arrays

MAX_WEIGHTS = 50_000_000
TensorLayers = list[tuple[torch.Tensor, torch.Tensor]]


def open_device(name: str) -> torch.device:
    # One thread is quicker at these sizes, and gives the same sums on any number of cores.
    torch.set_num_threads(1)
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"learning.device: torch finds no `{name}` on this machine; set learning.device=cpu")
    return device


def initial_layers(sizes: Sequence[int], networks: int, random: np.random.Generator) -> Layers:
    if networks * sum(inputs * outputs for inputs, outputs in pairwise(sizes)) > MAX_WEIGHTS:
        raise InputError(
            f"learning.hidden: over {MAX_WEIGHTS:,} weights in all; use smaller layers or fewer agents"
        )
    return [
        (
            (random.uniform(-1, 1, (networks, inputs, outputs)) / math.sqrt(inputs)).astype(np.float32),
            np.zeros((networks, 1, outputs), np.float32),
        )
        for inputs, outputs in pairwise(sizes)
    ]


def forward(layers: TensorLayers, features: torch.Tensor) -> torch.Tensor:
    """From [networks, rows, in] to [networks, rows, out]."""
    for weights, biases in layers[:-1]:
        features = torch.baddbmm(biases, features, weights).relu_()
    return torch.baddbmm(layers[-1][1], features, layers[-1][0])


def mask(values: torch.Tensor, allowed: np.ndarray | None) -> torch.Tensor:
    if allowed is None:
        return values
    return values.masked_fill(torch.as_tensor(~allowed, device=values.device), RULED_OUT)


class Trainable:
    """Layers with a slowly following target copy and Adam's moments, each kept in one flat tensor."""

    def __init__(self, layers: Layers, device: torch.device, tied: bool = False) -> None:
        """`tied` networks all descend their mean gradient, so those that start alike stay alike."""
        self._tied = tied
        arrays = [array for layer in layers for array in layer]
        self._shapes = [array.shape for array in arrays]
        flat = torch.tensor(np.concatenate([array.ravel() for array in arrays]), device=device)
        self._state = {
            "weights": flat,
            "target": flat.clone(),
            "mean": torch.zeros_like(flat),
            "square": torch.zeros_like(flat),
            "updates": torch.zeros(1, device=device),
        }
        self._leaves = [view.requires_grad_() for view in self._views(flat)]
        self.layers = _paired(self._leaves)
        self.target = _paired(self._views(self._state["target"]))

    def descend(
        self, loss: torch.Tensor, rate: float, target_rate: float = 0.0, unit_gradient: bool = False
    ) -> None:
        state = self._state
        parts = torch.autograd.grad(loss, self._leaves)
        if self._tied:
            parts = tuple(part.mean(dim=0, keepdim=True).expand_as(part) for part in parts)
        gradient = torch.cat([part.reshape(-1) for part in parts])
        if unit_gradient:
            gradient /= gradient.norm() + 1e-8
        # The functional form, because torch's optimiser classes take seconds to import their compiler.
        adam(
            params=[state["weights"]],
            grads=[gradient],
            exp_avgs=[state["mean"]],
            exp_avg_sqs=[state["square"]],
            max_exp_avg_sqs=[],
            state_steps=[state["updates"]],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=0.0,
            eps=1e-6,
            maximize=False,
        )
        if target_rate:
            state["target"].lerp_(state["weights"], target_rate)

    def arrays(self) -> Layers:
        """On the CPU these share memory with the layers, and so follow every update."""
        return [
            (weights.detach().cpu().numpy(), biases.detach().cpu().numpy()) for weights, biases in self.layers
        ]

    def share_memory(self) -> None:
        """Let forked processes update the same weights."""
        for tensor in self._state.values():
            tensor.share_memory_()

    def snapshot(self, prefix: str = "") -> Arrays:
        return {prefix + name: tensor.cpu().numpy() for name, tensor in self._state.items()}

    def resume(self, arrays: Arrays, prefix: str = "") -> None:
        for name, tensor in self._state.items():
            tensor.copy_(torch.tensor(arrays[prefix + name]))

    def _views(self, flat: torch.Tensor) -> list[torch.Tensor]:
        parts = flat.split([math.prod(shape) for shape in self._shapes])
        return [part.view(shape).detach() for part, shape in zip(parts, self._shapes, strict=True)]


def _paired(tensors: list[torch.Tensor]) -> TensorLayers:
    return list(zip(tensors[::2], tensors[1::2], strict=True))
