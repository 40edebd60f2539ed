"""A trained policy: stacked multilayer perceptrons that give each action's value."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hushfleet import shipped
from hushfleet.errors import InputError
from hushfleet.learning.storage import Arrays, restore, store

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights [networks, in, out] and biases [networks, 1, out]


@dataclass(frozen=True)
class Policy:
    """`fit` holds the scenario's values that the inputs depend on; `command` made the policy."""

    algorithm: str
    layers: Layers
    fit: dict[str, Any]
    reward_scale: float = 1.0
    command: str = ""

    def values(self, features: np.ndarray) -> np.ndarray:
        """From [networks, rows, in] to [networks, rows, actions]. A lone network takes any leading axis."""
        for weights, biases in self.layers[:-1]:
            features = np.maximum(features @ weights + biases, 0)
        weights, biases = self.layers[-1]
        return (features @ weights + biases) / self.reward_scale

    def of_robot(self, index: int) -> "Policy":
        """The one network that a robot carries: its own, or the team's shared one."""
        own = slice(0, 1) if len(self.layers[0][0]) == 1 else slice(index, index + 1)
        return replace(
            self, layers=[(weights[own].copy(), biases[own].copy()) for weights, biases in self.layers]
        )

    def require_fit(self, wanted: dict[str, Any], source: str) -> None:
        for key, value in wanted.items():
            if self.fit.get(key) != value:
                raise InputError(
                    f"policy: {source} was trained with {key} = {self.fit.get(key)}, but the scenario has"
                    f" {value}. Make one that fits with `hushfleet train`, or set policy=random"
                )

    def save(self, path: Path) -> None:
        arrays: Arrays = {}
        for depth, (weights, biases) in enumerate(self.layers):
            arrays |= {f"weights.{depth}": weights, f"biases.{depth}": biases}
        store(path, "policy", arrays, {name: value for name, value in vars(self).items() if name != "layers"})


def load_policy(name: str) -> Policy:
    """Read a shipped policy, a policy file, or the policy in a training folder."""
    path = shipped.locate("policies", name)
    arrays, header = restore(path / "policy.safetensors" if path.is_dir() else path, "policy")
    try:
        layers = [
            (arrays[f"weights.{depth}"], arrays[f"biases.{depth}"]) for depth in range(len(arrays) // 2)
        ]
        policy = Policy(
            header["algorithm"], layers, dict(header["fit"]), header["reward_scale"], header["command"]
        )
        with np.errstate(all="ignore"):
            sound = np.isfinite(policy.values(np.ones((1, 1, layers[0][0].shape[1]), np.float32))).all()
    except (KeyError, IndexError, TypeError, ValueError):
        sound = False
    if not sound:
        raise InputError(f"{path}: the policy's weights are incomplete or not finite; train it again")
    return policy
