"""Where a study's jobs run: in local processes, or on a Ray cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, NamedTuple

from hushfleet.errors import InputError, RunError
from hushfleet.studies.jobs import Job, work


class Workers(NamedTuple):
    submit: Callable[[Job, bytes], Future]
    size: int


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and never outlives it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent is not None
    threading.Thread(target=lambda: parent.join() or os._exit(1), daemon=True).start()  # type: ignore[func-returns-value]


@contextmanager
def local_workers(count: int | None) -> Iterator[Workers]:
    count, others = count or os.process_cpu_count() or 1, set(multiprocessing.active_children())
    # Spawned, because neither CUDA nor the progress display's thread survives a fork.
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _serve_parent) as pool:
        try:
            yield Workers(lambda job, policy: pool.submit(work, job, policy), count)
        except BrokenProcessPool:
            raise RunError("a worker process died; run the same command again to go on") from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()


@contextmanager
def ray_workers(address: str) -> Iterator[Workers]:
    """Ray runs a job again if its node is lost. Nodes need Hushfleet and the scenario's files only."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError("--ray: Ray is not installed; install Hushfleet's `ray` extra") from None
    try:
        ray.init(address=address, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: {error}") from None
    try:
        remote: Any = ray.remote(num_cpus=1, max_retries=10)(work)
        cpus = max(1, int(ray.cluster_resources().get("CPU", 1)))
        yield Workers(lambda job, policy: remote.remote(job, policy).future(), cpus)
    finally:
        ray.shutdown()
