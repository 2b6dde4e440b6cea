"""Under the inspector: the buttons that change the selected node."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.diagram.chart import shorten
from engine.explain.by_hand import finish_caption
from gui import theme
from gui.training.tree.inspector import Inspector
from gui.training.tree.mode import Mode
from gui.training.tree.tree_editor import TreeEditor
from gui.widgets.buttons import button, primary_button
from gui.widgets.labels import plain_caption
from gui.widgets.layouts import column, divider, panel, row

SPLIT_BUTTON_EDGES = 84  # pixels of the inspector's width that its margins, padding and icon take


class NodeActions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.split = primary_button("Split", icon="split", tip="Put this split, with new leaves, at the node")
        self._split_caption = self.split.text()
        self.prune = button("Prune to a leaf", tip="Remove everything below the node")
        self.finish = button("Finish", tip="Let the learner grow the leaves from this node down")
        self.correct = button("")
        self.stop = button("Make it a leaf", tip="Say that the learner would stop here")
        self.next = primary_button("Next node")
        self._by_hand, self._marked = panel(row(self.prune, self.finish)), panel(row(self.correct, self.next))
        self.split.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.next.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        buttons = column(
            row((self.split, 1), self.stop),
            self._by_hand,
            self._marked,
            margin=(12, theme.GAP, 12, theme.GAP),
        )
        self.setLayout(column(divider(), buttons, gap=0))
        for one in (self.split, self.prune, self.finish, self.correct, self.stop, self.next):
            one.installEventFilter(self)
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A click puts other buttons in this place, which a double click must not press too."""
        return event.type() is QEvent.Type.MouseButtonDblClick

    def show_for(self, mode: Mode, inspector: Inspector, tree_editor: TreeEditor) -> None:
        """Suit the buttons to the inspector's node. Until it is ranked they are disabled where they stand."""
        ranking, is_by_hand, is_wrong = inspector.ranking, mode is Mode.HAND, inspector.is_wrong
        is_over = ranking is not None and tree_editor.is_complete and not is_wrong
        self.setVisible(is_by_hand or (mode is Mode.PRACTICE and not is_over))
        self.setEnabled(ranking is not None and not tree_editor.is_busy)
        self._by_hand.setVisible(is_by_hand)
        if is_by_hand or ranking is not None:
            self.split.setVisible(is_by_hand or inspector.is_asking)
            self.stop.setVisible(not is_by_hand and inspector.is_asking)
            self._marked.setVisible(not is_by_hand and not inspector.is_asking)
        if ranking is None:
            return
        node_rows, picked = ranking.node_rows, inspector.picked
        self.split.setEnabled(picked is not None and inspector.working.can_split)
        idle = "Pick a column" if ranking.ranked else "Nothing to split"
        self._split_caption = f"Split on {shorten(picked.name)}" if picked else idle
        self._fit_caption()
        self.prune.setEnabled(not node_rows.tree.is_leaf[node_rows.node])
        self.finish.setEnabled(not node_rows.is_pure)
        self.finish.setText(finish_caption(node_rows.context.settings))
        self.correct.setText(f"Do as {node_rows.context.learner.label} does")
        self.correct.setVisible(is_wrong)
        self.next.setVisible(not tree_editor.is_complete)
        self.next.setEnabled(tree_editor.question is not None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_caption()

    def _fit_caption(self) -> None:
        room = (
            self.width() - SPLIT_BUTTON_EDGES - (0 if self.stop.isHidden() else self.stop.sizeHint().width())
        )
        caption = self.split.fontMetrics().elidedText(self._split_caption, Qt.TextElideMode.ElideRight, room)
        self.split.setText(plain_caption(caption))
