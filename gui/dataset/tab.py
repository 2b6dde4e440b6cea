"""The Dataset tab: the start page, the open table or the import panel, and the ways of opening a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from data.examples import load_example
from engine.cached import cached_property
from engine.io.options import AUTOMATIC, ReadOptions, Source
from engine.work import Progress
from gui import recent
from gui.dataset.start_page import StartPage
from gui.jobs import Result
from gui.theme import GAP
from gui.widgets.import_notices import has_content
from gui.widgets.layouts import column
from gui.widgets.notice_bar import NoticeBar
from gui.workspace import OPENING, Workspace
from gui.writer import source_refusal

if TYPE_CHECKING:  # the start page must show before numpy is imported
    from engine.table.reading import Reading
    from engine.table.table import Table
    from gui.dataset.table_page import TablePage
    from gui.widgets.import_panel import ImportPanel


class DatasetTab(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._reading: Reading | None = None
        self.problems = NoticeBar()
        self.problems.setContentsMargins(GAP, GAP, GAP, GAP)
        self.start_page = StartPage()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setLayout(column(self.problems, (self._pages, 1), gap=0))

        self.start_page.open_requested.connect(workspace.open_requested)
        self.start_page.paste_requested.connect(self.paste)
        self.start_page.new_table_requested.connect(self.new_table)
        self.start_page.example_requested.connect(self.open_example)
        workspace.writer.guards.append(self._guard_sources)
        workspace.opened.connect(self._forget_source)
        workspace.opened.connect(self._show_document)
        self._show_document()

    @cached_property
    def table_page(self) -> TablePage:
        from gui.dataset.table_page import TablePage

        page = TablePage(self._workspace)
        page.import_options_requested.connect(self.show_import_options)
        page.notices.column_options_requested.connect(self._show_column_options)
        page.notices.encoding_chosen.connect(self._change_encoding)
        self._pages.addWidget(page)
        return page

    @cached_property
    def import_panel(self) -> ImportPanel:
        from gui.widgets.import_panel import ImportPanel

        panel = ImportPanel(self._workspace)
        panel.accepted.connect(self._take_reading)
        panel.dismissed.connect(self._show_document)
        self._pages.addWidget(panel)
        return panel

    def open_table(self, path: Path) -> None:
        self._read(Source.of(path))

    def paste(self) -> None:
        """Open what is on the clipboard: a copied table, or a copied file."""
        copied = QApplication.clipboard().mimeData()
        if copied and copied.hasUrls() and copied.urls()[0].isLocalFile():
            self._workspace.open_requested.emit(Path(copied.urls()[0].toLocalFile()))
        elif copied and (copied.text().strip() or copied.html()):
            self._read(Source.pasted(copied.text(), copied.html()))
        else:
            self._complain("There is no table on the clipboard. Copy some cells, with their header, first.")

    def open_example(self, key: str) -> None:
        self._open(
            "Opening the example",
            lambda progress: load_example(key),
            lambda loaded: self._replace(
                partial(self._workspace.open, loaded.table, loaded.settings, loaded.validation)
            ),
            self._complain,
        )

    def new_table(self) -> None:
        def make(progress: Progress) -> Table:
            from engine.table.edits import new_table

            return new_table()

        def show(table: Table) -> None:
            self._workspace.open(table)
            self.table_page.start_typing()

        self._open("", make, lambda table: self._replace(partial(show, table)))

    def save_table(self) -> None:
        if self._workspace.table:
            self.table_page.save_table()

    def find(self) -> None:  # type: ignore[override]
        if self._workspace.table:
            self._workspace.tab_requested.emit("dataset")
            self.table_page.start_filtering()

    def show_cell(self, row: int, name: str) -> None:
        """`row` counts from 0."""
        if self._workspace.table:
            self.table_page.pages.setCurrentWidget(self.table_page.rows)
            self.table_page.rows.show_cell(row, name)

    def show_import_options(self) -> None:
        if self._reading:
            self._show(self.import_panel)
            self.import_panel.show_reading(self._reading)
        else:
            self._workspace.status_message.emit(
                "Import options apply to a table that was read from a file or pasted"
            )

    def _open(
        self,
        label: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        self._workspace.jobs.run(
            OPENING, label, work, lambda result: self.when_ready(partial(done, result)), failed
        )

    def when_ready(self, show: Callable[[], object]) -> None:
        """Just after launch, the page for a table has yet to be imported and built."""
        if "table_page" in vars(self):
            show()
        else:
            self._workspace.jobs.import_then(OPENING, "gui.dataset.table_page", lambda: self.table_page, show)

    def _show_column_options(self, name: str) -> None:
        self.show_import_options()
        self.import_panel.choose_column(name)

    def _change_encoding(self, encoding: str) -> None:
        if self._reading:
            self._read(self._reading.source, replace(self._reading.options, encoding=encoding))

    def _read(self, source: Source, options: ReadOptions = AUTOMATIC) -> None:
        def read(progress: Progress) -> Reading:
            from engine.table.reading import read_source

            return read_source(source, options, progress)

        def fail(message: str) -> None:
            remedy = partial(self._offer_options, source, options)
            self._complain(message, remedy if has_content(source) else None)

        self.problems.clear()
        self._open(f"Opening {source.name}", read, self._take_reading, fail)

    def _take_reading(self, reading: Reading) -> None:
        def show() -> None:
            self._workspace.open(reading.table)
            self._reading = reading
            self.table_page.set_source(reading.source)
            if reading.source.path:
                recent.remember(reading.source.path)

        if reading is self._reading:  # no option was changed, so the edits stand
            self._show_document()
        else:
            self._replace(show)

    def _replace(self, show: Callable[[], None]) -> None:
        self._workspace.tab_requested.emit("dataset")
        self._workspace.confirm_replace(show)

    def _complain(self, message: str, remedy: Callable[[], None] | None = None) -> None:
        self._workspace.tab_requested.emit("dataset")
        self.problems.say(message, "error", "Import options…" if remedy else "", remedy)

    def _offer_options(self, source: Source, options: ReadOptions) -> None:
        self._show(self.import_panel)
        self.import_panel.show_source(source, options)

    def _guard_sources(self, path: Path) -> str:
        """Why nothing may be saved here, if it is where the table or its second file came from."""
        validation = self._workspace.chosen_validation
        sources = (
            (self._workspace.table, self._reading.source.path if self._reading else None),
            (validation.test_table if validation else None, None),
        )
        return next(
            filter(None, (source_refusal(path, table.name, known) for table, known in sources if table)), ""
        )

    def _forget_source(self) -> None:
        self._reading = None

    def _show_document(self) -> None:
        self._show(self.table_page if self._workspace.table else self.start_page)

    def _show(self, page: QWidget) -> None:
        self.problems.clear()
        self._pages.setCurrentWidget(page)
