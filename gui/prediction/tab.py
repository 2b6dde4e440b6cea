"""The Prediction tab. It is an invitation to train until there is a model, and only then builds its pages."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedLayout

from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import OPENING, Workspace

if TYPE_CHECKING:
    from gui.prediction.pages import PredictionPages
    from gui.viewer.view import TreeView


class PredictionTab(LazyPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.pages: PredictionPages | None = None
        self._untrained = EmptyState(
            "predict",
            "No model yet",
            "Train a model on this table, and then ask it about one case or a whole file.",
            "Train",
            workspace.train_requested.emit,
        )
        self._unopened = EmptyState(
            "predict",
            "Nothing to predict with yet",
            "Open a table and train a model, or open a model that was saved earlier.",
            "Open…",
            lambda: workspace.open_requested.emit(None),
        )
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._untrained)
        self._stack.addWidget(self._unopened)
        self.follow(workspace.model_changed, workspace.table_changed)

    @property
    def view(self) -> TreeView | None:
        return self.pages.case_page.view if self.pages else None

    def predict_file(self, path: Path | None = None) -> None:
        """None asks for a file."""
        self.refresh()
        if self.pages and self._workspace.model:
            self.pages.predict_file(path)

    def refresh(self) -> None:
        if self._workspace.model is None:
            self._stack.setCurrentWidget(self._unopened if self._workspace.table is None else self._untrained)
            return
        pages = self.build_pages()
        pages.show_model(self._workspace.model)
        self._stack.setCurrentWidget(pages)

    def when_ready(self, show: Callable[[], object]) -> None:
        """Just after launch, the pages for a model have yet to be imported and built."""
        self._workspace.jobs.import_then(OPENING, "gui.prediction.pages", self.build_pages, show)

    def build_pages(self) -> PredictionPages:
        if self.pages is None:
            from gui.prediction.pages import PredictionPages

            self.pages = PredictionPages(self._workspace)
            self._stack.addWidget(self.pages)
        return self.pages
