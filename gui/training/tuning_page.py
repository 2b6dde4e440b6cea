"""A cross-validated search over one setting, with the tree of any point a click away."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHeaderView

from engine.diagram.score_charts import search_chart
from engine.evaluate.headline import fine_figure, spread_figure
from engine.evaluate.search import Point, Search, at_default, fits_needed, search, sweep_of, train_at
from engine.learn.learners import description_of
from engine.learn.parameters import MAX_DEPTH
from engine.messages import Message
from engine.words import short_number
from gui.training.controls import ChoiceBox
from gui.training.parts import card, stale_notice
from gui.training.trainer import Trainer
from gui.viewer.view import TreeView
from gui.widgets.buttons import button
from gui.widgets.chart_view import ChartView
from gui.widgets.grid import Grid
from gui.widgets.labels import ElidedLabel, Label
from gui.widgets.layouts import column, panel, row
from gui.widgets.notice_bar import NoticeBar, Offer
from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import Workspace

JOB = "search"


class TuningPage(LazyPage):
    def __init__(self, workspace: Workspace, trainer: Trainer, is_ready: Callable[[], bool]) -> None:
        super().__init__()
        self._workspace, self._trainer, self._is_ready = workspace, trainer, is_ready
        self.found: Search | None = None
        self._tried: object = None  # what was last searched, so that a cancelled search does not start again
        self._problem = ""
        self._drawn: tuple[Search, Point | None] | None = None
        self.parameter = ChoiceBox({})
        self.parameter.setAccessibleName("The setting to search")
        self.parameter.setSizeAdjustPolicy(ChoiceBox.SizeAdjustPolicy.AdjustToContents)
        self.use_best = button(
            "Use the best",
            lambda: self._adopt(lambda found: found.best),
            tip="The best cross-validated score",
        )
        self.use_simplest = button(
            "Use the simplest",
            lambda: self._adopt(lambda found: found.simplest),
            tip="The simplest model within one standard error of the best",
        )
        self.notices, self.summary = NoticeBar(), Label(role="muted", wrap=True)
        self.chart, self.ranking = (
            ChartView(workspace, "The score against the setting"),
            Grid("The score of each setting"),
        )
        self.ranking.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.preview = TreeView(workspace)
        self.empty = EmptyState("tuning", "", "", "Search", self.start)
        self._found_pane = panel(
            column((card(self.chart), 3), self.summary, (self.ranking, 2), margin=(16, 4, 8, 8))
        )
        self._preview_card = panel(column(card(self.preview), margin=(0, 4, 16, 8)))
        self._results = panel(row((self._found_pane, 1), (self._preview_card, 1), gap=0))
        self._results.hide()
        self._hint = ElidedLabel("", "muted")
        top = row(Label("Search over"), self.parameter, (self._hint, 1), self.use_simplest, self.use_best)
        self.setLayout(
            column(
                column(top, self.notices, margin=(16, 8, 16, 4)), (self.empty, 1), (self._results, 1), gap=0
            )
        )
        self.parameter.edited.connect(self.invalidate)
        self.chart.clicked.connect(self._click_point)
        self.ranking.row_chosen.connect(lambda at: self._adopt(lambda found: found.points[at]))
        self.follow(workspace.table_changed, workspace.settings_changed, workspace.model_changed)
        workspace.table_changed.connect(lambda: workspace.jobs.cancel(JOB))
        workspace.opened.connect(self._forget)

    def _wanted(self) -> object:
        """All that a search's result depends on."""
        workspace, parameter = self._workspace, self.parameter.value()
        return workspace.table, workspace.validation, parameter, at_default(workspace.settings, parameter)

    def _is_current(self, found: Search) -> bool:
        return (
            found.table,
            found.validation,
            found.parameter,
            at_default(found.best.settings, found.parameter),
        ) == self._wanted()

    def start(self) -> None:
        if self._workspace.table is not None and self._is_ready():
            self._list_parameters()
            self._search()
            self.invalidate()

    def start_on_depth(self) -> None:
        """Or on the learner's own setting, if it has no depth."""
        self._list_parameters(MAX_DEPTH.label)
        self.start()

    def _search(self) -> None:
        workspace, parameter = self._workspace, self.parameter.value()
        assert workspace.table is not None
        self._tried, self._problem = self._wanted(), ""
        work = partial(search, workspace.table, workspace.settings, workspace.validation, parameter)
        workspace.jobs.run(
            JOB, f"Searching: {parameter.label}", work, self._take, self._refuse, self.invalidate
        )

    def _take(self, found: Search) -> None:
        self.found, self._tried = found, None
        self.invalidate()

    def _refuse(self, problem: str) -> None:
        self.found, self._problem = None, problem
        self.invalidate()

    def _forget(self) -> None:
        self.found = self._tried = self._drawn = None
        self._problem = ""

    def _list_parameters(self, label: str = "") -> None:
        """Offer the learner's parameters, and select the one with this label, or with the present one."""
        label = label or self.parameter.currentText()
        choices = {each.label: each for each in description_of(self._workspace.settings.learner).searchable}
        self.parameter.set_choices(choices)
        self.parameter.set_value(choices.get(label))

    def refresh(self) -> None:
        workspace = self._workspace
        self._list_parameters()
        is_current = self.found is not None and self._is_current(self.found)
        if self._tried != self._wanted():
            self._problem = ""
            workspace.jobs.cancel(JOB)
            fits = fits_needed(workspace.settings, workspace.validation, self.parameter.value())
            if not is_current and self._trainer.is_quick(fits):
                self._search()
        is_running = workspace.jobs.is_running(JOB)
        found = (
            self.found if self.found and self.found.parameter.name == self.parameter.value().name else None
        )
        self.empty.setVisible(found is None)
        self._results.setVisible(found is not None)
        self._found_pane.setEnabled(is_current)
        self._hint.setText("Click a point to try it." * is_current)
        self.use_best.setEnabled(is_current)
        self.use_simplest.setEnabled(is_current)
        notices: list[Message | Offer] = [*found.messages] if found and is_current else []
        if found and not is_current and not is_running:
            notices = [stale_notice("Search again", self.start)]
        self.notices.show_notices(notices)
        if found is None:
            self._show_invitation(is_running)
        else:
            self._show_found(found)

    def _show_invitation(self, is_running: bool) -> None:
        has_table = self._workspace.table is not None
        story = (
            "Each value is cross-validated on the training rows. Held-out rows play no part in the choice."
        )
        title = "Searching…" if is_running else f"Find the best {sweep_of(self.parameter.value()).goal}"
        self.empty.set_text(
            title, self._problem or (story if has_table else "Open a table to tune a learner on it.")
        )
        self.empty.button.setEnabled(has_table and not is_running)

    def _show_found(self, found: Search) -> None:
        model = self._workspace.model
        is_ours = model is not None and not model.by_hand and not self._trainer.staleness(model)
        chosen = next(
            (point for point in found.points if model and is_ours and point.settings == model.settings), None
        )
        self._preview_card.setVisible(model is not None and model.tree is not None)
        self.preview.set_tree(model.tree if model else None)
        is_new = self._drawn is None or self._drawn[0] is not found
        if is_new:
            self._show_ranking(found)
        if self._drawn != (found, chosen):
            self._drawn = found, chosen
            self.chart.set_chart(partial(search_chart, found, chosen))
            with QSignalBlocker(self.ranking):
                self.ranking.clearSelection()
                if chosen is not None:
                    self.ranking.selectRow(found.points.index(chosen))
        if is_new:
            best = self.ranking.model().index(found.points.index(found.best), 0)
            self.ranking.scrollTo(best, Grid.ScrollHint.PositionAtCenter)

    def _show_ranking(self, found: Search) -> None:
        points, name, measure = found.points, sweep_of(found.parameter).heading, found.measure

        def text(at: int, place: int) -> str:
            point = points[at]
            score = fine_figure(measure, found.score(point.cv_loss))
            remark = "best" if point is found.best else "simplest" if point is found.simplest else ""
            return (short_number(point.value), score, spread_figure(measure, point.cv_error, score), remark)[
                place
            ]

        self.ranking.show_cells(
            (name, found.measure.heading, "±", ""),
            len(points),
            text,
            numeric=(0, 1, 2),
            bold=lambda at, _: points[at] is found.best,
            tip=lambda at, _: (
                "The cross-validated score, give or take one standard error. Click to show this model."
            ),
        )
        best, simplest = (short_number(point.value) for point in (found.best, found.simplest))
        self.summary.setText(
            f"Best: {best}. Simplest within one standard error: {simplest}. By {found.folds.description}."
        )

    def _click_point(self, x: float, _y: float) -> None:
        self._adopt(lambda found: found.points[min(max(round(x), 1), len(found.points)) - 1])

    def _adopt(self, choose: Callable[[Search], Point]) -> None:
        if self.found is not None and self._is_current(self.found):
            point = choose(self.found)
            self._trainer.adopt(point.settings, partial(train_at, self.found, point))
