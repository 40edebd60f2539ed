"""A training from start to finish: rounds, checkpoints, the log and the final policy."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from hushfleet.errors import InputError, RunError
from hushfleet.files import sole_use
from hushfleet.learning.policy import Policy
from hushfleet.learning.storage import Arrays, restore, store
from hushfleet.learning.tasks import episode_length
from hushfleet.loading import load_scenario
from hushfleet.registry import LEARNERS, imported
from hushfleet.results import SCENARIO, claim_folder
from hushfleet.scenario import Scenario

POLICY, CHECKPOINT, LOG = "policy.safetensors", "checkpoint.safetensors", "log.jsonl"
CHECKPOINT_S = 20.0
EVALUATION_SEED = 2**31  # training draws its worlds' seeds from 2**32 up
EVALUATION_STEPS = 50_000


class Trainer(Protocol):
    """Between rounds, `snapshot` and the random generator are all of a trainer's state."""

    algorithm: str  # the kind of policy that it makes

    def train_round(self, steps: int) -> tuple[int, dict[str, float]]: ...
    def evaluate(self, seed: int, episodes: int) -> dict[str, float]: ...
    def policy(self) -> Policy: ...
    def snapshot(self) -> Arrays: ...
    def resume(self, arrays: Arrays) -> None: ...


def make_trainer(scenario: Scenario, random: np.random.Generator) -> Trainer:
    name = scenario.learning.algorithm
    return imported(LEARNERS.get(name, name), "learning.algorithm")(scenario, random)


def evaluate(trainer: Trainer, scenario: Scenario) -> dict[str, float]:
    """Figures from episodes that no training has seen."""
    return trainer.evaluate(EVALUATION_SEED, max(10, EVALUATION_STEPS // episode_length(scenario)))


def train(
    scenario: Scenario,
    out: str | Path,
    resume: bool = False,
    command: str = "",
    on_round: Callable[[dict[str, float]], None] | None = None,
) -> dict[str, Any]:
    """Train in the unperturbed world. A resumed training ends exactly as an uninterrupted one does."""
    random = np.random.default_rng(scenario.seed)
    trainer = make_trainer(scenario, random)
    folder = Path(out).expanduser().resolve()
    if resume and (folder / SCENARIO).exists():
        _require_same(scenario, load_scenario(folder / SCENARIO), folder)
    else:
        claim_folder(folder, scenario)
    with sole_use(folder), threadpool_limits(1):
        cpu_s = _run_rounds(trainer, random, scenario.learning.steps, folder, on_round)
        replace(trainer.policy(), command=command).save(folder / POLICY)
        figures = evaluate(trainer, scenario)
    return figures | {"cpu_s": round(cpu_s, 2), "policy": str(folder / POLICY)}


def _require_same(scenario: Scenario, earlier: Scenario, folder: Path) -> None:
    now, then = scenario.model_dump(), earlier.model_dump()
    changed = [key for key in now if now[key] != then.get(key)]
    if changed:
        raise InputError(
            f"{folder}: was started with another `{changed[0]}`. Resume with the same settings,"
            f" which {folder / SCENARIO} holds, or train into a new folder"
        )


def _run_rounds(
    trainer: Trainer,
    random: np.random.Generator,
    total: int,
    folder: Path,
    on_round: Callable[[dict[str, float]], None] | None,
) -> float:
    progress: dict[str, Any] = {"steps": 0, "cpu_s": 0.0, "log_bytes": 0}
    if (folder / CHECKPOINT).exists():
        arrays, header = restore(folder / CHECKPOINT, "checkpoint")
        try:
            trainer.resume(arrays)
            progress, random.bit_generator.state = header["progress"], header["random"]
        except (KeyError, ValueError, RuntimeError):
            raise InputError(f"{folder / CHECKPOINT}: does not belong to this training") from None
    cpu_origin, saved = time.process_time() - progress["cpu_s"], time.monotonic()
    with (folder / LOG).open("ab") as log:
        log.truncate(progress["log_bytes"])  # rounds after the checkpoint are about to be played again
        while progress["steps"] < total:
            steps, figures = trainer.train_round(progress["steps"])
            if not all(np.isfinite(weights).all() for weights, _ in trainer.policy().layers):
                raise RunError("training diverged; lower learning.rate or learning.reward_scale")
            row = {"steps": steps, "cpu_s": round(time.process_time() - cpu_origin, 3)}
            log.write(json.dumps(row | figures).encode() + b"\n")
            log.flush()
            progress = row | {"log_bytes": log.tell()}
            if steps >= total or time.monotonic() - saved > CHECKPOINT_S:
                header = {"progress": progress, "random": random.bit_generator.state}
                store(folder / CHECKPOINT, "checkpoint", trainer.snapshot(), header)
                saved = time.monotonic()
            if on_round:
                on_round(row | figures)
    return progress["cpu_s"]
