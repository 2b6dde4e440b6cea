"""One case, from the form or the interview: its answer, and its path through the tree."""

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from engine.evaluate.model import Model
from engine.predict.answer import Answer, Question, answer, next_question
from engine.predict.case import Case, Texts, read_case
from engine.predict.changes import nearest_changes
from engine.table.computed import input_fields
from engine.table.schema import Field
from gui.prediction.answer_panel import AnswerPanel, InfluencePanel
from gui.prediction.form import CaseForm
from gui.prediction.kept import KeptCases
from gui.prediction.questions import QuestionPanel
from gui.theme import GAP
from gui.viewer.view import TreeView
from gui.widgets.layouts import Scrolling, column, panel, splitter
from gui.widgets.pages import LazyPage
from gui.workspace import Workspace

_ANSWER_JOB, _WHAT_IF_JOB = "answer a case", "what would change it"
_ALL_CASES = "all the training cases"
_QUICK_SIZE = 3_000  # nodes and levels; a larger model answers on a job
_FIELD_SIZE = 200  # reading one field's text takes as long as so many nodes
_PATIENCE = 100  # ms for which an answer may stay up while the next is worked out


def _is_quick(model: Model) -> bool:
    if model.tree is None:
        return False
    fields = [model.schema.features[column] for column in model.tree.used_columns]
    return len(model.tree) + sum(len(field.levels) + _FIELD_SIZE for field in fields) <= _QUICK_SIZE


def _untold(field: Field, replies: Texts) -> list[Field]:
    """The original columns that have yet to be asked for before this one is known."""
    return [original for original in input_fields([field]) if original.name not in replies]


def _filled_in(case: Case) -> dict[str, float]:
    """The case's codes and numbers by column name, for the decision regions."""
    given = (*case.originals.values(), *case.inputs.values())
    return {each.field.name: float(each.values[0]) for each in given if not each.is_blank[0]}


class CasePage(LazyPage):
    form_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._model: Model | None = None
        self._case: Case | None = None
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE)
        self._painted = QTimer(self, singleShot=True, interval=0)  # the search would slow the painting
        self.form, self.questions = CaseForm(), QuestionPanel()
        self.answer = AnswerPanel()
        self.view, self.influences = TreeView(workspace), InfluencePanel(workspace)
        self.kept = KeptCases(workspace)

        self._inputs, self._pictures = QStackedWidget(), QStackedWidget()
        for stack, pages in (
            (self._inputs, (self.form, self.questions)),
            (self._pictures, (self.view, self.influences)),
        ):
            for page in pages:
                stack.addWidget(page)
        self._words = panel(column(Scrolling(self.answer)), "bar")
        side = panel(column(Scrolling(self.answer.figures)), "paper")
        side.setMinimumWidth(260)
        below = splitter(self._pictures, side, sizes=(440, 300))
        results = splitter(self._words, below, sizes=(150, 490), vertical=True, stretch=1)
        right = panel(column((results, 1), self.kept, gap=0))
        self.setLayout(column(splitter(self._inputs, right, sizes=(288, 700), stretch=1)))

        self.follow(workspace.model_changed, workspace.table_changed)
        workspace.opened.connect(self._forget)
        self._painted.timeout.connect(self._seek_changes)
        self._patience.timeout.connect(self._show_waiting)
        for source in (self.form, self.questions):
            source.changed.connect(self._ask_model)
            source.keep_requested.connect(lambda: self.kept.keep(self._texts))
        self.questions.form_requested.connect(self._leave_interview)
        self.answer.suggestions.chosen.connect(lambda changes: self._put_on_form(self._texts | changes))
        self.answer.anyway.clicked.connect(lambda: self._put_on_form({}))
        self.kept.chosen.connect(self._put_on_form)

    def refresh(self) -> None:
        model = self._workspace.model
        self.form.show_table(self._workspace.table)
        if model is None or model is self._model:
            return
        self._model = model
        self.form.show_model(model)
        self.questions.show_schema(model.schema)
        self.view.set_tree(model.tree)
        self._pictures.setCurrentWidget(self.influences if model.tree is None else self.view)
        self._show_waiting()
        self._ask_model()

    def set_asking(self, is_asking: bool) -> None:
        """Turn to the interview, or to the form."""
        if is_asking != self._is_asking:
            self._inputs.setCurrentWidget(self.questions if is_asking else self.form)
            self._ask_model()

    def take_focus(self) -> None:
        (self.questions if self._is_asking else self.form).take_focus()

    @property
    def _is_asking(self) -> bool:
        return self._inputs.currentWidget() is self.questions

    @property
    def _texts(self) -> dict[str, str]:
        return dict(self.questions.replies) if self._is_asking else self.form.texts

    def _forget(self) -> None:
        self._model = self._case = None
        self._stop()
        self.view.set_tree(None)
        self.form.reset()
        self.questions.replies = {}

    def _leave_interview(self) -> None:
        if self._model and self._model.tree and self.questions.replies:
            self.form.set_texts(self.questions.replies)
        self.form_wanted.emit()

    def _put_on_form(self, texts: Texts) -> None:
        self.form.set_texts(texts)
        self.form_wanted.emit()

    def _stop(self) -> None:
        self._patience.stop()
        self._painted.stop()
        self._workspace.jobs.cancel(_ANSWER_JOB)
        self._workspace.jobs.cancel(_WHAT_IF_JOB)

    def _ask_model(self) -> None:
        model, texts, earlier, is_asking = self._model, self._texts, self._case, self._is_asking
        if model is None:
            return

        def work() -> tuple[Case, Answer | Question]:
            case = read_case(model.predictor, texts, earlier)
            if is_asking and model.tree is not None:
                told = {column for column, given in case.inputs.items() if not _untold(given.field, texts)}
                if question := next_question(model.tree, case, told):
                    return case, question
            return case, answer(model, case)

        self._stop()
        self.answer.suggestions.suspend()
        if _is_quick(model):
            self._show(model, *work())
        else:
            self._patience.start()
            self._workspace.jobs.run(
                _ANSWER_JOB, "", lambda _: work(), lambda found: self._show(model, *found)
            )

    def _show_waiting(self) -> None:
        if self._model is not None:
            self.answer.show_no_answer(self._model.schema, "Working it out…")
            self.view.light(None)
            self.influences.show_case(self._model, None)

    def _show(self, model: Model, case: Case, found: Answer | Question) -> None:
        self._patience.stop()
        self._case, fields = case, model.schema.features
        if isinstance(found, Question):
            self.questions.ask(_untold(fields[found.column], self._texts)[0])
            cases = "training cases that fit your replies" if self.questions.replies else _ALL_CASES
            advice = "Each reply leads one step down the tree."
            self.answer.show_no_answer(model.schema, advice, found.outputs, cases)
            self.view.light(found.reached)
            return
        is_started = self.form.is_started
        if self._is_asking:
            is_started = model.tree is not None
            (self.questions.finish if is_started else self.questions.decline)()
        wanted = [case.first_blank(column) for column in found.wanted[:1]]
        self.form.mark_wanted(wanted)
        self._workspace.set_case(_filled_in(case) if is_started else {})
        if is_started or not case.inputs:
            self._show_answer(model, case, found)
        else:
            self._invite(model, [*wanted, *case.originals][0])

    def _invite(self, model: Model, first_name: str) -> None:
        odds = None if model.tree is None else model.tree.outputs_at(np.array([0]))[0]
        advice = f"Start with {first_name}. Any field may stay blank."
        self.answer.show_no_answer(model.schema, advice, odds, _ALL_CASES)
        self.answer.anyway.setVisible(not self._is_asking)
        self.view.light(None)
        self.influences.show_case(model, None)

    def _show_answer(self, model: Model, case: Case, found: Answer) -> None:
        self.answer.show_answer(model, found)
        # It grows to hold the words and does not shrink back, so the tree keeps still as the user types.
        needed = self.answer.heightForWidth(self._words.width() - 2 * GAP) + 2
        self._words.setMinimumHeight(min(needed, self.height() * 2 // 5))
        if model.tree is None:
            self.influences.show_case(model, case)
            return
        self.view.light(found.reached)
        self._painted.start()

    def _seek_changes(self) -> None:
        case, model = self._case, self._model
        if case is None or model is None or (paths := model.paths) is None:
            return
        self._workspace.jobs.run(
            _WHAT_IF_JOB,
            "",
            lambda progress: nearest_changes(paths, case, progress),
            lambda changes: self.answer.suggestions.show_found(model, changes),
        )
