"""The controls that play a tree's growth and pruning."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from engine.evaluate.model import Model
from engine.explain.context import ContextCache, label_if_slow
from engine.explain.steps import Step, all_steps, growth_steps
from engine.work import Progress
from gui import theme
from gui.viewer.view import TreeView
from gui.widgets.buttons import tool_button
from gui.widgets.labels import Label
from gui.widgets.layouts import row
from gui.workspace import Workspace

STEP_MILLISECONDS = 1600


class StepBar(QWidget):
    stepped = Signal()

    def __init__(self, workspace: Workspace, contexts: ContextCache, job: str) -> None:
        super().__init__()
        self._jobs, self._contexts, self._job = workspace.jobs, contexts, job
        self._steps: Sequence[Step] = ()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Step")
        self.first = tool_button("first", "Back to the bare root", lambda: self._go(0))
        self.back = tool_button("chevron-left", "One step back", lambda: self._go(self.step - 1))
        self.play = tool_button(
            "play", "Play", lambda: self.set_playing(self.play.isChecked()), checkable=True
        )
        self.forward = tool_button("chevron-right", "One step on", lambda: self._go(self.step + 1))
        self.last = tool_button("last", "On to the whole tree", lambda: self._go(self.slider.maximum()))
        self.to_pruning = tool_button("scissors", "On to the pruning", lambda: self._go(self._first_pruning))
        self.caption = Label(role="muted")
        self.timer = QTimer(self, interval=STEP_MILLISECONDS)
        buttons = row(self.first, self.back, self.play, self.forward, self.to_pruning, self.last, gap=0)
        self.setLayout(row(buttons, (self.slider, 1), self.caption))
        self.timer.timeout.connect(lambda: self.slider.setValue(self.step + 1))
        self.slider.valueChanged.connect(self._announce)
        self.slider.actionTriggered.connect(lambda _: self.set_playing(False))

    @property
    def step(self) -> int:
        return self.slider.value()

    @property
    def current(self) -> Step | None:
        """None until the steps have been worked out."""
        return self._steps[self.step] if self._steps else None

    @property
    def _first_pruning(self) -> int:
        return next((place for place, step in enumerate(self._steps) if step.pruning), 0)

    def start(self, model: Model) -> None:
        def work(progress: Progress) -> list[Step]:
            if model.evaluation is None:
                return growth_steps(model)
            return all_steps(self._contexts.of(model, progress.quiet()), progress)

        self.stop()
        self._jobs.run(self._job, label_if_slow(model, "Working out the steps"), work, self._take)

    def stop(self) -> None:
        self._jobs.drop(self._job)
        self.set_playing(False)
        self._take(())

    def draw_in(self, view: TreeView) -> None:
        """Show the present step on the whole tree's layout. The view's `node_selected` is not emitted."""
        if step := self.current:
            with QSignalBlocker(view):
                view.set_tree(step.model.tree)
                view.show_splits(step.splits.tolist(), step.node)
                view.select(step.node)
            view.shown_changed.emit()

    def set_playing(self, playing: bool) -> None:
        """Before the steps have arrived, playing begins once they do."""
        self.play.setChecked(playing)
        self.play.setIcon(theme.icon("stop" if playing else "play"))
        self.timer.stop()
        if playing and self._steps:
            self.timer.start()
            self.slider.setValue(0 if self.step == self.slider.maximum() else self.step + 1)

    def hideEvent(self, event: QHideEvent) -> None:
        self.set_playing(False)

    def _take(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, max(len(steps) - 1, 0))
            self.slider.setValue(0)
        self.setEnabled(len(steps) > 1)
        self.to_pruning.setVisible(self._first_pruning > 0)
        self.caption.setText("")
        if steps:
            # As wide as it will ever be, so that the slider keeps still.
            self.caption.setMinimumWidth(
                max(self.fontMetrics().horizontalAdvance(f"{one.caption}  ") for one in steps[-2:])
            )
            self._announce()
            self.set_playing(self.play.isChecked())

    def _go(self, step: int) -> None:
        self.set_playing(False)
        self.slider.setValue(step)

    def _announce(self) -> None:
        self.caption.setText(self._steps[self.step].caption)
        if self.step == self.slider.maximum():
            self.set_playing(False)
        self.stepped.emit()
