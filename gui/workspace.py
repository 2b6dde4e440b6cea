"""The open document. Widgets read it, ask it for changes and follow its signals."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from gui.jobs import Jobs
from gui.writer import Writer

if TYPE_CHECKING:  # the window must show before numpy is imported
    from engine.evaluate.model import Model, Validation
    from engine.explain.marks import Mark
    from engine.learn.settings import Settings
    from engine.table.table import Table

OPENING = "open"  # the one job for every way of opening a document, so that the latest request wins
UNDO_STEPS = 200
UNDO_BYTES = 1_500_000_000  # of earlier columns; the oldest steps of a large table go first


class _Change(QUndoCommand):
    def __init__(
        self, text: str, forward: Callable[[], None], back: Callable[[], None], size: int = 0
    ) -> None:
        super().__init__(text.replace("\n", " "))
        self._forward, self._back, self.size = forward, back, size

    def forget(self) -> None:
        """Let go of the earlier state. The stack passes over an obsolete command."""
        self._forward = self._back = lambda: None
        self.size = 0
        self.setObsolete(True)

    def redo(self) -> None:
        self._forward()

    def undo(self) -> None:
        self._back()


class Workspace(QObject):
    opened = Signal()  # another document took this one's place; the signals below follow it
    table_changed = Signal()
    settings_changed = Signal()  # the learner's settings or the validation
    models_changed = Signal()  # the list of models
    model_changed = Signal()  # the one on show
    cases_changed = Signal()
    marks_changed = Signal()
    case_changed = Signal()  # the one on the form
    edited = Signal()  # anything that a project file holds

    # What a tab asks of the window, or of another tab.
    open_requested = Signal(object)  # a Path, or None to ask for one
    tab_requested = Signal(str)  # "dataset", "training" or "prediction"
    tab_needed = Signal(str, object)  # "dataset" or "prediction", and what to call once its pages are built
    train_requested = Signal()
    save_image_requested = Signal()
    report_requested = Signal()
    cell_requested = Signal(int, str)  # a row from 0, and a column's name
    status_message = Signal(str)  # shown in the status bar for a few seconds

    def __init__(self) -> None:
        super().__init__()
        self.jobs = Jobs(self)
        self.writer = Writer(self.jobs, self.status_message.emit)
        self.history = QUndoStack(self)
        self.history.setUndoLimit(UNDO_STEPS)
        self.table: Table | None = None
        self.models: tuple[Model, ...] = ()
        self.model: Model | None = None
        self.kept_cases: tuple[Mapping[str, str], ...] = ()  # column name -> text, as typed on the form
        self.marks: tuple[Mark, ...] = ()  # of the answers given in practice
        self.case: Mapping[str, float] = {}  # on the form: each feature's code or number, by name
        self.picture_title = ""  # as last given in Save image
        self.chosen_settings: Settings | None = None  # None until the user or a preset chooses
        self.chosen_validation: Validation | None = None
        # Runs what it is given once no unsaved work would be lost by it. The window puts its question here.
        self.confirm_replace: Callable[[Callable[[], object]], object] = lambda proceed: proceed()
        for signal in (
            self.table_changed,
            self.settings_changed,
            self.models_changed,
            self.cases_changed,
            self.marks_changed,
        ):
            signal.connect(self.edited)

    @property
    def settings(self) -> Settings:
        from engine.learn.settings import Settings, default_settings

        return self.chosen_settings or (default_settings(self.table) if self.table else Settings())

    @property
    def validation(self) -> Validation:
        from engine.evaluate.model import Validation

        return self.chosen_validation or Validation()

    def is_outdated(self, model: Model) -> bool:
        """Whether the table has changed since this model learnt from it."""
        return model.evaluation is not None and model.evaluation.table is not self.table

    def open(
        self,
        table: Table | None,
        settings: Settings | None = None,
        validation: Validation | None = None,
        models: Sequence[Model] = (),
        model: Model | None = None,
        kept_cases: Sequence[Mapping[str, str]] = (),
        marks: Sequence[Mark] = (),
    ) -> None:
        """Put another document in this one's place."""
        self.jobs.cancel_all()
        self.table, self.chosen_settings, self.chosen_validation = table, settings, validation
        self.models, self.model, self.kept_cases = tuple(models), model, tuple(kept_cases)
        self.marks, self.case, self.picture_title = tuple(marks), {}, ""
        self.history.clear()
        self.opened.emit()
        self.table_changed.emit()
        self.settings_changed.emit()
        self.models_changed.emit()
        self.model_changed.emit()
        self.cases_changed.emit()
        self.marks_changed.emit()
        self.case_changed.emit()

    def change_table(self, table: Table, action: str) -> None:
        """An edit that can be undone. `action` names it in the Edit menu: "Delete 3 rows"."""
        before = self.table
        shared = {id(column.values) for column in table.columns}
        replaced = [column.values for column in before.columns] if before else []
        size = sum(values.nbytes for values in replaced if id(values) not in shared)
        chosen = followed = self.chosen_validation
        if before and chosen:
            from engine.evaluate.grouping import after_edit

            followed = after_edit(chosen, before, table)
        forward = partial(self._set_table, table, chosen, followed)
        self.history.push(_Change(action, forward, partial(self._set_table, before, followed, chosen), size))
        held = size
        for index in reversed(range(self.history.count() - 1)):
            change = cast(_Change, self.history.command(index))
            held += change.size
            if held > UNDO_BYTES:
                change.forget()

    def choose(self, settings: Settings | None = None, validation: Validation | None = None) -> None:
        self.chosen_settings = settings or self.chosen_settings
        self.chosen_validation = validation or self.chosen_validation
        self.settings_changed.emit()

    def add_model(self, model: Model, in_place_of: Model | None = None) -> None:
        """List a model and show it."""
        if in_place_of in self.models:
            self.models = tuple(model if other is in_place_of else other for other in self.models)
        elif model not in self.models:
            self.models = (*self.models, model)
        self.model = model
        self.models_changed.emit()
        self.model_changed.emit()

    def remove_model(self, model: Model) -> None:
        self.models = tuple(other for other in self.models if other is not model)
        if self.model is model:
            self.show_model(self.models[-1] if self.models else None)
        self.models_changed.emit()

    def discard_model(self, model: Model) -> None:
        """A removal that can be undone."""
        self.history.push(
            _Change("Remove the model", lambda: self.remove_model(model), lambda: self.add_model(model))
        )

    def show_model(self, model: Model | None) -> None:
        self.model = model
        self.model_changed.emit()

    def change_model(self, before: Model, after: Model, action: str) -> None:
        """A change by hand that can be undone. A learner's own model stays in the list beside it."""

        def undo() -> None:
            self.add_model(before, in_place_of=after if before.by_hand else None)
            self.remove_model(after)

        replaced = before if before.by_hand else None
        self.history.push(_Change(action, lambda: self.add_model(after, replaced), undo))

    def keep_cases(self, cases: Sequence[Mapping[str, str]]) -> None:
        self.kept_cases = tuple(cases)
        self.cases_changed.emit()

    def add_mark(self, mark: Mark) -> None:
        self.marks += (mark,)
        self.marks_changed.emit()

    def set_case(self, case: Mapping[str, float]) -> None:
        self.case = case
        self.case_changed.emit()

    def _set_table(self, table: Table | None, old: Validation | None, new: Validation | None) -> None:
        """The validation's columns and second file follow the edit, unless the user has chosen others."""
        self.table, validation = table, self.chosen_validation
        if validation and old != new:
            parts = ("test_table", "group", "time")
            untouched = (part for part in parts if getattr(validation, part) == getattr(old, part))
            self.choose(validation=replace(validation, **{part: getattr(new, part) for part in untouched}))
        self.table_changed.emit()
