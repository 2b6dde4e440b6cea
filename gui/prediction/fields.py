"""The fields of a form, each a number or date to type or a list to search, and a column of them."""

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QLocale, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QCompleter, QLineEdit, QListView, QStyledItemDelegate, QWidget

from engine.io.cells import Cells, quoted
from engine.predict.case import InputColumn, UserNotation
from engine.predict.changes import with_option
from engine.predict.notes import span_text
from engine.table.computed_options import is_tick
from engine.table.parsing import why_unreadable
from engine.table.schema import Field, Kind
from gui import theme
from gui.theme import GAP
from gui.widgets.buttons import button
from gui.widgets.labels import Label, plain_caption, plain_tip, wrapping
from gui.widgets.layouts import clear, column, row

FIELDS_AT_A_TIME = 24
_WIDEST_HEADING = 240  # pixels


def local_notation() -> UserNotation:
    locale = QLocale()
    pattern = locale.dateFormat(QLocale.FormatType.ShortFormat)
    return UserNotation(locale.decimalPoint(), pattern.find("d") < pattern.find("M"))


class _CategoryEdit(QLineEdit):
    """Opens its whole list on a click or the Down key, and narrows it as the user types."""

    def __init__(self, words: tuple[str, ...]) -> None:
        super().__init__()
        self._words = words
        arrow = self.addAction(theme.icon("chevron-down", "muted"), QLineEdit.ActionPosition.TrailingPosition)
        arrow.setText("Show the list")
        arrow.triggered.connect(self.open_list)

    def open_list(self) -> None:
        self.setFocus()
        completer = self._listing()
        completer.setCompletionPrefix("")
        completer.complete()

    def is_searching(self) -> bool:
        """Whether the text is so far only a part of some word in the list."""
        typed = self.text().casefold()
        if not (typed and self.isModified()):
            return False
        matches = [word for word in map(str.casefold, self._words) if typed in word]
        return bool(matches) and typed not in matches

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self.selectAll()
            self.open_list()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self._listing().popup()
        if event.key() == Qt.Key.Key_Down and popup and not popup.isVisible():
            self.open_list()
        else:
            super().keyPressEvent(event)

    def _listing(self) -> QCompleter:
        """Made when first needed: most fields of a wide form are never touched."""
        if self.completer() is None:
            completer = QCompleter(self)
            completer.setModel(QStringListModel(list(self._words), completer))
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setMaxVisibleItems(12)
            popup = QListView()
            popup.setUniformItemSizes(True)
            popup.setLayoutMode(QListView.LayoutMode.Batched)
            popup.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
            popup.setAccessibleName(self.accessibleName())
            completer.setPopup(popup)
            popup.setItemDelegate(QStyledItemDelegate(popup))  # the completer's own ignores the theme
            theme.apply_style(popup)
            self.setCompleter(completer)
        return self.completer()


class FieldEditor(QWidget):
    """One column's field. `text` is plain (see engine.predict.case); it is shown in the user's notation."""

    edited = Signal(str, str)  # the column's name and its text

    def __init__(
        self,
        field: Field,
        placeholder: str = "",
        titled: bool = True,
        searched: Mapping[str, str] | None = None,
    ) -> None:
        """`searched` is the column's entry of `searched_texts`. The options of a list get a box to tick."""
        super().__init__()
        self.field, self.text = field, ""
        self._notation = local_notation()
        self.line = _CategoryEdit(field.words) if field.levels and not searched else QLineEdit()
        self.line.setAccessibleName(field.name)
        empty = self.line.addAction(theme.icon("close", "muted"), QLineEdit.ActionPosition.TrailingPosition)
        empty.setText("Leave blank")
        empty.setVisible(False)
        empty.triggered.connect(self.line.clear)
        self.line.textChanged.connect(lambda text: empty.setVisible(bool(text)))
        self.line.setPlaceholderText(placeholder)
        self._wanted = Label("needed", "warning")
        self.remark = wrapping()
        span = self._notation.typed(field, span_text(field))
        self.line.setAccessibleDescription(span and f"Training range {span}")
        name = wrapping(text=field.name if titled else "Training range" * bool(span))
        self.setToolTip(plain_tip(field.description))
        self.span = Label(span, "muted")
        # A long name or range gets a line of its own, so that neither is cut short.
        is_long = self.fontMetrics().horizontalAdvance(name.text() + span) > _WIDEST_HEADING
        heading = row((name, 1), self._wanted, *[self.span] * (not is_long))
        self._separators = {option: mark for option, mark in (searched or {}).items() if mark}
        if is_tick(field):
            self._separators = {field.words[0]: "\n"}
        self.ticks = {option: QCheckBox(plain_caption(option)) for option in self._separators}
        for option, tick in self.ticks.items():
            tick.clicked.connect(lambda _=False, option=option: self._tick(option))
        self.span.setWordWrap(is_long)
        self.setLayout(
            column(heading, *[self.span] * is_long, self.line, *self.ticks.values(), self.remark, gap=2)
        )
        self.span.setHidden(not span)
        self._wanted.hide()
        self.remark.hide()
        self.line.textChanged.connect(self._read)
        self.line.editingFinished.connect(self._finish)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or setTabOrder passes it over
        only_ticks = bool(self.ticks) and all((searched or {}).values())
        self.line.setHidden(only_ticks)
        self.setFocusProxy(next(iter(self.ticks.values())) if only_ticks else self.line)

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.line.textChanged.disconnect(self._read)
            self.line.setText(self._notation.typed(self.field, text))
            self.line.textChanged.connect(self._read)
            self._remark_on_text()

    def set_wanted(self, wanted: bool) -> None:
        self._wanted.setVisible(wanted)

    @property
    def is_unreadable(self) -> bool:
        return not self.field.has_levels and bool(
            InputColumn.of(self.field, Cells.of([self.text])).unreadable[0]
        )

    def _tick(self, option: str) -> None:
        is_ticked = self.ticks[option].isChecked()
        self.line.setText(with_option(self.line.text(), option, self._separators[option], is_ticked))

    def _finish(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self._read()

    def _read(self) -> None:
        is_searching = isinstance(self.line, _CategoryEdit) and self.line.is_searching()
        text = "" if is_searching else self._notation.plain(self.field, self.line.text())
        earlier, self.text = self.text, text
        self._remark_on_text(is_searching)
        if text != earlier:
            self.edited.emit(self.field.name, text)

    def _remark_on_text(self, is_searching: bool = False) -> None:
        """Why the text cannot be read, or how it was read where there could be doubt."""
        typed, is_unreadable = self.line.text().strip(), self.is_unreadable
        as_read = self._notation.typed(self.field, self.text)
        is_doubtful = self.field.kind is Kind.DATE or (self.field.kind is Kind.NUMERIC and "," in typed)
        for option, tick in self.ticks.items():
            tick.setChecked(option.lower() in map(str.strip, typed.lower().split(self._separators[option])))
        remark = ""
        if is_searching:
            remark = f"Choose from the list, or press Enter to use {quoted(typed)}"
        elif is_unreadable:
            remark = why_unreadable(self.field, typed)
        elif is_doubtful and as_read and as_read != typed:
            remark = f"Read as {as_read}"
        self.remark.say(remark)
        theme.set_role(self.remark, "danger" if is_unreadable else "muted")
        theme.set_role(self.line, "invalid" * is_unreadable)


class FieldList(QWidget):
    """A column of field editors that builds only as many as the user asks to see."""

    edited = Signal(str, str)  # a column's name and its text

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self._placeholder = placeholder
        self._fields: Sequence[Field] = ()
        self._texts: Mapping[str, str] = {}
        self.searched: Mapping[str, Mapping[str, str]] = {}  # see `searched_texts`
        self.editors: dict[str, FieldEditor] = {}
        self._rows = column()
        self.more = button("", self._add_editors, role="link")
        self.setLayout(column(self._rows, self.more, gap=GAP))
        self.more.hide()

    def show_fields(self, fields: Sequence[Field], texts: Mapping[str, str]) -> None:
        """The caller keeps `texts` up to date, since editors that are built later take their text from it."""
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
            editor = self.editors[field.name] = FieldEditor(
                field, self._placeholder, searched=self.searched.get(field.name)
            )
            editor.set_text(self._texts.get(field.name, ""))
            editor.edited.connect(self.edited)
            self._rows.addWidget(editor)
            QWidget.setTabOrder(before, editor)
            before = editor
            for tick in editor.ticks.values():
                if tick is not editor.focusProxy():
                    QWidget.setTabOrder(before, tick)
                    before = tick
        QWidget.setTabOrder(before, self.more)
        left = len(self._fields) - len(self.editors)
        self.more.setText(f"Show more ({left:,} left)")
        self.more.setVisible(left > 0)
