"""Running a study into a folder. Finished jobs are kept, so running it again goes on where it stopped."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby
from pathlib import Path

from safetensors.numpy import load
from tensorboardX import SummaryWriter

from hushfleet.config.output_folder import claim_folder
from hushfleet.errors import InputError
from hushfleet.files import sole_use, write_atomically, yaml_text
from hushfleet.learning.storage import restore
from hushfleet.learning.unrecorded import same_arrays
from hushfleet.studies.jobs import SHARED, Job, jobs_of
from hushfleet.studies.results import (
    RANDOM,
    RESULTS,
    STUDY,
    Results,
    Row,
    is_study,
    read_results,
    read_rows,
    write_rows,
)
from hushfleet.studies.resuming import record_inputs, require_same_inputs
from hushfleet.studies.study import Study
from hushfleet.studies.unused_keys import refuse_unused
from hushfleet.studies.workers import Workers, local_workers, ray_workers


def run_study(
    study: Study,
    out: str | Path,
    ray: str | None = None,
    workers: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    """`on_progress` is told how many jobs have finished, and how many there are."""
    jobs, folder = jobs_of(study), Path(out).expanduser().resolve()
    refuse_unused(jobs)
    if not is_study(folder):
        claim_folder(folder, jobs[0].scenario)
    with sole_use(folder):
        finished = [job for job in jobs if _file(folder, job).exists()]
        todo = [job for job in jobs if not _file(folder, job).exists()]
        unrecorded = require_same_inputs(folder, jobs, finished) if is_study(folder) else {}
        # Jobs repeat exactly, so doing one again shows whether an input with no record has changed.
        doubtful = [job for job in finished if job.arm in unrecorded]
        if not doubtful:
            _adopt(folder, jobs)
        done, left = len(finished) - len(doubtful), Counter(job.seed for job in todo)
        with ray_workers(ray) if ray else local_workers(workers) as pool:
            on_progress(done, len(jobs))
            for job, rows, policy in _work_through(doubtful, pool, folder):
                _require_repeat(folder, job, rows, policy, unrecorded[job.arm])
                on_progress(done := done + 1, len(jobs))
            if doubtful:
                _adopt(folder, jobs)
            for job, rows, policy in _work_through(todo, pool, folder):
                _keep(folder, job, rows, policy)
                left[job.seed] -= 1
                if not left[job.seed]:
                    _gather(folder, jobs)
                on_progress(done := done + 1, len(jobs))
        _gather(folder, jobs)
    return read_results(folder)


def _work_through(jobs: list[Job], pool: Workers, folder: Path) -> Iterator[tuple[Job, list[Row], bytes]]:
    todo, running = list(jobs), dict[Future, Job]()
    while todo or running:
        ready = [job for job in todo if not job.waits or _has_policy(folder, job)]
        for job in ready[: pool.size - len(running)]:
            todo.remove(job)
            running[pool.submit(job, _policy(folder, job).read_bytes() if job.waits else b"")] = job
        if not running:
            raise InputError(f"{_policy(folder, todo[0])}: is missing; delete its .csv to train it again")
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            rows, policy = future.result()
            yield running.pop(future), rows, policy


def _require_repeat(folder: Path, job: Job, rows: list[Row], policy: bytes, unrecorded: str) -> None:
    stored = read_rows(_file(folder, job))
    same = [row for row in rows if row.phase != RANDOM] == stored  # the first release had no random team
    if policy and _has_policy(folder, job):
        same &= same_arrays(load(policy), restore(_policy(folder, job), "policy")[0])
    if not same:
        raise InputError(
            f"{_file(folder, job)}: this job now gives other results, so {unrecorded} may have changed. "
            "Put the earlier contents back, or give --out a new folder"
        )


def _adopt(folder: Path, jobs: list[Job]) -> None:
    record_inputs(folder, jobs)
    write_atomically(folder / STUDY, yaml_text(jobs[0].study.model_dump(mode="json")).encode())
    (folder / "jobs").mkdir(exist_ok=True)


def _file(folder: Path, job: Job) -> Path:
    arm = "shared" if job.arm == SHARED else f"arm-{list(job.study.arms).index(job.arm)}"
    return folder / "jobs" / f"seed-{job.seed}-{arm}.csv"


def _policy(folder: Path, job: Job) -> Path:
    return _file(folder, job._replace(arm=SHARED)).with_suffix(".safetensors")


def _has_policy(folder: Path, job: Job) -> bool:
    """A policy whose job never finished may come from other inputs."""
    return _policy(folder, job).exists() and _file(folder, job._replace(arm=SHARED)).exists()


def _keep(folder: Path, job: Job, rows: list[Row], policy: bytes) -> None:
    if policy:
        write_atomically(_policy(folder, job), policy)
    name = re.sub(r"\W+", "-", job.arm)[:40]
    with SummaryWriter(
        str(folder / "tensorboard" / f"{_file(folder, job).stem}-{name}".rstrip("-"))
    ) as board:
        for row in rows:
            tag = f"{row.phase}/k-{row.k:g}/sample-{row.sample}" if row.k else row.phase
            board.add_scalar(f"utility/{tag}", row.utility, row.step)
            board.add_scalar(f"bytes/{tag}", row.bytes, row.step)
    write_rows(_file(folder, job), rows)  # last, since it marks the job as done


def _gather(folder: Path, jobs: list[Job]) -> None:
    """Only whole seeds enter the results, so that arms are always compared on the same ones."""
    seeds = ([_file(folder, job) for job in group] for _, group in groupby(jobs, lambda job: job.seed))
    paths = [path for seed in seeds if all(each.exists() for each in seed) for path in seed]
    write_rows(folder / RESULTS, (row for path in paths for row in read_rows(path)))
