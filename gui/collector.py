"""Python's full garbage collections, kept short.

One stops every thread while it visits every object: 200 ms and more once a large tree has been worded.
"""

import gc
import time

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

_NEVER = 2**30
_PAUSE_MILLISECONDS = 30
_AWAY_MILLISECONDS = 10_000
_FLOOD = 12  # younger collections, each after some 8,000 more objects
# Processor time between two. There can be only as much to visit as was made in that time.
_WORK_SECONDS = 0.1
_NOTICEABLE_SECONDS = 0.012


class Collector(QObject):
    """Takes them over. What would make one slow is frozen, and so left out until the user is elsewhere."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
        self._has_frozen, self._due_at = False, 0.0
        self._pause = QTimer(self, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._collect_if_due)
        self._away = QTimer(self, interval=_AWAY_MILLISECONDS, singleShot=True)
        self._away.timeout.connect(self._thaw)

    def start(self) -> None:
        self._pause.start()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._time_absence)

    def _collect_if_due(self) -> None:
        if gc.get_count()[2] >= _FLOOD:
            self._freeze()
        elif time.process_time() >= self._due_at:
            start = time.thread_time()
            gc.collect()
            if time.thread_time() - start > _NOTICEABLE_SECONDS:
                self._freeze()
            self._due_at = time.process_time() + _WORK_SECONDS

    def _freeze(self) -> None:
        gc.freeze()
        self._has_frozen = True

    def _time_absence(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:
            self._away.stop()
        else:
            self._away.start()

    def _thaw(self) -> None:
        if self._has_frozen:
            self._has_frozen = False
            gc.unfreeze()
            gc.collect()
            gc.freeze()
