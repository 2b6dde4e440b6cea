"""Progress, cancellation and the use of several cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from importlib import import_module
from typing import TypeVar

from engine.errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 0.02  # between looks at Cancel, while waiting for another thread or process
CORES = min(os.cpu_count() or 1, 8)
PARALLEL_ROWS = 20_000  # from here on, the work on a column is worth a thread
# Twice the cores, so that a short job is not queued behind every piece of a long one.
_pool = ThreadPoolExecutor(2 * CORES, "engine-pool")
_free_cores = ContextVar("free_cores", default=CORES)


@dataclass(frozen=True)
class Progress:
    """How long work reports its progress (0 to 1) and learns that it should stop."""

    report: Callable[[float], None] = lambda fraction: None
    cancelled: Callable[[], bool] = lambda: False

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled

    def step(self, fraction: float) -> None:
        self.check()
        self.report(fraction)

    def part(self, start: float, end: float) -> "Progress":
        """The progress of the stretch of this work between two fractions."""
        return Progress(lambda fraction: self.report(start + fraction * (end - start)), self.cancelled)

    def quiet(self) -> "Progress":
        """A Progress that cancels with this one and reports nothing."""
        return Progress(cancelled=self.cancelled)


NO_PROGRESS = Progress()


def free_cores() -> int:
    """The cores that the calling code may spread over: one, if it is already a piece of parallel work."""
    return _free_cores.get()


@contextmanager
def holding(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """`with lock`, except that Cancel ends the wait for it."""
    while not lock.acquire(timeout=POLL_SECONDS):
        progress.check()
    try:
        yield
    finally:
        lock.release()


def in_own_thread(work: Callable[[], Result], progress: Progress) -> Result:
    """The result of a short call that never looks at Cancel. Cancel ends the wait, and the call runs out."""
    progress.check()
    executor = ThreadPoolExecutor(1, "engine-call")
    future = executor.submit(work)
    executor.shutdown(wait=False)
    while not wait([future], POLL_SECONDS).done:
        progress.check()
    return future.result()


def import_modules(names: Sequence[str], progress: Progress) -> None:
    """Import slow modules, such as scikit-learn's, without holding up Cancel."""
    if names:
        in_own_thread(lambda: [import_module(name) for name in names], progress)


def in_parallel(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress = NO_PROGRESS,
    *,
    pays: bool = True,
) -> list[Result]:
    """`work` on each item, in order of the items. Threads help only where `work` releases the GIL."""
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))
    failed = threading.Event()

    def drain() -> None:
        for index in waiting:
            if failed.is_set():
                return
            try:
                progress.step(len(results) / len(items))
                results[index] = work(items[index])
            except BaseException:
                failed.set()
                raise

    def drain_beside_others() -> None:
        _free_cores.set(1)
        drain()

    threads = min(free_cores(), len(items)) if pays else 1
    if threads > 1:
        helpers = [_pool.submit(drain_beside_others) for _ in range(threads - 1)]
        try:  # this thread works too, and so reuses the memory that it has freed
            copy_context().run(drain_beside_others)
        finally:
            started = wait([helper for helper in helpers if not helper.cancel()]).done
        for helper in started:
            helper.result()
    else:
        drain()
    return [results[index] for index in range(len(items))]
