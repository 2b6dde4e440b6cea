"""A spare copy of unsaved work, which outlives a crash.

Each running Treewright keeps its copy in a folder of its own and holds that folder's lock. A folder whose
lock can be taken belongs to one that has died.
"""

from __future__ import annotations

import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from engine.storage.project import Project
from engine.work import Progress
from gui.folders import data_folder
from gui.workspace import Workspace

SHORTEST_WAIT = 2.0  # seconds from a change to its copy
REST = 10  # a large project waits this many times as long as its last copy took
_JOB = "autosave"


class Spare:
    """The folder that holds one spare copy, with its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "work.treewright"
        self._name_file = folder / "name.txt"
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # age alone never frees it

    def take(self) -> bool:
        return self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        """Delete the folder. A copy that is still being written then fails, and leaves nothing."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()

    def write(self, project: Project, name: str, progress: Progress) -> None:
        from engine.storage.saved_files import save_project

        with suppress(OSError):
            self._name_file.write_bytes(name.encode(errors="replace"))
        save_project(project, self.file, progress)

    @property
    def name(self) -> str:
        with suppress(OSError):
            return self._name_file.read_bytes().decode(errors="replace")
        return "untitled"


def _root() -> Path:
    return data_folder() / "recovery"


def abandoned() -> Iterator[Spare]:
    """The copies that no running Treewright looks after, newest first. Each comes locked."""
    for folder in sorted(filter(Path.is_dir, _root().glob("*")), reverse=True):
        if (spare := Spare(folder)).take():
            if spare.file.exists():
                yield spare
            else:
                spare.discard()


class Autosave(QObject):
    def __init__(
        self, workspace: Workspace, work: Callable[[], tuple[Project, str]], parent: QObject
    ) -> None:
        """`work` gives the open document and its name."""
        super().__init__(parent)
        self._workspace, self._work = workspace, work
        self._spare: Spare | None = None
        self._timer = QTimer(self, singleShot=True, interval=int(1000 * SHORTEST_WAIT))
        self._timer.timeout.connect(self.now)

    def soon(self) -> None:
        if not self._timer.isActive():  # steady typing must not put it off for ever
            self._timer.start()

    def now(self) -> None:
        if self._workspace.jobs.is_running(_JOB):
            self.soon()
            return
        self._timer.stop()
        try:
            spare = self._spare = self._spare or _new_spare()
        except OSError as error:
            self._failed(f"{error.strerror}.")
            return
        project, name = self._work()
        began = time.monotonic()

        def rest(nothing: None) -> None:
            self._timer.setInterval(int(1000 * max(SHORTEST_WAIT, REST * (time.monotonic() - began))))

        self._workspace.jobs.run(
            _JOB, "", lambda progress: spare.write(project, name, progress), rest, self._failed
        )

    def adopt(self, spare: Spare) -> None:
        self.clear()
        self._spare = spare

    def clear(self) -> None:
        self._timer.stop()
        self._timer.setInterval(int(1000 * SHORTEST_WAIT))
        self._workspace.jobs.cancel(_JOB)
        if self._spare:
            self._spare.discard()
            self._spare = None

    def _failed(self, cause: str) -> None:
        self._workspace.status_message.emit(
            f"No spare copy of your work could be kept, so save it soon. {cause}"
        )


def _new_spare() -> Spare:
    _root().mkdir(exist_ok=True)
    spare = Spare(_root() / f"{time.time_ns()}-{secrets.token_hex(4)}")
    spare.take()  # before the folder exists, or another copy could take it for abandoned
    spare.folder.mkdir(mode=0o700)
    return spare
