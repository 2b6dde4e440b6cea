"""The columns that compete for a node, best first, each with a bar for its score."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPalette
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from engine.explain.contest import Candidate, Contest
from gui import theme
from gui.widgets.grid import Grid, Index

SHOWN_ROWS = 5
BAR_WIDTH = 44  # half that beside two columns of figures


class CandidateList(Grid):
    entered_row = Signal()

    def __init__(self) -> None:
        super().__init__("Candidate columns")
        self.candidates: Sequence[Candidate] = ()
        self.bars: Sequence[float] = ()  # their lengths; none while the scores are hidden
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAlternatingRowColors(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setItemDelegate(_Bars(self))

    def show_ranking(self, contest: Contest) -> None:
        candidates, by_ratio = contest.candidates, contest.working.uses_ratio
        scores = [max(one.ratio if by_ratio else one.gain, 0) for one in candidates]
        best, room = max(scores, default=0) or 1, BAR_WIDTH // (1 + by_ratio)
        tied = {id(one) for one in contest.leaders} if len(contest.leaders) > 1 else set()

        def text(row: int, column: int) -> str:
            one = candidates[row]
            if column == 0:
                return contest.label(one) + " (tie)" * (id(one) in tied)
            return contest.figure(one.ratio if column == 2 and one.is_valid else one.gain)

        self.candidates, self.bars = candidates, [room * score / best for score in scores]
        headers = ["Column", "Gain", *["Ratio"] * by_ratio]
        self.show_cells(
            headers, len(candidates), text, (1, 2), bold=lambda row, _: candidates[row] is contest.made
        )
        self._fit()
        self.setColumnWidth(len(headers) - 1, self.columnWidth(len(headers) - 1) + room)

    def show_unscored(self, contest: Contest) -> None:
        """In the table's order, which tells nothing."""
        candidates = sorted((one for one in contest.ranked if one.is_valid), key=lambda one: one.column)
        self.candidates, self.bars = candidates, ()
        self.show_cells(
            ["Column", "Gain"], len(candidates), lambda row, at: "?" if at else candidates[row].name, [1]
        )
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_row.emit()
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        header, count = self.horizontalHeader(), len(self.candidates)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        rows = count if count <= SHOWN_ROWS + 1 else SHOWN_ROWS + 0.5  # half a row says that there are more
        height = header.sizeHint().height() + rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(round(height) + 2 * self.frameWidth())


class _Bars(QStyledItemDelegate):
    """Mutes the columns that the learner would pass over."""

    def __init__(self, view: CandidateList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, colours = self._view, theme.colours()
        competes = not view.bars or view.candidates[index.row()].competes
        option = QStyleOptionViewItem(option)
        if not competes:
            option.palette.setColor(QPalette.ColorRole.Text, QColor(colours.muted))
        super().paint(painter, option, index)
        if view.bars and index.column() == view.model().columnCount() - 1:
            cell = QRectF(option.rect)
            bar = QRectF(cell.left() + 6, cell.center().y() - 3, view.bars[index.row()], 6)
            painter.fillRect(bar, QColor(colours.accent if competes else colours.border))
