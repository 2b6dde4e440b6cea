"""Writes the user's files one at a time, so that neither a later save nor closing cuts one short."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from engine.work import Watch
from gui.workspace import Workspace

_JOB = "save"


class Writer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: deque[Callable[[], object]] = deque()

    @property
    def is_busy(self) -> bool:
        return self._workspace.jobs.is_running(_JOB)

    def afterwards(self, action: Callable[[], object]) -> None:
        """Run this once what is being written is safe; never, if that fails or is cancelled."""
        self._waiting.append(action)

    def write(
        self,
        path: Path,
        work: Callable[[Watch], object],
        done: Callable[[], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        if self.is_busy:
            self.afterwards(lambda: self.write(path, work, done, failed))
            return
        jobs = self._workspace.jobs

        def succeed(nothing: object) -> None:
            self._workspace.said.emit(f"Saved {path.name}")
            done()
            while self._waiting and not self.is_busy:
                self._waiting.popleft()()

        def fail(cause: str) -> None:
            self._waiting.clear()
            (failed or jobs.failed.emit)(cause)

        jobs.run(_JOB, f"Saving {path.name}", work, succeed, fail, self._waiting.clear)
