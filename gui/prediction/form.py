"""The form: a field for each column of the model, those that it uses first."""

import random

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from engine.evaluate.model import Model
from engine.predict.case import Texts, needed_inputs, row_texts
from engine.table.computed import input_fields, searched_texts
from engine.table.schema import Field
from engine.table.table import Table
from engine.words import clipped, counted
from gui.prediction.fields import FIELDS_AT_A_TIME, FieldEditor, FieldList
from gui.theme import GAP
from gui.widgets.buttons import Fold, button, primary_button, tool_button
from gui.widgets.labels import wrapping
from gui.widgets.layouts import STRETCH, Scrolling, column, divider, panel, row

_SEARCH_PAUSE = 150  # ms after the last key, since each search builds new editors


class CaseForm(QWidget):
    changed = Signal()
    keep_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._texts: dict[str, str] = {}  # outlives the model, so that retraining loses nothing
        self._used: list[Field] = []
        self._unused: list[Field] = []
        self._wanted: list[str] = []
        self._table: Table | None = None
        self.is_started = False  # a form that nobody has touched is not a case of blanks

        self.row_number = QSpinBox(minimum=1)
        self.row_number.setKeyboardTracking(False)
        self.row_number.setAccessibleName("Row of the table")
        self.row_number.setGroupSeparatorShown(True)
        self.row_number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.fill = button("Fill from row", self._fill_from_row, tip="Copy this row of the table to the form")
        self.any_row = tool_button("refresh", "Fill from a random row", self._fill_from_any_row)
        self.origin = wrapping("muted")
        filler = row(self.fill, (self.row_number, 1), self.any_row)
        self._filler = panel(column(filler, self.origin, divider()))
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        self._pause = QTimer(self, singleShot=True, interval=_SEARCH_PAUSE)
        self.used, self.unused = FieldList(), FieldList()
        self.fold = Fold("", self.unused)
        self.keep = primary_button("Keep this case", self.keep_requested.emit, tip="Add it to a list to save")
        self.clear = button("Clear", self.reset)

        fields = panel(column(self.used, self.fold, STRETCH, margin=(2 * GAP, 0, 2 * GAP, GAP)))
        top = column(self._filler, self.search, margin=(2 * GAP, 2 * GAP, 2 * GAP, GAP))
        foot = row(self.clear, STRETCH, self.keep, margin=(2 * GAP, GAP, 2 * GAP, GAP))
        self.setLayout(column(top, (Scrolling(fields), 1), divider(), foot, gap=0))

        self.row_number.valueChanged.connect(self._fill_from_row)
        self.search.textChanged.connect(lambda: self._pause.start())
        self._pause.timeout.connect(self._list_fields)
        self.fold.toggled.connect(self._list_unused)
        self.used.edited.connect(self._take_edit)
        self.unused.edited.connect(self._take_edit)

    @property
    def texts(self) -> dict[str, str]:
        """What is filled in, of the columns that the model has."""
        names = (field.name for field in (*self._used, *self._unused))
        return {name: text for name in names if (text := self._texts.get(name))}

    def editor(self, name: str) -> FieldEditor:
        return (self.used.editors | self.unused.editors)[name]

    def show_model(self, model: Model) -> None:
        features = input_fields(model.schema.features)
        self._used = list(needed_inputs(model.predictor))
        needed = {field.name for field in self._used}
        self._unused = [field for field in features if field.name not in needed]
        self.used.searched = self.unused.searched = searched_texts(model.schema.features)
        self.search.setVisible(len(features) > FIELDS_AT_A_TIME)
        self.search.clear()
        self._list_fields()
        self._show_state()

    def show_table(self, table: Table | None) -> None:
        self._table = table
        self._filler.setVisible(bool(table and table.row_count))
        with QSignalBlocker(self.row_number):
            self.row_number.setMaximum(max(table.row_count, 1) if table else 1)
        self.origin.hide()

    def reset(self) -> None:
        self.set_texts({}, is_started=False)

    def set_texts(self, texts: Texts, is_started: bool = True) -> None:
        self.is_started = is_started
        self._texts.clear()
        self._texts.update(texts)
        self.used.show_texts()
        self.unused.show_texts()
        self._show_state()
        self.changed.emit()

    def take_focus(self) -> None:
        """To the field that the answer needs next, or else the first."""
        editors = self.used.editors
        if name := next((name for name in (*self._wanted, *editors) if name in editors), None):
            editors[name].setFocus()

    def mark_wanted(self, names: list[str]) -> None:
        self._wanted = names
        self.used.mark_wanted(names)

    def _take_edit(self, name: str, text: str) -> None:
        self._texts[name], self.is_started = text, True
        self._show_state()
        self.changed.emit()

    def _show_state(self) -> None:
        self.origin.hide()
        self.keep.setEnabled(bool(self.texts))

    def _found(self, fields: list[Field]) -> list[Field]:
        sought = self.search.text().strip().casefold()
        return [field for field in fields if sought in field.name.casefold()]

    def _list_fields(self) -> None:
        self._pause.stop()
        self.used.show_fields(self._found(self._used), self._texts)
        self.used.mark_wanted(self._wanted)
        self.fold.set_title(counted(len(self._found(self._unused)), "unused column"))
        self.fold.setVisible(bool(self._unused))
        self._list_unused()

    def _list_unused(self) -> None:
        self.unused.show_fields(self._found(self._unused) if self.fold.is_open else [], self._texts)

    def _fill_from_any_row(self) -> None:
        self.row_number.setValue(random.randint(1, self.row_number.maximum()))
        self._fill_from_row()

    def _fill_from_row(self) -> None:
        table, number = self._table, self.row_number.value()
        if table is None or number > table.row_count:
            return
        texts = row_texts(table, number - 1)
        self.set_texts(texts)
        if table.target is not None:
            truth = table.column(table.target)
            shown = truth.field.show(truth.values[number - 1]) or "blank"
            self.origin.say(f"In row {number:,}, {clipped(table.target, 60)} is {clipped(shown, 60)}")
