"""The two tables of leaves: plain rules, and ranked segments with training and unseen figures."""

from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QTableView

from engine.arrays import Array, Mask
from engine.diagram.palette import class_colour
from engine.evaluate.headline import NO_FIGURE, score_figure
from engine.evaluate.model import Model
from engine.evaluate.segments import RuleTable, Segments
from engine.evaluate.segments_text import (
    FIGURES,
    figure_heading,
    figure_help,
    figure_texts,
    holding_text,
    rate_text,
    row_sets,
    subject,
    why_no_unseen,
)
from engine.words import count_text, counted
from gui import theme
from gui.training.segments.leaf_table import CONDITIONS, NUMBER, LeafDelegate, LeafModel
from gui.widgets.items import RIGHT, Index, ItemRole
from gui.widgets.labels import plain_tip

ANSWER = CONDITIONS + 1
INSET, FLAG, STRIPE, BAR, BAR_LENGTH = 6, 10, 4, 3, 48  # pixels


class _FigureColumn(NamedTuple):
    rows: str  # which rows it is about, such as "Training"
    figure: str  # what it gives of them, such as "accuracy"
    values: Array  # (rules,)
    total: float | None = None  # of a count of rows, which is shown with its share


def _figure_columns(table: RuleTable, score: str) -> list[_FigureColumn]:
    columns = []
    unseen = "Cross-validated" if table.cross_validated else "Unseen"
    for rows, figures in (("Training", table.training), (unseen, table.unseen)):
        if figures is None:
            continue
        if figures is table.training or not table.cross_validated:  # the folds cover the same rows
            columns.append(_FigureColumn(rows, "coverage", figures.rows, float(figures.rows.sum())))
        columns.append(_FigureColumn(rows, score, figures.score))
    return columns


class RulesModel(LeafModel):
    first_figure = ANSWER + 1

    def __init__(self, model: Model, table: RuleTable) -> None:
        super().__init__(model, table.leaves)
        self._figures = _figure_columns(table, "RMSE" if model.schema.is_regression else "accuracy")
        self.headers += ["Then", *(f"{one.rows}\n{one.figure}" for one in self._figures)]
        self.sort_names += ["By answer", *(f"By {one.rows.lower()} {one.figure}" for one in self._figures)]
        self.keys += [self._answer_order(), *(one.values for one in self._figures)]

    def _answer_order(self) -> Array:
        answers, classes = self.tree.answers[self.leaves], self.tree.schema.classes
        alphabetical = sorted(range(len(classes)), key=lambda code: classes[code].casefold())
        return np.argsort(alphabetical)[answers.astype(np.intp)] if classes else answers

    def text(self, row: int, column: int) -> str:
        if column < ANSWER:
            return super().text(row, column)
        if column == ANSWER:
            return self.tree.answer_text(self.leaf(row))
        figures = self._figures[column - self.first_figure]
        value = figures.values[self.order[row]]
        if figures.total is not None:
            between = "\n" if self.is_tight else " · "
            return f"{count_text(value)}{between}{score_figure(value / (figures.total or 1))}"
        return NO_FIGURE if np.isnan(value) else score_figure(value, self.tree.schema.is_regression)

    def padding(self, column: int) -> int:
        return 40 if column == ANSWER else super().padding(column)

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        if role == ItemRole.DecorationRole and index.column() == ANSWER and self.tree.schema.classes:
            return theme.swatch(class_colour(int(self.tree.answers[self.leaf(index.row())])))
        return super().data(index, role)


def rules_note(model: Model, table: RuleTable) -> str:
    rules = f"{counted(len(table.leaves), 'rule')} for {model.schema.target.name}."
    if table.cross_validated:
        return f"{rules} Cross-validated: how each rule's rows fared in the folds that left them out."
    if table.unseen:
        return f"{rules} Unseen: {counted(round(table.unseen.rows.sum()), 'row')} that training never saw."
    return f"{rules} {why_no_unseen(model)}"


class SegmentsModel(LeafModel):
    def __init__(self, model: Model, segments: Segments) -> None:
        super().__init__(model, segments.leaves)
        self.segments = segments
        self.acted_on: Mask = np.zeros(len(segments), bool)
        self._columns = []
        for rows, figures in row_sets(segments).items():
            self.spans[rows] = range(len(self.headers), len(self.headers) + len(FIGURES))
            for figure in FIGURES:
                heading = figure_heading(segments, figure)
                self._columns.append((figures, figure))
                self.headers.append(heading)
                self.sort_names.append(f"By {rows.split(',')[0].lower()} {heading.lower()}")
                self.keys.append(getattr(figures, figure))
        self.first_sort = self.first_figure + FIGURES.index("rate")
        self.keys[self.first_sort] = segments.rates
        self._flag_column = self.first_sort + len(FIGURES)
        if segments.unseen:  # the training lift and capture matter least
            self.spare_columns = tuple(range(self.first_sort + 1, self.first_figure + len(FIGURES)))
        rates = np.concatenate([figures.rate for figures in row_sets(segments).values()])
        self._rate_span = float(np.nanmin(rates, initial=0)), float(np.nanmax(rates, initial=0))

    def text(self, row: int, column: int) -> str:
        if column < self.first_figure:
            return super().text(row, column)
        figures, figure = self._columns[column - self.first_figure]
        return "\n".join(filter(None, figure_texts(figures, figure, self.order[row])))

    def sentence(self, row: int) -> str:
        rate = rate_text(self.segments.training, self.segments.rates[self.order[row]])
        return f"If {self.paths.rule_text(self.leaf(row))}, then {subject(self.segments)} is {rate}."

    def is_flagged(self, row: int, column: int) -> bool:
        return column == self._flag_column and bool(self.segments.drift[self.order[row]])

    def bar_share(self, row: int, column: int) -> float:
        """How full the bar under a rate is; NaN for any other cell."""
        figures, figure = self._columns[column - self.first_figure]
        low, high = self._rate_span
        if figure != "rate" or high == low:
            return np.nan
        return float(figures.rate[self.order[row]] - low) / (high - low)

    def padding(self, column: int) -> int:
        return 2 * INSET + 2 + FLAG * (column == self._flag_column)

    def figure_lines(self) -> int:
        return 2

    def new_delegate(self, view: QTableView) -> QStyledItemDelegate:
        return _SegmentDelegate(view)

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        if role in (ItemRole.ToolTipRole, ItemRole.AccessibleDescriptionRole):
            place, words = self.order[index.row()], ""
            if index.column() == self._flag_column:
                words = holding_text(self.segments, place)
            elif index.column() == NUMBER and self.acted_on[place]:
                words = "Acted on."
            if words:
                return plain_tip(words) if role == ItemRole.ToolTipRole else words
        return super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and section >= self.first_figure:
            if role == ItemRole.ToolTipRole:
                return plain_tip(figure_help(self.segments, self._columns[section - self.first_figure][1]))
            if role == ItemRole.AccessibleTextRole:
                return self.sort_names[section].removeprefix("By ")
        return super().headerData(section, orientation, role)


class _SegmentDelegate(LeafDelegate):
    """A figure over its lesser one, a bar under each rate, a flag, and a stripe on what is acted on."""

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        model, colours, row, column = index.model(), theme.colours(), index.row(), index.column()
        assert isinstance(model, SegmentsModel)
        cell = option.rect
        if column < model.first_figure:
            super().paint(painter, option, index)
            if column == NUMBER and model.acted_on[model.order[row]]:
                painter.fillRect(cell.x(), cell.y(), STRIPE, cell.height(), QColor(colours.accent))
            return
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        if column in (span.start for span in model.spans.values()):
            painter.fillRect(cell.x() - 1, cell.y(), 1, cell.height(), QColor(colours.border))
        pitch, is_flagged = option.fontMetrics.lineSpacing(), model.is_flagged(row, column)
        line = QRect(cell.x() + INSET, cell.center().y() - pitch - 1, cell.width() - 2 * INSET, pitch)
        if not np.isnan(share := model.bar_share(row, column)):
            outcome = model.segments.outcome
            colour = QColor(colours.accent if outcome is None else class_colour(outcome))
            left, top = line.right() + 1 - BAR_LENGTH, line.y() + 2 * pitch + 1
            painter.fillRect(left, top, BAR_LENGTH, BAR, QColor(colours.border))
            painter.fillRect(left, top, round(share * BAR_LENGTH), BAR, colour)
        if is_flagged:
            theme.icon("warning", "warning").paint(painter, QRect(line.x() - 2, line.y(), FLAG + 4, pitch))
        tones = colours.warning if is_flagged else colours.text, colours.muted
        for text, tone in zip(index.data().split("\n"), tones, strict=False):
            painter.setPen(QColor(tone))
            painter.drawText(line, RIGHT | Qt.TextFlag.TextDontClip, text)
            line.translate(0, pitch)
