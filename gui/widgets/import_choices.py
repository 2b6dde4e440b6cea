"""The import panel's forms: each choice that reading made, for the file and for one column."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from engine import topics
from engine.errors import UserError
from engine.io.cells import quoted
from engine.io.charset import ENCODINGS
from engine.io.options import ALIGNED, AUTOMATIC, SPACES, ReadOptions
from engine.messages import Message
from engine.table.parsing import encode_texts
from engine.table.schema import Field, Kind
from engine.words import clipped, exact_number, listed
from gui.theme import GAP
from gui.widgets.import_notices import texts_in
from gui.widgets.labels import ElidedLabel, Label, plain_caption, plain_tip
from gui.widgets.layouts import clear, column, divider, row

KIND_NAMES = {
    Kind.CATEGORICAL: "Categories",
    Kind.ORDERED: "Ordered categories",
    Kind.NUMERIC: "Numbers",
    Kind.DATE: "Dates",
}
_SEPARATORS = {
    ",": "Comma",
    ";": "Semicolon",
    "\t": "Tab",
    "|": "Bar",
    ":": "Colon",
    SPACES: "Spaces",
    ALIGNED: "Aligned columns",
    "，": "Wide comma",
    "~": "Tilde",
    "^": "Caret",
}
# The option that each sets, its caption, its tooltip, and its values.
_CHOICES: tuple[tuple[str, str, str, Mapping[Any, str]], ...] = (
    ("sheet", "Sheet", "The largest table of a workbook or a zip is read unless you choose another.", {}),
    ("encoding", "Encoding", "Change this if accents or other scripts look wrong.", ENCODINGS),
    ("separator", "Separator", "What stands between the cells of a row.", _SEPARATORS),
    (
        "quote",
        "Quotes",
        "What encloses a cell that holds a separator.",
        {'"': '"Double"', "'": "'Single'", "": "None"},
    ),
    (
        "header",
        "First row",
        "Whether the table starts with its names.",
        {True: "Column names", False: "Data"},
    ),
    (
        "header_rows",
        "Header",
        "Several rows are joined into one name for each column.",
        {1: "1 row", 2: "2 rows", 3: "3 rows"},
    ),
    (
        "decimal",
        "Numbers",
        "The decimal mark, where a number reads two ways.",
        {".": "1,234.5", ",": "1.234,5"},
    ),
    ("day_first", "Dates", "What 01/02/2024 means.", {True: "Day first", False: "Month first"}),
)
_MOST_SKIPPED = 10_000
_KINDS: dict[str, str] = {
    **{kind.value: name for kind, name in KIND_NAMES.items()},
    "h:mm": "Times (hours:minutes)",
    "m:ss": "Times (minutes:seconds)",
}
_VALUE_WIDTH = 96


class ImportChoiceBox(QComboBox):
    """One import option. The first entry is automatic, and names the value that reading found."""

    def __init__(self, name: str, tip: str, labels: Mapping[Any, str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(plain_tip(tip))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(labels)

    def offer(self, labels: Mapping[Any, str]) -> None:
        self._labels, self._values = labels, [None, *labels]
        self.clear()
        self.addItems(["Automatic", *labels.values()])

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def show_choice(self, chosen: object, found: object) -> None:
        self.setCurrentIndex(self._values.index(chosen) if chosen in self._values else 0)
        is_found = chosen is None and found in self._labels
        self.setItemText(0, f"{self._labels[found]} (found)" if is_found else "Automatic")


class ImportChoices(QWidget):
    """The options that apply to the whole file."""

    changed = Signal()  # by the user

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setSpacing(GAP)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.boxes = {
            option: ImportChoiceBox(caption, tip, labels) for option, caption, tip, labels in _CHOICES
        }
        self.skip_rows = QSpinBox()
        self.skip_rows.setRange(-1, _MOST_SKIPPED)
        self.skip_rows.setKeyboardTracking(False)
        self.skip_rows.setAccessibleName("Rows to skip")
        self.skip_rows.setToolTip(plain_tip("Title and blank rows above the table."))
        self.keep_all_rows = QCheckBox("Keep totals, notes and repeated headers")
        self.skip_long_rows = QCheckBox("Leave out rows with too many cells")
        for option, caption, _, _ in _CHOICES:
            if option == "header":
                self._form.addRow(Label("Rows to skip"), self.skip_rows)
            self._form.addRow(Label(caption), self.boxes[option])
            self.boxes[option].activated.connect(self.changed)
        for switch in (self.keep_all_rows, self.skip_long_rows):
            switch.setAccessibleName(switch.text())
            switch.clicked.connect(self.changed)
            self._form.addRow(switch)
        self.skip_rows.valueChanged.connect(self.changed)

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        return replace(
            options,
            **{option: box.value for option, box in self.boxes.items()},
            skip_rows=None if self.skip_rows.value() < 0 else self.skip_rows.value(),
            keep_all_rows=self.keep_all_rows.isChecked(),
            skip_long_rows=self.skip_long_rows.isChecked(),
        )

    def show_choices(
        self, options: ReadOptions, found: ReadOptions, sheets: Sequence[str], is_file: bool, is_read: bool
    ) -> None:
        """Show the user's `options`, and what reading `found` for the rest.

        Once the source `is_read`, only the choices that apply to its format are shown.
        """
        with QSignalBlocker(self):
            self.boxes["sheet"].offer({sheet: sheet for sheet in sheets})
            for option, box in self.boxes.items():
                box.show_choice(getattr(options, option), getattr(found, option))
            is_laid_out = not is_read or found.skip_rows is not None or found.separator is not None
            is_text = found.encoding is not None or not (sheets or is_read)
            is_delimited = found.separator is not None or (is_text and not is_read)
            for widget, is_shown in (
                (self.boxes["sheet"], bool(sheets)),
                (self.boxes["encoding"], is_file and is_text),
                (self.boxes["header_rows"], is_laid_out and found.header is not False),
                *(
                    (widget, is_delimited)
                    for widget in (self.boxes["separator"], self.boxes["quote"], self.skip_long_rows)
                ),
                *(
                    (widget, is_laid_out)
                    for widget in (self.skip_rows, self.boxes["header"], self.keep_all_rows)
                ),
            ):
                self._form.setRowVisible(widget, is_shown)
            is_found = options.skip_rows is None and found.skip_rows is not None
            self.skip_rows.setSpecialValueText(f"{found.skip_rows} (found)" if is_found else "Automatic")
            self.skip_rows.setValue(-1 if options.skip_rows is None else options.skip_rows)
            self.keep_all_rows.setChecked(options.keep_all_rows)
            self.skip_long_rows.setChecked(options.skip_long_rows)


class ColumnChoices(QWidget):
    """One column's kind, its codes for no answer, and the values of words among its numbers."""

    changed = Signal(object)  # the ReadOptions, as the user now wants them

    def __init__(self) -> None:
        super().__init__()
        self._field, self._options = Field("", Kind.NUMERIC), AUTOMATIC
        self.name, self._question = ElidedLabel("", "heading"), Label(role="muted", wrap=True)
        self.kind = ImportChoiceBox(
            "Kind of the chosen column", "Text that is not of this kind becomes blank.", _KINDS
        )
        self.kind.activated.connect(lambda: self._change("kinds", self.kind.value))
        self.blank_codes = QCheckBox()
        self.blank_codes.setAccessibleName("Read the codes for no answer as blank")
        self.blank_codes.clicked.connect(lambda is_on: self._change("na_is_blank", None if is_on else False))
        self.values: dict[str, QLineEdit] = {}  # by the word that each gives a value
        self._words, self._problem = column(), Label(role="danger", wrap=True)
        hint = Label("Choose another column in the preview.", "muted", wrap=True)
        kind = row(Label("Read as"), (self.kind, 1))
        self.setLayout(
            column(
                divider(), self.name, self._question, kind, self.blank_codes, self._words, self._problem, hint
            )
        )

    def show_column(self, field: Field, notices: Sequence[Message], options: ReadOptions) -> None:
        """`notices` are those of the whole table, which was read with `options`."""
        self._field, self._options = field, options
        own = [notice for notice in notices if notice.column == field.name]
        self.name.setText(field.name)
        self._question.setText(field.description)
        self._question.setVisible(field.description not in field.name)
        self.kind.show_choice(options.kinds.get(field.name), field.clock or field.kind)
        codes = [
            quoted(code)
            for notice in own
            if notice.code == topics.NO_ANSWER
            for code in texts_in(notice, "codes")
        ]
        self.blank_codes.setText(plain_caption(f"Read {clipped(listed(codes, 'and', most=3), 30)} as blank"))
        self.blank_codes.setChecked(options.na_is_blank.get(field.name, True))
        self.blank_codes.setVisible(bool(codes))
        self._problem.hide()
        given = options.meanings.get(field.name, {}) if field.meanings else {}
        blanked = [
            word for notice in own if notice.code == topics.STRAY for word in texts_in(notice, "words")
        ]
        for box in self.values.values():
            box.blockSignals(True)  # losing the focus finishes its editing
        clear(self._words)
        self.values = {
            word: QLineEdit(exact_number(given[word]) if word in given else "") for word in (*given, *blanked)
        }
        for word, box in self.values.items():
            box.setPlaceholderText("blank")
            box.setFixedWidth(_VALUE_WIDTH)
            box.setAccessibleName(f"The number that {word} stands for")
            box.editingFinished.connect(partial(self._give_value, word))
            self._words.addLayout(row((ElidedLabel(f"{quoted(word)} stands for"), 1), box))
        self.show()

    def _give_value(self, word: str) -> None:
        field, text = self._field, self.values[word].text().strip()
        before = self._options.meanings.get(field.name, {})
        given = {other: value for other, value in before.items() if other != word}
        try:
            value = float(encode_texts(replace(field, meanings={}), [text])[0])
        except UserError as error:
            self._problem.setText(str(error))
            self._problem.show()
            return
        self._problem.hide()
        given |= {word: value} if value == value else {}
        if given != before:
            self._change("meanings", given or None)

    def _change(self, option: str, choice: Any) -> None:
        """None leaves this column to the reader."""
        name = self._field.name
        choices: Any = {
            other: value for other, value in getattr(self._options, option).items() if other != name
        }
        self._options = replace(
            self._options, **{option: choices | ({} if choice is None else {name: choice})}
        )
        self.changed.emit(self._options)
