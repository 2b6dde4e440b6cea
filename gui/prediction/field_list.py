"""A column of field editors that builds only as many as the user asks to see."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.table.schema import Field
from gui.prediction.editor import FieldEditor
from gui.theme import GAP
from gui.widgets.buttons import button
from gui.widgets.layouts import clear, column

FIELDS_AT_A_TIME = 24


class FieldList(QWidget):
    edited = Signal(str, str)  # a column's name and its text

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self._placeholder = placeholder
        self._fields: Sequence[Field] = ()
        self._texts: Mapping[str, str] = {}
        self.editors: dict[str, FieldEditor] = {}
        self._rows = column()
        self.more = button("", self._add_editors, role="link")
        self.setLayout(column(self._rows, self.more, gap=GAP))
        self.more.hide()

    def show_fields(self, fields: Sequence[Field], texts: Mapping[str, str]) -> None:
        """`texts` is the owner's, who keeps it up to date; editors built later read it then."""
        self._fields, self._texts, self.editors = fields, texts, {}
        clear(self._rows)
        self._add_editors()

    def show_texts(self) -> None:
        for name, editor in self.editors.items():
            editor.set_text(self._texts.get(name, ""))

    def mark_wanted(self, names: Collection[str]) -> None:
        for name, editor in self.editors.items():
            editor.set_wanted(name in names)

    def _add_editors(self) -> None:
        # Tab follows the order in which widgets were made, unless it is told otherwise.
        before: QWidget = self.more
        for field in self._fields[len(self.editors) : len(self.editors) + FIELDS_AT_A_TIME]:
            editor = self.editors[field.name] = FieldEditor(field, self._placeholder)
            editor.set_text(self._texts.get(field.name, ""))
            editor.edited.connect(self.edited)
            self._rows.addWidget(editor)
            QWidget.setTabOrder(before, editor)
            before = editor
        QWidget.setTabOrder(before, self.more)
        left = len(self._fields) - len(self.editors)
        self.more.setText(f"Show more ({left:,} left)")
        self.more.setVisible(left > 0)
