"""The Scoring section: which rows score a model."""

from dataclasses import replace

from PySide6.QtCore import Signal

from engine.evaluate.model import MOST_FOLDS, Method, Validation
from engine.evaluate.validation import method_for
from engine.learn.description import Parameter, Range
from engine.learn.settings import MOST_SEED
from engine.table.edits import use_columns
from engine.table.schema import Kind
from engine.table.table import Role, Table
from gui.training.controls import ChoiceBox, Tick
from gui.training.option_form import OptionForm
from gui.widgets.buttons import Fold
from gui.widgets.import_second_file import SecondFileChooser
from gui.widgets.labels import Label, plain_tip
from gui.widgets.layouts import column, panel, row
from gui.workspace import Workspace

AUTOMATIC, AT_RANDOM, BY_GROUP, BY_TIME = "Automatic", "At random", "By group", "By time"
PARTING_TIP = (
    "Automatic keeps copies of a row and the rows of one patient or customer on one side, and scores on the "
    "latest rows where they run in date order. At random takes every row as independent."
)

OPTIONS = (
    Parameter(
        "method",
        "Method",
        "Where the unseen rows come from. Automatic uses the rows that you marked for validation; "
        "without any, folds under 100 rows, and otherwise a hold-out.",
        {
            "Automatic": Method.AUTOMATIC,
            "Hold-out": Method.HOLD_OUT,
            "Folds": Method.FOLDS,
            "Leave one out": Method.LEAVE_ONE_OUT,
            "A second file": Method.SECOND_FILE,
            "No scoring": Method.NONE,
        },
    ),
    Parameter(
        "share",
        "Held out (%)",
        "The share of rows that is kept from training, to score the model on.",
        Range(0, 100, 5.0, lowest_step=5, style="percent"),
        needs={"method": Method.HOLD_OUT},
    ),
    Parameter(
        "stratified",
        "Stratify",
        "Hold out the same share of every class. Automatic does so where a class is rare.",
        {"Automatic": None, "Always": True, "Never": False},
        needs={"method": Method.HOLD_OUT},
        for_classes_only=True,
    ),
    Parameter(
        "folds",
        "Folds",
        "The training rows are dealt into this many parts, each scored by a model trained on the rest. "
        "Tuning and Compare use these folds too.",
        Range(2, MOST_FOLDS),
    ),
    Parameter(
        "shuffled",
        "Shuffle the folds",
        "Deal the rows at random. Without this, a sorted file can score far too low.",
    ),
    Parameter("seed", "Seed", "Fixes which rows are held out, and which share a fold.", Range(0, MOST_SEED)),
)


def validation_words(method: Method, validation: Validation) -> str:
    """For the title of the folded section."""
    return {
        Method.HOLD_OUT: f"{validation.share:.0%} held out",
        Method.FOLDS: f"{validation.folds} folds",
        Method.LEAVE_ONE_OUT: "leave one out",
        Method.SECOND_FILE: "a second file",
        Method.MARKED: "marked rows",
    }.get(method, "none")


def _parting(validation: Validation) -> str:
    if validation.random_split:
        return AT_RANDOM
    return BY_GROUP if validation.group else BY_TIME if validation.time else AUTOMATIC


class ScoringSection(Fold):
    edited = Signal()  # by the user, here

    def __init__(self, workspace: Workspace) -> None:
        form, second_file = OptionForm(OPTIONS, Validation.check), SecondFileChooser(workspace)
        super().__init__("Scoring", form)
        self._workspace, self.form, self.second_file = workspace, form, second_file
        self._awaited = ""  # a way of parting the rows whose column is yet to be chosen
        self.parting = ChoiceBox({each: each for each in (AUTOMATIC, AT_RANDOM, BY_GROUP, BY_TIME)})
        self.parting.setAccessibleName("Part the rows")
        self.parting_column = ChoiceBox({})
        self.parting_column.setAccessibleName("The column to part the rows by")
        parting = panel(
            column(row((Label("Part the rows", wrap=True), 1), self.parting), self.parting_column)
        )
        parting.setToolTip(plain_tip(PARTING_TIP))
        for place, part in enumerate((second_file, parting), 1):
            form.layout().insertWidget(place, part)  # type: ignore[union-attr]
        self.setTabOrder(form.rows["method"].control, self.parting)
        self.setTabOrder(self.parting, self.parting_column)
        self.by_accuracy = Tick()
        self.by_accuracy.setText("Judge by accuracy")
        self.by_accuracy.setToolTip(
            plain_tip("Otherwise by AUC: how well it ranks the outcome's rows first.")
        )
        form.layout().addWidget(self.by_accuracy)  # type: ignore[union-attr]
        self.by_accuracy.edited.connect(self._choose_measure)
        form.changed.connect(self._choose)
        second_file.chosen.connect(self._take_file)
        self.parting.edited.connect(self._choose_parting)
        self.parting_column.edited.connect(self._choose_column)
        workspace.opened.connect(self._forget_typing)

    def show_state(self) -> None:
        table, validation, model = self._workspace.table, self._workspace.validation, self._workspace.model
        self.setVisible(table is not None)
        if table is None:
            return
        method = method_for(table, validation) if table.target else validation.method
        in_force, is_regression = (
            replace(validation, method=method),
            bool(table.target and table.is_regression),
        )
        self.form.show_values(validation, [each for each in OPTIONS if each.applies(in_force, is_regression)])
        words = validation_words(method, validation)
        evaluation = model.evaluation if model and model.validation == validation else None
        if method is Method.FOLDS and evaluation and evaluation.table is table and len(evaluation.fold_of):
            words = validation_words(method, replace(validation, folds=int(evaluation.fold_of.max()) + 1))
        self.set_title(f"Scoring: {words}")
        self.second_file.show_file(validation.test_table if method is Method.SECOND_FILE else None)
        self._show_parting(table, validation)
        self.by_accuracy.setVisible(table.outcome_code is not None)
        self.by_accuracy.set_value(self._workspace.settings.goal.by_accuracy)

    def _show_parting(self, table: Table, validation: Validation) -> None:
        way = self._awaited or _parting(validation)
        self.parting.set_value(way)
        self.parting_column.setVisible(way in (BY_GROUP, BY_TIME))
        if way in (BY_GROUP, BY_TIME):
            names = [
                each.name
                for each in table.columns
                if table.role(each.name) in (Role.FEATURE, Role.IGNORED)
                and (way == BY_GROUP or each.field.kind is not Kind.CATEGORICAL)
            ]
            self.parting_column.set_choices({"Choose a column…": None} | {name: name for name in names})
            self.parting_column.set_value(None if self._awaited else validation.group or validation.time)

    def _forget_typing(self) -> None:
        self._awaited = ""
        self.second_file.forget_refusal()
        self.form.forget_typing()

    def _choose_parting(self) -> None:
        way, validation = self.parting.value(), self._workspace.validation
        self._awaited = way if way in (BY_GROUP, BY_TIME) and way != _parting(validation) else ""
        if way in (BY_GROUP, BY_TIME):
            self.show_state()
        else:
            self._choose(replace(validation, group=None, time=None, random_split=way == AT_RANDOM))

    def _choose_column(self) -> None:
        workspace, name = self._workspace, self.parting_column.value()
        if name is None or workspace.table is None:
            return
        group, time = (name, None) if self.parting.value() == BY_GROUP else (None, name)
        self._awaited = ""
        self._choose(replace(workspace.validation, group=group, time=time, random_split=False))
        if group and workspace.table.role(group) is Role.FEATURE:  # every test row's value would be new
            workspace.change_table(use_columns(workspace.table, [group], False), f"Ignore {group}")

    def _choose(self, validation: Validation) -> None:
        self.second_file.forget_refusal()
        if validation.method is Method.SECOND_FILE and validation.test_table is None:
            self._forget_typing()
            self.show_state()  # the method changes only once there is a file
            self.second_file.ask()
            return
        if validation.method is not Method.SECOND_FILE:
            validation = replace(validation, test_table=None)
        self._workspace.choose(validation=validation)
        self.show_state()
        self.edited.emit()

    def _choose_measure(self) -> None:
        settings = self._workspace.settings
        self._workspace.choose(
            replace(settings, goal=replace(settings.goal, by_accuracy=self.by_accuracy.value()))
        )
        self.edited.emit()

    def _take_file(self, test_table: Table) -> None:
        self._choose(replace(self._workspace.validation, method=Method.SECOND_FILE, test_table=test_table))
