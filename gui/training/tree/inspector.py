"""The selected node: its rule, its classes, every candidate split, the arithmetic and its training rows."""

import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QFrame,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from engine.evaluate.model import Model
from engine.explain.by_hand import Tie, ties_at
from engine.explain.context import NO_TABLE, ContextCache, NodeRows, label_if_slow
from engine.explain.document import Document, plain_text
from engine.explain.inspection import CandidateDetail, describe_node, detail_of, node_title
from engine.explain.marks import Mark, stopped_nodes
from engine.explain.practice import WRONG_PICK, is_question, marking, question, rule_of
from engine.explain.reasons import reason, varies
from engine.explain.split_ranking import SplitCandidate, SplitRanking, rank_splits
from engine.explain.worksheet import GAIN_LINE, RATIO_LINE
from engine.messages import Message
from engine.work import Progress
from gui import theme
from gui.training.tree.document_view import DocumentView
from gui.training.tree.mode import Mode
from gui.training.tree.working_panel import WorkingPanel
from gui.widgets.buttons import tool_button
from gui.widgets.grid import Grid
from gui.widgets.items import ENTER_KEYS, Index, ItemOption
from gui.widgets.labels import ElidedLabel, Label, wrapping
from gui.widgets.layouts import STRETCH, Scrolling, column, divider, panel, row
from gui.workspace import Workspace

JOB = "inspect a node"
PLACEHOLDER_MILLISECONDS = 80  # a result that comes sooner replaces the last one without a blank between
SETTLE_MILLISECONDS = 30  # for the layout to make room for a remark on a figure
MARGIN = 12
MOST_LISTED_WHOLE, FEWEST_ROWS = 10, 7.5  # half a row shows that there are more
MOST_MEASURED, TYPED_WIDTH = 50, 96
BAR_WIDTH = 44  # half that beside two columns of figures


class CandidateList(Grid):
    """A long list takes the panel's spare height and then scrolls, so that the arithmetic stays in sight."""

    entered_row = Signal()

    def __init__(self) -> None:
        super().__init__("Candidate columns")
        self.candidates: Sequence[SplitCandidate] = ()
        self.bars: Sequence[float] = ()  # their lengths; none while the scores are hidden
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAlternatingRowColors(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setItemDelegate(_ScoreBars(self))

    def show_ranking(self, ranking: SplitRanking) -> None:
        candidates = ranking.candidates
        scores = [min(max(ranking.score(one), 0), sys.float_info.max) for one in candidates]
        best, room = max(scores, default=0) or 1, BAR_WIDTH // len(ranking.score_headers)
        tied = {id(one) for one in ranking.leaders} if len(ranking.leaders) > 1 else set()

        def text(place: int, column: int) -> str:
            one = candidates[place]
            if column == 0:
                return f"{ranking.label(one)} (tie)" if id(one) in tied else ranking.label(one)
            return ranking.score_texts(one)[column - 1]

        self.candidates, self.bars = candidates, [room * (score / best) for score in scores]
        headers = ["Column", *ranking.score_headers]
        self.show_cells(
            headers, len(candidates), text, (1, 2), bold=lambda place, _: candidates[place] is ranking.made
        )
        self._fit()
        last = len(headers) - 1  # its bars stand under its header, beside its figures
        widest = max(
            (
                self.fontMetrics().horizontalAdvance(text(at, last))
                for at in range(min(len(scores), MOST_MEASURED))
            ),
            default=0,
        )
        self.setColumnWidth(last, max(self.columnWidth(last), round(1.2 * widest) + room + 2 * theme.GAP))

    def show_unscored(
        self, ranking: SplitRanking, columns: Collection[int], typed: Callable[[str], str]
    ) -> None:
        """List these columns, with what is `typed` for each, in the table's order to give nothing away."""
        candidates = sorted(
            (one for one in ranking.ranked if one.column in columns), key=lambda one: one.column
        )
        self.candidates, self.bars = candidates, ()

        def text(place: int, column: int) -> str:
            name = candidates[place].name
            return (typed(name) or "?") if column else name

        self.show_cells(
            ["Column", "Gain" if ranking.whole else ranking.score_headers[-1]], len(candidates), text, [1]
        )
        self._fit()
        self.setColumnWidth(1, TYPED_WIDTH)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.entered_row.emit()
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        header, count = self.horizontalHeader(), len(self.candidates)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        edges, pitch = (
            header.sizeHint().height() + 2 * self.frameWidth(),
            self.verticalHeader().defaultSectionSize(),
        )
        self.setMinimumHeight(edges + round(pitch * (count if count <= MOST_LISTED_WHOLE else FEWEST_ROWS)))
        self.setMaximumHeight(edges + pitch * count)
        self.scrollToTop()


class _ScoreBars(QStyledItemDelegate):
    """Draws each score's bar, and mutes the columns that the learner would pass over."""

    def __init__(self, view: CandidateList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: ItemOption, index: Index) -> None:
        view, colours = self._view, theme.colours()
        competes = not view.bars or view.candidates[index.row()].competes
        shown: ItemOption = QStyleOptionViewItem(option)
        if not competes:
            shown.palette.setColor(QPalette.ColorRole.Text, QColor(colours.muted))
        super().paint(painter, shown, index)
        if view.bars and index.column() == view.model().columnCount() - 1:
            cell = QRectF(option.rect)
            bar = QRectF(cell.left() + 6, cell.center().y() - 3, view.bars[index.row()], 6)
            painter.fillRect(bar, QColor(colours.accent if competes else colours.border))


@dataclass(frozen=True)
class NodeInspection:
    """All that a job works out for the inspector, with the candidate that it shows first."""

    ranking: SplitRanking
    explanation: Message
    candidate: SplitCandidate | None = None
    detail: CandidateDetail | None = None
    ties: Sequence[Tie] = ()
    asked: Sequence[int] = ()  # in practice, the columns to pick from while the node is a question


def _inspect(node_rows: NodeRows, marks: Sequence[Mark] | None, progress: Progress) -> NodeInspection:
    """`marks` are given in practice."""
    ranking = rank_splits(node_rows, progress)
    stopped = stopped_nodes(marks or (), node_rows.context.model.attempt)
    if marks is not None and is_question(node_rows, stopped):
        asked = [one.column for one in ranking.ranked if varies(node_rows, one.column, progress)]
        return NodeInspection(ranking, question(ranking, marks), asked=asked)
    candidate = ranking.made or ranking.winner
    detail = detail_of(ranking, candidate) if candidate else None
    if marks is not None and (ranking.made or rule_of(node_rows) in stopped):
        return NodeInspection(ranking, marking(ranking), candidate, detail)
    return NodeInspection(ranking, Message(reason(ranking, progress)), candidate, detail, ties_at(ranking))


class TieRow(QWidget):
    """Who wins a tie, which the user may change."""

    settled = Signal(object)  # the Settings

    def __init__(self, between: str) -> None:
        super().__init__()
        self.between, self.box = between, QComboBox()
        self.box.setAccessibleName(f"Winner of the tie between {between}")
        self.box.setToolTip(
            "Books settle ties in different ways. Choose the winner, and the tree is made again."
        )
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setLayout(row(Label(f"Tied {between}: prefer"), (self.box, 1)))
        self._tie: Tie | None = None
        self.box.activated.connect(self._settle)

    def _settle(self, place: int) -> None:
        if place and self._tie:  # the first wins already
            self.settled.emit(self._tie.settings_for(place))

    def show_tie(self, ties: Sequence[Tie]) -> None:
        self._tie = next((tie for tie in ties if tie.between == self.between), None)
        self.box.clear()
        self.box.addItems(self._tie.names if self._tie else [])
        self.setVisible(self._tie is not None)


class Inspector(QFrame):
    changed = Signal()  # the ranking, or the candidate that is chosen
    activated = Signal()  # Enter or a double click on a candidate
    tie_settled = Signal(object)  # the Settings that do it

    def __init__(self, workspace: Workspace, contexts: ContextCache, foot: QWidget) -> None:
        super().__init__()
        self._workspace, self._contexts = workspace, contexts
        self._model: Model | None = None
        self._node = 0
        self._pruning: Document = ()
        self._subject: tuple[object, ...] = ()  # all that the contents depend on
        self.is_wrong = False  # in practice, the node's split is not the learner's
        self.is_asking = False  # the scores are hidden, until the user makes a pick in practice
        self.ranking: SplitRanking | None = None  # None until the selected node's has arrived
        self.title = ElidedLabel(role="heading")
        self.rows_button = tool_button("table", "Rows", show_text=True, checkable=True)
        self.rows_button.setToolTip("Show the training rows that reach this node")
        self.summary = DocumentView("The node's rule and classes")
        self.explanation = wrapping(selectable=True)
        self._explanation_box = panel(column(self.explanation, margin=theme.GAP), "notice-info")
        self.candidates, self.working = CandidateList(), WorkingPanel(workspace)
        self._hint = wrapping("muted", "Select a column to try it.")
        self.ties = [TieRow("columns"), TieRow("classes")]
        self.pruning = DocumentView("The pruning")
        parts = (
            self.summary,
            self._explanation_box,
            self.pruning,
            *self.ties,
            (self.candidates, 1000),
            self._hint,
            self.working,
            STRETCH,
        )
        self._scroller = Scrolling(panel(column(*parts, gap=MARGIN, margin=(MARGIN, theme.GAP, 6, MARGIN))))
        self._scroller.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        head = row((self.title, 1), self.rows_button, margin=(MARGIN, 4, 4, 4))
        self.setLayout(column(head, divider(), (self._scroller, 1), foot, gap=0))
        self.setAccessibleName("Node inspector")
        self.setMinimumWidth(320)
        theme.set_role(self, "paper")

        self._placeholder_timer = QTimer(self, singleShot=True, interval=PLACEHOLDER_MILLISECONDS)
        self._placeholder_timer.timeout.connect(lambda: self._show_without_ranking("Ranking the columns…"))
        self.candidates.row_chosen.connect(self._choose)
        self.candidates.doubleClicked.connect(self.activated)
        self.candidates.entered_row.connect(self.activated)
        self.working.activated.connect(self.activated)
        self.working.changed.connect(self.changed)
        workspace.marks_changed.connect(self.candidates.viewport().update)
        self.working.worksheet.reached.connect(
            lambda place: QTimer.singleShot(SETTLE_MILLISECONDS, self, partial(self._reveal_figure, place))
        )
        for tie in self.ties:
            tie.settled.connect(self.tie_settled)

    @property
    def picked(self) -> SplitCandidate | None:
        rows = self.candidates.selected_rows()
        return self.candidates.candidates[rows[0]] if self.ranking and rows else None

    def inspect(self, model: Model | None, node: int, mode: Mode, pruning: Document = ()) -> None:
        """`pruning` is a step's verdict at this node, which replaces the explanation, and its figures."""
        marks = self._workspace.marks if mode is Mode.PRACTICE else None
        subject = (model, node, None if marks is None else sum(not mark.line for mark in marks), pruning)
        is_same, self._subject = subject == self._subject, subject
        self._model, self._node, self._pruning = model, node, pruning
        self.working.set_editable(mode is Mode.HAND)
        if is_same:
            return
        self.ranking, self.is_asking, self.is_wrong = None, False, False
        self._placeholder_timer.stop()
        if model is None or model.evaluation is None:
            self._workspace.jobs.cancel(JOB)
            self._show_without_ranking(NO_TABLE if model else "")
            return
        self._placeholder_timer.start()
        self._workspace.jobs.run(
            JOB,
            label_if_slow(model, "Ranking the columns"),
            lambda progress: _inspect(self._contexts.of(model, progress).node_rows(node), marks, progress),
            self._show,
            self._show_without_ranking,
            self._show_cancelled,
        )
        self.changed.emit()

    def _show_cancelled(self) -> None:
        self._show_without_ranking("The ranking was cancelled. Select a node to rank its columns.")
        self._subject = ()  # so that the same node can be inspected again

    def _show_head(self, explanation: Message, ties: Sequence[Tie] = ()) -> None:
        model, tree = self._model, self._model.tree if self._model else None
        self._placeholder_timer.stop()
        self.title.setText(node_title(tree, self._node) if tree else "")
        self.summary.show_document(describe_node(model, self._node) if model and tree else ())
        self.rows_button.setEnabled(model is not None and model.evaluation is not None)
        if model and self._pruning:
            explanation = Message(plain_text(self._pruning[:1]))
        self.explanation.setText(explanation.text)
        theme.set_role(self._explanation_box, f"notice-{explanation.severity}")
        self._explanation_box.setVisible(bool(explanation.text))
        self.pruning.show_document(self._pruning[1:] if model else ())
        for tie in self.ties:
            tie.show_tie(ties)
        self._hint.setVisible(self.is_asking)
        self._scroller.verticalScrollBar().setValue(0)

    def _show_without_ranking(self, why: str) -> None:
        self._show_head(Message(why))
        self.candidates.hide()
        self.working.show_detail(None, None, None)

    def _show(self, inspection: NodeInspection) -> None:
        ranking = self.ranking = inspection.ranking
        self.is_asking = self.working.is_asking = bool(inspection.asked)
        self.is_wrong = inspection.explanation.code == WRONG_PICK
        self._show_head(inspection.explanation, inspection.ties)
        if self.is_asking:
            self.candidates.show_unscored(ranking, inspection.asked, partial(self._typed_score, ranking))
        else:
            self.candidates.show_ranking(ranking)
        listed = self.candidates.candidates
        self.candidates.setVisible(bool(listed))
        self.working.show_detail(ranking, inspection.candidate, inspection.detail)
        if inspection.candidate:
            self.candidates.selectRow(
                next(at for at, one in enumerate(listed) if one is inspection.candidate)
            )

    def _reveal_figure(self, place: int) -> None:
        """Scroll to a row of the worksheet, with its remark, and then to the row that has the focus."""
        rows = self.working.worksheet.rows
        for figure in (*rows[place : place + 1], *(one for one in rows if one.box.hasFocus())):
            self._scroller.ensureWidgetVisible(figure, 0, figure.height())

    def _typed_score(self, ranking: SplitRanking, column: str) -> str:
        """The user's latest figure for what the learner ranks this column by."""
        line = RATIO_LINE if ranking.context.policy.by_ratio else GAIN_LINE
        wanted = (ranking.context.model.attempt, rule_of(ranking.node_rows), column, line)
        for mark in reversed(self._workspace.marks):
            if (mark.attempt, mark.node, mark.column, mark.line) == wanted:
                return f"{mark.answer} {'✓' if mark.is_right else '✗'}"
        return ""

    def _choose(self, row: int) -> None:
        candidate = self.candidates.candidates[row]
        self._hint.hide()
        if self.ranking and candidate is not self.working.candidate:
            self.working.choose(self.ranking, candidate)
        self.changed.emit()
