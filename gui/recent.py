"""The files opened or saved lately, shared by every running copy."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gui.preferences import preferences

MOST_REMEMBERED = 10
_KEY = "recent_files"


class _Notifier(QObject):
    changed = Signal()


_notifier = _Notifier()
changed = _notifier.changed


def recent_files() -> list[Path]:
    """Newest first. None is looked for on disk, where a sleeping drive would hold up the window."""
    names = preferences().value(_KEY, [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def remember(path: Path) -> None:
    _keep(dict.fromkeys([path.absolute(), *recent_files()]))


def forget(path: Path) -> None:
    _keep(other for other in recent_files() if other != path.absolute())


def clear() -> None:
    _keep([])


def _keep(paths: Iterable[Path]) -> None:
    preferences().setValue(_KEY, [str(path) for path in paths][:MOST_REMEMBERED])
    changed.emit()
