"""The tree and its working on the whole screen, in large text."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from engine.arrays import Ints
from engine.evaluate.model import Model
from engine.explain.context import ContextCache
from engine.explain.document import Document, Heading, Paragraph
from engine.explain.inspection import choice_table, describe_node, detail_of
from engine.explain.reasons import reason
from engine.explain.solution import data_table
from engine.explain.split_ranking import rank_splits
from engine.explain.steps import Step
from engine.tree.shaping import counterparts, cut
from engine.work import Progress
from gui import theme
from gui.training.tree.document_view import DocumentView
from gui.training.tree.step_bar import StepBar
from gui.viewer.view import TreeView
from gui.widgets.buttons import button
from gui.widgets.layouts import STRETCH, Scrolling, column, divider, panel, row, splitter
from gui.workspace import Workspace

JOB = "present a node"
LINES_ON_SCREEN = 36  # the text's size is the screen's height over this
LARGEST_FIT = 3.0
MOST_RANKED = 6


def _slide(contexts: ContextCache, step: Step, node: int, progress: Progress) -> Document:
    model = step.model
    head = [Heading(step.caption, 2), *describe_node(model, node)]
    if step.pruning and node == step.node:
        return [*head, *step.pruning]
    if model.evaluation is None:
        return head
    context = contexts.of(model, progress)
    if not len(step.splits):  # a bare root waits for the class's own answer
        table = list(data_table(context))
        table = table[1:] if len(table) == 2 else table  # a lone table needs the room more than its heading
        return [*head, Paragraph("Which column should be split on first?"), *table]
    ranking = rank_splits(context.node_rows(node), progress)
    blocks = [*head, Paragraph(reason(ranking, progress))]
    if ranking.made is None:
        return blocks
    detail = detail_of(ranking, ranking.made)
    return [*blocks, choice_table(ranking, MOST_RANKED), *detail.opening, *detail.arithmetic]


class Presentation(QWidget):
    """The arrow keys, Space and a clicker's Page keys go through the steps; Escape ends it."""

    def __init__(self, workspace: Workspace, contexts: ContextCache, model: Model, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._workspace, self._contexts = workspace, contexts
        self._nodes: Ints = np.zeros(1, int)  # for each node in the view, the same one in the step's tree
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setWindowTitle("Presentation")
        screen = parent.screen().geometry()
        self.view, self.steps = TreeView(workspace), StepBar(workspace, contexts, "present the steps")
        self.view.canvas.largest_fit = LARGEST_FIT
        self.working = DocumentView("The working", screen.height() // LINES_ON_SCREEN)
        self._scroller = Scrolling(panel(column(self.working, STRETCH, margin=24), "paper"))
        halves = splitter(
            self.view, self._scroller, sizes=(round(screen.width() * 0.55), round(screen.width() * 0.45))
        )
        halves.setStretchFactor(0, 0)
        foot = row((self.steps, 1), button("Close (Esc)", self.close), gap=24, margin=theme.GAP)
        self.setLayout(column((halves, 1), divider(), foot, gap=0))
        bar = self._scroller.verticalScrollBar()
        for keys, action in (
            (("Right", "Space", "PgDown"), self.steps.forward.click),
            (("Left", "PgUp"), self.steps.back.click),
            (("Home",), self.steps.first.click),
            (("End",), self.steps.last.click),
            (("Down",), lambda: bar.setValue(bar.value() + bar.pageStep() // 2)),
            (("Up",), lambda: bar.setValue(bar.value() - bar.pageStep() // 2)),
            (("Esc",), self.close),
        ):
            for key in keys:
                QShortcut(QKeySequence(key), self).activated.connect(action)
        self.steps.stepped.connect(self._show_step)
        self.view.node_selected.connect(self._show_node)
        self.steps.start(model)
        self.setGeometry(screen)
        self.showFullScreen()
        self.view.canvas.setFocus()  # or the depth box would take the arrow keys

    def closeEvent(self, event: QCloseEvent) -> None:
        self.steps.stop()
        self._workspace.jobs.drop(JOB)

    def _show_step(self) -> None:
        """Draw only what has grown, so that it fills the screen however large the tree will become."""
        if (step := self.steps.current) is None or (tree := step.model.tree) is None:
            return
        grown = cut(tree, ~np.isin(np.arange(len(tree)), step.splits))
        self._nodes = counterparts(grown, tree)
        node = int(np.argmax(self._nodes == step.node))
        with QSignalBlocker(self.view):
            self.view.set_tree(grown)
            self.view.show_splits(np.flatnonzero(~grown.is_leaf).tolist(), node)
            self.view.select(node)
        self._show_node(node)

    def _show_node(self, node: int) -> None:
        if step := self.steps.current:
            self._workspace.jobs.run(
                JOB,
                "",
                partial(_slide, self._contexts, step, int(self._nodes[max(node, 0)])),
                self._show_slide,
            )

    def _show_slide(self, document: Document) -> None:
        self.working.show_document(document)
        self._scroller.verticalScrollBar().setValue(0)
