"""Form, Questions and File, under a bar that says which model answers."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from engine.evaluate.headline import headline
from engine.evaluate.model import Model
from gui.prediction.case_page import CasePage
from gui.prediction.file_page import FilePage
from gui.theme import GAP
from gui.widgets.buttons import Segmented
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.widgets.notice_bar import NoticeBar
from gui.workspace import Workspace

FORM, QUESTIONS, FILE = range(3)


class PredictionPages(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.switch = Segmented(["Form", "Questions", "File"], "How to predict")
        self._name, self._score = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.notices = NoticeBar()
        self.notices.setContentsMargins(2 * GAP, 0, 2 * GAP, GAP)
        self.case_page, self.file_page = CasePage(workspace), FilePage(workspace)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.case_page)
        self._stack.addWidget(self.file_page)
        bar = row(self.switch, STRETCH, self._name, self._score, margin=(2 * GAP, GAP, 2 * GAP, GAP))
        self.setLayout(column(panel(column(bar, self.notices, gap=0), "bar"), (self._stack, 1), gap=0))
        self.switch.chosen.connect(self._turn_to)
        self.case_page.form_wanted.connect(lambda: self.switch.choose(FORM))

    def show_model(self, model: Model) -> None:
        self._name.setText(model.name)
        self._score.setText(headline(model))
        if self._workspace.is_outdated(model):
            text = (
                "The table has changed since this model was trained. It still answers from the earlier one."
            )
            self.notices.say(text, "warning", "Train again", self._workspace.train_requested.emit)
        else:
            self.notices.clear()

    def predict_file(self, path: Path | None) -> None:
        self.switch.choose(FILE)
        self.file_page.open(path)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            QTimer.singleShot(0, self, self._offer_focus)  # after the window's stack has moved the focus

    def _offer_focus(self) -> None:
        """Someone who is going through the tabs with the arrow keys stays on them."""
        if self.case_page.isVisible() and not isinstance(self.window().focusWidget(), QTabBar):
            self.case_page.take_focus()

    def _turn_to(self, page: int) -> None:
        if page != FILE:
            self.case_page.set_asking(page == QUESTIONS)
        self._stack.setCurrentWidget(self.file_page if page == FILE else self.case_page)
        if not any(segment.hasFocus() for segment in self.switch.buttons):
            self._offer_focus()
