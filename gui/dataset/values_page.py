"""The Values page: rename, merge, order and blank the chosen column's values, beside its codebook."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QStackedLayout, QWidget

from engine.arrays import Ints
from engine.diagram.chart import shorten
from engine.errors import UserError
from engine.io.cells import quoted
from engine.table.codebook import (
    Codebook,
    blank_outside,
    codebook_text,
    outside_of,
    parse_codebook,
    with_codebook,
)
from engine.table.recoding import blank_levels, categories_of, merge_levels, move_levels
from engine.table.schema import Kind
from engine.table.summary import level_counts, value_counts
from engine.table.table import Column
from engine.words import counted, listed
from engine.work import Progress
from gui import theme
from gui.dataset.column_menu import change_kind
from gui.dataset.editor import TableEditor
from gui.theme import GAP
from gui.widgets.buttons import button, tool_button
from gui.widgets.grid import Grid
from gui.widgets.labels import ElidedLabel, Label, plain_tip
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.widgets.pages import EmptyState, LazyPage

MOST_NUMBERS_AS_VALUES = 100  # distinct ones; a column with more is a measurement, not a set of codes
MOST_ENTRIES_SHOWN = 2_000


class ValuesPage(LazyPage):
    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._source: Column | None = None  # as it is in the table
        self._column: Column | None = None  # the same, as categories
        self._counts: Ints = np.empty(0, np.int64)
        self._to_select: Sequence[str] = ()
        self.grid = Grid("Values of the chosen column")
        self.grid.horizontalHeader().setStretchLastSection(True)
        self.word = QLineEdit(placeholderText="Select values")
        self.word.setAccessibleName("New name for the selected values")
        self.rename = button("Rename", self._rename)
        self.blank = button("Make blank", self._blank, tip="Empty every cell that holds a selected value")
        self.earlier = tool_button(
            "chevron-up", "Move earlier, and make the column ordered", partial(self._move, -1)
        )
        self.later = tool_button(
            "chevron-down", "Move later, and make the column ordered", partial(self._move, 1)
        )
        self.codebook = CodebookPanel(editor)
        moves = row(self.earlier, self.later, gap=0)
        values = column((self.grid, 1), row((self.word, 1), self.rename, self.blank, moves, gap=4), gap=6)
        self._measurement = EmptyState(
            "number", "", action="Make it categories", on_click=self._make_categories
        )
        self._stack = QStackedLayout(self)
        self._stack.addWidget(panel(row((values, 5), (self.codebook, 4), gap=2 * GAP, margin=GAP)))
        self._stack.addWidget(self._measurement)

        self.grid.selectionModel().selectionChanged.connect(self._follow_selection)
        self.grid.activated.connect(self._start_renaming)
        self.word.returnPressed.connect(self._rename)
        self.follow(editor.changed, editor.chosen_changed)

    def refresh(self) -> None:
        source = self._editor.column
        if source is None or source is self._source:
            return

        def work(progress: Progress) -> tuple[Column, Ints] | None:
            if not source.field.has_levels and len(value_counts(source)[0]) > MOST_NUMBERS_AS_VALUES:
                return None
            as_categories = categories_of(source)
            return as_categories, level_counts(as_categories)

        self._source = None
        self._editor.workspace.jobs.run("values", "", work, partial(self._show, source))

    def _show(self, source: Column, found: tuple[Column, Ints] | None) -> None:
        if source is not self._editor.column:
            return
        self._source = source
        self._stack.setCurrentIndex(found is None)
        if found is None:
            what = "dates" if source.field.kind is Kind.DATE else "numbers"
            self._measurement.set_text(
                f"Too many different {what} to list", "Choose a column of categories or codes."
            )
            return
        self._column, counts = found
        self._counts, field = counts, self._column.field
        is_ordered = field.kind is Kind.ORDERED
        heading = (
            f"{shorten(field.name)}: {counted(len(field.levels), 'value')}{', lowest first' * is_ordered}"
        )

        def text(place: int, part: int) -> str:
            level = field.levels[place]
            code = level if field.labels.get(level, level) != level else ""
            note = code if level in field.labels or not field.labels else "outside the codebook"
            return (field.words[place], f"{counts[place]:,}", note)[part]

        self.grid.show_cells((heading, "Rows", "Code" * bool(field.labels)), len(field.levels), text, (1,))
        self._select([field.code_of[level] for level in self._to_select if level in field.code_of])
        self._to_select = ()
        self._follow_selection()
        self.codebook.show_column(self._column, counts)

    def _select(self, codes: list[int]) -> None:
        selection, model, flag = QItemSelection(), self.grid.model(), QItemSelectionModel.SelectionFlag
        for code in codes:
            selection.select(model.index(code, 0), model.index(code, model.columnCount() - 1))
        self.grid.selectionModel().select(selection, flag.ClearAndSelect)
        if codes:
            self.grid.selectionModel().setCurrentIndex(model.index(codes[0], 0), flag.NoUpdate)

    def _selected(self) -> list[str]:
        """The selected levels; none while the list is of a column that has since changed."""
        if self._column is None or self._source is not self._editor.column:
            return []
        return [self._column.field.levels[code] for code in self.grid.selected_rows()]

    def _follow_selection(self) -> None:
        codes = self.grid.selected_rows()
        for control in (self.word, self.rename, self.blank, self.earlier, self.later):
            control.setEnabled(bool(codes))
        self.rename.setText("Merge" if len(codes) > 1 else "Rename")
        commonest = codes[self._counts[codes].argmax()] if codes else None
        self.word.setText(
            self._column.field.words[commonest] if self._column and commonest is not None else ""
        )

    def _start_renaming(self) -> None:
        self.word.setFocus()
        self.word.selectAll()

    def _rename(self) -> None:
        if levels := self._selected():
            word = self.word.text()
            self._to_select = [word.strip()]
            action = f"Merge {len(levels):,} values" if len(levels) > 1 else "Rename a value"
            self._editor.edit_column(
                action, self._editor.chosen, lambda old: merge_levels(categories_of(old), levels, word)
            )

    def _blank(self) -> None:
        if levels := self._selected():
            action = f"Make {counted(len(levels), 'value')} blank"
            self._editor.edit_column(
                action, self._editor.chosen, lambda old: blank_levels(categories_of(old), levels)
            )

    def _move(self, step: int) -> None:
        if levels := self._selected():
            self._to_select = levels[:MOST_NUMBERS_AS_VALUES]
            self._editor.edit_column(
                "Order the values",
                self._editor.chosen,
                lambda old: move_levels(categories_of(old), levels, step),
            )

    def _make_categories(self) -> None:
        change_kind(self._editor, [self._editor.chosen], Kind.CATEGORICAL)


class CodebookPanel(QWidget):
    """Where a column's codebook is typed or pasted, and checked against the column as it is typed."""

    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._column: Column | None = None
        self._counts: Ints | None = None
        self._book: Codebook = {}
        self._applied = ""
        self._drafts: dict[str, str] = {}  # by column: typed, but not applied yet
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setAcceptDrops(False)  # a dropped file is for the window to open
        self.text.setAccessibleName("Codebook")
        self.text.setPlaceholderText("The allowed values, with a word for each code: edible=e, poisonous=p")
        self.verdict = ElidedLabel(role="muted")
        self.apply = button("Apply", lambda: self._apply(False), tip="Show these words in place of the codes")
        self.apply_and_blank = button(
            "Apply, blank the rest",
            lambda: self._apply(True),
            tip="Also empty the cells whose value is not in the codebook",
        )
        heading = Label("Codebook", "heading")
        self.setLayout(
            column(
                heading, (self.text, 1), self.verdict, row(STRETCH, self.apply_and_blank, self.apply), gap=6
            )
        )
        self.text.textChanged.connect(self._check)
        editor.workspace.opened.connect(self._start_afresh)

    def show_column(self, column: Column, counts: Ints) -> None:
        self._column, self._counts = column, counts
        fits = len(column.field.labels or column.field.levels * column.field.declared) <= MOST_ENTRIES_SHOWN
        self._applied = codebook_text(column.field) if fits else ""
        self.text.setPlainText(self._drafts.get(column.name, self._applied))

    def _start_afresh(self) -> None:
        self._column, self._drafts = None, {}

    def _check(self) -> None:
        if self._column is None or self._counts is None:
            return
        text, name = self.text.toPlainText(), self._column.name
        self._drafts.pop(name, None)
        if text != self._applied:
            self._drafts[name] = text
        try:
            self._book = parse_codebook(text, self._column.field)
        except UserError as error:
            self._say(str(error), "danger", can_apply=False, can_blank=False)
            return
        outside = outside_of(self._book, self._column.field, self._counts)
        if outside:
            each = [f"{quoted(level)} ({rows:,})" for level, rows in list(outside.items())[:40]]
            verdict = f"{len(outside):,} outside it: {listed(each, 'and')}{'…' * (len(outside) > len(each))}"
        else:
            verdict = "Every value is in the codebook." if self._book else ""
        self._say(verdict, "warning" if outside else "muted", text != self._applied, bool(outside))

    def _say(self, verdict: str, tone: str, can_apply: bool, can_blank: bool) -> None:
        self.verdict.setText(verdict)
        self.verdict.setToolTip(plain_tip(verdict))
        theme.set_role(self.verdict, tone)
        self.apply.setEnabled(can_apply)
        self.apply_and_blank.setEnabled(can_blank)

    def _apply(self, blank_the_rest: bool) -> None:
        if self._column is None:
            return
        name, book = self._column.name, self._book

        def change(old: Column) -> Column:
            labelled = with_codebook(old, book)
            return blank_outside(labelled) if blank_the_rest else labelled

        self._editor.edit_column("Apply a codebook", name, change, lambda: self._drafts.pop(name, None))
