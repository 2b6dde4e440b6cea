"""An unexpected error is logged and shown, the work is kept safe, and the program carries on."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from gui.folders import log_folder
from gui.theme import GAP
from gui.widgets.buttons import button, primary_button
from gui.widgets.labels import IconLabel, Label, code_view
from gui.widgets.layouts import STRETCH, column, row

_LOG_BYTES = 1_000_000
_QUIET_MILLISECONDS = 2_000


def log_path() -> Path:
    return log_folder() / "errors.log"


class ErrorDialog(QDialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected error")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.details = code_view("Details of the error", details)
        self.copy_button = button("Copy details", lambda: QApplication.clipboard().setText(details), "copy")
        carry_on = primary_button("Carry on", self.close)
        self.setLayout(
            column(
                row(IconLabel("error", "danger", 24), (Label("Something went wrong", "headline"), 1)),
                Label(
                    "The last step may not have finished. Your work is still open, and you can save it.",
                    wrap=True,
                ),
                self.details,
                Label(f"These details are also in {log_path()}", "muted", wrap=True, selectable=True),
                row(self.copy_button, STRETCH, carry_on),
                margin=2 * GAP,
            )
        )
        carry_on.setDefault(True)
        carry_on.setFocus()
        self.resize(640, 400)


class ErrorReporter(QObject):
    _caught = Signal(str)

    def __init__(self, window: QWidget, keep_work: Callable[[], object]) -> None:
        super().__init__(window)
        self._window, self._keep_work = window, keep_work
        self._seen: set[str] = set()
        self._caught.connect(self._report, Qt.ConnectionType.QueuedConnection)  # out of any paint event

    def install(self) -> None:
        sys.excepthook = self._catch
        threading.excepthook = lambda raised: self._catch(
            raised.exc_type, raised.exc_value, raised.exc_traceback
        )

    def _catch(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        import traceback

        if issubclass(kind, KeyboardInterrupt):
            self._keep_work()
            QApplication.exit(130)
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        if details not in self._seen:  # an error in painting would come back with every frame
            self._seen.add(details)
            self._caught.emit(details)

    def _report(self, details: str) -> None:
        from gui.help import versions

        report = f"{versions()}\n\n{details}"
        print(details, file=sys.stderr)
        with suppress(OSError):
            _log(report)
        if not any(dialog.isVisible() for dialog in self._window.findChildren(ErrorDialog)):
            dialog = ErrorDialog(QApplication.activeModalWidget() or self._window, report)
            dialog.finished.connect(self._forget_soon)
            dialog.show()
        self._keep_work()

    def _forget_soon(self) -> None:
        """The same error is news again if it comes from a later step, not from the dialog's closing."""
        QTimer.singleShot(_QUIET_MILLISECONDS, self, lambda: self._seen.clear())


def _log(report: str) -> None:
    import logging.handlers

    handler = logging.handlers.RotatingFileHandler(log_path(), "a", _LOG_BYTES, 1, "utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.emit(logging.makeLogRecord({"msg": report}))
    handler.close()
