"""What the panels of an open table share: the chosen column, making an edit, and saving rows."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.errors import UserError
from engine.io.options import Source
from engine.table.edits import with_columns
from engine.table.table import Column, Table
from engine.work import NO_PROGRESS, Progress
from gui.widgets.file_dialogs import TABLES_TO_SAVE, ask_save_path
from gui.workspace import Workspace

QUICK_CELLS = 20_000  # work on fewer cells than this is done at once, on the UI thread
_NO_TABLE = Table("", ())
_JOB = "edit-table"
_column_pass = threading.Lock()


class TableEditor(QObject):
    changed = Signal()  # the table; by then `chosen` is one of its columns
    chosen_changed = Signal()
    refused = Signal(str)  # why an edit was not made
    warned = Signal(str)  # what an edit that was made has cost

    # What one panel asks of another. Each is about the named column.
    sort_requested = Signal(str, bool)  # descending
    rename_requested = Signal(str)
    values_requested = Signal(str)
    formula_requested = Signal(str)  # a computed column to change; or any other, to compute a new one from

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.table = workspace.table or _NO_TABLE
        self.chosen = self.table.target or ""
        self.user_has_chosen = False
        self.source: Source | None = None  # where the table was just read from
        workspace.opened.connect(self._start_afresh)
        workspace.table_changed.connect(self._follow_table)
        self._follow_table()

    @property
    def column(self) -> Column | None:
        return self.table.column(self.chosen) if self.chosen else None

    @property
    def cell_count(self) -> int:
        """A measure of the work in a pass over the table: each column costs something, however short."""
        return (self.table.row_count + 50) * len(self.table.columns)

    def choose(self, name: str, by_user: bool = True) -> None:
        self.user_has_chosen |= by_user
        if name != self.chosen:
            self.chosen = name
            self.chosen_changed.emit()

    def edit(
        self,
        action: str,
        change: Callable[[Table, Progress], Table],
        cells: int | None = None,
        then: Callable[[], object] | None = None,
        refused: Callable[[str], object] | None = None,
    ) -> None:
        """Make a change that can be undone. It touches about `cells` cells; None means the whole table.

        `refused` takes the reason why it cannot be made, which otherwise goes above the table.
        """
        before, jobs, refused = self.table, self.workspace.jobs, refused or self.refused.emit

        def finish(after: Table) -> None:
            if self.table is not before:
                self.refused.emit(f"“{action}” was not done, because the table changed meanwhile.")
                return
            if after is not before:
                self.workspace.change_table(after, action)
            if then:
                then()

        def stopped() -> None:
            self.refused.emit(f"“{action}” was stopped, and nothing has changed.")

        if jobs.is_running(_JOB):
            self.refused.emit(f"“{action}” was not done, because the last change is still being made.")
        elif (self.cell_count if cells is None else cells) > QUICK_CELLS:
            jobs.run(_JOB, action, lambda progress: change(before, progress), finish, refused, stopped)
        else:
            try:
                after = change(before, NO_PROGRESS)
            except UserError as error:
                refused(str(error))
            else:
                finish(after)

    def edit_column(
        self,
        action: str,
        name: str,
        change: Callable[[Column], Column],
        then: Callable[[], object] | None = None,
    ) -> None:
        self.edit(
            action, lambda table, progress: with_columns(table, [change(table.column(name))]), then=then
        )

    def _start_afresh(self) -> None:
        self.table, self.chosen, self.user_has_chosen = _NO_TABLE, "", False

    def _follow_table(self) -> None:
        before, self.table = self.table, self.workspace.table or _NO_TABLE
        if self.chosen not in self.table.positions:
            # The column that now stands in its place is the same one renamed, or its neighbour.
            names = list(self.table.positions) or [""]
            self.chosen = names[min(before.positions.get(self.chosen, 0), len(names) - 1)]
        self.changed.emit()


def in_turn(table: Table) -> AbstractContextManager[object]:
    """A block for a job that goes through every column.

    On short columns, two such jobs hand the interpreter lock to and fro, and each takes three times as long.
    """
    return _column_pass if table.row_count <= QUICK_CELLS else nullcontext()


def save_rows(
    parent: QWidget, editor: TableEditor, ending: str, write: Callable[[Path, Progress], None]
) -> None:
    """Ask for a file and `write` it. The name offered ends in `ending`."""
    name = f"{Path(editor.table.name).stem} {ending}".strip()
    if (path := ask_save_path(parent, "Save table", name, TABLES_TO_SAVE, "tables")) is None:
        return
    editor.workspace.tab_requested.emit("dataset")
    editor.workspace.writer.write(path, lambda progress: write(path, progress), failed=editor.refused.emit)
