"""Every learner on the same folds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy

from engine.diagram.score_charts import standings_chart
from engine.evaluate.compare import (
    Contender,
    Standing,
    compare,
    comparison_folds,
    contenders,
)
from engine.evaluate.headline import NO_FIGURE, figure_by, spread_figure
from engine.evaluate.model import Measure, Validation
from engine.evaluate.scorer import Scorer
from engine.evaluate.validation import Folds
from engine.learn.learners import model_name
from engine.learn.settings import Settings
from engine.messages import Message
from engine.table.table import Table
from engine.work import Progress
from gui.training.parts import card, fit_height, stale_notice
from gui.training.trainer import Trainer
from gui.widgets.buttons import button
from gui.widgets.chart_view import ChartView
from gui.widgets.grid import Grid
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, Scrolling, column, panel, row
from gui.widgets.notice_bar import NoticeBar, Offer
from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import Workspace

JOB = "compare"
TIPS = {  # by column
    2: "The standard deviation of the folds' scores. A lead within it may be luck.",
    3: "In a fold's model, on average.",
    4: "To train one fold's model, on one core.",
}
CHART_PAUSE_MS = 700  # without a new result; drawing after each would slow a quick comparison
SIDE_BY_SIDE_WIDTH = 1_000  # of the page; with less, the chart goes below the table
LEAST_CHART_HEIGHT = 190  # any lower, and the learners' names run into each other


@dataclass(eq=False)
class _Comparison:
    table: Table
    validation: Validation
    settings: Settings
    entries: list[Contender]
    folds: Folds | None = None
    measure: Measure = Measure.ACCURACY  # known with the folds
    standings: dict[Contender, Standing] = field(default_factory=dict)
    problems: dict[Contender, str] = field(default_factory=dict)


def _duration(seconds: float) -> str:
    if seconds < 0.001:
        return "< 1 ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


class ComparePage(LazyPage):
    learner_adopted = Signal()
    _entry_done = Signal(object, object, object)  # from the job's threads: as `_record` takes them

    def __init__(self, workspace: Workspace, trainer: Trainer, is_ready: Callable[[], bool]) -> None:
        super().__init__()
        self._workspace, self._trainer, self._is_ready = workspace, trainer, is_ready
        self._comparison: _Comparison | None = None
        self._problem = ""
        self.empty = EmptyState(
            "compare", "Which learner suits this table?", "", "Compare the learners", self.start
        )
        self.notices, self.grid = NoticeBar(), Grid("The learners compared")
        self.summary, self.chart = (
            Label(role="muted", wrap=True),
            ChartView(workspace, "The learners compared"),
        )
        self.again = button("Compare again", self.start, "refresh")
        self.use = button(
            "Use this learner", self._adopt, tip="Train the selected learner, and show its model"
        )
        self.chart.setMinimumHeight(LEAST_CHART_HEIGHT)
        self.chart.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._arrangement = column(column((self.grid, 1000), STRETCH, gap=0), (card(self.chart), 1))
        self._results = panel(self._arrangement)
        top = row((self.summary, 1), self.use, self.again)
        self._body = panel(column(top, self.notices, (Scrolling(self._results), 1), margin=(16, 8, 16, 8)))
        self._body.hide()
        self.setLayout(column(self.empty, self._body))
        self._chart_pause = QTimer(self, singleShot=True, interval=CHART_PAUSE_MS)
        self._chart_pause.timeout.connect(self._draw_chart)
        self.grid.row_chosen.connect(self._offer_use)
        self.grid.activated.connect(self._adopt)
        self.follow(workspace.table_changed, workspace.settings_changed)
        workspace.opened.connect(self._forget)
        workspace.table_changed.connect(lambda: workspace.jobs.cancel(JOB))
        self._entry_done.connect(self._record, Qt.ConnectionType.QueuedConnection)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide, ways = self.width() >= SIDE_BY_SIDE_WIDTH, QBoxLayout.Direction
        self._arrangement.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)
        self._arrangement.setStretch(0, 3 if is_wide else 0)
        self._arrangement.setStretch(1, 2)

    def start(self) -> None:
        workspace, table = self._workspace, self._workspace.table
        if table is None or table.target is None or not self._is_ready():
            return
        comparison = _Comparison(
            table, workspace.validation, workspace.settings, contenders(table, workspace.settings)
        )
        self._comparison, self._problem = comparison, ""
        self.grid.clearSelection()

        def deal(_: Progress) -> tuple[Scorer, Folds]:
            folds = comparison_folds(table, comparison.validation)
            return Scorer.of(table, comparison.settings, folds), folds

        def begin(dealt: tuple[Scorer, Folds]) -> None:
            comparison.measure, comparison.folds = dealt[0].measure, dealt[1]
            work = partial(compare, comparison.entries, *dealt, partial(self._entry_done.emit, comparison))
            self._run(work, lambda _: self.invalidate())

        self._run(deal, begin)

    def _run(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        self._workspace.jobs.run(JOB, "Comparing the learners", work, done, self._refuse, self.invalidate)
        self.invalidate()

    def _record(self, comparison: _Comparison, entry: Contender, result: Standing | str) -> None:
        if isinstance(result, str):
            comparison.problems[entry] = result
        else:
            comparison.standings[entry] = result
        self.invalidate()

    def _refuse(self, problem: str) -> None:
        self._comparison, self._problem = None, problem
        self.invalidate()

    def _forget(self) -> None:
        self._refuse("")

    def _is_stale(self, comparison: _Comparison) -> bool:
        workspace = self._workspace
        tried = [comparison.settings, *(entry.settings for entry in comparison.entries)]
        same_rows = comparison.table is workspace.table and comparison.validation == workspace.validation
        return not same_rows or workspace.settings not in tried

    def refresh(self) -> None:
        comparison, table = self._comparison, self._workspace.table
        self.empty.setVisible(comparison is None)
        self._body.setVisible(comparison is not None)
        if comparison is None:
            story = "All run on the same folds, between always guessing and a random forest as a yardstick."
            self.empty.set_text(
                "Which learner suits this table?",
                self._problem or (story if table else "Open a table to compare the learners on it."),
            )
            self.empty.button.setEnabled(table is not None and table.target is not None)
            return
        is_stale = self._is_stale(comparison)
        notices: list[Message | Offer] = [
            Message(f"{entry.name}: {problem}", "warning") for entry, problem in comparison.problems.items()
        ]
        if is_stale:
            notices.insert(0, stale_notice("Compare again", self.start))
        self.notices.show_notices(notices)
        self._results.setEnabled(not is_stale)
        if folds := comparison.folds:
            self.summary.setText(f"By {folds.description}.")
        self._show_standings(comparison)
        self._offer_use()

    def _show_standings(self, comparison: _Comparison) -> None:
        is_running = self._workspace.jobs.is_running(JOB)
        measure = comparison.measure
        entries, standings = comparison.entries, dict(comparison.standings)
        scores = {entry: standings[entry].score for entry in entries if entry.settings and entry in standings}
        best = (min if measure.is_loss else max)(scores.values(), default=None)
        leaders = [entry for entry, score in scores.items() if score == best]

        def text(at: int, place: int) -> str:
            entry, standing = entries[at], standings.get(entries[at])
            if place == 0:
                detail = f" ({standing.detail})" if standing and standing.detail else ""
                return model_name(entry.settings) if entry.settings else entry.name + detail
            if standing is None:
                state = "refused" if entry in comparison.problems else "…" if is_running else "cancelled"
                return state if place == 1 else ""
            leaves = NO_FIGURE if standing.leaves is None else f"{standing.leaves:,.0f}"
            score = figure_by(measure, standing.score)
            spread = f"± {spread_figure(measure, standing.spread, score)}"
            return (score, spread, leaves, _duration(standing.seconds))[place - 1]

        # Once all are in, the best is selected, so that one click takes it.
        selected = self._selected() or (leaders[0] if leaders and not is_running else None)
        headers = (
            "Learner",
            measure.heading if comparison.folds else "Score",
            "Spread",
            "Leaves",
            "Time a fold",
        )
        self.grid.show_cells(
            headers,
            len(entries),
            text,
            numeric=range(1, 5),
            bold=lambda at, _: entries[at] in leaders,
            tip=lambda at, place: TIPS.get(place) or text(at, place),
        )
        header = self.grid.horizontalHeader()
        header.setSectionResizeMode(0, header.ResizeMode.Stretch)
        fit_height(self.grid, len(entries), least_in_view=len(entries))
        if selected in entries:
            self.grid.selectRow(entries.index(selected))
        if is_running and standings:
            self._chart_pause.start()
        else:
            self._draw_chart()

    def _draw_chart(self) -> None:
        self._chart_pause.stop()
        if comparison := self._comparison:
            standings = comparison.standings
            known = [(entry, standings[entry]) for entry in comparison.entries if entry in standings]
            self.chart.set_chart(partial(standings_chart, known, comparison.measure) if known else None)

    def _selected(self) -> Contender | None:
        rows = self.grid.selected_rows()
        entries = self._comparison.entries if self._comparison else []
        return entries[rows[0]] if rows and rows[0] < len(entries) else None

    def _offer_use(self) -> None:
        entry = self._selected()
        self.use.setEnabled(entry is not None and entry.settings is not None and self._results.isEnabled())

    def _adopt(self) -> None:
        if (entry := self._selected()) and entry.settings:
            self._trainer.adopt(entry.settings)
            self.learner_adopted.emit()
