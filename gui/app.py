"""The application: show the window first, and load everything else behind it."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from gui import qt_libraries, theme
from gui.actions import build_menus
from gui.collector import Collector
from gui.error_report import ErrorReporter
from gui.preload import FirstRun, Preloader
from gui.window import MainWindow
from gui.workspace import Workspace
from resources import APP_ICON

# The UI thread waits this long for the interpreter lock each time Qt calls Python during a job. The wait
# starts again whenever the job drops the lock and takes it back, as NumPy and Qt do: so it is very short.
# On Windows CPython rounds it down to whole milliseconds (PyCOND_TIMEDWAIT in Python/condvar.h), and a
# wait of none is a busy loop.
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.00005


def create_application() -> QApplication:
    said: list[str] = []

    def explain_failure(kind: QtMsgType, context: object, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:
            qt_libraries.stop_for_want_of_a_window(said[0])

    QApplication.setApplicationName("Treewright")
    QApplication.setDesktopFileName("treewright")
    qInstallMessageHandler(explain_failure)
    application = QApplication(["treewright"])
    qInstallMessageHandler(None)
    application.setWindowIcon(QIcon(str(APP_ICON)))
    theme.install(application)
    Collector(application)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return application


def run(file: str | None) -> int:
    application = create_application()
    window = open_window(application, file)
    status = application.exec()
    if not window.workspace.jobs.close():
        os._exit(status)  # Python would wait for a compiler that cannot be stopped, or be torn down under it
    return status


def open_window(application: QApplication, file: str | None) -> MainWindow:
    window = MainWindow(Workspace(), build_menus)
    ErrorReporter(window, lambda: window.documents.autosave_now()).install()
    if sys.platform == "darwin":
        application.installEventFilter(_FinderFiles(window))
    window.started.connect(lambda: _begin(window, file))
    window.show()
    return window


def _begin(window: MainWindow, file: str | None) -> None:
    if file:
        window.documents.open(Path(file).absolute())
    window.documents.offer_recovery()
    Preloader(window)
    FirstRun(window)


class _FinderFiles(QObject):
    """macOS hands over a double-clicked file as an event, not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._window.documents.open(Path(event.file()))
            return True
        return False
