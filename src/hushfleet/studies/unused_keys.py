"""The keys of a study that would have no effect. Only running it refuses them, so stored results open."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from hushfleet.comms.effects import Use, require_effect_in_some
from hushfleet.config.loading import load_scenario
from hushfleet.errors import InputError
from hushfleet.studies.jobs import SHARED, Job
from hushfleet.studies.study import Overrides, Study

_OVER_ROS = ("rate", "processes")
_IN_RUNS = ("steps", "policy", "perturbations", "base", "base.*", "learning.online*")
_IN_TRAINING = (
    "algorithm", "start", "steps", "worlds", "hidden", "td_lambda", "rate", "batch", "reuse", "reward_scale",
    "exploration", "recurrent", "team_share", "entropy", "workers", "bit_cost", "lstm", "shared_weights",
)  # fmt: skip
_IN_FIRST_TRAINING = ("start", "steps", "hidden", "lstm", "reward_scale")


class Unused(NamedTuple):
    path: tuple[str, ...]  # in the study
    reason: str


def why_unread(job: Job, key: str) -> str | None:
    """Why this kind of job does not read a scenario key, if it does not."""
    scenario, learning_key = job.scenario, key.startswith("learning.") and key.removeprefix("learning.")
    if key in _OVER_ROS:
        return "a study runs without ROS"
    if not job.trains:
        return "only training reads it" if learning_key in _IN_TRAINING else None
    if job.waits and learning_key in _IN_FIRST_TRAINING:
        return "every arm goes on from one first training, whose keys go under `set`"
    if ":" in scenario.learning.algorithm:  # a user's learner may read anything
        return None
    if key == "steps" and not getattr(scenario, "episode_steps", None) and scenario.world == "warehouse":
        return None  # the length of its episodes
    if any(fnmatchcase(key, pattern) for pattern in _IN_RUNS):
        return "only a run reads it, and not a training"
    return None


def unused_keys(jobs: list[Job]) -> Iterator[Unused]:
    study, firsts = jobs[0].study, [job for job in jobs if job.seed == 0]
    if study.kind != "resilience":
        for key in ("samples", "perturbation"):
            if getattr(study, key) != Study.model_fields[key].default:
                yield Unused((key,), "only a resilience study takes it")
    else:
        for key in sorted(study.perturbation.keys() & {"k", "seed"}):
            yield Unused(("perturbation", key), "the study's own `k` and seeds decide it")

    arms = [job for job in firsts if job.arm != SHARED]
    later: dict[str, Overrides] = {SHARED: {}} | {arm: study.adapt | keys for arm, keys in study.arms.items()}
    yield from _unused(("set",), study.set, {}, [(job, later[job.arm]) for job in firsts])
    yield from _unused(("adapt",), study.adapt, study.set, [(job, study.arms[job.arm]) for job in arms])
    for job in arms:
        yield from _unused(("arms", job.arm), study.arms[job.arm], study.set | study.adapt, [(job, {})])


def _unused(
    section: tuple[str, ...], keys: Overrides, earlier: Overrides, users: list[tuple[Job, Overrides]]
) -> Iterator[Unused]:
    """`users` are the jobs that get these keys, each with the keys that it gets afterwards."""
    source = users[0][0].study.scenario
    for key in keys:
        reasons = ["every arm overrides it" if key in later else why_unread(job, key) for job, later in users]
        if all(reasons) and not _only_restates(source, earlier, keys, key):
            yield Unused((*section, key), str(reasons[0]))


def _only_restates(source: str, earlier: Overrides, keys: Overrides, key: str) -> bool:
    others = {name: value for name, value in keys.items() if name != key}
    try:
        return load_scenario(source, earlier | others) == load_scenario(source, earlier | keys)
    except InputError:
        return False


def refuse_unused(jobs: list[Job]) -> None:
    for path, reason in unused_keys(jobs):
        raise InputError(f"{jobs[0].study.name}: `{'.'.join(path)}` has no effect, since {reason}; remove it")
    uses = [(job.scenario, Use.TRAIN if job.trains else Use.RUN) for job in jobs if job.seed == 0]
    require_effect_in_some(uses, jobs[0].study.name)


def without_unused(jobs: list[Job]) -> Study:
    values: dict[str, Any] = jobs[0].study.model_dump()
    for (*sections, key), _ in unused_keys(jobs):
        section = values
        for name in sections:
            section = section[name]
        del section[key]
    return Study.model_validate(values)
