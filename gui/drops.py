"""Dropping a file anywhere on a window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from engine.cached import cached_property
from gui.widgets.layouts import column, panel
from gui.widgets.pages import EmptyState


class FileDrops(QObject):
    """Filters the native window's events, since a text field under the pointer would take the file's name."""

    def __init__(
        self, window: QWidget, purpose: Callable[[Path], str], take: Callable[[Path], object]
    ) -> None:
        super().__init__(window)
        self._window, self._purpose, self._take = window, purpose, take
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self._cover.hide()
        if not isinstance(event, QDropEvent):
            return False
        path = next((Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()), None)
        if path is None:
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the sender delete the file
        event.accept()
        if event.type() == QEvent.Type.DragEnter:
            self._hint.set_text(self._purpose(path), path.name)
            self._cover.setGeometry(self._window.rect())
            self._cover.show()
            self._cover.raise_()
        elif event.type() == QEvent.Type.Drop:
            self._cover.hide()
            # Later, so that a question about unsaved work does not hold up the program that sent the file.
            QTimer.singleShot(0, self, lambda: self._take(path))
        return True

    @cached_property
    def _hint(self) -> EmptyState:
        return EmptyState("import", "")

    @cached_property
    def _cover(self) -> QFrame:
        cover = panel(column(self._hint), "drop")
        cover.setParent(self._window)
        return cover
