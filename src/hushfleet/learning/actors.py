"""Acting with a policy that has a memory."""

import numpy as np
import torch

from hushfleet.learning.features import Encoder
from hushfleet.learning.networks import TensorLayers, mask, open_device
from hushfleet.learning.policy import Policy
from hushfleet.learning.recurrent import ConvLstm, Thought, gru
from hushfleet.worlds.base import Senses


def _tensors(policy: Policy) -> TensorLayers:
    open_device("cpu")
    return [(torch.tensor(weights), torch.tensor(biases)) for weights, biases in policy.layers]


class GruActor:
    """Call it once at each step of one episode, as `Policy.values` is called."""

    def __init__(self, policy: Policy) -> None:
        self._layers = _tensors(policy)
        self._hidden: torch.Tensor | None = None

    def __call__(self, features: np.ndarray) -> np.ndarray:
        values, self._hidden = gru(self._layers, torch.tensor(features), self._hidden)
        return values.numpy()


class LstmActor:
    """One robot's A3C network."""

    def __init__(self, policy: Policy, senses: Senses, encode: Encoder) -> None:
        self._layers, self._encode = _tensors(policy), encode
        self._model = ConvLstm(senses.shape, encode.size - encode.symbol_size)
        self.forget()

    def forget(self) -> None:
        self._state = self._model.blank_state(self._layers, 1)

    def __call__(self, seen: np.ndarray) -> Thought:
        features, symbols = map(torch.tensor, self._encode.parts(seen[np.newaxis, np.newaxis]))
        thought = self._model.think(
            self._layers, self._model.see(self._layers, features), symbols, *self._state
        )
        self._state = thought.hidden, thought.cell
        return thought._replace(logits=mask(thought.logits, self._encode.allowed(seen)))
