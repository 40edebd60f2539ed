"""A trained policy: the stacked weights of a team's networks, and what they were trained for."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hushfleet import shipped
from hushfleet.errors import InputError
from hushfleet.learning.storage import Arrays, restore, store

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights [networks, in, out] and biases [networks, 1, out]
MEMORYLESS = ("dqn", "qmix", "exported")
_ROBOT_FILE = "robot_{}.safetensors"
_HEADER = ("algorithm", "fit", "reward_scale", "command")


def perceptron(layers: Layers, features: np.ndarray) -> np.ndarray:
    """From [networks, rows, in] to [networks, rows, out]. A lone network takes any leading axis."""
    for weights, biases in layers[:-1]:
        features = features @ weights
        features += biases
        np.maximum(features, 0, out=features)
    return features @ layers[-1][0] + layers[-1][1]


@dataclass(frozen=True)
class Policy:
    """`fit` holds the scenario's values that the inputs depend on; `command` made the policy."""

    algorithm: str  # dqn, qmix, qmix-gru, a3c, ppo or exported
    layers: Layers
    fit: dict[str, Any]
    reward_scale: float = 1.0
    command: str = ""
    speaker: Layers = field(default_factory=list)  # the message policy, if the team has learned symbols

    def values(self, features: np.ndarray) -> np.ndarray:
        """Each action's value, in reward units."""
        if self.algorithm not in MEMORYLESS:
            raise InputError(f"policy: this robot cannot carry the memory of a {self.algorithm} policy")
        return perceptron(self.layers, features) / self.reward_scale

    def of_robot(self, index: int) -> Policy:
        """The networks that a robot carries: its own, or the team's shared one."""
        own = slice(0, 1) if len(self.layers[0][0]) == 1 else slice(index, index + 1)
        layers, speaker = (
            [(weights[own].copy(), biases[own].copy()) for weights, biases in part]
            for part in (self.layers, self.speaker)
        )
        return replace(self, layers=layers, speaker=speaker)

    @property
    def inputs(self) -> int:
        return self.layers[0][0].shape[1]

    def require_fit(self, wanted: dict[str, Any], source: str) -> None:
        for key, value in wanted.items():
            if self.fit.get(key) != value:
                raise InputError(
                    f"policy: {source} was trained with {key} = {self.fit.get(key)}, but the scenario has"
                    f" {value}. Make one that fits with `hushfleet train`, or set policy=random"
                )

    def save(self, path: Path) -> None:
        arrays: Arrays = {}
        for prefix, layers in (("", self.layers), ("speaker.", self.speaker)):
            for depth, (weights, biases) in enumerate(layers):
                arrays |= {f"{prefix}weights.{depth}": weights, f"{prefix}biases.{depth}": biases}
        store(path, "policy", arrays, {name: getattr(self, name) for name in _HEADER})

    def save_robot(self, folder: Path, index: int) -> None:
        """Save one robot's networks in a folder that, with its teammates', is a policy."""
        self.save(folder / _ROBOT_FILE.format(index))


def load_policy(name: str) -> Policy:
    """Read a shipped policy, a policy file, a training's folder, or a folder with a file for each robot."""
    path = shipped.locate("policies", name)
    if not any(path.glob(_ROBOT_FILE.format("*"))):
        return _read(path / "policy.safetensors" if path.is_dir() else path)
    robots = [_read(path / _ROBOT_FILE.format(0))]
    robots += [_read(path / _ROBOT_FILE.format(index)) for index in range(1, robots[0].fit["agents"])]

    def joined(parts: list[Layers]) -> Layers:
        return [tuple(map(np.concatenate, zip(*layer, strict=True))) for layer in zip(*parts, strict=True)]  # type: ignore[misc]

    try:
        layers, speaker = joined([own.layers for own in robots]), joined([own.speaker for own in robots])
    except ValueError:
        raise InputError(f"{path}: these robots' networks are not of one team") from None
    return replace(robots[0], layers=layers, speaker=speaker)


def _read(path: Path) -> Policy:
    arrays, header = restore(path, "policy")

    def layers(prefix: str) -> Layers:
        depths = range(sum(key.startswith(f"{prefix}weights.") for key in arrays))
        return [(arrays[f"{prefix}weights.{depth}"], arrays[f"{prefix}biases.{depth}"]) for depth in depths]

    try:
        policy = Policy(
            layers=layers(""), speaker=layers("speaker."), **{key: header[key] for key in _HEADER}
        )
        sound = bool(policy.layers) and all(np.isfinite(array).all() for array in arrays.values())
    except KeyError:
        sound = False
    if not sound:
        raise InputError(f"{path}: the policy's weights are incomplete or not finite; train it again")
    return policy
