"""The answer for one case: its reason, notes and probabilities, and what would change it."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from engine.arrays import Floats
from engine.diagram.palette import class_colour, contrast, mix
from engine.evaluate.model import Model
from engine.predict.answer import Answer, Influence, answer_text, influences
from engine.predict.case import Case
from engine.predict.changes import Change, Changes
from engine.predict.what_if import MOST_SUGGESTIONS
from engine.table.computed_options import is_tick
from engine.table.schema import Field, Schema
from engine.words import counted, listed, percent, short_number
from gui import theme
from gui.prediction.fields import local_notation
from gui.theme import GAP
from gui.widgets.buttons import TextButton, button
from gui.widgets.grid import Grid
from gui.widgets.items import LEFT, RIGHT
from gui.widgets.labels import ElidedLabel, Label, plain_tip, wrapping
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.workspace import Workspace

_MOST_NOTES = 6  # the last three may be about the answer itself, and always stay
_LARGE_TEXT_CONTRAST = 3
_MOST_BARS = 4
_MOST_IN_TIP = 30
_THICKNESS = 10
_INFLUENCE_JOB = "weigh a case's values"
_INFLUENCE_HEADERS = ("column", "value", "adds", "without it")


def answer_colour(schema: Schema, predicted: float) -> str:
    """Empty for a number, which has no class."""
    return "" if schema.is_regression else class_colour(int(predicted))


class ProbabilityBars(QWidget):
    """A bar for each likely class, or a predicted number's place in the training range."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Probabilities")
        self.shares: list[tuple[str, float, str]] = []  # each bar's name, length and colour
        self._gauge: tuple[float, float, float] | None = None  # the lowest, the value and the highest
        self._show_end: Callable[[float], str] = short_number
        self._is_faded = False
        theme.changed.connect(self.update)

    def show_outputs(self, schema: Schema, outputs: Floats | None, predicted: float | None = None) -> None:
        """The `predicted` class always has a bar. None means no answer yet, and fades the bars."""
        self.shares, self._gauge, self._is_faded, told = [], None, predicted is None, ""
        if outputs is not None and not schema.is_regression:
            order = np.argsort(-outputs, kind="stable").tolist()
            order.sort(key=lambda code: code != predicted)
            told = "\n".join(
                f"{schema.classes[code]}: {percent(outputs[code])}" for code in order[:_MOST_IN_TIP]
            )
            self.shares = _class_bars(schema, outputs, order)
        elif outputs is not None and schema.target.span:
            self._gauge = (schema.target.span[0], float(outputs[0]), schema.target.span[1])
            self._show_end = schema.target.show_rounded
        self.setToolTip(plain_tip(told))
        self.setAccessibleDescription(told)
        self.setFixedHeight(self._line_height() * max(len(self.shares), 2))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(0.55 if self._is_faded else 1)
            if self._gauge:
                self._paint_gauge(painter, *self._gauge)
            elif self.shares:
                self._paint_shares(painter)

    def _line_height(self) -> int:
        return self.fontMetrics().height() + 6

    def _paint_shares(self, painter: QPainter) -> None:
        metrics, height, colours = self.fontMetrics(), self._line_height(), theme.colours()
        widest = max(metrics.horizontalAdvance(name[:200]) for name, _, _ in self.shares)
        names, figures = min(widest + 2, self.width() * 11 // 20), metrics.horizontalAdvance("<00.0%")
        for place, (name, share, colour) in enumerate(self.shares):
            line = QRectF(0, place * height, self.width(), height)
            painter.setPen(QColor(colours.text if share > 0 else colours.muted))
            one_line = name[:200].replace("\n", " ")
            painter.drawText(line, LEFT, metrics.elidedText(one_line, Qt.TextElideMode.ElideRight, names))
            painter.drawText(line, RIGHT, percent(share))
            _paint_bar(painter, line.adjusted(names + GAP, 0, -figures, 0), share, colour or colours.muted)

    def _paint_gauge(self, painter: QPainter, low: float, value: float, high: float) -> None:
        colours, height = theme.colours(), self._line_height()
        share = min(max((value - low) / (high - low), 0), 1) if high > low else 0.5
        track = QRectF(0, 0, self.width(), height)
        _paint_bar(painter, track, 0, "")
        painter.setBrush(QColor(colours.accent))
        painter.drawEllipse(QPointF(GAP + share * (self.width() - 2 * GAP), height / 2), GAP, GAP)
        painter.setPen(QColor(colours.muted))
        captions = track.translated(0, height)
        painter.drawText(captions, LEFT, self._show_end(low))
        painter.drawText(captions, Qt.AlignmentFlag.AlignCenter, "training range")
        painter.drawText(captions, RIGHT, self._show_end(high))


def _class_bars(schema: Schema, outputs: Floats, order: list[int]) -> list[tuple[str, float, str]]:
    """Few classes keep their places as the user types. Of many, the first in `order` get a bar each."""
    is_few = len(order) <= _MOST_BARS
    codes = sorted(order) if is_few else [order[0], *(code for code in order[1:] if outputs[code] > 0)]
    own = len(codes) if len(codes) <= _MOST_BARS else _MOST_BARS - 1
    bars = [(schema.classes[code], float(outputs[code]), class_colour(code)) for code in codes[:own]]
    if rest := codes[own:]:
        bars.append((counted(len(rest), "other"), float(outputs[rest].sum()), ""))
    return bars


def _paint_bar(painter: QPainter, room: QRectF, share: float, colour: str) -> None:
    bar = QRectF(room.left(), room.center().y() - _THICKNESS / 2, room.width(), _THICKNESS)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.colours().raised))
    painter.drawRoundedRect(bar, 3, 3)
    if share > 0:
        bar.setWidth(max(2, share * room.width()))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(bar, 3, 3)


class SuggestionList(QWidget):
    """The smallest changes that would alter the answer, each applied with a click."""

    chosen = Signal(object)  # {column name: plain text}

    def __init__(self) -> None:
        super().__init__()
        self._changes: Sequence[dict[str, str]] = ()
        self.buttons = [TextButton(margin=GAP // 2) for _ in range(MOST_SUGGESTIONS)]
        self.remark = wrapping("muted")
        self.setLayout(
            column(Label("What would change this", "heading"), *self.buttons, self.remark, gap=GAP // 2)
        )
        for place, choice in enumerate(self.buttons):
            choice.setToolTip("Make this change on the form")
            choice.clicked.connect(partial(self._choose, place))
        self.hide()

    def show_found(self, model: Model, found: Changes) -> None:
        schema, outcome = model.schema, model.decision.outcome
        self._changes = [{field.name: text for field, text in change.texts} for change in found.nearest]
        for choice, change in zip(self.buttons, found.nearest, strict=False):
            predicted = float(model.decision.predict(change.outputs))
            answer = answer_text(schema, predicted) if outcome is None else percent(change.outputs[outcome])
            choice.set_text(_wording(change), answer, answer_colour(schema, predicted))
        for place, choice in enumerate(self.buttons):
            choice.setVisible(place < len(found.nearest))
        self.remark.say(found.remark)
        self.setEnabled(True)
        self.show()

    def suspend(self) -> None:
        """The case has changed. These stay in place, dimmed, so that nothing jumps as the user types."""
        self.setEnabled(False)

    def _choose(self, place: int) -> None:
        self.chosen.emit(self._changes[place])


def _wording(change: Change) -> str:
    def value(field: Field, text: str) -> str:
        if is_tick(field):
            return "ticked" if text else "not ticked"
        return local_notation().typed(field, text) or "blank"

    clauses = [f"{field.name} were {value(field, text)}" for field, text in change.texts]
    return f"If {listed(clauses, 'and')}"


class AnswerPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._colour: str | None = None  # None while there is no answer
        self.caption = ElidedLabel(role="muted")
        self.verdict, self.support = wrapping(), wrapping("muted")
        self.reason, self.notes = wrapping(), wrapping("warning")
        self.bars, self.suggestions = ProbabilityBars(), SuggestionList()
        self.bars_caption = wrapping("heading")
        self.anyway = button("Answer with every field blank", role="link")
        answer = column(self.caption, self.verdict, self.support, gap=0)
        words = (answer, self.reason, self.notes, row(self.anyway, STRETCH), STRETCH)
        self.setLayout(column(*words, gap=GAP // 2, margin=(2 * GAP, GAP, 2 * GAP, GAP)))
        odds = column(self.bars_caption, self.bars, gap=GAP // 2)
        # These go beside the tree, which is short of height and seldom of width.
        self.figures = panel(column(odds, self.suggestions, STRETCH, gap=2 * GAP, margin=12))
        theme.changed.connect(self._ink_verdict)

    def show_answer(self, model: Model, answer: Answer) -> None:
        """Where one class is the outcome that matters, its probability leads and the answer follows."""
        schema, outcome = model.schema, model.decision.outcome
        caption, verdict, support = f"Predicted {schema.target.name}", answer.text, answer.support
        if outcome is not None:
            caption = f"Probability that {schema.target.name} is {schema.classes[outcome]}"
            verdict = percent(answer.outputs[outcome])
            support = " · ".join(filter(None, (support, f"predicted: {answer.text}")))
        self.caption.setText(caption + " (provisional)" * answer.is_provisional)
        self._colour = answer_colour(schema, answer.predicted if outcome is None else outcome)
        notes = [note.text for note in answer.notes]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES - 4 : -3] = [f"…and {len(notes) - _MOST_NOTES + 1:,} more notes on values."]
        self._write(verdict, support, answer.reason, "\n".join(notes))
        self.bars.show_outputs(schema, answer.outputs, answer.predicted)
        self.bars_caption.setText("Where it lies" if schema.is_regression else "Probabilities")
        self.bars_caption.show()

    def show_no_answer(
        self, schema: Schema, advice: str, outputs: Floats | None = None, of: str = ""
    ) -> None:
        """`outputs` are the odds so far, and `of` says which cases they come from."""
        self.caption.setText(f"Predicted {schema.target.name}")
        self._colour = None
        self._write("No answer yet", advice, "", "")
        self.bars.show_outputs(schema, outputs)
        self.bars_caption.setText(f"{'The mean of' if schema.is_regression else 'Among'} {of}")
        self.bars_caption.setVisible(outputs is not None)
        self.suggestions.hide()

    def _write(self, *texts: str) -> None:
        for label, text in zip((self.verdict, self.support, self.reason, self.notes), texts, strict=True):
            label.say(text)
        self.anyway.hide()
        self._ink_verdict()

    def _ink_verdict(self) -> None:
        colours = theme.colours()
        ink = colours.muted if self._colour is None else self._colour or colours.text
        while contrast(ink, colours.surface) < _LARGE_TEXT_CONTRAST:
            ink = mix(ink, colours.text, 0.05)
        style = f"color: {ink}; font-size: {2.6 * self.font().pointSizeF():.1f}pt; font-weight: 700;"
        if style != self.verdict.styleSheet():
            self.verdict.setStyleSheet(style)


class InfluencePanel(QWidget):
    """What stands in the tree's place for a model without one: the weight of each value in this case."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._jobs = workspace.jobs
        self.title = Label("This model has no tree, so there is no path to show", "heading")
        advice = wrapping(
            "muted",
            "Instead, each value that you fill in is left blank in turn, to see what it adds to the answer.",
        )
        self.grid = Grid("What each value adds")
        self.setLayout(column(self.title, advice, (self.grid, 1), margin=2 * GAP))

    def show_case(self, model: Model, case: Case | None) -> None:
        self._jobs.cancel(_INFLUENCE_JOB)
        self.grid.clear_cells(_INFLUENCE_HEADERS)
        if case is not None:
            self._jobs.run(
                _INFLUENCE_JOB,
                "",
                lambda progress: influences(model, case, progress),
                lambda found: self._show(case, found),
            )

    def _show(self, case: Case, found: list[Influence]) -> None:
        def text(row: int, place: int) -> str:
            influence = found[row]
            without = answer_text(case.schema, influence.answer_without)
            return (
                case.inputs[influence.column].field.name,
                case.shown(influence.column),
                f"{round(100 * influence.pull, 1) + 0:+.1f} points",
                f"{without} ({percent(influence.probability_without)})",
            )[place]

        self.grid.show_cells(_INFLUENCE_HEADERS, len(found), text, numeric=(2,))
