"""The recurrent networks: QMIX's GRU agent, and A3C's convolution with an LSTM. Weights are stacked."""

from typing import NamedTuple

import numpy as np
import torch

from hushfleet.learning.networks import TensorLayers, forward, initial_layers
from hushfleet.learning.policy import Layers

FILTERS, KERNEL, DENSE = 6, 3, 32
GREY = 110 / 255  # taken from each pixel, so that walls, which fill most of a view, read as nothing


def gru_layers(inputs: int, width: int, actions: int, random: np.random.Generator) -> Layers:
    shapes = [(inputs, width), (width, 3 * width), (width, 3 * width), (width, actions)]
    return [layer for shape in shapes for layer in initial_layers(shape, 1, random)]


def gru(
    layers: TensorLayers, features: torch.Tensor, hidden: torch.Tensor | None
) -> tuple[torch.Tensor, torch.Tensor]:
    """From [steps, rows, in] to action values [steps, rows, actions] and the last hidden state."""
    steps, rows, size = features.shape
    (weights, biases), width = layers[2], layers[2][0].shape[1]
    weights, biases = weights[0], biases[0]
    driven = forward(layers[:2], features.reshape(1, -1, size)).view(steps, rows, -1)
    hidden = features.new_zeros(rows, width) if hidden is None else hidden
    history = []
    for gates, news in zip(*(part.unbind() for part in driven.split([2 * width, width], dim=2)), strict=True):
        own_gates, own_news = torch.addmm(biases, hidden, weights).split([2 * width, width], dim=1)
        reset, keep = (gates + own_gates).sigmoid_().chunk(2, dim=1)
        hidden = torch.lerp(torch.addcmul(news, reset, own_news).tanh_(), hidden, keep)
        history.append(hidden)
    return forward(layers[3:], torch.cat(history)[None]).view(steps, rows, -1), hidden


class Thought(NamedTuple):
    """Tensors [agents, rows, ...]."""

    logits: torch.Tensor
    values: torch.Tensor
    rewards: torch.Tensor  # expected for each action
    hidden: torch.Tensor
    cell: torch.Tensor


class ConvLstm:
    """An image goes through a 3 x 3 convolution; any other observation straight to the two dense layers."""

    def __init__(self, shape: tuple[int, ...], size: int) -> None:
        self._image = shape if len(shape) == 3 and min(shape[:2]) >= KERNEL else None
        self._size = size

    def initial_layers(
        self, symbols: int, memory: int, actions: int, agents: int, random: np.random.Generator
    ) -> Layers:
        shapes = [(self._size, DENSE)]
        if self._image:
            height, width, colours = self._image
            patches = (height - KERNEL + 1) * (width - KERNEL + 1)
            shapes = [(KERNEL * KERNEL * colours, FILTERS), (patches * FILTERS, DENSE)]
        shapes += [(DENSE, DENSE), (memory + DENSE + symbols, 4 * memory), (memory, 2 * actions + 1)]
        return [layer for shape in shapes for layer in initial_layers(shape, agents, random)]

    def see(self, layers: TensorLayers, features: torch.Tensor) -> torch.Tensor:
        """From [agents, rows, size] to [agents, rows, DENSE]."""
        if self._image:
            (height, width, colours), (agents, rows, _), (weights, biases) = (
                self._image,
                features.shape,
                layers[0],
            )
            # One grouped convolution serves every agent, and is quickest with channels last.
            images = (
                features.view(agents, rows, -1, colours).permute(1, 2, 0, 3).reshape(rows, height, width, -1)
            )
            filters = (
                weights.view(agents, KERNEL, KERNEL, colours, FILTERS).permute(0, 4, 3, 1, 2).flatten(0, 1)
            )
            maps = torch.conv2d(
                (images - GREY).permute(0, 3, 1, 2), filters, biases.flatten(), groups=agents
            ).relu_()
            features = (
                maps.permute(0, 2, 3, 1).reshape(rows, -1, agents, FILTERS).permute(2, 0, 1, 3).flatten(2)
            )
        # Unnormalised, these grow under the first fines until the LSTM saturates and the agent is blind.
        for layer in layers[-4:-2]:
            features = torch.layer_norm(forward([layer], features), [DENSE]).relu()
        return features

    @staticmethod
    def blank_state(layers: TensorLayers, rows: int) -> tuple[torch.Tensor, torch.Tensor]:
        heads = layers[-1][0]
        return (heads.new_zeros(len(heads), rows, heads.shape[1]),) * 2

    @staticmethod
    def think(
        layers: TensorLayers,
        seen: torch.Tensor,
        symbols: torch.Tensor,
        hidden: torch.Tensor,
        cell: torch.Tensor,
    ) -> Thought:
        memory = hidden.shape[-1]
        gates, news = forward(layers[-2:-1], torch.cat([hidden, seen, symbols], dim=-1)).split(
            [3 * memory, memory], -1
        )
        admit, keep, show = gates.sigmoid().chunk(3, dim=-1)
        cell = torch.addcmul(keep * cell, admit, news.tanh())
        hidden = show * cell.tanh()
        heads = forward(layers[-1:], hidden)
        logits, rewards, values = heads.split(heads.shape[-1] // 2, dim=-1)
        return Thought(logits, values[..., 0], rewards, hidden, cell)
