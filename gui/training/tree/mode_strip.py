"""The strip under the tree, with the controls of the present mode."""

from PySide6.QtWidgets import QWidget

from gui import theme
from gui.training.tree.builder import Builder
from gui.training.tree.mode import Mode
from gui.training.tree.step_bar import StepBar
from gui.widgets.buttons import button, tool_button
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import column, divider, panel, row
from gui.workspace import Workspace


class ModeStrip(QWidget):
    def __init__(self, workspace: Workspace, builder: Builder) -> None:
        super().__init__()
        self._builder, history = builder, workspace.history
        self.steps = StepBar()
        self.restart = button("")
        self.marks = ElidedLabel(role="muted")
        self.undo, self.redo = (
            tool_button("undo", "Undo", history.undo),
            tool_button("redo", "Redo", history.redo),
        )
        self._building = panel(row(self.restart, (self.marks, 1), row(self.undo, self.redo, gap=0)))
        self.setLayout(column(divider(), column(self.steps, self._building, margin=theme.GAP), gap=0))
        self.undo.setEnabled(history.canUndo())
        self.redo.setEnabled(history.canRedo())
        history.canUndoChanged.connect(self.undo.setEnabled)
        history.canRedoChanged.connect(self.redo.setEnabled)

    def show_mode(self, mode: Mode) -> None:
        self.setVisible(mode is not Mode.EXPLORE)
        self.steps.setVisible(mode is Mode.STEPS)
        self._building.setVisible(mode in (Mode.HAND, Mode.PRACTICE))
        self.restart.setText("Start again" if mode is Mode.PRACTICE else "Start from a bare root")
        self.marks.setText(self._marks() if mode is Mode.PRACTICE else "Select a node to change it")

    def _marks(self) -> str:
        picks = self._builder.first_picks
        marks = f"{sum(picks.values())} of {len(picks)} right first time" if picks else ""
        if self._builder.is_complete:
            return f"Finished: {marks or 'there is nothing to split'}"
        return marks or "The gains are hidden until you pick"
