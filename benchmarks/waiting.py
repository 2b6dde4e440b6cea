"""Doing something in the window, and watching what it costs until the result is on screen."""

import threading
import time
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from benchmarks.measure import memory_in_use
from gui.jobs import Jobs

QUIET_TURNS = 3  # a page starts its job a turn after it hears of a change


class Cost(NamedTuple):
    seconds: float
    memory: int  # the most bytes in use, with child processes
    stall: float = 0.0  # the longest time between two turns of the event loop
    stopping: float | None = None  # from Cancel until the job's thread had ended; None if it finished
    is_refused: bool = False  # the input is past a limit of this feature


def cost_in_window(jobs: Jobs, act: Callable[[], object], cancel_after: float = inf) -> Cost:
    """Nobody waits for the spare copy, so it runs on meanwhile, as it does for a user."""
    start = last = time.perf_counter()
    stall, memory, quiet_turns = 0.0, 0, 0
    cancelled_at, stopping, stopped = None, None, []
    errors = []
    hearing = jobs._ended.connect(lambda job, result, error: errors.append(error if job.label else None))
    act()
    while quiet_turns < QUIET_TURNS:
        now = time.perf_counter()
        stall, last, memory = max(stall, now - last), now, max(memory, memory_in_use())
        if cancelled_at is None and now - start > cancel_after:
            keys = {job.key for job in jobs.running if job.label}
            stopped = [thread for thread in threading.enumerate() if thread.name in keys]
            cancelled_at = now if stopped else None
            jobs.cancel_all()
        is_stopping = any(thread.is_alive() for thread in stopped)
        if cancelled_at and stopping is None and not is_stopping:
            stopping = now - cancelled_at
        time.sleep(0.002)
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        is_busy = is_stopping or any(job.key != "autosave" for job in jobs.running)
        quiet_turns = 0 if is_busy else quiet_turns + 1
    now = time.perf_counter()
    jobs.disconnect(hearing)
    return Cost((cancelled_at or now) - start, memory, max(stall, now - last), stopping, any(errors))
