"""The cases that the user has kept, each with the present model's answer."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from engine.predict.batch import Batch, predict_kept
from engine.predict.case import Texts
from engine.words import counted
from gui.prediction.result_grid import ResultGrid, save_batch
from gui.theme import GAP
from gui.widgets.buttons import Fold, button
from gui.widgets.items import REMOVE_KEYS
from gui.widgets.layouts import STRETCH, column, divider, row
from gui.widgets.pages import LazyPage
from gui.workspace import Workspace

_JOB = "kept cases"
_MOST_LINES = 4


class KeptCases(LazyPage):
    chosen = Signal(object)  # a case's texts

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._batch: Batch | None = None
        self.grid = ResultGrid("Kept cases")
        self.recall = button("Put on the form", self._recall, role="link")
        self.remove = button("Remove", self._remove, role="link")
        self.save = button("Save…", self._save, role="link", tip="Save these cases and their answers")
        self.fold = Fold("", QWidget(), opened=True)  # a heading only, so that the buttons share its line
        heading = row(self.fold, STRETCH, self.recall, self.remove, self.save, margin=(GAP, 0, GAP, 0))
        self.setLayout(column(divider(), heading, self.grid, gap=GAP // 2))

        self.fold.toggled.connect(self.grid.setVisible)
        self.follow(workspace.cases_changed, workspace.model_changed)
        workspace.cases_changed.connect(self._appear)
        self.grid.activated.connect(self._recall)
        self.grid.selectionModel().selectionChanged.connect(self._enable_buttons)
        delete = QShortcut(self.grid)
        delete.setKeys(REMOVE_KEYS)
        delete.activated.connect(self._remove)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        if not workspace.kept_cases:
            self.hide()

    def keep(self, texts: Texts) -> None:
        case = {name: text for name, text in texts.items() if text}
        if case in self._workspace.kept_cases:
            self._workspace.status_message.emit("That case is already kept")
        else:
            self._workspace.keep_cases([*self._workspace.kept_cases, case])

    def refresh(self) -> None:
        model, cases = self._workspace.model, self._workspace.kept_cases
        self.fold.set_title(counted(len(cases), "kept case"))
        self._workspace.jobs.drop(_JOB)
        self._show(None)
        if model is not None and cases:
            self._workspace.jobs.run(
                _JOB, "", lambda progress: predict_kept(model, cases, progress), self._show
            )

    def _appear(self) -> None:
        self.setVisible(bool(self._workspace.kept_cases))

    def _show(self, batch: Batch | None) -> None:
        self._batch = batch
        if batch is None:
            self.grid.clear_cells()
        else:
            self.grid.show_batch(batch)
            lines = min(batch.row_count, _MOST_LINES) + 2  # and the header and scroll bar
            self.grid.setFixedHeight(lines * self.grid.rowHeight(0))
            self.grid.scrollToBottom()
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        self.recall.setEnabled(len(self.grid.selected_rows()) == 1)
        self.remove.setEnabled(bool(self.grid.selected_rows()))
        self.save.setEnabled(self._batch is not None)

    def _recall(self) -> None:
        if selected := self.grid.selected_rows():
            self.chosen.emit(self._workspace.kept_cases[selected[0]])

    def _remove(self) -> None:
        if selected := set(self.grid.selected_rows()):
            cases = enumerate(self._workspace.kept_cases)
            self._workspace.keep_cases([case for place, case in cases if place not in selected])

    def _save(self) -> None:
        if self._batch is not None:
            save_batch(self, self._workspace, self._batch, "kept cases")
