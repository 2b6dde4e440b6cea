"""The interview: one question at a time."""

from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractButton, QWidget

from engine.table.computed import input_fields, searched_texts
from engine.table.computed_options import is_tick
from engine.table.schema import Field, Schema
from engine.words import counted
from gui.prediction.fields import FieldEditor, local_notation
from gui.theme import GAP
from gui.widgets.buttons import TextButton, button, primary_button
from gui.widgets.labels import ElidedLabel, Label, wrapping
from gui.widgets.layouts import STRETCH, Scrolling, clear, column, divider, panel, row

_MOST_BUTTONS = 12  # more levels than this are searched instead
_MOST_RECALLED = 30


class QuestionPanel(QWidget):
    changed = Signal()
    form_requested = Signal()
    keep_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.replies: dict[str, str] = {}  # in the order given; empty for "I don't know"
        self._fields: dict[str, Field] = {}
        self._searched: dict[str, dict[str, str]] = {}
        self.editor: FieldEditor | None = None
        self.choices: dict[str, QAbstractButton] = {}  # by caption
        self._step = Label(role="muted")
        self.title = wrapping("title")
        self._body, self._recall = column(), column(gap=GAP // 2)
        self._asked = panel(self._body)
        self.back = button("Back", self._go_back, "arrow-left")
        self.again = button("Start again", self.restart)
        page = column(
            column(self._step, self.title, gap=0),
            self._asked,
            self._recall,
            STRETCH,
            gap=2 * GAP,
            margin=2 * GAP,
        )
        foot = row(self.back, STRETCH, self.again, margin=(2 * GAP, GAP, 2 * GAP, GAP))
        self.setLayout(column((Scrolling(panel(page)), 1), divider(), foot, gap=0))

    def show_schema(self, schema: Schema) -> None:
        """The question on show is the earlier model's, so it takes no reply until the next is asked."""
        self._fields = {field.name: field for field in input_fields(schema.features)}
        self._searched = searched_texts(schema.features)
        self.replies = {name: text for name, text in self.replies.items() if name in self._fields}
        self._asked.setEnabled(False)
        self._recall_replies()

    def take_focus(self) -> None:
        (self.editor or next(iter(self.choices.values()), self)).setFocus()

    def restart(self) -> None:
        self.replies = {}
        self._announce()

    def ask(self, field: Field) -> None:
        step, title = f"Question {len(self.replies) + 1}", f"{(field.description or field.name).rstrip('?')}?"
        unknown = button("I don't know", lambda: self._reply(field, ""), role="link")
        if is_tick(field):
            self._show(
                step, title, [self._choice(field, "Yes", field.levels[0]), self._choice(field, "No", "")]
            )
            return
        searched = self._searched.get(field.name, {})
        if field.has_levels and not searched and len(field.levels) <= _MOST_BUTTONS:
            replies = zip(field.words, field.levels, strict=True)
            self._show(step, title, [*(self._choice(field, *reply) for reply in replies), unknown])
            return
        editor = FieldEditor(field, titled=False, searched=searched)
        onward = primary_button("Next", lambda: self._reply(field, editor.text))
        onward.setEnabled(bool(searched))
        editor.edited.connect(
            lambda: onward.setEnabled(bool(searched or editor.text.strip()) and not editor.is_unreadable)
        )
        editor.line.returnPressed.connect(onward.click)
        self._show(step, title, [editor, onward, unknown])

    def finish(self) -> None:
        step = f"After {counted(len(self.replies), 'question')}"
        keep = primary_button("Keep this case", self.keep_requested.emit)
        keep.setEnabled(any(self.replies.values()))
        self._show(step, "That is all it needs", [keep, button("Open on the form", self.form_requested.emit)])

    def decline(self) -> None:
        reason = wrapping(
            "muted", "This model weighs every column at once, so it has no questions to ask in turn."
        )
        self._show("", "No questions", [reason, primary_button("Use the form", self.form_requested.emit)])

    def _choice(self, field: Field, caption: str, text: str) -> TextButton:
        choice = TextButton(caption)
        choice.clicked.connect(lambda: self._reply(field, text))
        return choice

    def _show(self, step: str, title: str, parts: list[QWidget]) -> None:
        has_focus = self.hasFocus() or self._asked.isAncestorOf(self.window().focusWidget())
        clear(self._body)
        self._step.setText(step)
        self.title.setText(title)
        self.editor = next((part for part in parts if isinstance(part, FieldEditor)), None)
        self.choices = {
            part.accessibleName() or part.text(): part for part in parts if isinstance(part, QAbstractButton)
        }
        for part in parts:
            self._body.addWidget(part)
        for first, second in pairwise([self.back, *parts, self.back, self.again]):
            QWidget.setTabOrder(first, second)
        self._asked.setEnabled(True)
        self._recall_replies()
        if has_focus:
            parts[0].setFocus()

    def _recall_replies(self) -> None:
        self.back.setEnabled(bool(self.replies))
        self.again.setEnabled(bool(self.replies))
        clear(self._recall)
        if self.replies:
            self._recall.addWidget(divider())
            self._recall.addSpacing(GAP)
        for name, text in list(self.replies.items())[-_MOST_RECALLED:]:
            field = self._fields[name]
            said = local_notation().typed(field, text) or ("none" if name in self._searched else "not known")
            if is_tick(field):
                said = "yes" if text else "no"
            self._recall.addLayout(row(ElidedLabel(name, "muted"), STRETCH, ElidedLabel(said)))

    def _reply(self, field: Field, text: str) -> None:
        self.replies[field.name] = text
        self._announce()

    def _go_back(self) -> None:
        self.replies.popitem()
        self._announce()

    def _announce(self) -> None:
        self.setFocus()  # held here until the next question takes it
        self._asked.setEnabled(False)
        self.back.setEnabled(bool(self.replies))
        self.changed.emit()
