"""How good the model on show is, and the few things most worth knowing about that score."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from engine import topics
from engine.evaluate import diagnostics, grouping, rivals, validation
from engine.evaluate.headline import headline, subheading
from engine.evaluate.model import Model
from engine.messages import Message
from engine.words import clipped
from gui import theme
from gui.training.trainer import Trainer
from gui.widgets.buttons import button, tool_button
from gui.widgets.labels import ElidedLabel, IconLabel, wrapping
from gui.widgets.layouts import STRETCH, clear, column, panel, row
from gui.workspace import Workspace

JOB, RIVALS_JOB = "diagnostics", "rivals"
MOST_REMARKS = 3
LONGEST_HEADLINE = 200  # characters, since a class may have a page of text for its name

# The link beside a remark, by its code.
ACTIONS = {
    topics.GIVEAWAY: "Ignore it",
    diagnostics.WILD_AMOUNT: "Show the row",
    diagnostics.NEVER_PREDICTED: "Set a cost",
    rivals.FULL_TREE: "Train it",
    rivals.FOREST: "Compare",
} | dict.fromkeys((grouping.COPIES, grouping.GROUPS, grouping.LATEST, validation.STRATIFIED), "Change")


class HeadlineBar(QFrame):
    """The last model's remarks stay until the next one's are known, so that the tree below stays still."""

    acted_on = Signal(object)  # the Message whose link was clicked

    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        super().__init__()
        self._workspace, self._trainer = workspace, trainer
        self._judged: Model | None = None
        self.remarks: list[Message] = []  # the most important first
        self.headline, self.note = wrapping("headline"), ElidedLabel("", "muted")
        self.fold_button = tool_button("panel-left", "Hide the settings")
        self._lines = column(gap=0)
        self._remarks = panel(self._lines)
        theme.set_role(self, "bar")
        words = column(self.headline, self.note, self._remarks, gap=0)
        self.setLayout(row(column(self.fold_button, STRETCH), (words, 1), gap=4, margin=(4, 6, 16, 6)))

    def show_state(self) -> None:
        model, trainer = self._workspace.model, self._trainer
        staleness = trainer.staleness(model) if model else ""
        self.headline.setEnabled(not staleness)
        self._remarks.setEnabled(not staleness)
        self.headline.setText(clipped(headline(model), LONGEST_HEADLINE) if model else "No model yet")
        if model is not self._judged:
            self._judge(model)
        if staleness or trainer.is_busy:
            self._workspace.jobs.cancel(RIVALS_JOB)
        if trainer.is_busy and (staleness or not model):
            self._note("Training…", "muted")
        elif model is None:
            self._note("Choose a learner, then train.", "muted")
        elif staleness:
            self._note(f"Out of date. {staleness} Train to bring it up to date.", "warning")
        else:
            self._note(subheading(model), "muted")

    def _note(self, text: str, role: str) -> None:
        self.note.setText(text)
        theme.set_role(self.note, role)

    def _judge(self, model: Model | None) -> None:
        self._judged, jobs = model, self._workspace.jobs
        jobs.drop(RIVALS_JOB)
        if model is None:
            jobs.cancel(JOB)
            self._show_remarks([])
        else:
            jobs.run(JOB, "", lambda _: diagnostics.diagnose(model), partial(self._take_diagnosis, model))

    def _take_diagnosis(self, model: Model, found: list[Message]) -> None:
        """How the rows were parted comes first, then warnings, a stronger rival, and the rest."""
        parted = model.estimate.split_notes if model.estimate else ()
        caveats = model.estimate.messages if model.estimate and not model.attempt else ()
        first = [*parted, *(each for each in found if each.severity != "info"), *caveats]
        rest = [each for each in found if each.severity == "info"]

        def show(rival: Message | None) -> None:
            self._show_remarks([*first, *filter(None, [rival]), *rest])

        has_rivals = rivals.has_rivals(model) and not self._trainer.staleness(model)
        # Rivals that are trained are judged at once. Showing the rest first would make the page jump twice.
        if not (is_quick := has_rivals and bool(rivals.trained_rivals(model))):
            show(None)
        if has_rivals:
            cancelled = partial(show, None) if is_quick else None
            self._workspace.jobs.run(
                RIVALS_JOB, "", partial(rivals.stronger_rival, model), show, None, cancelled
            )

    def _show_remarks(self, remarks: list[Message], most: int = MOST_REMARKS) -> None:
        self.remarks = remarks
        clear(self._lines)
        for place, remark in enumerate(remarks[:most], 1):
            self._lines.addWidget(self._line(remark, len(remarks) - place if place == most else 0))

    def _unfold(self) -> None:
        self._show_remarks(self.remarks, len(self.remarks))

    def _line(self, remark: Message, more: int) -> QWidget:
        tone = "muted" if remark.severity == "info" else "warning"
        line = row(IconLabel(remark.severity, tone, 14), ElidedLabel(remark.text, tone), gap=4)
        if remark.code in ACTIONS and self._workspace.table is not None:
            line.addWidget(button(ACTIONS[remark.code], lambda: self.acted_on.emit(remark), role="link"))
        line.addStretch()
        if more:
            line.addWidget(button(f"{more} more", self._unfold, role="link"))
        return panel(line)
