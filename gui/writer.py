"""Writes the user's files, so that neither a later save nor putting the document away cuts one short."""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.work import Progress
from gui.jobs import Jobs


@dataclass(frozen=True)
class _Write:
    path: Path
    work: Callable[[Progress], object]
    done: Callable[[], object] | None
    failed: Callable[[str], object] | None


class Writer:
    """Files of one kind are written in turn, so that the latest lands last. Other kinds do not wait."""

    def __init__(self, jobs: Jobs, say: Callable[[str], object]) -> None:
        self._jobs, self._say = jobs, say
        self._queues: defaultdict[str, deque[_Write]] = defaultdict(deque)  # by job; the first is under way
        self._afterwards: deque[Callable[[], object]] = deque()
        self.guards: list[Callable[[Path], str]] = []  # each says why a path must not be written, or ""

    @property
    def is_busy(self) -> bool:
        return any(map(self._jobs.is_running, self._queues))

    def is_writing(self, path: Path) -> bool:
        return any(write.path == path for queue in self._queues.values() for write in queue)

    def afterwards(self, action: Callable[[], object]) -> None:
        """Run this once all that is being written is safe; never, if any of it fails or is cancelled."""
        self._afterwards.append(action)

    def write(
        self,
        path: Path,
        work: Callable[[Progress], object],
        done: Callable[[], object] | None = None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        if refusal := next(filter(None, (guard(path) for guard in self.guards)), ""):
            self._afterwards.clear()
            (failed or self._jobs.failed.emit)(refusal)
            return
        job = f"save {path.suffix.lower()}"
        self._queues[job].append(_Write(path, work, done, failed))
        self._start(job)

    def _start(self, job: str) -> None:
        queue = self._queues[job]
        if not queue or self._jobs.is_running(job):
            return
        write = queue[0]

        def succeed(_: object) -> None:
            queue.popleft()
            self._start(job)
            self._say(f"Saved {write.path.name} in {write.path.parent}")
            if write.done:
                write.done()
            while self._afterwards and not self.is_busy:
                self._afterwards.popleft()()

        def fail(cause: str) -> None:
            queue.popleft()
            self._start(job)
            self._afterwards.clear()
            (write.failed or self._jobs.failed.emit)(cause)

        def stop() -> None:
            queue.clear()
            self._afterwards.clear()

        self._jobs.run(job, f"Saving {write.path.name}", write.work, succeed, fail, stop)


def source_refusal(path: Path, name: str, source: Path | None) -> str:
    """Why `path` must not be written, if it is the file that the table of this name came from; else ""."""
    is_source = False
    with suppress(OSError):
        if source and source.exists():
            is_source = path.samefile(source)
        elif path.exists():  # a project keeps only its source's name, and a file that has moved has no more
            is_source = name.casefold() in (path.name.casefold(), path.resolve().name.casefold())
    return f"These rows came from {name}, which is never changed. Choose another name." if is_source else ""
