"""Saying how to install the `learn` extra, which a robot that only acts can do without."""

from importlib.util import find_spec

from hushfleet.errors import RunError

TRAINING = ("torch", "threadpoolctl")
STUDIES = ("threadpoolctl", "tensorboardX")


def require_learn(purpose: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise RunError(
            f"{purpose} needs {' and '.join(missing)}, from the `learn` extra. In Hushfleet's folder, run:"
            ' pip install -c constraints.txt ".[learn]"'
        )
