"""How the model on show does on rows that it never saw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.arrays import Ints
from engine.diagram.chart import Chart
from engine.diagram.score_charts import dot_at, precision_recall_chart, predicted_chart, roc_chart
from engine.evaluate.headline import NO_FIGURE, class_name, figure_by, score_figure
from engine.evaluate.model import Estimate, Measure, Model
from engine.evaluate.scores import (
    ClassScores,
    NumberScores,
    class_scores,
    classes_with_curves,
    confusion_rows,
    number_scores,
)
from engine.messages import Message
from engine.table.remarks import doubts
from engine.words import percent, short_number
from gui import theme
from gui.training.importance import ImportanceView
from gui.training.parts import card, columns_by_use
from gui.training.score_tables import NEW_CLASS, ClassTables, ScoresByColumn, cell_words
from gui.widgets.buttons import Segmented, button, tool_button
from gui.widgets.chart_view import ChartView
from gui.widgets.grid import Grid, show_rows
from gui.widgets.labels import ElidedLabel, Label, plain_tip
from gui.widgets.layouts import STRETCH, Scrolling, clear, column, panel, row, splitter
from gui.widgets.notice_bar import NoticeBar
from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import Workspace

JOB = "scores"
ROC, PRECISION_RECALL, PREDICTED, IMPORTANCE, BY_COLUMN = range(5)
MOST_CURVES = 6
LEAST_CHART_HEIGHT = 260
TILE_GAP = 16
ONE_ROW_HEIGHT = 124


@dataclass(frozen=True, eq=False)
class _Report:
    """All that the page shows of a model, worked out off the UI thread."""

    model: Model
    scores: ClassScores | NumberScores | None = None
    curved: tuple[int, ...] = ()  # the classes that have a curve, commonest first


def _report(model: Model) -> _Report:
    evaluation, classes = model.evaluation, len(model.schema.classes)
    if evaluation is None or not len(evaluation.actual):
        return _Report(model)
    actual, weights = evaluation.actual, evaluation.test_table.weights_of(evaluation.test_rows)
    if model.schema.is_regression:
        return _Report(model, number_scores(actual, evaluation.outputs, weights))
    curved = classes_with_curves(actual, classes)
    if classes == 2 and curved:  # the other class's ROC curve is its mirror image
        curved = [curved[-1] if model.decision.outcome is None else model.decision.outcome]
    return _Report(model, class_scores(actual, evaluation.answers, classes, weights), tuple(curved))


MEANINGS = {
    Measure.ACCURACY: "The share of right answers",
    Measure.AUC: "The chance that it ranks a row of the outcome above another row: 0.5 is guessing",
    Measure.COST: "The mean cost of its answer for a row",
    Measure.RMSE: "The typical error; large ones count extra",
}
Tile = tuple[str, str, str]  # a figure's name, value and meaning


def _headline_tiles(model: Model, estimate: Estimate) -> Iterator[Tile]:
    """The model's own measure with its interval and baseline, then the others that it has."""
    own, is_regression = model.measure, model.schema.is_regression
    for measure in dict.fromkeys([own] if is_regression else [own, Measure.ACCURACY, Measure.AUC]):
        if (figures := estimate.by(measure)) is None:
            continue
        show = partial(figure_by, measure)
        yield measure.heading, show(figures.score), f"{MEANINGS[measure]}. From {estimate.source}."
        if measure is own and figures.interval:
            span = "{} – {}".format(*map(show, figures.interval))
            yield "95% interval", span, "Where the score on many more such rows would probably lie."
        if measure is Measure.COST:
            yield "Cheapest guess", show(figures.baseline), "The cost of the cheapest constant answer."
        elif measure is not Measure.AUC and own is not Measure.COST:
            guess = "the training mean" if is_regression else "the commonest training class"
            yield "Always guessing", show(figures.baseline), f"The {measure} of always answering {guess}."


def _tiles(report: _Report) -> Iterator[Tile]:
    model, scores = report.model, report.scores
    show = partial(score_figure, is_regression=model.schema.is_regression)
    if model.estimate:
        yield from _headline_tiles(model, model.estimate)
    if isinstance(scores, ClassScores):
        meaning = "The mean of the classes' recalls, so that rare classes count fully."
        yield "Balanced accuracy", show(scores.balanced_accuracy), meaning
        yield "Kappa", _ratio_text(scores.kappa), "Agreement beyond chance: 1 is perfect, and 0 is guessing."
    elif isinstance(scores, NumberScores):
        yield "R²", _ratio_text(scores.r2), "The share of the variance that it explains: 1 is perfect."
        yield "MAE", show(scores.mae), "The mean size of an error."
        yield "Median error", show(scores.median_error), "Half of the errors are no larger than this."
        if not math.isnan(scores.percentage_error):
            yield (
                "Percentage error",
                percent(scores.percentage_error),
                "The mean of each error's share of its amount.",
            )
    name = "RMSE" if model.schema.is_regression else "accuracy"
    yield (
        "On training rows" if name == model.measure else "Training accuracy",
        show(model.train_score),
        f"Its {name} on the rows that it learnt from, which flatters it.",
    )


def _ratio_text(ratio: float) -> str:
    return NO_FIGURE if math.isnan(ratio) else f"{ratio:.3f}"


class ScoresPage(LazyPage):
    stability_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._report: _Report | None = None
        self._curved_class: int | None = None
        self._dot: int | None = None  # the chosen test row's position
        self.figures: dict[str, Label] = {}
        self.empty = EmptyState(
            "chart",
            "No scores yet",
            "Train a model to see how it does on rows that it never saw.",
            "Train",
            workspace.train_requested.emit,
        )
        self.notices, self.tables = NoticeBar(), ClassTables()
        self._tiles: list[QWidget] = []
        self._tile_grid = QGridLayout()
        self._tile_grid.setHorizontalSpacing(TILE_GAP)
        self.chart_kind = Segmented(
            ["ROC", "Precision–recall", "Predicted against actual", "Importance", "By column"], "Chart"
        )
        self.chart, self.caption = ChartView(workspace, "Scores chart"), ElidedLabel("", "muted")
        self.rows, self.rows_title = Grid("The chosen rows"), ElidedLabel("", "heading")
        close = tool_button("close", "Close these rows", self._close_rows)
        self._rows_pane = panel(
            column(row((self.rows_title, 1), close), self.rows, gap=4, margin=(16, 4, 16, 8))
        )
        self._curves = panel(column(self.caption, (card(self.chart), 1), gap=4))
        self.importance = ImportanceView(workspace, "importance")
        self.importance.hide()
        self.by_column = ScoresByColumn(workspace)
        self.by_column.hide()
        self.stability = button(
            "Can it be trusted?",
            self.stability_wanted.emit,
            tip="See how the splits vary over resamples",
            role="link",
        )
        views = [(view, 1) for view in (self._curves, self.importance, self.by_column)]
        self._charts = panel(column(row(self.chart_kind, STRETCH), *views, gap=4))
        middle = panel(row((self.tables, 1), (self._charts, 1), gap=12, margin=(16, 0, 16, 8)))
        self._charts.setMinimumHeight(LEAST_CHART_HEIGHT)
        self.tables.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.chart.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        top = column(self.notices, self._tile_grid, margin=(16, 8, 16, 4))
        self._body = splitter(
            Scrolling(
                panel(column(top, (middle, 1), row(STRETCH, self.stability, margin=(16, 0, 16, 4)), gap=4))
            ),
            self._rows_pane,
            vertical=True,
        )
        self._body.hide()
        self.setLayout(column(self.empty, self._body))
        self.tables.cell_chosen.connect(self._open_rows)
        self.tables.class_chosen.connect(self._choose_class)
        self.chart_kind.chosen.connect(self._show_chart)
        self.chart.clicked.connect(self._open_dot)
        self.by_column.rows_chosen.connect(self._open_test_rows)
        self.follow(workspace.model_changed)
        workspace.opened.connect(self._start_afresh)
        theme.changed.connect(self.tables.matrix.viewport().update)

    def refresh(self) -> None:
        model, jobs = self._workspace.model, self._workspace.jobs
        jobs.cancel(JOB)
        self.empty.setVisible(model is None)
        self._body.setVisible(model is not None and self._report is not None)
        self._body.setEnabled(False)
        self._close_rows()
        self._report = self._curved_class = self._dot = None
        if model is not None:
            jobs.run(JOB, "", lambda _: _report(model), self._show)

    def _start_afresh(self) -> None:
        self._report = None
        self.chart_kind.choose(ROC)

    def _show(self, report: _Report) -> None:
        self._report, model = report, report.model
        self._body.setEnabled(True)
        self._body.show()
        unclear = doubts(model.evaluation.table) if model.evaluation else []
        notices = [Message(doubt, "warning") for doubt in unclear]
        if model.evaluation is None:
            notices.append(Message("These scores were saved with the model. The rows behind them were not."))
        elif model.estimate is None:
            notices.append(
                Message("No rows were kept from training. Choose a method under Scoring for honest scores.")
            )
        self.notices.show_notices(notices)
        self._show_figures(report)
        self.stability.setVisible(
            model.tree is not None and model.evaluation is not None and not model.by_hand
        )
        self.tables.setVisible(isinstance(report.scores, ClassScores))
        if isinstance(report.scores, ClassScores):
            self.tables.show_scores(report.scores, model.schema.classes)
        has_importance = model.tree is not None or model.evaluation is not None
        offered = [bool(report.curved)] * 2 + [
            isinstance(report.scores, NumberScores),
            has_importance,
            report.scores is not None,
        ]
        for choice, is_offered in zip(self.chart_kind.buttons, offered, strict=True):
            choice.setVisible(is_offered)
        self._charts.setVisible(any(offered))
        if any(offered) and not offered[self.chart_kind.index]:
            self.chart_kind.choose(offered.index(True))
        elif any(offered):
            self._show_chart()

    def _show_figures(self, report: _Report) -> None:
        clear(self._tile_grid)
        self.figures, self._tiles = {}, []
        for name, value, meaning in _tiles(report):
            self.figures[name] = Label(value, "headline", selectable=True)
            self.figures[name].setAccessibleName(f"{name}: {value}")
            self._tiles.append(panel(column(Label(name, "muted"), self.figures[name], gap=0)))
            self._tiles[-1].setToolTip(plain_tip(meaning))
            self._tiles[-1].ensurePolished()  # which gives the figure its larger font
        self._arrange_tiles()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_tiles()

    def _arrange_tiles(self) -> None:
        """In one line where they fit, and else in two."""
        width = sum(tile.sizeHint().width() + TILE_GAP for tile in self._tiles)
        across = len(self._tiles) if width <= self.width() - 32 else -(-len(self._tiles) // 2)
        for place, tile in enumerate(self._tiles):
            self._tile_grid.addWidget(tile, *divmod(place, across))

    def _choose_class(self, code: int) -> None:
        self._curved_class = code
        self._show_chart()

    def _show_chart(self) -> None:
        report, kind = self._report, self.chart_kind.index
        if report is None:
            return
        model, evaluation = report.model, report.model.evaluation
        self.importance.setVisible(kind == IMPORTANCE)
        self.by_column.setVisible(kind == BY_COLUMN)
        self._curves.setVisible(kind not in (IMPORTANCE, BY_COLUMN))
        self.tables.setVisible(isinstance(report.scores, ClassScores) and kind != BY_COLUMN)
        if kind == BY_COLUMN:
            self.by_column.show_model(model)
        elif kind == PREDICTED and evaluation:
            self._chart(
                partial(predicted_chart, evaluation, model.schema.target.name, self._dot),
                "Predicted against actual",
                "The nearer the line, the better. Click a dot for its row.",
            )
        elif kind != IMPORTANCE and evaluation:
            codes, caption = sorted(report.curved[:MOST_CURVES]), "Each class against the rest."
            if len(codes) == 1:
                caption = f"How well it finds “{class_name(model.schema.target, codes[0])}”."
            if len(report.curved) > MOST_CURVES:
                caption = f"The {MOST_CURVES} commonest. Click any class for its own."
                if self._curved_class in report.curved:
                    codes, caption = [self._curved_class], "The chosen class against the rest."
            draw, name = (
                (roc_chart, "ROC curves")
                if kind == ROC
                else (precision_recall_chart, "Precision-recall curves")
            )
            self._chart(partial(draw, evaluation, model.schema.classes, codes), name, caption)

    def _chart(self, chart: Chart | None, name: str, caption: str) -> None:
        self.chart.setAccessibleName(name)
        self.chart.set_chart(chart)
        self.caption.setText(caption)

    def _open_rows(self, down: int, across: int) -> None:
        report = self._report
        if report is None or report.model.evaluation is None:
            return
        evaluation, classes = report.model.evaluation, report.model.schema.classes
        in_cell = np.flatnonzero(
            (confusion_rows(evaluation.actual, len(classes)) == down) & (evaluation.answers == across)
        )
        self._open_test_rows(cell_words(len(in_cell), [*classes, NEW_CLASS][down], classes[across]), in_cell)

    def _open_dot(self, actual: float, predicted: float) -> None:
        evaluation = self._report and self._report.model.evaluation
        if evaluation and self.chart_kind.index == PREDICTED:
            self._dot = dot = dot_at(evaluation, actual, predicted)
            amounts = short_number(evaluation.actual[dot]), short_number(evaluation.answers[dot])
            title = "Row {:,}: {}, predicted as {}".format(evaluation.test_rows[dot] + 1, *amounts)
            self._open_test_rows(title, np.array([dot]))
            self._show_chart()

    def _open_test_rows(self, title: str, positions: Ints) -> None:
        if self._report and (evaluation := self._report.model.evaluation):
            columns = columns_by_use(self._report.model, evaluation.test_table)
            self.rows_title.setText(title)
            show_rows(self.rows, columns, np.unique(evaluation.test_rows[positions]))
            self._rows_pane.show()
            height = ONE_ROW_HEIGHT if len(positions) == 1 else self.height() * 2 // 5
            self._body.setSizes([self.height() - height, height])

    def _close_rows(self) -> None:
        self._rows_pane.hide()
        self.tables.matrix.clearSelection()
