"""The pieces of a study. A job is a function of its arguments alone, so it may run anywhere, or twice."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from threadpoolctl import threadpool_limits

from hushfleet.config.loading import load_scenario, nested
from hushfleet.config.perturbation import Perturbation
from hushfleet.config.registry import world_type
from hushfleet.config.scenario import Scenario
from hushfleet.config.settings import check
from hushfleet.errors import InputError
from hushfleet.learning.acting import round_seed
from hushfleet.learning.inputs import Digests, changed_input, input_digests
from hushfleet.learning.random_team import random_team
from hushfleet.learning.training import EVALUATION_SEED, Trainer, evaluate, make_trainer
from hushfleet.perturbations.schedule import Schedule
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.studies.results import RANDOM, Row
from hushfleet.studies.study import Overrides, Study
from hushfleet.worlds import make_world
from hushfleet.worlds.base import World

if TYPE_CHECKING:
    from hushfleet.learning.independent import IndependentTrainer  # imports torch

STRETCHES = 20  # at most this many rows for each phase
SHARED = ""  # the arm of the training that a resilience study's arms all start from
PROBE_EPISODES = 32
CONTROL_SHARE = 1 / 4  # of `adapt_steps`: the unperturbed branch has already settled, so it can be short


class Job(NamedTuple):
    study: Study
    arm: str
    seed: int
    scenario: Scenario
    inputs: Digests  # of its files when the command began
    from_scratch: Scenario | None = None  # without the study's `adapt`, for an arm that trains new teams

    @property
    def waits(self) -> bool:
        """Whether it needs its seed's shared policy."""
        return self.study.kind == "resilience" and self.arm != SHARED

    @property
    def trains(self) -> bool:
        kind = self.study.kind
        return kind == "resilience" or (kind == "training" and self.scenario.policy != "blueprint")

    def digests(self) -> Digests:
        hook = self.study.perturbation.get("hook")
        return input_digests(self.scenario, self.trains, [str(hook)] if hook else [])


def jobs_of(study: Study) -> list[Job]:
    """In the order of their seeds. Every arm is tried first, so that bad input is refused at once."""
    arms: dict[str, Overrides] = ({SHARED: {}} if study.kind == "resilience" else {}) | {
        name: study.adapt | keys for name, keys in study.arms.items()
    }
    first = []
    for name, keys in arms.items():
        try:
            job = Job(study, name, 0, load_scenario(study.scenario, study.set | keys), {})
            if name in study.own_training + study.retraining:
                job = job._replace(from_scratch=load_scenario(study.scenario, study.set | study.arms[name]))
            first.append(job._replace(inputs=job.digests()))
            _rehearse(first[-1])
        except InputError as error:
            raise InputError(f"{study.name}: {f'arm {name}: ' if name else ''}{error}") from None
    return [
        job._replace(seed=seed, scenario=job.scenario.model_copy(update={"seed": job.scenario.seed + seed}))
        for seed in range(study.seeds)
        for job in first
    ]


def _rehearse(job: Job) -> None:
    if not job.trains:
        if job.scenario.base:
            raise InputError("base: a study does not simulate bases; set base=none, or use `hushfleet run`")
        LockstepLoop(job.scenario)
    elif (trainer := make_trainer(job.scenario, np.random.default_rng(0))).algorithm not in ("dqn", "a3c"):
        if job.study.kind == "resilience":
            raise InputError("learning.algorithm: a resilience study needs dqn or a3c")
    elif job.arm == SHARED:
        for key in ("step", "episode", "every"):
            if job.study.perturbation.get(key):
                raise InputError(
                    f"perturbation.{key}: a study perturbs once, after `settle_steps`; remove it"
                )
        _perturb(cast("IndependentTrainer", trainer).world, job, max(job.study.k), 0)


def work(job: Job, shared_policy: bytes = b"") -> tuple[list[Row], bytes]:
    """Returns the job's rows and, from a shared training, its policy."""
    _require_unchanged(job)
    done = _work(job, shared_policy)
    _require_unchanged(job)
    return done


def _require_unchanged(job: Job) -> None:
    if name := changed_input(job.inputs, job.digests()):
        raise InputError(
            f"{job.study.name}: {name} changed while the study ran, or differs on a cluster's node. "
            "Put the earlier contents back, and run the same command to go on"
        )


def _work(job: Job, shared_policy: bytes) -> tuple[list[Row], bytes]:
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "policy.safetensors")
        if job.waits:
            path.write_bytes(shared_policy)
            return list(_adapt(job, path)), b""
        if not job.trains:
            return _run(job), b""
        trainer = make_trainer(job.scenario, np.random.default_rng(job.scenario.seed))
        rows = _learn(job, trainer, "train", 0, job.scenario.learning.steps)
        if job.arm != SHARED:
            final, sent = evaluate(trainer, job.scenario), rows[-1].bytes / job.study.per_steps
            return [
                *rows,
                *_rows(job, "final", [(1, final["utility_per_step"], final.get("bytes_per_step", sent))]),
            ], b""
        if world_type(job.scenario.world).utility_is_reward:
            rows += _rows(
                job, RANDOM, [(1, random_team(job.scenario, EVALUATION_SEED)["utility_per_step"], 0)]
            )
        trainer.policy().save(path)
        return rows, path.read_bytes()


def _run(job: Job) -> list[Row]:
    steps = (turn.step for turn in LockstepLoop(job.scenario).turns())
    return _rows(job, "run", [(1, step.utility, int(step.sent_bytes.sum())) for step in steps])


def _adapt(job: Job, policy: Path) -> Iterator[Row]:
    """Settle under the arm's protocol, then branch: once unperturbed, and once for each K and sample."""
    study, learning = job.study, job.scenario.learning.model_copy(update={"start": str(policy)})
    scenario = job.scenario.model_copy(update={"learning": learning})
    if job.arm in study.own_training:
        yield from _train_anew(job, policy, 0.0, 0)
    settled = make_trainer(scenario, np.random.default_rng(scenario.seed))
    # Counting on from the first training keeps these episodes apart from its own.
    yield from _learn(job, settled, "settle", learning.steps, study.settle_steps)
    snapshot = settled.snapshot()
    for k, sample in [(0.0, 0), *((k, sample) for k in study.k for sample in range(study.samples))]:
        retrains = k and job.arm in study.retraining
        if retrains:
            yield from _train_anew(job, policy, k, sample)
        trainer = _perturbed_trainer(job, scenario, np.random.default_rng([scenario.seed, sample]), k, sample)
        if not retrains:
            trainer.resume(snapshot)
        length = study.adapt_steps if k else math.ceil(CONTROL_SHARE * study.adapt_steps)
        rows = _learn(job, trainer, "adapt", 2 * learning.steps + study.settle_steps, length)
        reference = _reference(job, k, sample)
        yield from (row._replace(k=k, sample=sample, reference=reference) for row in rows)


def _train_anew(job: Job, policy: Path, k: float, sample: int) -> list[Row]:
    """Train a team from scratch in this world, and put it in the place of `policy`."""
    assert job.from_scratch
    scenario = job.from_scratch.model_copy(update={"seed": job.scenario.seed})
    trainer = _perturbed_trainer(job, scenario, np.random.default_rng(scenario.seed), k, sample)
    rows = _learn(job, trainer, "train", 0, scenario.learning.steps)
    trainer.policy().save(policy)
    return [row._replace(k=k, sample=sample) for row in rows]


def _perturbed_trainer(
    job: Job, scenario: Scenario, random: np.random.Generator, k: float, sample: int
) -> IndependentTrainer:
    trainer = cast("IndependentTrainer", make_trainer(scenario, random))
    _perturb(trainer.world, job, k, sample)
    return trainer


def _perturb(world: World, job: Job, k: float, sample: int) -> None:
    """Every arm of a seed gets the same draws."""
    if k:
        drawn = {"k": k, "seed": round_seed(job.scenario.seed, sample)}
        keys = nested((job.study.perturbation | drawn).items(), "perturbation")
        world.seed(0)
        world.reset()
        perturbed = job.scenario.model_copy(
            update={"perturbations": [check(Perturbation, keys, "perturbation")]}
        )
        schedule = Schedule(perturbed, world)
        schedule.fire_due(0, 0)


def _reference(job: Job, k: float, sample: int) -> float | None:
    """The scripted team's utility in the episodes that `_learn` probes."""
    world: Any = make_world(job.scenario, PROBE_EPISODES)
    if not hasattr(world, "scripted_actions"):
        return None
    _perturb(world, job, k, sample)
    world.seed(EVALUATION_SEED)
    world.reset()
    utility, steps, running = 0.0, 0, np.ones(world.batch, np.bool_)
    while running.any():
        outcome = world.advance(world.scripted_actions())
        utility, steps = utility + outcome.utility.sum(), steps + running.sum()
        running &= ~(outcome.terminated | outcome.truncated)
    return _rounded(utility / steps * job.study.per_steps)


def _learn(job: Job, trainer: Trainer, phase: str, origin: int, length: int) -> list[Row]:
    """A DQN explores as it adapts, so its utility is that of its greedy policy, probed after each round."""
    probes = phase != "train" and trainer.algorithm == "dqn"
    steps, rounds = origin, []
    while steps < origin + length:
        after, figures = trainer.train_round(steps)
        judged = trainer.evaluate(EVALUATION_SEED, PROBE_EPISODES) if probes else figures
        rounds.append((after - steps, judged["utility_per_step"], figures.get("bytes_per_step", 0.0)))
        steps = after
    return _rows(job, phase, rounds)


def _rows(job: Job, phase: str, pieces: list[tuple[int, float, float]]) -> list[Row]:
    """Merge pieces of (steps, utility per step, bytes per step) into stretches."""
    rows, step = [], 0
    for stretch in np.array_split(np.array(pieces), min(STRETCHES, len(pieces))) if pieces else []:
        step += int(stretch[:, 0].sum())
        means = np.average(stretch[:, 1:], axis=0, weights=stretch[:, 0]) * job.study.per_steps
        rows.append(Row(job.arm, job.seed, phase, 0.0, 0, step, *map(_rounded, means)))
    return rows


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")
