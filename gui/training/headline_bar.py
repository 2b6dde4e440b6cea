"""How good the model on show is, and the one thing most worth knowing about that score."""

from PySide6.QtWidgets import QFrame

from engine.evaluate.headline import headline, interval_text
from engine.evaluate.model import Model
from engine.evaluate.verdicts import verdicts
from gui import theme
from gui.training.trainer import Trainer
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import column
from gui.workspace import Workspace

JOB = "verdicts"


def _more(count: int) -> str:
    return f" ({count} more under Scores)" * (count > 0)


class HeadlineBar(QFrame):
    """Always two lines high, so that the tree below stays still while the words change."""

    def __init__(self, workspace: Workspace, trainer: Trainer) -> None:
        super().__init__()
        self._workspace, self._trainer = workspace, trainer
        self._judged: Model | None = None
        self._verdicts: list[str] = []
        self.headline, self.note = ElidedLabel("", "headline"), ElidedLabel("", "muted")
        theme.set_role(self, "bar")
        self.setLayout(column(self.headline, self.note, gap=0, margin=(16, 6, 16, 6)))

    def show_state(self) -> None:
        model, trainer = self._workspace.model, self._trainer
        staleness = trainer.staleness(model) if model else ""
        self.headline.setEnabled(not staleness)
        self.headline.setText(headline(model) if model else "No model yet")
        if model is not self._judged:
            self._judge(model)
        if trainer.is_busy and (staleness or not model):
            self._note("Training…", "muted")
        elif model is None:
            self._note("Choose a learner, then train.", "muted")
        elif staleness:
            self._note(f"Out of date. {staleness} Train to bring it up to date.", "warning")
        elif caveat := model.estimate and model.estimate.caveat:
            self._note(caveat + _more(len(self._verdicts)), "muted")
        elif self._verdicts:
            self._note(self._verdicts[0] + _more(len(self._verdicts) - 1), "warning")
        else:
            self._note(interval_text(model), "muted")

    def _note(self, text: str, role: str) -> None:
        self.note.setText(text)
        theme.set_role(self.note, role)

    def _judge(self, model: Model | None) -> None:
        self._judged, self._verdicts = model, []
        self._workspace.jobs.run(JOB, "", lambda _: verdicts(model) if model else [], self._take_verdicts)

    def _take_verdicts(self, found: list[str]) -> None:
        self._verdicts = found
        self.show_state()
