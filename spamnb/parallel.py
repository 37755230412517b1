"""Spreading work on messages over the cores, with results in the order given."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Protocol, TypeVar

from spamnb.errors import SpamnbError


class _Sized(Protocol):
    @property
    def size(self) -> int:
        """In bytes."""


_Item = TypeVar("_Item", bound=_Sized)
_Result = TypeVar("_Result")
_CHUNK_MESSAGES = 64
_CHUNK_BYTES = 4 << 20
_CHUNKS_AHEAD, _BYTES_AHEAD = 16, 16 << 20  # for each worker: enough to stay busy while the caller opens a store
_CHUNKS_WORTH_A_POOL = 5  # starting the workers costs about as much as 200 messages
_MOST_DEFAULT_JOBS = 8  # beyond this the one process that reads the mail cannot keep up


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_JOBS)


def spread(
    work: Callable[[list[_Item]], list[_Result]], items: Iterable[_Item], jobs: int, may_fork: bool = False
) -> Generator[_Result, None, None]:
    """``work`` takes some items and gives a result for each. It must be picklable.

    Forked workers start sooner, but would inherit the caller's connections, so ``may_fork`` promises there are none.
    """
    chunks = _chunks(items)
    ahead = list(islice(chunks, _CHUNKS_WORTH_A_POOL))
    if jobs > 1 and len(ahead) == _CHUNKS_WORTH_A_POOL:
        yield from _in_pool(work, chain(ahead, chunks), jobs, may_fork)
    else:
        yield from chain.from_iterable(map(work, chain(ahead, chunks)))


def _chunks(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += item.size
        if len(chunk) == _CHUNK_MESSAGES or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _in_pool(
    work: Callable[[list[_Item]], list[_Result]], chunks: Iterator[list[_Item]], jobs: int, may_fork: bool
) -> Iterator[_Result]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    # A fork copies the locks that other threads hold, and the threading module counts only the threads that it started.
    forks = may_fork and sys.platform == "linux" and len(sys._current_frames()) == 1
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork" if forks else "spawn"), _start_worker)
    try:
        pending: deque[Future[list[_Result]]] = deque()
        sizes: deque[int] = deque()
        for chunk in chunks:
            with _interrupts_held():
                pending.append(pool.submit(work, chunk))
            sizes.append(sum(item.size for item in chunk))
            while len(pending) > jobs and (len(pending) > _CHUNKS_AHEAD * jobs or sum(sizes) > _BYTES_AHEAD * jobs):
                sizes.popleft()
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenExecutor as error:
        raise SpamnbError("a worker process died, perhaps for want of memory; try --jobs 1") from error
    finally:
        pool.shutdown(cancel_futures=True)  # without the wait, Python can print a traceback as it exits


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers started meanwhile inherit the mask, so a Ctrl-C cannot catch one before it is ready."""
    mask = getattr(signal, "pthread_sigmask", None)
    before = mask(signal.SIG_BLOCK, {signal.SIGINT}) if mask else None
    try:
        yield
    finally:
        if mask:
            mask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    import multiprocessing
    import threading

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    gc.set_threshold(200_000)  # as in the parent, whose setting a new process does not inherit
