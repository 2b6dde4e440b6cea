"""Python's full garbage collections, kept short.

One stops every thread while it visits every object: 200 ms and more once a large tree has been worded.
"""

import gc
import time

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

_NEVER = 2**30
_PAUSE_MILLISECONDS = 30
_DUE = 5  # younger collections
_NOTICEABLE_SECONDS = 0.015
_REST = 10  # times as long as the last one took


class Collector(QObject):
    """Takes them over. What survives a slow one is frozen, and so left out until the user is elsewhere."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
        self._has_collected = False
        self._pause = QTimer(self, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._collect_if_due)

    def start(self) -> None:
        self._pause.start()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._thaw_if_away)

    def _collect_if_due(self) -> None:
        if gc.get_count()[2] >= _DUE:
            start = time.perf_counter()
            gc.collect()
            taken, self._has_collected = time.perf_counter() - start, True
            if taken > _NOTICEABLE_SECONDS:
                gc.freeze()
            else:
                self._pause.setInterval(max(_PAUSE_MILLISECONDS, round(1000 * _REST * taken)))

    def _thaw_if_away(self, state: Qt.ApplicationState) -> None:
        if state != Qt.ApplicationState.ApplicationActive and self._has_collected:
            self._has_collected = False
            gc.unfreeze()
            gc.collect()
            gc.freeze()
