"""The Scores page's tables: the confusion matrix, each class's scores, and the scores by a column."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QWidget

from engine.diagram.chart import shorten
from engine.diagram.palette import tint
from engine.evaluate.by_column import Slice, scores_by
from engine.evaluate.headline import NO_FIGURE, figure_by, score_figure
from engine.evaluate.model import Measure, Model
from engine.evaluate.scores import ClassScores
from engine.table.table import Table
from engine.words import clipped, count_text, counted
from gui import theme
from gui.training.controls import ChoiceBox
from gui.training.parts import fit_height
from gui.widgets.grid import Grid
from gui.widgets.labels import ElidedLabel, Label
from gui.widgets.layouts import STRETCH, column, row
from gui.workspace import Workspace

NEW_CLASS = "(new class)"
BOLD_WIDTH = 1.1  # of plain text's
MISTAKES_NAMED = 3
WHOLE_FROM = 10
LEAST_IN_VIEW = 6  # rows of the matrix
FEW_CLASSES = 3  # whose names are cut short so that the matrix never scrolls
JOB = "scores by column"
FEW_LEVELS = 12


def _count(rows: float) -> str:
    """A sum of sampling weights keeps its decimals only while they matter."""
    return count_text(round(rows) if rows >= WHOLE_FROM else rows)


class ClassTables(QWidget):
    cell_chosen = Signal(int, int)  # actual, predicted
    class_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.matrix, self.per_class = Grid("Confusion matrix"), Grid("Scores of each class")
        self.matrix.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.matrix.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.matrix.setAlternatingRowColors(False)
        self.matrix.cell_chosen.connect(self.cell_chosen)
        self.per_class.row_chosen.connect(self.class_chosen)
        self.mistakes = ElidedLabel("", "muted")
        hint = ElidedLabel("Actual down, predicted across. Click a cell for its rows.", "muted")
        self.setLayout(
            column(
                column(Label("Confusion matrix", "heading"), hint, gap=0),
                (self.matrix, 300),
                self.mistakes,
                row(Label("Each class", "heading"), margin=(0, theme.GAP, 0, 0)),
                (self.per_class, 200),
                STRETCH,
            )
        )

    def show_scores(self, scores: ClassScores, classes: Sequence[str]) -> None:
        self._show_matrix(scores, classes)
        figures = (scores.precision, scores.recall, scores.f1)

        def text(code: int, place: int) -> str:
            if place == len(figures):
                return _count(scores.support[code])
            return NO_FIGURE if math.isnan(figures[place][code]) else score_figure(figures[place][code])

        def tip(code: int, place: int) -> str:
            return (
                f"Of the rows that it calls “{classes[code]}”, the share that are.",
                f"Of the rows that are “{classes[code]}”, the share that it finds.",
                "Precision and recall in one figure: their harmonic mean.",
                f"Unseen rows that are “{classes[code]}”.",
            )[place]

        headers = ("Precision", "Recall", "F1", "Rows")
        self.per_class.show_cells(
            headers, len(classes), text, range(4), lambda code: shorten(classes[code], 16), tip=tip
        )
        fit_height(self.per_class, len(classes))
        self._make_room(_count(scores.support.max()))

    def _make_room(self, most_rows: str) -> None:
        """No figure is ever cut short: the chart beside these tables gives way, or the page scrolls."""
        grid, header = self.per_class, self.per_class.horizontalHeader()
        narrowest = max(map(self.fontMetrics().horizontalAdvance, ("00.0%", most_rows))) + 3 * theme.GAP
        for place in range(1, header.count()):  # the first has the widest heading, and keeps its own width
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        figures = header.sectionSize(0) + (header.count() - 1) * narrowest
        grid.setMinimumWidth(grid.verticalHeader().sizeHint().width() + figures + 2 * grid.frameWidth())
        self.setMinimumHeight(self.minimumSizeHint().height())

    def _show_matrix(self, scores: ClassScores, classes: Sequence[str]) -> None:
        counts = scores.confusion
        actual = [*classes, NEW_CLASS] if counts[-1].any() else classes
        totals = counts.sum(axis=1)

        def fill(down: int, across: int) -> str | None:
            if not counts[down, across]:
                return None
            colours = theme.colours()
            strength = 0.1 + 0.3 * math.sqrt(counts[down, across] / totals[down])
            return tint(colours.accent if down == across else colours.danger, colours, strength)

        self.matrix.show_cells(
            [shorten(word, 16) for word in classes],
            len(actual),
            lambda down, across: _count(counts[down, across]),
            numeric=range(len(classes)),
            row_headers=lambda down: shorten(actual[down], 16),
            fill=fill,
            tip=lambda down, across: cell_words(counts[down, across], actual[down], classes[across]),
            bold=lambda down, across: down == across,
        )
        header = self.matrix.horizontalHeader()
        is_few = len(classes) <= FEW_CLASSES
        names = [] if is_few else [shorten(word, 16) for word in classes]
        widest = max(map(self.fontMetrics().horizontalAdvance, [_count(counts.max()), *names]))
        header.setMinimumSectionSize(round(BOLD_WIDTH * widest) + 2 * theme.GAP)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.mistakes.say(_commonest_mistakes(scores, classes) if len(classes) > LEAST_IN_VIEW else "")
        padding = theme.GAP * (2 if is_few else 1)
        self.matrix.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + padding)
        fit_height(self.matrix, len(actual) + (not is_few), LEAST_IN_VIEW)  # with room for a scroll bar


def _commonest_mistakes(scores: ClassScores, classes: Sequence[str]) -> str:
    """For a matrix too large to take in: `Commonest mistakes: “C” as “G” (55), “E” as “G” (23).`"""
    counts = scores.confusion[:-1]
    downs, acrosses = np.nonzero(counts)
    downs, acrosses = downs[downs != acrosses], acrosses[downs != acrosses]
    named = [
        f"“{shorten(classes[downs[at]], 16)}” as “{shorten(classes[acrosses[at]], 16)}” "
        f"({_count(counts[downs[at], acrosses[at]])})"
        for at in np.argsort(-counts[downs, acrosses], kind="stable")[:MISTAKES_NAMED]
    ]
    return f"Commonest mistakes: {', '.join(named)}." if named else ""


def cell_words(count: float, actual: str, predicted: str) -> str:
    return f"{counted(count, 'row')} of “{actual}”, predicted as “{predicted}”"


def _usual_column(table: Table, names: list[str]) -> str | None:
    """The first column of a few categories, such as sex or region."""
    return next((name for name in names if 1 < len(table.column(name).field.levels) <= FEW_LEVELS), None)


class ScoresByColumn(QWidget):
    rows_chosen = Signal(str, object)  # what they are, and their positions among the test rows

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._model: Model | None = None
        self._slices: list[Slice] = []
        self.column, self.grid = ChoiceBox({}), Grid("The scores for each value")
        self.column.setAccessibleName("The column to score by")
        self.column.setMinimumContentsLength(14)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        hint = ElidedLabel("Click a line for its rows.", "muted")
        self.setLayout(column(row(Label("Scores by"), self.column, (hint, 1)), (self.grid, 1), gap=4))
        self.column.edited.connect(self._score)
        self.grid.row_chosen.connect(self._open)

    def show_model(self, model: Model) -> None:
        assert model.evaluation is not None
        table, before = model.evaluation.test_table, self.column.currentText()
        names = [name for name in table.positions if name != model.schema.target.name]
        self._model = model
        self.column.set_choices({name: name for name in names})
        self.column.set_value(before if before in names else _usual_column(table, names))
        self._score()

    def _score(self) -> None:
        self._slices = []
        self.grid.clear_cells()
        if (model := self._model) and self.column.count():
            name = self.column.value()
            self._workspace.jobs.run(
                JOB, "", lambda _: scores_by(model, name), lambda found: self._show(model, found)
            )

    def _show(self, model: Model, slices: list[Slice]) -> None:
        self._slices, is_regression, outcome = slices, model.schema.is_regression, model.decision.outcome
        measures = list(dict.fromkeys([model.measure, Measure.RMSE if is_regression else Measure.ACCURACY]))
        means = ["Mean", "Predicted"] if is_regression else []
        if outcome is not None:
            means = [f"“{clipped(model.schema.classes[outcome], 12)}”", "Predicted"]

        def cells(part: Slice) -> list[str]:
            by_measure = [(measure, part.estimate.by(measure)) for measure in measures]
            scores = [figure_by(measure, each.score) if each else NO_FIGURE for measure, each in by_measure]
            first = by_measure[0][1]
            ends = [figure_by(model.measure, end) for end in (first and first.interval) or ()]
            rates = [
                score_figure(each, is_regression)
                for each in (part.actual, part.predicted)
                if not math.isnan(each)
            ]
            return [
                part.label,
                f"{len(part.rows):,}",
                *rates,
                scores[0],
                " – ".join(ends) or NO_FIGURE,
                *scores[1:],
            ]

        lines, headings = [cells(part) for part in slices], [measure.heading for measure in measures]
        headers = [self.column.currentText(), "Rows", *means, headings[0], "95% interval", *headings[1:]]
        self.grid.show_cells(headers, len(lines), lambda at, place: lines[at][place], range(1, len(headers)))

    def _open(self, at: int) -> None:
        part = self._slices[at]
        self.rows_chosen.emit(f"Unseen rows where {self.column.currentText()} is {part.label}", part.rows)
