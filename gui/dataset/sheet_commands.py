"""The edits that are made in the sheet: typing, pasting, copying, and adding or deleting rows."""

import io
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from engine.arrays import Ints
from engine.errors import UserError
from engine.io.writing import write_csv
from engine.table import edits
from engine.table.entry import block_of, fill_cells, put_block
from engine.table.output import cells_of
from engine.table.reading import read_pasted
from engine.table.table import Column, Table
from engine.words import counted
from engine.work import NO_PROGRESS, Progress
from gui.dataset.editor import QUICK_CELLS, TableEditor
from gui.dataset.sheet import TableSheet
from gui.widgets.import_choices import KIND_NAMES
from gui.widgets.items import selected_blocks

MOST_COPIED_CELLS = 2_000_000
Change = Callable[[Table, Progress], Table]


class SheetCommands(QObject):
    def __init__(self, sheet: TableSheet, editor: TableEditor) -> None:
        super().__init__(sheet)
        self._sheet, self._cells, self._editor = sheet, sheet.cells, editor
        self._typed_into: Table | None = None
        sheet.cells.typed.connect(self._type)
        sheet.column_named.connect(self._name_column)
        sheet.copy_requested.connect(self.copy)
        sheet.paste_requested.connect(self.paste)
        sheet.clear_requested.connect(self.clear)

    def made(self, table: Table) -> bool:
        """Whether typing or pasting in the sheet just made this table. Asking clears the record."""
        made, self._typed_into = self._typed_into, None
        return table is made

    def selected_rows(self) -> Ints:
        """The table's rows that have a selected cell, in the order shown."""
        selected = np.zeros(self._cells.shown_count, bool)
        for rows, _ in selected_blocks(self._sheet):
            selected[rows] = True
        return np.flatnonzero(selected) if self._cells.rows is None else self._cells.rows[selected]

    def selected_names(self) -> list[str]:
        names = list(self._cells.table.positions)
        selected = {name for _, columns in selected_blocks(self._sheet) for name in names[columns]}
        return [name for name in names if name in selected]

    def copy(self) -> None:
        """Copy the selected cells, with the column names if everything is selected."""
        table, rows, names = self._cells.table, self.selected_rows(), self.selected_names()
        size, workspace = len(rows) * len(names), self._editor.workspace
        header = names if len(rows) > 1 and size == self._cells.shown_count * len(table.columns) else []

        def text(progress: Progress) -> str:
            columns = [Column(column.field, column.values[rows]) for column in map(table.column, names)]
            written = io.StringIO()
            write_csv(written, header, [*map(cells_of, columns)], progress, "\t")
            return written.getvalue().removesuffix("\r\n").removeprefix('""' if size == 1 else "")

        if size > MOST_COPIED_CELLS:
            self._editor.refused.emit(
                f"Up to {MOST_COPIED_CELLS:,} cells can be copied. Save the table instead."
            )
        elif size > QUICK_CELLS:
            workspace.jobs.run("copy-cells", "Copying", text, QApplication.clipboard().setText)
        elif size:
            QApplication.clipboard().setText(text(NO_PROGRESS))

    def paste(self) -> None:
        copied = QApplication.clipboard().mimeData()
        text, html = (copied.text(), copied.html()) if copied else ("", "")
        if not text.strip():
            self._editor.refused.emit("There are no cells on the clipboard.")
            return
        blocks, current = selected_blocks(self._sheet), self._sheet.currentIndex()
        place = blocks[0][0].start if blocks else max(current.row(), 0)
        position = blocks[0][1].start if blocks else max(current.column(), 0)
        line_count = text.strip("\r\n").count("\n") + 1
        if (
            line_count == 1
            and "\t" not in text
            and len(self.selected_rows()) * len(self.selected_names()) > 1
        ):
            self._fill("Paste", block_of(text)[0][0])
            return
        rows = self._cells.table_rows(place, place + text.count("\n") + text.count("\r") + 1)

        def change(table: Table, progress: Progress) -> Table:
            if line_count > 1 and edits.is_untouched(table):
                try:
                    return read_pasted(text, html, progress=progress).table
                except UserError:
                    pass  # not a whole table, but still cells
            block = block_of(text)
            return put_block(table, rows[: len(block)], position, block, progress)

        self._write("Paste", change, self._editor.cell_count + len(text))

    def clear(self) -> None:
        if len(self.selected_rows()):
            self._fill("Empty cells", "")

    def add_row(self) -> None:
        self._sheet.setFocus()
        self._write(
            "Add a row",
            lambda table, progress: edits.insert_rows(table, table.row_count, 1, progress),
            then=lambda: self._sheet.go_to(self._cells.shown_count - 1, 0),
        )

    def insert_row(self) -> None:
        before = int(self.selected_rows()[0])
        self._edit("Insert a row", lambda table, progress: edits.insert_rows(table, before, 1, progress))

    def delete_rows(self) -> None:
        rows = self.selected_rows()
        self._edit(
            f"Delete {counted(len(rows), 'row')}",
            lambda table, progress: edits.delete_rows(table, rows, progress),
        )

    def mark_validation(self, marked: bool) -> None:
        rows = self.selected_rows()
        action = f"{'Mark' if marked else 'Unmark'} {counted(len(rows), 'validation row')}"
        self._edit(action, lambda table, progress: edits.mark_validation_rows(table, rows, marked), len(rows))

    def keep_shown(self, action: str, then: Callable[[], object]) -> None:
        rows = self._cells.table_rows(0, self._cells.shown_count)
        self._edit(action, lambda table, progress: edits.keep_rows(table, rows, progress), then=then)

    def _type(self, place: int, position: int, text: str) -> None:
        rows, block = self._cells.table_rows(place, place + 1), [[text]]
        before = self._cells.table.columns[position]

        def tell() -> None:
            self._sheet.widen_for(position)
            after = self._editor.table.columns[position]
            if after.field.kind is not before.field.kind and not before.is_blank.all():
                kind = KIND_NAMES[after.field.kind].lower()
                self._editor.workspace.status_message.emit(f"“{after.name}” now holds {kind}")

        cells = len(before.values) + len(before.field.levels) if place < self._cells.shown_count else None
        self._write(
            "Edit a cell",
            lambda table, progress: put_block(table, rows, position, block, progress),
            cells,
            tell,
        )

    def _fill(self, action: str, text: str) -> None:
        names, shown = list(self._cells.table.positions), self._cells.shown_count
        parts = [
            (self._cells.table_rows(rows.start, min(rows.stop, shown)), names[columns])
            for rows, columns in selected_blocks(self._sheet)
        ]

        def change(table: Table, progress: Progress) -> Table:
            for rows, chosen in parts:
                table = fill_cells(table, rows, chosen, text, progress)
            return table

        self._write(action, change)

    def _name_column(self, position: int, name: str) -> None:
        names = list(self._cells.table.positions)
        if position < len(names):
            self._write(
                "Rename a column",
                lambda table, progress: edits.rename_column(table, names[position], name),
                0,
            )
        else:
            self._write("Add a column", lambda table, progress: edits.insert_column(table, position, name), 0)

    def _write(
        self, action: str, change: Change, cells: int | None = None, then: Callable[[], object] | None = None
    ) -> None:
        """An edit that leaves every row where it is."""

        def noted(table: Table, progress: Progress) -> Table:
            changed = change(table, progress)
            self._typed_into = changed if table.row_count else None
            return changed

        self._edit(action, noted, cells, then)

    def _edit(
        self, action: str, change: Change, cells: int | None = None, then: Callable[[], object] | None = None
    ) -> None:
        if self._cells.table is self._editor.table:
            self._editor.edit(action, change, cells, then)
        else:
            self._editor.refused.emit(f"“{action}” was not done, because the rows are still being found.")
