"""The two charts under the table: the gain of each column, and the chosen column by class."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QComboBox, QScrollBar, QStackedWidget

from engine.arrays import Ints
from engine.diagram.chart import Chart
from engine.diagram.palette import Colours
from engine.explain.breakdown import break_down
from engine.explain.gains import GainMeasure, Gains, find_gains
from engine.table.table import Column, Table
from engine.tree.tree import Criterion
from engine.work import Progress
from gui import theme
from gui.dataset.editor import QUICK_CELLS, TableEditor, in_turn
from gui.theme import GAP
from gui.widgets.buttons import Segmented
from gui.widgets.chart_view import ChartView
from gui.widgets.labels import ElidedLabel, Label, plain_tip
from gui.widgets.layouts import STRETCH, column, divider, panel, row
from gui.widgets.pages import LazyPage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from engine.evaluate.model import Validation

Ranking = list[tuple[str, float]]  # each feature's name and score, best first
_JOB = "gains"
_PATIENCE_MILLISECONDS = 150  # quicker gains replace the old ones without a blink
_TYPING_PAUSE = 250  # ms without another edit before the charts are redrawn
_BAR_PIXELS, _LETTER_PIXELS, _MARGIN_PIXELS = 20, 6, 36
_REMEMBERED = 3  # gains, so that undo and redo need not work them out again
_MOST_SAVED_BARS, _SAVED_LETTERS = 40, 88


class ColumnCharts(LazyPage):
    ranked = Signal(object)  # column name -> score; empty while there is none

    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self.gains: Gains | None = None  # None until those of the present table are known
        self._earlier: deque[Gains] = deque(maxlen=_REMEMBERED)  # the latest first
        self.ranking: Ranking = []
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MILLISECONDS)
        self._patience.timeout.connect(self._say_if_waiting)
        self._typing_pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._typing_pause.timeout.connect(self._draw)
        self.measure = QComboBox()
        self.measure.setAccessibleName("Measure")
        self.measure.setToolTip(
            plain_tip("How much one split on each column, as ID3 would make it, tells about the target")
        )
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.addItems(list(GainMeasure))
        self.rows = Segmented(("All rows", "Training rows"), "Rows to chart")
        self.impurity = ElidedLabel(role="muted")
        self.range_label = Label(role="muted")  # such as "1–8 of 15", where only part of the ranking fits
        self.gain_view = ChartView(editor.workspace, "Gain of each column")
        self.column_view = ChartView(editor.workspace, "The chosen column, by class")
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setAccessibleName("Scroll through the gains")
        self.scroll_bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.message = Label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._left = QStackedWidget()
        self._left.addWidget(panel(row(self.gain_view, self.scroll_bar, gap=0)))
        self._left.addWidget(self.message)
        self._right = panel(row(divider(vertical=True), self.column_view, gap=0))
        self._top = row(self.measure, self.rows, STRETCH, margin=(GAP, 6, 0, 0))
        self._bottom = row((self.impurity, 1), self.range_label, margin=(12, 0, GAP, 6))
        self.setLayout(
            row((column(self._top, (self._left, 1), self._bottom, gap=0), 1), (self._right, 1), gap=0)
        )
        self.gain_view.setCursor(Qt.CursorShape.PointingHandCursor)
        theme.set_role(self, "bar")

        self.measure.activated.connect(self._forget)
        self.rows.chosen.connect(self._forget)
        self.scroll_bar.valueChanged.connect(self._draw_gains)
        self.gain_view.clicked.connect(self._choose_bar)
        editor.workspace.opened.connect(self._start_afresh)
        editor.workspace.settings_changed.connect(self._follow_validation)
        editor.changed.connect(self._forget)
        editor.chosen_changed.connect(self._follow_chosen)

    def refresh(self) -> None:
        table, measure = self._editor.table, self._measure
        earlier = min(self._earlier, key=lambda gains: gains.table is not table, default=None)
        on_training_rows, validation = self.rows.index == 1, self._editor.workspace.chosen_validation

        def work(progress: Progress) -> tuple[Gains, Ranking]:
            rows = _training_rows(table, validation) if on_training_rows else None
            with in_turn(table):
                gains = find_gains(table, rows, measure, earlier, progress)
            return gains, gains.ranking(measure)

        self._patience.start()
        label = "Working out the gains" if self._editor.cell_count > 10 * QUICK_CELLS else ""
        self._editor.workspace.jobs.run(_JOB, label, work, self._show, self._fail, self._stopped)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.gains and self._bars_that_fit() != self.scroll_bar.pageStep():
            self._draw_gains()
        if self.gains and event.size().width() != event.oldSize().width():
            self._draw_column()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.gain_view.underMouse():
            QApplication.sendEvent(self.scroll_bar, event)

    @property
    def _measure(self) -> GainMeasure:
        return list(GainMeasure)[self.measure.currentIndex()]

    def _start_afresh(self) -> None:
        self._earlier.clear()
        self.rows.choose(0)
        self._say("")
        self.scroll_bar.setValue(0)

    def _follow_validation(self) -> None:
        if self.rows.index == 1:
            self._forget()

    def _forget(self) -> None:
        self.gains = None
        self._editor.workspace.jobs.drop(_JOB)
        self.invalidate()

    def _say(self, text: str) -> None:
        """Show a message in place of the gain chart."""
        self.gains, self.ranking = None, []
        self.message.setText(text)
        self._left.setCurrentIndex(1)
        self.impurity.clear()
        self.range_label.clear()
        self.gain_view.set_chart(None)
        self.column_view.set_chart(None)
        self.ranked.emit({})

    def _say_if_waiting(self) -> None:
        if self._editor.workspace.jobs.is_running(_JOB):
            self._say("Working out the gains…")

    def _stopped(self) -> None:
        self._fail("Stopped. Choose a measure to start again.")

    def _fail(self, text: str) -> None:
        self._say(text)
        self._draw_column()

    def _show(self, found: tuple[Gains, Ranking]) -> None:
        gains, self.ranking = found
        was_shown, before = self._left.currentIndex() == 0, next(iter(self._earlier), None)
        self.gains = gains
        self._earlier.appendleft(gains)
        has_choice = gains.criterion is not Criterion.VARIANCE
        self.measure.setEnabled(has_choice)
        for place, measure in enumerate(GainMeasure):
            self.measure.setItemText(place, measure if has_choice else gains.title(measure))
        self.impurity.setText(gains.about_target)
        self._left.setCurrentIndex(0)
        self.ranked.emit(dict(self.ranking))
        if not self._editor.user_has_chosen:
            self._editor.choose(self.ranking[0][0], by_user=False)
        # Drawing takes several times as long as an edit, and would hold up the next one.
        if was_shown and before and _differs_only_in_cells(before.table, gains.table):
            self._typing_pause.start()
        else:
            self._draw()

    def _draw(self) -> None:
        self._typing_pause.stop()
        if self.gains:
            self._draw_gains()
            self._draw_column()

    def _follow_chosen(self) -> None:
        names, first = [name for name, _ in self.ranking], self.scroll_bar.value()
        if self._editor.chosen in names:
            place = names.index(self._editor.chosen)
            self.scroll_bar.setValue(max(min(first, place), place - self.scroll_bar.pageStep() + 1))
        self._draw_gains()
        if self.gains or not self._editor.workspace.jobs.is_running(_JOB):
            self._draw_column()

    def _bars_that_fit(self) -> int:
        room = self.height() - self._top.sizeHint().height() - self._bottom.sizeHint().height()
        return max(3, (room - 2 * GAP) // _BAR_PIXELS)

    def _draw_gains(self) -> None:
        if self.gains is None:
            return
        ranking, fitting = self.ranking, self._bars_that_fit()
        self.scroll_bar.setPageStep(fitting)
        self.scroll_bar.setRange(0, max(0, len(ranking) - fitting))
        self.scroll_bar.setVisible(len(ranking) > fitting)
        first, highest = self.scroll_bar.value(), ranking[0][1]
        self.range_label.setText(_range_text(first, fitting, len(ranking)))
        start = first if first + fitting > _MOST_SAVED_BARS else 0
        title = " · ".join(
            filter(
                None, (self.gains.title(self._measure), _range_text(start, _MOST_SAVED_BARS, len(ranking)))
            )
        )
        self.gain_view.set_chart(
            _gain_chart(ranking[first : first + fitting], "", highest, self._editor.chosen, self.gains.text),
            _gain_chart(ranking[start : start + _MOST_SAVED_BARS], title, highest, None, self.gains.text),
        )
        self.gain_view.setAccessibleDescription(
            ", ".join(
                f"{name} {self.gains.text(score, highest)}"
                for name, score in ranking[first : first + fitting]
            )
        )

    def _draw_column(self) -> None:
        chosen, gains = self._editor.column, self.gains
        self._right.setVisible(self._editor.table.row_count > 0)
        if chosen is None or not len(chosen.values):
            self.column_view.set_chart(None)
        else:
            letters = (self.width() // 2 - 2 * _MARGIN_PIXELS) // _LETTER_PIXELS
            chart = partial(_column_chart, chosen, gains)
            self.column_view.set_chart(chart(letters), chart(_SAVED_LETTERS))

    def _choose_bar(self, x: float, y: float) -> None:
        place = self.scroll_bar.value() + round(y)
        if self.gains and 0 <= round(y) < self.scroll_bar.pageStep() and place < len(self.ranking):
            self._editor.choose(self.ranking[place][0])


def _differs_only_in_cells(before: Table, after: Table) -> bool:
    same_roles = (before.target, before.ignored, before.weight) == (after.target, after.ignored, after.weight)
    return same_roles and before.columns is not after.columns and before.positions == after.positions


def _training_rows(table: Table, validation: Validation | None) -> Ints:
    from engine.evaluate.model import Validation
    from engine.evaluate.validation import training_rows

    return training_rows(table, validation or Validation())


def _range_text(first: int, most: int, total: int) -> str:
    return f"{first + 1:,}–{min(first + most, total):,} of {total:,}" if total > most else ""


def _gain_chart(
    bars: Ranking,
    title: str,
    highest: float,
    chosen: str | None,
    text: Callable[[float, float], str],
) -> Chart:
    def chart(colours: Colours) -> Figure:
        from engine.diagram.table_charts import gain_chart

        return gain_chart(bars, title, highest, chosen, colours, text)

    return chart


def _column_chart(chosen: Column, gains: Gains | None, letters: int) -> Chart:
    def chart(colours: Colours) -> Figure:
        from engine.diagram.table_charts import breakdown_chart

        if gains is None:
            return breakdown_chart(break_down(chosen, None), colours, letters)
        table, rows = gains.table, gains.rows
        return breakdown_chart(
            break_down(chosen, table.outcome, rows, table.weights_of(rows)), colours, letters
        )

    return chart
