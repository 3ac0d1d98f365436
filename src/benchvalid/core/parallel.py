"""Running independent tasks on local cores or a Dask cluster, with the same answers either way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from benchvalid.core.progress import with_progress
from benchvalid.errors import InputError, missing_extra

Answer = TypeVar("Answer")


def fan_out(tasks: Sequence[Callable[[], Answer]], description: str, jobs: int, scheduler: str | None) -> list[Answer]:
    """Each task carries its own data, so that the cluster can give it to another worker when one dies."""
    if jobs == 1 and scheduler is None:
        return [_on_one_thread(task) for task in with_progress(tasks, description, len(tasks))]
    from joblib import Parallel, delayed  # Slow to import, and unneeded on one core.

    with _backend(scheduler):
        parallel = Parallel(-1 if scheduler else jobs, return_as="generator", batch_size=1)
        answers = parallel(delayed(partial(_on_one_thread, task))() for task in tasks)
        return list(with_progress(answers, description, len(tasks)))


@cache
def _threads() -> Any:
    return ThreadpoolController()


def _on_one_thread(task: Callable[[], Answer]) -> Answer:
    """A sum's last digits depend on how many threads share it."""
    with _threads().limit(limits=1):
        return task()


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise missing_extra("--scheduler", "cluster") from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--scheduler {scheduler}: no Dask scheduler answers ({error}). Check the address.") from error
    try:
        with client, parallel_config(backend="dask", client=client, wait_for_workers_timeout=60):
            yield
    except (KilledWorker, TimeoutError) as error:
        remedy = "Check that it has workers with enough memory and this version of benchvalid."
        raise InputError(f"--scheduler {scheduler}: the cluster could not finish ({error}). {remedy}") from error
