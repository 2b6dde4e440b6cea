"""One candidate's split: its editor, its chart of thresholds, and its arithmetic or a worksheet for that."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from engine.diagram.chart import Chart
from engine.diagram.palette import Colours
from engine.explain.context import NodeRows
from engine.explain.inspection import CandidateDetail, detail_of
from engine.explain.marks import Mark, answers_by_question
from engine.explain.practice import rule_of, unworked
from engine.explain.split_ranking import SplitCandidate, SplitRanking
from engine.explain.splits import ThresholdGains
from engine.explain.worksheet import RIGHT, UNREADABLE, WorksheetLine
from engine.table.schema import Field
from engine.tree.shaping import Split
from gui import theme
from gui.training.tree.document_view import DocumentView
from gui.training.tree.split_editor import SplitEditor
from gui.widgets.chart_view import ChartView
from gui.widgets.labels import Label, wrapping
from gui.widgets.layouts import clear, column, row
from gui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

JOB = "work out a split"
CHART_HEIGHT = 160

SplitDraft = Callable[[NodeRows], Split]  # makes the user's split, in a job; may raise UserError
BOX_WIDTH, LONGEST_ANSWER = 88, 24


class FigureRow(QWidget):
    def __init__(self, line: WorksheetLine) -> None:
        super().__init__()
        self.line = line
        self.box = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight, maxLength=LONGEST_ANSWER)
        self.box.setFixedWidth(BOX_WIDTH)
        self.box.setAccessibleName(line.label)
        self.sign, self.why = QLabel(), wrapping("warning")
        self.sign.setFixedWidth(18)
        self.setLayout(column(row((wrapping(text=line.label), 1), self.box, self.sign), self.why, gap=2))
        self.why.hide()

    def check(self) -> str:
        """Show how the typed figure is marked, and return the code of that message."""
        verdict = self.line.check(self.box.text())
        is_right = verdict.code == RIGHT
        self.sign.setPixmap(
            theme.icon(*(("check", "accent") if is_right else ("close", "danger"))).pixmap(16)
        )
        self.box.setAccessibleDescription(verdict.text or "Right")
        self.why.say(verdict.text)
        return verdict.code


class Worksheet(QWidget):
    reached = Signal(int)  # the place of a row that was marked or moved to, and may lie out of sight

    def __init__(self, workspace: Workspace, before: QWidget) -> None:
        """Tab goes from `before` to the first box."""
        super().__init__()
        self._workspace, self._before = workspace, before
        self.rows: Sequence[FigureRow] = ()
        self._rows = column(gap=4)
        self.setLayout(column(wrapping("muted", "Type any figure to have it checked."), self._rows))
        self.hide()

    def show_lines(self, ranking: SplitRanking | None, detail: CandidateDetail | None) -> None:
        """With the answers that were given before."""
        for old in self.rows:
            old.box.blockSignals(True)  # hiding a box finishes its edit
        clear(self._rows)
        self.rows = [FigureRow(line) for line in detail.lines] if ranking and detail else ()
        self.setVisible(bool(self.rows))
        if not (ranking and detail and self.rows):
            return
        attempt, rule = ranking.context.model.attempt, rule_of(ranking.node_rows)
        given = answers_by_question(self._workspace.marks, attempt)
        for place, one in enumerate(self.rows):
            split, name = (detail.name, ranking.node_rows.field(detail.column).name) if place else ("", "")
            if answers := given.get((rule, split, one.line.label)):
                one.box.setText(answers[-1].answer)
                one.check()
            self._rows.addWidget(one)
            QWidget.setTabOrder(self.rows[place - 1].box if place else self._before, one.box)
            mark = partial(Mark, attempt, rule, one.line.label, split=split, column=name)
            one.box.editingFinished.connect(partial(self._mark, place, mark))
            one.box.returnPressed.connect(partial(self.move_to, place + 1))

    def move_to(self, place: int) -> None:
        """Focus a row's box, or the last if there are fewer."""
        place = min(place, len(self.rows) - 1)
        self.rows[place].box.setFocus()
        self.reached.emit(place)

    def _mark(self, place: int, mark: "partial[Mark]") -> None:
        one = self.rows[place]
        typed, is_new = one.box.text().strip(), one.box.isModified()
        one.box.setModified(False)
        if not (is_new and typed):
            return
        if (code := one.check()) != UNREADABLE:
            self._workspace.add_mark(mark(answer=typed, is_right=code == RIGHT))
        self.reached.emit(place)


def _chart(field: Field, curve: ThresholdGains, threshold: float, gain: float, whole: float | None) -> Chart:
    def chart(colours: Colours) -> "Figure":
        from engine.diagram.threshold_chart import threshold_chart

        return threshold_chart(field, curve, threshold, gain, whole, colours)

    return chart


class WorkingPanel(QWidget):
    changed = Signal()
    activated = Signal()  # Enter on a threshold, outside practice

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._jobs = workspace.jobs
        self._ranking: SplitRanking | None = None
        self._editable = self._has_choice = self._is_draft_refused = False
        self.candidate: SplitCandidate | None = None
        self.detail: CandidateDetail | None = None
        self.draft: SplitDraft | None = None  # the user's own split, where it differs from the candidate's
        self.opening, self.arithmetic = DocumentView("The split"), DocumentView("The working")
        self.opening.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a title is no stop for Tab
        self.is_asking = False  # so the working is left for the user to do
        self.editor, self.problem = SplitEditor(), Label(role="danger", wrap=True)
        self.worksheet = Worksheet(workspace, before=self.editor.levels)
        self.chart = ChartView(workspace, "Gain against threshold")
        self.chart.setFixedHeight(CHART_HEIGHT)
        self.setLayout(
            column(self.opening, self.editor, self.problem, self.chart, self.arithmetic, self.worksheet)
        )
        self.editor.drafted.connect(self._try)
        self.editor.entered.connect(self._enter_threshold)
        self.chart.clicked.connect(self._take_threshold)
        self.show_detail(None, None, None)

    @property
    def can_split(self) -> bool:
        return (
            self.candidate is not None
            and not self._is_draft_refused
            and (self.detail is None or self.detail.split is not None)
            and not (self.is_asking and self.detail is None)
        )

    @property
    def _detail_for(self) -> Callable[[SplitRanking, SplitCandidate, Split | None], CandidateDetail]:
        return unworked if self.is_asking else detail_of

    def set_editable(self, editable: bool) -> None:
        self._editable = editable
        self.editor.setVisible((editable or self.is_asking) and self._has_choice)
        if self.draft and self._ranking and self.candidate and not self.is_asking:
            self.choose(self._ranking, self.candidate)

    def choose(self, ranking: SplitRanking, candidate: SplitCandidate) -> None:
        self._ranking, self.candidate, self.detail, self.draft = ranking, candidate, None, None
        self.setEnabled(False)
        detail_for = self._detail_for
        self._jobs.run(
            JOB,
            "",
            lambda progress: detail_for(ranking, candidate, None),
            lambda detail: self.show_detail(ranking, candidate, detail),
        )

    def show_detail(
        self, ranking: SplitRanking | None, candidate: SplitCandidate | None, detail: CandidateDetail | None
    ) -> None:
        self._jobs.cancel(JOB)
        self._ranking, self.candidate, self.draft = ranking, candidate, None
        if self.is_asking and detail and (first_try := detail.split):  # which may not be the column's best
            self.draft = lambda _: first_try
        self._has_choice = bool(detail and self.editor.start_from(self._field(detail), detail))
        self.editor.setVisible((self._editable or self.is_asking) and self._has_choice)
        self.setEnabled(True)
        self._show(detail)

    def _field(self, detail: CandidateDetail) -> Field:
        assert self._ranking is not None
        return self._ranking.node_rows.field(detail.column)

    def _show(self, detail: CandidateDetail | None) -> None:
        self.detail = detail
        self.opening.show_document(detail.opening if detail else ())
        self.arithmetic.show_document(detail.arithmetic if detail else ())
        self.worksheet.show_lines(self._ranking, detail)
        chart = None
        if self._ranking and detail and detail.curve:
            chart = _chart(
                self._field(detail), detail.curve, detail.threshold, detail.gain, self._ranking.whole
            )
        self.chart.set_chart(chart)
        self.chart.setVisible(chart is not None)
        self._say("")

    def _say(self, problem: str) -> None:
        self._is_draft_refused = bool(problem)
        self.problem.say(problem)
        self.arithmetic.setEnabled(not problem)
        self.worksheet.setEnabled(not problem)
        self.changed.emit()

    def _try(self, draft: SplitDraft) -> None:
        ranking, candidate, self.draft = self._ranking, self.candidate, draft
        if ranking and candidate:
            self._say("")
            detail_for = self._detail_for
            self._jobs.run(
                JOB,
                "",
                lambda progress: detail_for(ranking, candidate, draft(ranking.node_rows)),
                self._show,
                self._say,
            )

    def _enter_threshold(self) -> None:
        """A student tries several thresholds, so there Enter goes on to the figures and picks nothing."""
        if self.worksheet.rows:
            self.worksheet.move_to(0)
        else:
            self.activated.emit()

    def _take_threshold(self, x: float, y: float) -> None:
        if self._editable and self.detail and self.detail.curve:
            thresholds = self.detail.curve.thresholds
            self.editor.type_threshold(thresholds[np.abs(thresholds - x).argmin()])
