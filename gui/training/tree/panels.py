"""Where the tree page's panels stand, and which of them are open.

A student meets the modes and the arithmetic first, and an analyst the tree at its full width.
"""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.explain.context import NodeRows
from engine.explain.criteria import weight_text
from gui import theme
from gui.training.regions import RegionsPanel
from gui.training.tree.inspector import Inspector
from gui.training.tree.mode import Mode, ModeBar, ModeStrip
from gui.viewer.view import NARROWEST_VIEW, TreeView
from gui.widgets.buttons import tool_button
from gui.widgets.grid import Grid
from gui.widgets.layouts import column, panel, splitter
from gui.widgets.notice_bar import NoticeBar
from gui.widgets.pages import EmptyState
from gui.workspace import Workspace

THREE_PANELS_WIDTH = 1080
_SIDE_BY_SIDE = 640, 370  # the usual widths of the tree and the inspector
_STACKED = 370, 220  # the heights of the tree and the rows under it, in proportion
_MOST_FOR_ROWS = 0.6  # of that height, for a small table
_MOST_FITTED_COLUMNS = 12
_SHORT_COLUMN = 130  # pixels; under this, even bold text leaves some padding to spare


class RowsPanel(Grid):
    """The training rows at a node. The target comes first, after what each row counts for if not 1."""

    def __init__(self) -> None:
        super().__init__("Training rows at the node")
        self._shown: tuple[NodeRows | None, int | None] = None, None
        self.whole_width: int | None = None  # of the latest table shown, if that is a small one
        self.whole_height = 0  # likewise
        self.setMinimumHeight(100)
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)  # close, to show more

    def show_rows(self, node_rows: NodeRows | None, feature: int | None) -> None:
        """On a homework table they are sorted by this feature and the target, to be easy to count."""
        feature = feature if node_rows and node_rows.context.encoded.table.is_homework else None
        if (node_rows, feature) == self._shown:
            return
        self._shown = node_rows, feature
        if node_rows is None:
            self.clear_cells()
            return
        table, schema = node_rows.context.encoded.table, node_rows.tree.schema
        columns = [table.column(field.name) for field in (schema.target, *schema.features)]
        rows, weights = node_rows.table_rows
        if feature is not None:
            order = np.lexsort((columns[0].values[rows], columns[1 + feature].values[rows]))
            rows, weights = rows[order], weights[order]
        headers = [column.name for column in columns]
        numeric = [not column.field.has_levels for column in columns]
        if is_weighted := bool(np.any(weights != 1)):
            headers, numeric = ["Counts as", *headers], [True, *numeric]
        first = int(is_weighted)  # the place of the target
        stressed = {first} if feature is None else {first, first + 1 + feature}

        def text(row: int, place: int) -> str:
            if place < first:
                return weight_text(weights[row])
            column = columns[place - first]
            return column.field.show(column.values[rows[row]])

        self.show_cells(
            headers,
            len(rows),
            text,
            np.flatnonzero(numeric).tolist(),
            row_headers=lambda row: f"{rows[row] + 1:,}",
            bold=lambda row, place: place in stressed,
        )
        earlier, self.whole_width = self.whole_width if node_rows.node else None, None
        if table.is_homework and len(headers) <= _MOST_FITTED_COLUMNS:
            for place in range(len(headers)):
                if self.columnWidth(place) < _SHORT_COLUMN:
                    self.setColumnWidth(place, self.columnWidth(place) - theme.GAP)
            edges = self.verticalHeader().sizeHint().width() + self.verticalScrollBar().sizeHint().width()
            width = self.horizontalHeader().length() + edges + 2 * self.frameWidth()
            self.whole_width = max(width, earlier or 0)  # so that the panel keeps still from node to node
            head = self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth()
            foot = self.horizontalScrollBar().sizeHint().height()
            self.whole_height = head + self.verticalHeader().length() + foot


class TreePanels(QWidget):
    inspector_toggled = Signal()  # by the user, or to make room for the regions
    room_wanted = Signal(bool)  # True if practice begins short of width, and False once it is over

    def __init__(
        self, workspace: Workspace, view: TreeView, inspector: Inspector, bar: ModeBar, strip: ModeStrip
    ) -> None:
        super().__init__()
        self._inspector, self._bar, self._strip = inspector, bar, strip
        self._has_tree = self._is_folded_by_user = False
        self._is_practising = self._are_rows_for_practice = False
        self._rows_layout: tuple[int | None, ...] = ()  # while it stays, so do the user's drags
        self._is_homework: bool | None = None  # of the table that the panels were last suited to
        self.regions, self.rows, self.notices = RegionsPanel(workspace, view), RowsPanel(), NoticeBar()
        self.learn_button = tool_button("steps", "Learn", self._toggle_learning, checkable=True)
        self.learn_button.setToolTip("Learn: play the tree step by step, build it by hand, or practise")
        self.inspector_button = tool_button("panel-right", "Inspector", self._fold_by_user, checkable=True)
        self.inspector_button.setToolTip("Show or hide the selected node's rule, rivals and arithmetic")
        self.empty = EmptyState(
            "tree",
            "No tree yet",
            "Train one, and select any of its nodes to see why it was split.",
            "Train",
            workspace.train_requested.emit,
        )
        for tool in (self.regions.toggle, self.learn_button, self.inspector_button):
            view.add_tool(tool)
        self.notices.setContentsMargins(theme.GAP, 4, theme.GAP, 4)
        self._beside = splitter(view, self.regions)
        self._beside.setStretchFactor(0, 0)
        self._picture = splitter(self._beside, self.rows, sizes=_STACKED, vertical=True)
        left = panel(column(bar, self.notices, (self.empty, 1), (self._picture, 1), strip, gap=0))
        halves = self._halves = splitter(left, inspector)
        halves.setStretchFactor(0, 0)  # both grow with the window
        halves.setSizes(list(_SIDE_BY_SIDE))
        self.setLayout(column(halves))
        self.regions.toggle.toggled.connect(self._make_room_for_regions)
        self.arrange()

    @property
    def is_inspecting(self) -> bool:
        return self.inspector_button.isChecked()

    def suit(self, is_homework: bool, has_tree: bool) -> None:
        """Open what this kind of table wants first. While the kind stays, so do the user's choices."""
        if is_homework != self._is_homework:
            self._is_homework, self._is_folded_by_user = is_homework, False
            self.learn_button.setChecked(is_homework or self._bar.mode is not Mode.EXPLORE)
            self.inspector_button.setChecked(self.learn_button.isChecked())
        self._has_tree = has_tree
        self.arrange()

    def reset(self) -> None:
        self._is_homework = None
        self._inspector.rows_button.setChecked(False)

    def open_for_mode(self) -> None:
        mode = self._bar.mode
        if mode is not Mode.EXPLORE:
            self.learn_button.setChecked(True)
            if mode is not Mode.STEPS or not self.regions.isVisible():
                self.inspector_button.setChecked(True)
        rows_button, were_for_practice = self._inspector.rows_button, self._are_rows_for_practice
        # The gains cannot be worked out without the rows, but afterwards they only crowd the tree.
        self._are_rows_for_practice = mode is Mode.PRACTICE and not rows_button.isChecked()
        if mode is Mode.PRACTICE or were_for_practice:
            rows_button.setChecked(mode is Mode.PRACTICE)

    def open_for_selection(self) -> None:
        if not self._is_folded_by_user and not self.regions.isVisible():
            self.inspector_button.setChecked(True)

    def arrange(self) -> None:
        """Show and hide the panels, as their buttons and the mode now say."""
        has_tree, inspector, ranking = self._has_tree, self._inspector, self._inspector.ranking
        self.empty.setVisible(not has_tree)
        self._bar.setVisible(self.learn_button.isChecked())
        self._bar.present_button.setEnabled(has_tree)
        self.learn_button.setVisible(not self._is_homework)
        self._picture.setVisible(has_tree)
        inspector.setVisible(has_tree and self.is_inspecting)
        self._place_regions()
        self._strip.show_mode(self._bar.mode if has_tree else Mode.EXPLORE)
        picked = inspector.picked
        shows_rows = inspector.rows_button.isChecked() and inspector.rows_button.isEnabled()
        self.rows.show_rows(
            ranking.node_rows if ranking and shows_rows else None, picked.column if picked else None
        )
        self.rows.setVisible(shows_rows)
        self._ask_for_room()
        self._place_rows()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_regions()
        self._place_rows()

    @property
    def _is_too_narrow(self) -> bool:
        """For the tree, a small table's rows and the inspector to stand side by side."""
        return NARROWEST_VIEW + (self.rows.whole_width or 0) + self._inspector.minimumWidth() >= self.width()

    def _ask_for_room(self) -> None:
        """Once for each spell of practice, so that the user can take the room back."""
        is_practice = self._bar.mode is Mode.PRACTICE
        if is_practice != self._is_practising and (self._inspector.ranking or not is_practice):
            self._is_practising = is_practice
            self.room_wanted.emit(is_practice and self._is_too_narrow)

    def _place_rows(self) -> None:
        """Fit a small table's rows, to be counted: beside the tree if there is room, or else under it."""
        needed = None if self.rows.isHidden() else self.rows.whole_width
        is_beside = bool(needed) and self.regions.isHidden() and not self._is_too_narrow
        # Only in practice does the height follow the node: elsewhere the tree would move at every click.
        height = self.rows.whole_height if needed and not is_beside and self._is_practising else None
        if not (is_beside or height):
            needed = None
        layout = (needed, height, self.width()) if needed else ()
        if layout == self._rows_layout:
            return
        self._rows_layout = layout
        self._picture.setOrientation(Qt.Orientation.Horizontal if is_beside else Qt.Orientation.Vertical)
        if needed is None:
            self._picture.setSizes(list(_STACKED))
            return
        # The inspector gives up any extra width, and more than that for the narrowest tree.
        roomy = min(needed + is_beside * _SIDE_BY_SIDE[0], self.width() - _SIDE_BY_SIDE[1])
        width = max(self._picture.width(), roomy, is_beside * (needed + NARROWEST_VIEW + 1))
        self._halves.setSizes([width, self.width() - width - 1])
        if height:
            height = min(height, round(_MOST_FOR_ROWS * self._picture.height()))
            self._picture.setSizes([self._picture.height() - height - 1, height])
        else:
            self._picture.setSizes([width - needed - 1, needed])

    def _place_regions(self) -> None:
        """Beside the tree, or under it where the inspector leaves no room for both."""
        is_tight = not self._inspector.isHidden() and self.width() < THREE_PANELS_WIDTH
        self._beside.setOrientation(Qt.Orientation.Vertical if is_tight else Qt.Orientation.Horizontal)

    def _toggle_learning(self) -> None:
        if not self.learn_button.isChecked():
            self._bar.modes.choose(Mode.EXPLORE)
        self.arrange()

    def _fold_by_user(self) -> None:
        self._is_folded_by_user = not self.is_inspecting
        self.inspector_toggled.emit()

    def _make_room_for_regions(self, are_shown: bool) -> None:
        if are_shown and self._bar.mode in (Mode.EXPLORE, Mode.STEPS):
            self.inspector_button.setChecked(False)
        elif not are_shown and not self._is_folded_by_user and self.learn_button.isChecked():
            self.inspector_button.setChecked(True)
        self.inspector_toggled.emit()
        self._beside.setSizes([self.width()] * 2)  # half each
