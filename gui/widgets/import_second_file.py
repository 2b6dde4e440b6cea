"""Choosing a second file to score on, with the notices and import options that a table has."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from engine import topics
from engine.io.options import AUTOMATIC, ReadOptions, Source
from engine.messages import Message
from engine.work import Progress
from gui.widgets.buttons import button
from gui.widgets.file_dialogs import TABLES_TO_OPEN, ask_open_path
from gui.widgets.import_notices import encoding_chooser, has_content
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import STRETCH, clear, column, panel, row
from gui.widgets.notice_bar import NoticeBar
from gui.workspace import Workspace

if TYPE_CHECKING:
    from engine.table.reading import Reading
    from engine.table.table import Table

SECOND_FILE_JOB = "second file"


def _read(like: Table, source: Source, options: ReadOptions, progress: Progress) -> Reading:
    from engine.predict.second_file import read_like  # the readers are slow to import

    return read_like(like, source, options, progress)


class SecondFileChooser(QWidget):
    """Made for a narrow panel, so its remedies stand under the notices and its options open in a dialog."""

    chosen = Signal(object)  # the file's rows, as a Table with the open table's columns

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._table: Table | None = None
        self._in_use: tuple[Source, ReadOptions] | None = None  # unknown for a file kept in a project
        self._refused: tuple[Source, ReadOptions] | None = None
        self.name = ElidedLabel("", "muted")
        self.choose = button("Choose…", self.ask, tip="Choose the file of rows to score on")
        self.notices = NoticeBar()
        self.import_options = button("Import options…", self._show_options, role="link")
        self._file_row, self._encoding = panel(row((self.name, 1), self.choose)), row()
        remedies = column(self._encoding, row(self.import_options, STRETCH), gap=0)
        self.setLayout(column(self._file_row, self.notices, remedies))
        self._show_notices()
        workspace.opened.connect(self._forget_source)

    def show_file(self, table: Table | None) -> None:
        """`table` is the second file that is scored on, or None while scoring uses no such file."""
        if table is not self._table:
            if table is None or (self._in_use and self._in_use[0].name != table.name):
                self._in_use = None
            self._table, self._refused = table, None
            self._show_notices()

    def ask(self) -> None:
        if self._workspace.table and (path := ask_open_path(self, "Score on a second file", TABLES_TO_OPEN)):
            self._start(Source.of(path), AUTOMATIC)

    def forget_refusal(self) -> None:
        if self._refused:
            self._refused = None
            self._show_notices()

    def _forget_source(self) -> None:
        self._in_use = self._refused = None
        self._show_notices()

    def _start(self, source: Source, options: ReadOptions) -> None:
        def refuse(cause: str) -> None:
            self._refused = source, options
            self._show_notices(Message(cause, "error"))

        if like := self._workspace.table:
            work = partial(_read, like, source, options)
            self._workspace.jobs.run(SECOND_FILE_JOB, f"Reading {source.name}", work, self._take, refuse)

    def _take(self, reading: Reading) -> None:
        self._in_use = reading.source, reading.options
        self.show_file(reading.table)
        self.chosen.emit(reading.table)

    def _show_notices(self, refusal: Message | None = None) -> None:
        table, latest = self._table, self._refused or self._in_use
        notices = [refusal] if refusal else table.notices if table else ()
        self.name.setText(table.name if table else "")
        self._file_row.setVisible(table is not None)
        self.notices.show_notices(notices)
        self.import_options.setVisible(latest is not None and has_content(latest[0]))
        clear(self._encoding)
        for notice in notices:
            if latest and notice.code == topics.ENCODING:
                self._encoding.addWidget(encoding_chooser(notice, partial(self._change_encoding, *latest)))
        self.setVisible(bool(table or refusal))

    def _change_encoding(self, source: Source, options: ReadOptions, encoding: str) -> None:
        self._start(source, replace(options, encoding=encoding))

    def _show_options(self) -> None:
        from gui.widgets.import_panel import ImportPanel  # a job has imported the readers by now

        like, latest = self._workspace.table, self._refused or self._in_use
        if like is None or latest is None:
            return
        dialog = QDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Import options")
        dialog.resize(960, 600)
        options = ImportPanel(self._workspace, partial(_read, like), "Score on this file")
        dialog.setLayout(column(options))
        options.accepted.connect(self._take)
        options.accepted.connect(dialog.accept)
        options.dismissed.connect(dialog.reject)
        dialog.finished.connect(options.hide)  # which stops its reading
        dialog.open()
        options.show_source(*latest)
