"""A training from start to finish: rounds, checkpoints, the log and the final policy."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from hushfleet.comms.effects import Use, require_effect
from hushfleet.config.loading import load_scenario, scenario_text
from hushfleet.config.output_folder import SCENARIO, claim_folder
from hushfleet.config.registry import LEARNERS, imported, world_type
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError, RunError
from hushfleet.files import sole_use, write_atomically
from hushfleet.learning.episodes import episode_limit
from hushfleet.learning.inputs import Digests, changed_input, changed_keys, input_digests, map_digests
from hushfleet.learning.policy import Policy
from hushfleet.learning.random_team import random_team
from hushfleet.learning.storage import Arrays, restore, store
from hushfleet.learning.unrecorded import doubtful_input, same_arrays

POLICY, CHECKPOINT, LOG = "policy.safetensors", "checkpoint.safetensors", "log.jsonl"
CHECKPOINT_S = 20.0
EVALUATION_SEED = 2**31  # training draws its worlds' seeds from 2**32 up
EVALUATION_STEPS = 50_000
MOST_EPISODES = 2000  # of a user's own world, which is built once for each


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
    if limit := episode_limit(scenario):
        return trainer.evaluate(EVALUATION_SEED, max(10, EVALUATION_STEPS // limit))
    first = trainer.evaluate(EVALUATION_SEED, 10)  # only the trained team shows how long its episodes last
    wanted = min(MOST_EPISODES, int(EVALUATION_STEPS // first.get("steps_per_episode", EVALUATION_STEPS)))
    return trainer.evaluate(EVALUATION_SEED, wanted) if wanted > first.get("episodes", 10) else first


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
    inputs = input_digests(scenario, training=True)
    folder = Path(out).expanduser().resolve()
    if resume and (folder / SCENARIO).exists():
        _require_same(scenario, _extended(load_scenario(folder / SCENARIO), scenario.learning.steps), folder)
    else:
        require_effect(scenario, Use.TRAIN)  # not on resuming, when no key may change
        claim_folder(folder, scenario)
    with sole_use(folder), threadpool_limits(1):
        _require_same_inputs(inputs, folder)
        if resume:  # `learning.steps` may have grown
            write_atomically(folder / SCENARIO, scenario_text(scenario).encode())
        cpu_s = _run_rounds(trainer, random, scenario, inputs, folder, on_round)
        replace(trainer.policy(), command=command).save(folder / POLICY)
        figures = evaluate(trainer, scenario)
        if world_type(scenario.world).utility_is_reward:
            figures["random_return_per_agent"] = random_team(scenario, EVALUATION_SEED)["return_per_agent"]
    return figures | {"cpu_s": round(cpu_s, 2), "policy": str(folder / POLICY)}


def _extended(earlier: Scenario, steps: int) -> Scenario:
    """A resumed training may go on for longer than was first asked."""
    learning = earlier.learning.model_copy(update={"steps": max(steps, earlier.learning.steps)})
    return earlier.model_copy(update={"learning": learning})


def _require_same(scenario: Scenario, earlier: Scenario, folder: Path) -> None:
    if changed := changed_keys(earlier, scenario):
        raise InputError(
            f"{folder}: was started with another `{changed[0]}`. Resume with the same settings,"
            f" which {folder / SCENARIO} holds, or train into a new folder"
        )


def _require_same_inputs(inputs: Digests, folder: Path) -> None:
    if not (folder / CHECKPOINT).exists():
        return
    arrays, header = restore(folder / CHECKPOINT, "checkpoint")
    mend = "Put the earlier contents back, or train into a new folder"
    if "inputs" in header:
        if name := changed_input(header["inputs"], inputs):
            raise InputError(f"{folder}: was started with other contents of {name}. {mend}")
    elif progress := header.get("progress"):
        earlier = load_scenario(folder / SCENARIO)
        began, saved = ((folder / name).stat().st_mtime for name in (SCENARIO, CHECKPOINT))
        copied = saved - began < progress["cpu_s"] / 2  # then its files' times say nothing
        name = doubtful_input(earlier, True, None if copied else began)
        if name and not _repeats(earlier, progress["steps"], arrays, folder):
            raise InputError(
                f"{folder}: its rounds now give other results, so {name} may have changed. {mend}"
            )
        store(folder / CHECKPOINT, "checkpoint", arrays, header | {"inputs": inputs})


def _repeats(scenario: Scenario, total: int, arrays: Arrays, folder: Path) -> bool:
    """Training repeats, so playing it again shows whether an input with no digest has changed."""
    trainer, steps = make_trainer(scenario, np.random.default_rng(scenario.seed)), 0
    logged = iter((folder / LOG).read_bytes().splitlines() if (folder / LOG).exists() else [])
    while steps < total:
        steps, figures = trainer.train_round(steps)
        row = json.loads(next(logged, b"{}"))  # shows most changes long before the weights are compared
        shared = row.keys() & figures.keys()
        if not np.allclose(
            [row[key] for key in shared], [figures[key] for key in shared], 1e-3, equal_nan=True
        ):
            return False
    return same_arrays(arrays, trainer.snapshot())


def _require_same_map(scenario: Scenario, inputs: Digests) -> None:
    """Some trainers read the map again for each round. They read their other inputs once."""
    if name := changed_input({"map": inputs.get("map", {})}, {"map": map_digests(scenario)}):
        raise InputError(f"{name} changed during the training. Put the earlier contents back, and resume")


def _run_rounds(
    trainer: Trainer,
    random: np.random.Generator,
    scenario: Scenario,
    inputs: Digests,
    folder: Path,
    on_round: Callable[[dict[str, float]], None] | None,
) -> float:
    progress: dict[str, Any] = {"steps": 0, "cpu_s": 0.0, "log_bytes": 0}
    if (folder / CHECKPOINT).exists():
        arrays, header = restore(folder / CHECKPOINT, "checkpoint")
        try:
            trainer.resume(arrays)
            progress, random.bit_generator.state = header["progress"], header["random"]
        except KeyError, ValueError, RuntimeError:
            raise InputError(f"{folder / CHECKPOINT}: does not belong to this training") from None
    total = scenario.learning.steps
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
                _require_same_map(scenario, inputs)
                header = {"progress": progress, "random": random.bit_generator.state, "inputs": inputs}
                store(folder / CHECKPOINT, "checkpoint", trainer.snapshot(), header)
                saved = time.monotonic()
            if on_round:
                on_round(row | figures)
    return progress["cpu_s"]
