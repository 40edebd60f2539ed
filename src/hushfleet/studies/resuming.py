"""Whether the jobs in a folder came from the inputs that a study has now."""

import json
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from hushfleet.config.loading import load_scenario, scenario_from
from hushfleet.config.output_folder import SCENARIO
from hushfleet.config.scenario import Scenario
from hushfleet.config.settings import check
from hushfleet.errors import InputError
from hushfleet.files import read_text, read_yaml, write_atomically
from hushfleet.learning.inputs import Digests, changed_input, changed_keys
from hushfleet.learning.unrecorded import doubtful_input, untouched_since
from hushfleet.studies.jobs import SHARED, Job, jobs_of
from hushfleet.studies.results import STUDY
from hushfleet.studies.study import Study
from hushfleet.studies.unused_keys import why_unread, without_unused

INPUTS = "inputs.json"
FORMAT_VERSION = 1


class _Arm(BaseModel):
    scenario: dict[str, JsonValue]
    files: Digests


class _Inputs(BaseModel):
    version: int
    arms: dict[str, _Arm]


def record_inputs(folder: Path, jobs: list[Job]) -> None:
    arms = {
        job.arm: _Arm(scenario=job.scenario.model_dump(mode="json"), files=job.inputs)
        for job in jobs
        if job.seed == 0
    }
    text = _Inputs(version=FORMAT_VERSION, arms=arms).model_dump_json(indent=2)
    write_atomically(folder / INPUTS, text.encode() + b"\n")


def require_same_inputs(folder: Path, jobs: list[Job], finished: list[Job]) -> dict[str, str]:
    """Refuses what has changed. Returns, by arm, an input that has no digest and may have changed."""
    _require_same_study(folder, jobs[0].study)
    _require_same_scenario(folder, load_scenario(folder / SCENARIO), jobs[0])
    begun = {job.arm for job in finished}
    firsts = [job for job in jobs if job.seed == 0 and job.arm in begun]
    if not (folder / INPUTS).exists():
        began = _start_time(folder)
        return {job.arm: name for job in firsts if (name := _unrecorded(job, jobs[0], began))}
    recorded = _read_inputs(folder / INPUTS)
    for job in firsts:
        if job.arm not in recorded:
            raise InputError(f"{folder / INPUTS}: belongs to another study")
        then = recorded[job.arm]
        _require_same_scenario(folder, scenario_from(then.scenario, str(folder / INPUTS)), job)
        if name := changed_input(then.files, job.inputs):
            raise InputError(
                f"{folder}: holds results from other contents of {name}. "
                "Put the earlier contents back, or give --out a new folder"
            )
    return {}


def _read_inputs(path: Path) -> dict[str, _Arm]:
    text = read_text(path)
    try:
        if (version := json.loads(text)["version"]) > FORMAT_VERSION:
            raise InputError(f"{path}: format {version} is newer than this Hushfleet; upgrade it")
        return _Inputs.model_validate_json(text).arms
    except json.JSONDecodeError, KeyError, TypeError, ValidationError:
        raise InputError(f"{path}: corrupt; delete it to have the finished jobs checked afresh") from None


def _another(folder: Path, what: str) -> InputError:
    return InputError(f"{folder}: holds a study with another {what}. Only `seeds` may grow")


def _require_same_study(folder: Path, study: Study) -> None:
    def changed(then: Study) -> list[str]:
        grown = then.model_copy(update={"seeds": max(then.seeds, study.seeds)})
        keys = [key for key in Study.model_fields if getattr(grown, key) != getattr(study, key)]
        return keys + ["arms"] * (list(then.arms) != list(study.arms))

    earlier = check(Study, read_yaml(folder / STUDY), str(folder / STUDY))
    if keys := changed(earlier):
        try:  # it may have been stored with keys that are refused now, and that changed nothing
            same = not changed(without_unused(jobs_of(earlier)))
        except InputError:
            same = False
        if not same:
            raise _another(folder, f"`{keys[0]}`")


def _require_same_scenario(folder: Path, then: Scenario, job: Job) -> None:
    for key in changed_keys(then, job.scenario):
        # The first training's length also decides which episodes the arms meet.
        if not why_unread(job._replace(arm=SHARED) if job.waits else job, key):
            raise _another(folder, f"`scenario`: its `{key}` differs")


def _start_time(folder: Path) -> float | None:
    """None for a copy, whose files are newer than the times that TensorBoard put in its file names."""
    began = (folder / SCENARIO).stat().st_mtime
    names = (path.name.split(".")[3] for path in folder.glob("tensorboard/*/events.out.tfevents.*"))
    first_result = min((int(name) for name in names if name.isdecimal()), default=0)
    return began if int(began) <= first_result else None


def _unrecorded(job: Job, first: Job, began: float | None) -> str | None:
    """Without `inputs.json`, a folder holds only the first job's scenario, and no file's digest."""
    study = job.study
    hidden = study.arms.get(first.arm, {}).keys() - study.arms.get(job.arm, {}).keys() - study.set.keys()
    if hidden and (path := Path(study.scenario)).is_absolute() and not untouched_since(path, began):
        return f"`{min(hidden)}` ({study.scenario})"
    return doubtful_input(job.scenario, job.trains, began)
