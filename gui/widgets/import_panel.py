"""What reading decided about a file, with a live preview and a way to overrule each choice."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine import topics
from engine.errors import UserError
from engine.io.formats import Glimpse, glimpse
from engine.io.options import AUTOMATIC, ReadOptions, Source
from engine.io.rows import LineError
from engine.messages import Message
from engine.table.reading import RawTable, Reading, read_source
from engine.words import counted
from engine.work import Progress
from gui.theme import GAP
from gui.widgets.buttons import button, primary_button
from gui.widgets.grid import Grid, show_rows
from gui.widgets.import_choices import ColumnChoices, ImportChoices
from gui.widgets.import_notices import reading_offer
from gui.widgets.labels import ElidedLabel, Label, code_view
from gui.widgets.layouts import STRETCH, Scrolling, column, panel, row
from gui.widgets.notice_bar import NoticeBar
from gui.workspace import Workspace

_SIDE_WIDTH = 360
_LAYOUT_MS = 50  # for the side's new rows to be laid out
_ABOUT_THE_TARGET = (topics.GIVEAWAY, topics.NO_TARGET, topics.IGNORED)


Imported = Reading | RawTable
Read = Callable[[Source, ReadOptions, Progress], Imported]


class ImportPanel(QWidget):
    """`read` is how the owner reads a source, and `action` is the caption of the button that accepts it.

    A column's kind can be chosen only for a table in its own right. A file to predict and a second file
    take their kinds from the training table.
    """

    accepted = Signal(object)  # what `read` gave, for `source` and `options`
    dismissed = Signal()

    def __init__(self, workspace: Workspace, read: Read = read_source, action: str = "Open") -> None:
        super().__init__()
        self._jobs, self._job = workspace.jobs, f"import preview: {action}"
        self._reader, self._has_kinds = read, read is read_source
        self.source = Source("")
        self.options = AUTOMATIC
        self._reading: Imported | None = None  # only while it matches the choices
        self._column = 0

        self.title, self.status = ElidedLabel("", "heading"), Label(role="muted")
        self.open_button = primary_button(action, self._accept, "check")
        self.cancel_button = button("Cancel", self.dismissed.emit)
        self.choices = ImportChoices()
        self.choices.changed.connect(lambda: self._read(self.choices.applied_to(self.options)))
        self.reset_button = button("Back to automatic", lambda: self.show_source(self.source), role="link")
        self.column_choices = ColumnChoices()
        self.column_choices.changed.connect(lambda options: self._read(self.choices.applied_to(options)))
        self.notices = NoticeBar()
        self.preview = Grid("Preview of the table")
        self.preview.cell_chosen.connect(lambda _, position: self._show_column(position))
        self.preview.header_clicked.connect(self._show_column)
        self.lines = code_view("Lines of the file")
        self._lay_out()

    def _lay_out(self) -> None:
        self._views = QStackedWidget()
        self._views.addWidget(self.preview)
        self._views.addWidget(self.lines)
        choices = column(
            self.choices, row(self.reset_button, STRETCH), self.column_choices, STRETCH, margin=2 * GAP
        )
        self.column_choices.hide()
        self._scrolling = Scrolling(panel(choices))
        side = panel(column(self._scrolling), "side")
        side.setFixedWidth(_SIDE_WIDTH)
        bar = row(
            (self.title, 1), self.status, self.cancel_button, self.open_button, margin=(2 * GAP, GAP) * 2
        )
        shown = column(self.notices, (self._views, 1), margin=GAP)
        self.setLayout(column(panel(bar, "bar"), (row(side, (shown, 1), gap=0), 1), gap=0))

    def show_reading(self, reading: Reading) -> None:
        """Show a source that has been read already."""
        self._jobs.cancel(self._job)
        self.source, self.options = reading.source, reading.options
        self._show_table(reading)

    def show_source(self, source: Source, options: ReadOptions = AUTOMATIC) -> None:
        """Read the source, and show the result or why there is none."""
        if source is not self.source:
            self.source, self._column = source, 0
            self._show_problem("", Glimpse(), options)
        self._read(options)

    def choose_column(self, name: str) -> None:
        """Show the choices for this column of the table."""
        if isinstance(self._reading, Reading) and name in self._reading.table.positions:
            position = self._reading.table.positions[name]
            self.preview.setCurrentIndex(self.preview.model().index(0, position))
            self._show_column(position)
            for box in list(self.column_choices.values.values())[:1]:
                box.setFocus()
            bar = self._scrolling.verticalScrollBar()
            QTimer.singleShot(_LAYOUT_MS, bar, lambda: bar.setValue(bar.maximum()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismissed.emit()
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        if self.isHidden():  # put away, rather than behind another tab
            self._jobs.cancel(self._job)
            self._reading = None
            self.preview.clear_cells()
        super().hideEvent(event)

    def _read(self, options: ReadOptions) -> None:
        source = self.source

        def read(progress: Progress) -> Imported | tuple[str, Glimpse]:
            try:
                return self._reader(source, options, progress)
            except UserError as error:
                line = error.line if isinstance(error, LineError) else 1
                return str(error), glimpse(source, options, line, progress)

        def show(result: Imported | tuple[str, Glimpse]) -> None:
            if isinstance(result, tuple):
                self._show_problem(*result, options)
            else:
                self._show_table(result)

        def stop(message: str = "Reading was cancelled.") -> None:
            self._show_state(None, "")
            self._views.setEnabled(False)
            self.notices.say(message, "warning", "Read again", lambda: self._read(options))

        self.options = options
        self._show_state(None, "Reading…")
        self._views.setEnabled(False)
        self._jobs.run(self._job, f"Reading {source.name}", read, show, stop, stop)

    def _show_state(self, reading: Imported | None, status: str) -> None:
        self._reading = reading
        self.title.setText(f"Import {self.source.name}")
        self.status.setText(status)
        self.open_button.setEnabled(reading is not None)
        self.reset_button.setEnabled(self.options != AUTOMATIC)
        self._views.setEnabled(True)

    def _show_table(self, reading: Imported) -> None:
        if isinstance(reading, Reading):
            rows, notices = reading.table.row_count, reading.table.notices
            show_rows(self.preview, reading.table.columns, range(rows))
        else:
            rows, notices, cells = reading.row_count, reading.notices, reading.columns
            self.preview.show_cells(
                reading.names, rows, lambda at, place: cells[place].text(at), (), lambda at: f"{at + 1:,}"
            )
        columns = self.preview.model().columnCount()
        self._show_state(reading, f"{counted(rows, 'row')} · {counted(columns, 'column')}")
        self.choices.show_choices(
            self.options, reading.decided, reading.sheets, bool(self.source.path), is_read=True
        )
        self.notices.show_notices(
            reading_offer(
                notice,
                lambda encoding: self._read(replace(self.options, encoding=encoding)),
                show_column=self.choose_column if self._has_kinds else None,
            )
            for notice in notices
            if notice.code not in _ABOUT_THE_TARGET
        )
        self._views.setCurrentWidget(self.preview)
        self._show_column(min(self._column, columns - 1))

    def _show_problem(self, message: str, seen: Glimpse, options: ReadOptions) -> None:
        self._show_state(None, "")
        self.choices.show_choices(
            options, ReadOptions(seen.encoding), seen.sheets, bool(self.source.path), is_read=False
        )
        self.notices.show_notices([Message(message, "error")] if message else [])
        self.lines.setPlainText("\n".join(seen.lines))
        self._views.setCurrentWidget(self.lines)
        self.column_choices.hide()

    def _show_column(self, position: int) -> None:
        if self._has_kinds and isinstance(self._reading, Reading):
            self._column, table = position, self._reading.table
            self.column_choices.show_column(table.columns[position].field, table.notices, self.options)

    def _accept(self) -> None:
        self.accepted.emit(self._reading)
