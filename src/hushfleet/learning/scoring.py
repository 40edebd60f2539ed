"""Acting with a network that scores each option on offer, however many there are."""

from typing import NamedTuple

import numpy as np

from hushfleet.learning.policy import Layers, perceptron

SCORE, VALUE = range(2)  # the network's outputs
PREFERENCE = 4.0  # the weight of the first feature, which is added to the score
NOT_OFFERED = -1e4


class Options(NamedTuple):
    features: np.ndarray  # float32 [offered, features]
    places: np.ndarray  # [offered]: of each in the flattened table
    shape: tuple[int, ...]  # of the table: robots, options


def scores_and_values(layers: Layers, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """Two tables. A new network scores next to nothing, and so starts with the features' preference."""
    outputs = perceptron(layers, options.features)[0]
    scores, values = np.full(options.shape, NOT_OFFERED, np.float32), np.zeros(options.shape, np.float32)
    scores.put(options.places, outputs[:, SCORE] + PREFERENCE * options.features[:, 0])
    values.put(options.places, outputs[:, VALUE])
    return scores, values
