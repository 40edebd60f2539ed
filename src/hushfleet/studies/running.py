"""Running a study into a folder. Finished jobs are kept, so running it again goes on where it stopped."""

import re
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby
from pathlib import Path

from tensorboardX import SummaryWriter

from hushfleet.errors import InputError
from hushfleet.files import read_yaml, sole_use, write_atomically, yaml_text
from hushfleet.loading import load_scenario
from hushfleet.results import SCENARIO, claim_folder
from hushfleet.settings import check
from hushfleet.studies.jobs import SHARED, Job, jobs_of
from hushfleet.studies.results import (
    RESULTS,
    STUDY,
    Results,
    Row,
    is_study,
    read_results,
    read_rows,
    write_rows,
)
from hushfleet.studies.study import Study
from hushfleet.studies.workers import local_workers, ray_workers


def run_study(
    study: Study,
    out: str | Path,
    ray: str | None = None,
    workers: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    """`on_progress` is told how many jobs have finished, and how many there are."""
    jobs, folder = jobs_of(study), Path(out).expanduser().resolve()
    if not is_study(folder):
        claim_folder(folder, jobs[0].scenario)
    with sole_use(folder):
        _adopt(study, jobs[0], folder)
        todo = [job for job in jobs if not _file(folder, job).exists()]
        running: dict[Future, Job] = {}
        with ray_workers(ray) if ray else local_workers(workers) as pool:
            while todo or running:
                on_progress(len(jobs) - len(todo) - len(running), len(jobs))
                ready = [job for job in todo if not job.waits or _policy(folder, job).exists()]
                for job in ready[: pool.size - len(running)]:
                    todo.remove(job)
                    running[pool.submit(job, _policy(folder, job).read_bytes() if job.waits else b"")] = job
                if not running:
                    raise InputError(
                        f"{_policy(folder, todo[0])}: is missing; delete its .csv to train it again"
                    )
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job = running.pop(future)
                    _keep(folder, job, *future.result())
                    if not any(other.seed == job.seed for other in (*todo, *running.values())):
                        _gather(folder, jobs)
        _gather(folder, jobs)
    return read_results(folder)


def _adopt(study: Study, first: Job, folder: Path) -> None:
    if is_study(folder):
        earlier = check(Study, read_yaml(folder / STUDY), str(folder / STUDY))
        grown = earlier.model_copy(update={"seeds": max(earlier.seeds, study.seeds)})
        changed = [key for key in Study.model_fields if getattr(grown, key) != getattr(study, key)]
        if list(earlier.arms) != list(study.arms):
            changed.append("arms")
        if load_scenario(folder / SCENARIO) != first.scenario:
            changed.append("scenario")
        if changed:
            raise InputError(f"{folder}: holds a study with another `{changed[0]}`. Only `seeds` may grow")
    write_atomically(folder / STUDY, yaml_text(study.model_dump(mode="json")).encode())
    (folder / "jobs").mkdir(exist_ok=True)


def _file(folder: Path, job: Job) -> Path:
    arm = "shared" if job.arm == SHARED else f"arm-{list(job.study.arms).index(job.arm)}"
    return folder / "jobs" / f"seed-{job.seed}-{arm}.csv"


def _policy(folder: Path, job: Job) -> Path:
    return _file(folder, job._replace(arm=SHARED)).with_suffix(".safetensors")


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
