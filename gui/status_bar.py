"""The status bar: a passing word on the left, and the running job with Cancel on the right."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from gui.theme import GAP
from gui.widgets.buttons import button
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import panel, row
from gui.workspace import Workspace

_STEPS = 1000
_POLL_MILLISECONDS = 100  # a job that ends sooner is never shown, so quick work does not flicker
_MESSAGE_MILLISECONDS = 8_000


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._jobs = workspace.jobs
        self.setSizeGripEnabled(False)
        self.message = ElidedLabel(role="muted")
        self.message.setContentsMargins(GAP, 0, GAP, 0)
        self.job_label = ElidedLabel()
        self.job_label.setMaximumWidth(420)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(160)
        self.cancel_button = button("Cancel", self._jobs.cancel_all, tip="Stop this work (Esc)", role="link")
        self._busy = panel(row(self.job_label, self.progress, self.cancel_button, margin=(0, 0, GAP, 0)))
        self.addWidget(self.message, 1)
        self.addPermanentWidget(self._busy)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._busy.hide()
        self._poll = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poll.timeout.connect(self._show_progress)
        self._fade = QTimer(self, interval=_MESSAGE_MILLISECONDS, singleShot=True)
        self._fade.timeout.connect(self.message.clear)
        self._jobs.changed.connect(self._follow_jobs)
        workspace.said.connect(self._say)

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._fade.start()

    def _follow_jobs(self) -> None:
        if not any(job.label for job in self._jobs.running):
            self._poll.stop()
            self._busy.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        if shown := [job for job in self._jobs.running if job.label]:
            job = shown[-1]
            self.job_label.setText(job.label + (f" (and {len(shown) - 1} more)" if len(shown) > 1 else ""))
            self.progress.setMaximum(_STEPS if job.progress else 0)  # 0 shows movement without a measure
            self.progress.setValue(round(job.progress * _STEPS))
            self._busy.show()
