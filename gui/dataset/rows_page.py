"""The Rows page: the sheet, with its filter and sorting."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from engine.arrays import Ints
from engine.errors import UserError
from engine.table.table import Table
from engine.table.views import View, rows_on_show
from engine.words import counted
from gui import theme
from gui.dataset.column_menu import ColumnMenu
from gui.dataset.editor import QUICK_CELLS, TableEditor
from gui.dataset.sheet import TableSheet
from gui.dataset.sheet_commands import SheetCommands
from gui.theme import GAP
from gui.widgets.buttons import menu_button
from gui.widgets.labels import ElidedLabel, plain_tip
from gui.widgets.layouts import column, panel, row

_JOB = "filter-rows"
_TYPING_PAUSE = 200  # milliseconds before a long table is filtered


class RowsPage(QWidget):
    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self.view = View()
        self.sheet = TableSheet(editor)
        self.commands = SheetCommands(self.sheet, editor)
        self.filter = QLineEdit(placeholderText="Filter: a word, or age > 30", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the rows")
        self.filter.setToolTip(
            plain_tip(
                "Type a value, or conditions such as: age >= 30 and sex = male and cabin is blank. "
                "Filtering and sorting change only the view; training uses every row."
            )
        )
        self.filter.addAction(theme.icon("filter", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.filter.setFixedWidth(230)
        self.status = ElidedLabel(role="muted")
        self.row_menu = QMenu(self)
        self.column_menu = ColumnMenu(editor, self.commands.selected_names, self)
        self.column_button = menu_button("Column", self.column_menu)
        menus = menu_button("Row", self.row_menu), self.column_button
        self.tools = panel(row(self.filter, *menus, margin=(0, 4, GAP, 5)))  # shown beside the pages' tabs
        self.status.setContentsMargins(12, 4, GAP, 4)
        self.setLayout(column(self.status, self.sheet, gap=0))

        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._pause.timeout.connect(self._apply_filter)
        self.filter.textEdited.connect(self._filter_edited)
        self.row_menu.aboutToShow.connect(self._fill_row_menu)
        for part, open_menu in (
            (self.sheet, self._open_row_menu),
            (self.sheet.verticalHeader(), self._open_row_menu),
            (self.sheet.header, self._open_column_menu),
        ):
            part.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            part.customContextMenuRequested.connect(open_menu)
        editor.workspace.opened.connect(self._start_afresh)
        editor.changed.connect(self._follow_table)
        editor.sort_requested.connect(self.sort)
        self._follow_table()

    def sort(self, name: str, descending: bool) -> None:
        self.view = replace(self.view, sort_by=name, descending=descending)
        self._find_rows()

    def show_cell(self, row: int, name: str) -> None:
        self._show_everything()
        if name in self._editor.table.positions:
            self.sheet.setFocus()
            self.sheet.go_to(row, self._editor.table.positions[name])

    def _start_afresh(self) -> None:
        self.view = View()
        self.filter.clear()
        self.sheet.start_afresh()

    def _follow_table(self) -> None:
        table, cells = self._editor.table, self.sheet.cells
        stays = table.columns is cells.table.columns or self.commands.made(table)
        if self.view.sort_by and self.view.sort_by not in table.positions:
            self.view, stays = replace(self.view, sort_by=None), False
        if stays and cells.rows is not None and not self._editor.workspace.jobs.is_running(_JOB):
            # A row must not jump away, or vanish, from under the person who is typing in it.
            self._show(
                table, cells.table_rows(0, cells.shown_count + table.row_count - cells.table.row_count)
            )
        else:
            self._find_rows()

    def _filter_edited(self) -> None:
        if self._editor.cell_count > QUICK_CELLS:
            self._pause.start()
        else:
            self._apply_filter()

    def _apply_filter(self) -> None:
        self.view = replace(self.view, query=self.filter.text().strip())
        self._find_rows()

    def _find_rows(self) -> None:
        table, view, jobs = self._editor.table, self.view, self._editor.workspace.jobs
        jobs.cancel(_JOB)
        self.sheet.clearSelection()

        def fail(message: str) -> None:
            self._show(table, self.sheet.cells.table_rows(0, 0))
            self.status.say(message)

        if not (view.query or view.sort_by) or self._editor.cell_count <= QUICK_CELLS:
            try:
                self._show(table, rows_on_show(table, view))
            except UserError as error:
                fail(str(error))
        else:
            self.status.say("Finding the rows…")
            jobs.run(
                _JOB,
                "",
                lambda progress: rows_on_show(table, view, progress),
                lambda rows: self._show(table, rows),
                fail,
            )

    def _show(self, table: Table, rows: Ints | None) -> None:
        self.sheet.show_rows(table, rows, self.view)
        parts = []
        if self.view.query and rows is not None:
            parts.append(f"{len(rows):,} of {counted(table.row_count, 'row')}")
        if self.view.sort_by:
            parts.append(f"sorted by {self.view.sort_by}, in this view only")
        if marked := len(table.validation_rows):
            parts.append(f"{counted(marked, 'validation row')}, left out of training to score and prune by")
        self.status.say(" · ".join(parts))

    def _fill_row_menu(self) -> None:
        menu, commands = self.row_menu, self.commands
        menu.clear()
        selected = len(commands.selected_rows())
        menu.addAction(theme.icon("add"), "Add a row at the end", commands.add_row)
        menu.addAction("Insert a row above", commands.insert_row).setEnabled(
            selected > 0 and self.sheet.cells.rows is None
        )
        delete = f"Delete {counted(selected, 'row')}" if selected else "Delete rows"
        menu.addAction(theme.icon("delete"), delete, commands.delete_rows).setEnabled(selected > 0)
        menu.addSeparator()
        is_marked = (
            selected > 0 and np.isin(commands.selected_rows(), self._editor.table.validation_rows).all()
        )
        menu.addAction(
            "Use for training again" if is_marked else "Mark as validation rows",
            lambda: commands.mark_validation(not is_marked),
        ).setEnabled(selected > 0)
        menu.addSeparator()
        menu.addAction(theme.icon("copy"), "Copy", commands.copy).setEnabled(selected > 0)
        menu.addAction(theme.icon("paste"), "Paste", commands.paste)
        menu.addAction("Empty the cells", commands.clear).setEnabled(selected > 0)
        if self.view.query or self.view.sort_by:
            menu.addSeparator()
            keep = "Keep only the rows on show" if self.view.query else "Keep this order"
            menu.addAction(keep, lambda: commands.keep_shown(keep, self._show_everything))
            menu.addAction("Show every row, unsorted", self._show_everything)

    def _show_everything(self) -> None:
        self.filter.clear()
        self.view = View()
        self._find_rows()

    def _open_row_menu(self, point: QPoint) -> None:
        place = self.sheet.rowAt(point.y())
        if place >= 0 and not self.sheet.selectionModel().rowIntersectsSelection(place):
            self.sheet.selectRow(place)
        self.row_menu.popup(self.sheet.viewport().mapToGlobal(point))

    def _open_column_menu(self, point: QPoint) -> None:
        columns, position = self._editor.table.columns, self.sheet.columnAt(point.x())
        if 0 <= position < len(columns):
            if columns[position].name not in self.commands.selected_names():
                self.sheet.clearSelection()
            self._editor.choose(columns[position].name)
            self.column_menu.popup(self.sheet.header.mapToGlobal(point))
