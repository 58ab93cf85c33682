"""Start processes quickly, and share a list of jobs among the cores."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import resource_tracker
from threading import Thread
from typing import Any

from logitbook.errors import LogitbookError

# Importing these takes ten times as long as a lab. So they are imported once, in a
# server that runs no notebook, and each process starts as a copy of that server.
PRELOADED = [
    "teaching.kernel",
    "teaching.keys",
    "logitbook.data.datasets",
    "logitbook.model.fit",
    "matplotlib.pyplot",  # which would list the fonts afresh in each new home
    "statsmodels.api",
    "statsmodels.formula.api",
]
MOST_AT_ONCE = 8  # which bounds the memory on a machine with many cores
FEWEST_SHARED = 40  # jobs: with fewer, starting the processes costs what they save


def workers() -> int:
    """Say how many processes to run at once."""
    if hasattr(os, "sched_getaffinity"):  # a container may allow only some cores
        return min(len(os.sched_getaffinity(0)), MOST_AT_ONCE)
    return min(os.cpu_count() or 1, MOST_AT_ONCE)


def context() -> Any:
    """Give the way of starting processes that this system does fastest."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    server = multiprocessing.get_context("forkserver")
    server.set_forkserver_preload(PRELOADED)
    return server


@contextmanager
def starting() -> Iterator[None]:
    """Hold back Ctrl-C, which the server must not hear while it starts."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # its first start would lift the block below
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    Thread(target=end_with, args=[parent], daemon=True).start()


def on_every_core(
    function: Callable[..., Any], jobs: Sequence[tuple]
) -> Generator[Any, None, None]:
    """Yield ``function(*job)`` for each job, in order. Closing this drops the rest."""
    if len(jobs) < FEWEST_SHARED or workers() == 1:
        yield from (function(*job) for job in jobs)
        return
    pool = ProcessPoolExecutor(workers(), context(), _follow_parent)
    try:
        with starting():
            results = pool.map(function, *zip(*jobs, strict=True))
        yield from results
    except BrokenExecutor:
        raise LogitbookError("Python stopped, perhaps for lack of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)
