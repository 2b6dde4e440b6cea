"""Decides when a model is trained, and what becomes of the one before it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from engine.evaluate.budget import with_budget
from engine.evaluate.model import Method, Model, Validation
from engine.evaluate.training import refit, resize, train_model
from engine.evaluate.validation import method_for
from engine.learn.learners import description_of
from engine.learn.settings import Learner, Settings
from engine.table.table import Table
from engine.work import Progress
from gui.workspace import Workspace

JOB = "train"
AT_ONCE_SECONDS = 1 / 3
FEW_CELLS = 20_000  # a timing on a table this small is mostly the cost of loading the learner


def differ_in_size_only(first: Settings, second: Settings) -> bool:
    size = description_of(first.learner).size_parameter
    return size is not None and replace(first, **{size.name: getattr(second, size.name)}) == second


class Trainer(QObject):
    """A model that only followed the settings is a draft: the learner's next model takes its place."""

    changed = Signal()  # whether it is busy, or its problem

    def __init__(self, workspace: Workspace, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._drafts: dict[Learner, Model] = {}
        self._underway: tuple[Table, Settings, Validation] | None = None
        self._keeping = False
        self.problem = ""
        workspace.opened.connect(self._drafts.clear)
        workspace.table_changed.connect(self._drop_outdated_work)
        workspace.settings_changed.connect(self._drop_outdated_work)

    @property
    def is_busy(self) -> bool:
        return self._workspace.jobs.is_running(JOB)

    def staleness(self, model: Model) -> str:
        """Why a model is not what Train would now give; empty if it is."""
        workspace = self._workspace
        if model.evaluation is None or workspace.table is None:
            return ""
        if workspace.is_outdated(model):
            return "The table has changed since this model was trained."
        if model.validation != workspace.validation:
            return "The scoring has changed since this model was trained."
        if not model.by_hand and model.settings != workspace.settings:
            return "The settings have changed since this model was trained."
        return ""

    def is_quick(self, fits: int | None = None) -> bool:
        """Whether this many fits, or else one training, should be over at once, going by the latest model."""
        workspace, table = self._workspace, self._workspace.table
        trained = [model for model in (*workspace.models, workspace.model) if model and model.evaluation]
        if table is None or table.target is None or not trained:
            return False
        alike = [model for model in trained if model.settings.learner is workspace.settings.learner]
        latest, validation = (alike or trained)[-1], workspace.validation
        if fits is None:
            folds = {Method.FOLDS: validation.folds, Method.LEAVE_ONE_OUT: table.row_count}
            fits = 1 + folds.get(method_for(table, validation), 0)
        is_tiny = fits * table.row_count * len(table.columns) < FEW_CELLS
        return is_tiny or fits * latest.fit_seconds < AT_ONCE_SECONDS

    def train(self) -> None:
        """Train on the present settings, and keep the result in the list."""
        self._train(keep=True)

    def follow(self) -> None:
        """Bring the model on show up to date, if that takes no time."""
        workspace, model = self._workspace, self._workspace.model
        if model is None or model.evaluation is None or model.attempt or self._underway is not None:
            return
        settings = workspace.settings
        same_rows = not workspace.is_outdated(model) and model.validation == workspace.validation
        if same_rows and model.settings == settings:
            return
        leaves = settings.leaves
        if same_rows and model.sizes and leaves and differ_in_size_only(model.settings, settings):
            label = "" if model.evaluation.size_rounds else f"Training {settings.learner.label}"
            self._run(
                label,
                lambda progress: resize(model, leaves, progress),
                lambda new: self._swap(model, new),
            )
        elif self.is_quick():
            self._train(keep=False)

    def refit(self) -> None:
        workspace, model = self._workspace, self._workspace.model
        if model is None or self.staleness(model):
            self._announce("Train on the present table and settings first, so that there is a score to keep.")
        else:
            self._run(
                "Refitting on all rows",
                lambda progress: refit(model, progress),
                lambda whole: workspace.add_model(whole, self._twin_of(whole)),
            )

    def set_budget(self, budget: float | None, outcome: int | None = None) -> None:
        """Act on at most this share of rows, or on any, without training again. See `with_budget`."""
        workspace, model = self._workspace, self._workspace.model
        if model is None:
            return

        def done(decided: Model) -> None:
            goal = replace(workspace.settings.goal, budget=budget, outcome=decided.settings.goal.outcome)
            if workspace.table is not None:
                workspace.choose(replace(workspace.settings, goal=goal))
            self._swap(model, decided)

        self._run("", lambda _: with_budget(model, budget, outcome), done)

    def adopt(self, settings: Settings, train: Callable[[Progress], Model] | None = None) -> None:
        """Put these settings in the panel, and show their model as a draft."""
        self._workspace.choose(settings)
        self._train(keep=False, work=train)

    def show(self, model: Model) -> None:
        """Go back to an earlier model, and to the settings that made it."""
        workspace = self._workspace
        workspace.jobs.cancel(JOB)
        workspace.show_model(model)
        settings = workspace.settings if model.by_hand else model.settings
        if model.evaluation and (settings, model.validation) != (workspace.settings, workspace.validation):
            workspace.choose(settings, model.validation)

    def _train(self, keep: bool, work: Callable[[Progress], Model] | None = None) -> None:
        workspace = self._workspace
        table, settings, validation = workspace.table, workspace.settings, workspace.validation
        if table is None:
            return
        self._run(
            f"Training {settings.learner.label}",
            work or (lambda progress: train_model(table, settings, validation, progress)),
            self._arrive,
        )
        self._underway, self._keeping = (table, settings, validation), keep

    def _run(self, label: str, work: Callable[[Progress], Model], done: Callable[[Model], None]) -> None:
        def finish(model: Model) -> None:
            self._underway = None
            done(model)
            self.changed.emit()

        self._workspace.jobs.run(JOB, label, work, finish, self._announce, self._announce)
        self._announce()

    def _announce(self, problem: str = "") -> None:
        self._underway, self.problem = None, problem
        self.changed.emit()

    def _drop_outdated_work(self) -> None:
        """Stop work that would be stale on arrival. A training that was asked for survives new settings."""
        workspace = self._workspace
        if self._underway is not None:
            table, settings, validation = self._underway
            fits = settings == workspace.settings or differ_in_size_only(settings, workspace.settings)
            if table is workspace.table and (self._keeping or (fits and validation == workspace.validation)):
                return
        workspace.jobs.cancel(JOB)
        self._announce()

    def _arrive(self, model: Model) -> None:
        workspace, learner = self._workspace, model.settings.learner
        draft, twin = self._drafts.pop(learner, None), self._twin_of(model)
        if twin and twin.estimate and twin.estimate.messages:
            model = replace(model, estimate=twin.estimate)  # training again makes a tuned score no fairer
        workspace.add_model(model, in_place_of=twin or draft)
        if draft is not None and draft in workspace.models:
            workspace.remove_model(draft)
        if not self._keeping and twin in (None, draft):
            self._drafts[learner] = model
        self.follow()  # the settings may have moved on meanwhile

    def _twin_of(self, model: Model) -> Model | None:
        """A listed model that came from the very same rows and settings."""
        return next((other for other in self._workspace.models if _recipe(other) == _recipe(model)), None)

    def _swap(self, before: Model, after: Model) -> None:
        if self._drafts.get(before.settings.learner) is before:
            self._drafts[before.settings.learner] = after
        self._workspace.add_model(after, in_place_of=before)


def _recipe(model: Model) -> tuple[object, ...]:
    return (
        model.evaluation and model.evaluation.table,
        model.settings,
        model.validation,
        model.by_hand,
        model.refitted,
    )
