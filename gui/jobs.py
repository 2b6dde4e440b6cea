"""Work that runs off the UI thread, with progress and Cancel."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from traceback import clear_frames
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from engine.errors import Cancelled, UserError
from engine.work import Progress

Result = TypeVar("Result")

_BETWEEN_STEPS = 0.005  # seconds
_BEAT_MILLISECONDS = 10  # of a timer on the UI thread, by which jobs see whether it keeps up
# The UI thread is behind once its last beat is this many seconds old. Past the second, it is blocked on
# purpose, and waiting for it would not help.
_BEHIND, _BLOCKED = 0.015, 0.25
# Seconds. While it is behind, a job pauses and works in turn, in case it holds a lock that the window wants.
_LONGEST_PAUSE, _BURST, _NAP = 0.02, 0.002, 0.002
_this_thread = threading.local()


def _give_way_before_collecting(phase: str, info: object) -> None:
    """An import never asks whether to stop, but it does set off a garbage collection every few ms."""
    if phase == "start" and (give_way := getattr(_this_thread, "give_way", None)):
        give_way()


gc.callbacks.append(_give_way_before_collecting)


@dataclass(eq=False)
class Job:
    """The callbacks take the result, a UserError's text, and nothing."""

    key: str
    label: str  # for the status bar; empty for work that the user did not ask for
    done: Callable[[Any], object]
    failed: Callable[[str], object] | None
    cancelled: Callable[[], object] | None
    progress: float = 0.0
    works_until: float = 0.0  # the monotonic time before which it does not pause again
    stop: threading.Event = field(default_factory=threading.Event)


class Jobs(QObject):
    """Runs one job for each key. A job that is cancelled or superseded is never heard from again."""

    changed = Signal()
    failed = Signal(str)  # a UserError from a job that has no place of its own to show it
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._is_closed = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._last_beat = 0.0
        self._heartbeat = QTimer(self, interval=_BEAT_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._heartbeat.timeout.connect(self._beat)

    @property
    def running(self) -> list[Job]:
        return list(self._jobs.values())

    def is_running(self, key: str) -> bool:
        return key in self._jobs

    def run(
        self,
        key: str,
        label: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[str], object] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Start `work`, in place of any job with this key. The three callbacks run on the UI thread."""
        if self._is_closed:  # a widget may ask for work as it is hidden or deleted
            return
        self._stop(key)
        job = self._jobs[key] = Job(key, label, done, failed, cancelled)
        thread = threading.Thread(target=self._work, args=(job, work), name=key, daemon=True)
        self._threads = [*(earlier for earlier in self._threads if earlier.is_alive()), thread]
        if not self._heartbeat.isActive():
            self._beat()
        thread.start()
        self.changed.emit()

    def import_then(
        self, key: str, module: str, step: Callable[[], object], *later: Callable[[], object]
    ) -> None:
        """Import off the UI thread, and then take steps on it, with time for input and painting between."""

        def wait(progress: Progress) -> None:
            import_module(module)
            time.sleep(_BETWEEN_STEPS)

        def go_on(result: None) -> None:
            step()
            if later:
                self.import_then(key, module, *later)

        self.run(key, "", wait, go_on)

    def drop(self, key: str) -> None:
        """Stop a job that is no longer wanted, without calling its `cancelled`."""
        if self._stop(key):
            self.changed.emit()

    def cancel(self, key: str) -> None:
        if job := self._stop(key):
            self.changed.emit()
            if job.cancelled:
                job.cancelled()

    def cancel_all(self) -> None:
        """Cancel what the status bar shows."""
        for job in self.running:
            if job.label:
                self.cancel(job.key)

    def close(self, patience: float = 2.0) -> bool:
        """Stop everything, for good. False if some thread has not noticed within `patience` seconds."""
        self._is_closed = True
        for job in self.running:
            job.stop.set()
        self._jobs.clear()
        deadline = time.monotonic() + patience
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads)

    def _stop(self, key: str) -> Job | None:
        if job := self._jobs.pop(key, None):
            job.stop.set()
        return job

    def _beat(self) -> None:
        self._last_beat = time.monotonic()
        (self._heartbeat.start if self._jobs else self._heartbeat.stop)()

    @property
    def _is_behind(self) -> bool:
        return _BEHIND < time.monotonic() - self._last_beat < _BLOCKED

    def _give_way(self, job: Job, longest: float = _LONGEST_PAUSE) -> None:
        """Leave the interpreter lock to a UI thread that is behind. It can run anywhere, so takes no lock."""
        if self._is_behind and (now := time.monotonic()) > job.works_until:
            while self._is_behind and time.monotonic() < now + longest:
                time.sleep(_NAP)
            job.works_until = time.monotonic() + _BURST

    def _should_stop(self, job: Job) -> bool:
        self._give_way(job)
        return job.stop.is_set()

    def _work(self, job: Job, work: Callable[[Progress], object]) -> None:
        result: object = None
        error: Exception | None = None
        _this_thread.give_way = partial(self._give_way, job)
        try:
            self._give_way(job, _BLOCKED)  # a page that has just been shown is painted first
            result = work(Progress(partial(setattr, job, "progress"), partial(self._should_stop, job)))
        except MemoryError:
            error = UserError("There is not enough memory for this. Try fewer rows or columns.")
        except Exception as caught:
            error = caught
            clear_frames(caught.__traceback__)  # or they hold the job's arrays until a garbage collection
        if not job.stop.is_set():
            self._ended.emit(job, [result], error)  # in a list, or Qt would convert some results

    def _deliver(self, job: Job, result: list[object], error: Exception | None) -> None:
        if self._jobs.get(job.key) is not job:
            return
        del self._jobs[job.key]
        try:
            method = job.done.func if isinstance(job.done, partial) else job.done
            if not isValid(getattr(method, "__self__", self)):
                return  # the widget that asked has been deleted
            if error is None:
                job.done(result[0])
            elif isinstance(error, UserError):
                (job.failed or self.failed.emit)(str(error))
            else:
                if job.cancelled:  # so that no page goes on waiting for it
                    job.cancelled()
                if not isinstance(error, Cancelled):
                    raise error
        finally:
            self.changed.emit()
