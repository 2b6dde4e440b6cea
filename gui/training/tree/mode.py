"""The tree page's modes, and the controls that each shows above the tree and under it."""

from collections.abc import Callable
from enum import IntEnum

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from engine.explain.marks import score_words
from gui import theme
from gui.training.tree.handouts import Handouts
from gui.training.tree.step_bar import StepBar
from gui.training.tree.tree_editor import TreeEditor
from gui.widgets.buttons import Segmented, button, menu_tool_button, show_caption, tool_button
from gui.widgets.labels import wrapping
from gui.widgets.layouts import STRETCH, column, divider, panel, row
from gui.workspace import Workspace

_MODES = {
    "Explore": "Select a node to see why it was split, with the arithmetic",
    "Step by step": "Play the tree's growth one split at a time, and then its pruning",
    "By hand": "Split, prune or finish any node yourself, or start from a bare root",
    "Practise": "Work out each split yourself, and have your figures and picks marked",
}


class Mode(IntEnum):
    """What the user is doing with the tree, in the order of the bar's segments."""

    EXPLORE = 0
    STEPS = 1
    HAND = 2
    PRACTICE = 3


class ModeBar(QFrame):
    """Above the tree, for those who learn or teach: the modes, the handouts and the presentation."""

    def __init__(self, handouts: Handouts, present: Callable[[], object]) -> None:
        super().__init__()
        self.modes = Segmented(list(_MODES), "What to do with the tree")
        for segment, tip in zip(self.modes.buttons, _MODES.values(), strict=True):
            segment.setToolTip(tip)
        menu = QMenu(self)
        menu.addAction(theme.icon("save"), "Save the worked solution…", handouts.save_solution)
        menu.addAction(theme.icon("copy"), "Copy the worked solution as Markdown", handouts.copy_solution)
        menu.addSeparator()
        menu.addAction(theme.icon("edit"), "Question sheet and key…", handouts.set_questions)
        self.solution_button = menu_tool_button("book", "Solution", menu, show_text=True)
        self.solution_button.setToolTip("The working of the whole tree, or a question sheet with its key")
        self.present_button = tool_button("present", "Present full screen", present)
        tools = (self.solution_button, self.present_button)
        self.setLayout(row(self.modes, STRETCH, *tools, gap=0, margin=(theme.GAP, 4, 4, 4)))
        theme.set_role(self, "bar")

    @property
    def mode(self) -> Mode:
        return Mode(self.modes.index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        show_caption(self.solution_button, True)
        parts = (self.modes, self.solution_button, self.present_button)
        needed = sum(part.sizeHint().width() for part in parts) + 2 * theme.GAP
        show_caption(self.solution_button, needed <= self.width())


class ModeStrip(QWidget):
    """Under the tree: the controls of the present mode."""

    def __init__(self, workspace: Workspace, tree_editor: TreeEditor, steps: StepBar) -> None:
        super().__init__()
        self._workspace, self._tree_editor, history = workspace, tree_editor, workspace.history
        self.steps = steps
        self.hand_in = button("Hand in…", tip="Save your tree, your answers and your mark as a PDF")
        self.restart = button("")
        self.marks = wrapping("muted")
        self.undo, self.redo = (
            tool_button("undo", "Undo", history.undo),
            tool_button("redo", "Redo", history.redo),
        )
        self._building = panel(
            row(self.restart, (self.marks, 1), self.hand_in, row(self.undo, self.redo, gap=0))
        )
        self.setLayout(column(divider(), column(self.steps, self._building, margin=theme.GAP), gap=0))

    def show_mode(self, mode: Mode) -> None:
        self.setVisible(mode is not Mode.EXPLORE)
        self.steps.setVisible(mode is Mode.STEPS)
        self._building.setVisible(mode in (Mode.HAND, Mode.PRACTICE))
        self.undo.setEnabled(self._tree_editor.can_undo)
        self.redo.setEnabled(self._tree_editor.can_redo)
        self.hand_in.setVisible(mode is Mode.PRACTICE)
        self.restart.setText("Start again" if mode is Mode.PRACTICE else "Start from a bare root")
        self.marks.setText(self._marks() if mode is Mode.PRACTICE else "Select a node to change it")

    def _marks(self) -> str:
        model = self._workspace.model
        score = score_words(self._workspace.marks, model.attempt if model else 0)
        if self._tree_editor.is_complete:
            return f"Finished: {score or 'there is nothing to split'}"
        return score or "The gains are hidden until you pick"
