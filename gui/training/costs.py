"""What mistakes cost: the cost of a miss, the cost matrix, ties and class weights."""

import math
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from engine.diagram.palette import class_colour
from engine.errors import UserError
from engine.evaluate.headline import class_name
from engine.learn.learners import check_settings
from engine.learn.settings import Settings
from engine.table.schema import Field
from engine.tree.goal import Goal
from engine.words import clipped
from gui import theme
from gui.training.controls import ChoiceBox, NumberBox, number_text, read_number
from gui.widgets.buttons import Fold, button
from gui.widgets.items import RIGHT, style_table
from gui.widgets.labels import Label, plain_tip, wrapping
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.workspace import Workspace

MOST_IN_MATRIX = 30  # classes
MOST_TO_BREAK_TIES = 200  # classes
ROWS_IN_VIEW, COLUMNS_IN_VIEW = 5, 3
MISS_TIP = (
    "How many false alarms you would accept to avoid one miss. The model then answers so as to cost least, "
    "and is judged by its cost. Its probabilities stay true."
)
EQUAL, BALANCED, CUSTOM = "Equal", "Balanced", "Custom"


class CostsSection(QWidget):
    """The cost of a miss stands in the open where an outcome matters. The rest is folded away."""

    edited = Signal()  # by the user, here

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: tuple[Field, Goal] | None = None
        self.miss_cost, self._miss_label = NumberBox(1, 1.0), wrapping()
        self.miss_cost.setAccessibleName("The cost of a miss")
        self._unit = Label()
        self._miss = panel(column(self._miss_label, row(self.miss_cost, (self._unit, 1)), gap=4))
        self._miss.setToolTip(plain_tip(MISS_TIP))
        self.complaint = Label(role="danger", wrap=True)
        self.complaint.hide()

        self.matrix = QTableWidget()
        self.matrix.setAccessibleName("The cost of each mistake")
        style_table(self.matrix)
        self.matrix.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.matrix.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectItems)
        self.matrix.verticalHeader().show()
        self.matrix.horizontalHeader().setMinimumSectionSize(36)
        self.matrix.horizontalHeader().setDefaultAlignment(RIGHT)
        self.matrix.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.even = button(
            "Make all mistakes equal", lambda: self._choose(matrix=(), miss_cost=1.0), role="link"
        )
        hint = wrapping("muted", "Each mistake's cost: actual down, answer across.")
        self._matrix = panel(column(hint, self.matrix, row(self.even, STRETCH), gap=4))
        self.tie = ChoiceBox({})
        self.tie.setAccessibleName("A tie goes to")
        self._tie = panel(row(Label("A tie goes to"), (self.tie, 1)))
        self._tie.setToolTip(plain_tip("The answer of a leaf whose classes are level."))
        self.fold = Fold("Costs and ties", panel(column(self._matrix, self._tie)))
        self.setLayout(column(self._miss, self.complaint, self.fold))

        self.miss_cost.edited.connect(self._take_miss_cost)
        self.matrix.itemChanged.connect(self._take_cost)
        self.tie.edited.connect(self._take_tie)

    def is_ready(self) -> bool:
        """Take in what is being typed, and say whether it is in range."""
        self.miss_cost.finish_typing()
        return not (self.complaint.text() and self.miss_cost.property("role") == "invalid")

    def offer(self) -> bool:
        """Put the cursor where a cost is typed. False where there are too many classes for a matrix."""
        if self.miss_cost.isVisible():
            self.miss_cost.setFocus()
            self.miss_cost.selectAll()
        elif self._matrix.isHidden():
            return False
        else:
            self.fold.set_open(True)
            self.matrix.setFocus()
        return True

    def show_state(self) -> None:
        table = self._workspace.table
        has_classes = table is not None and table.target is not None and not table.is_regression
        self.setVisible(has_classes)
        if table is None or not has_classes:
            return
        target, goal = table.outcome.field, self._workspace.settings.goal
        outcome = goal.outcome_code(target, table.outcome_code)
        self._miss.setVisible(outcome is not None and not goal.matrix)
        if outcome is not None:
            self._miss_label.setText(f"A missed “{clipped(class_name(target, outcome), 40)}” costs")
        self._unit.setText("false alarm" if goal.miss_cost == 1 else "false alarms")
        has_matrix = len(target.levels) <= MOST_IN_MATRIX and (
            outcome is None or len(target.levels) > 2 or bool(goal.matrix)
        )
        self._matrix.setVisible(has_matrix)
        self._tie.setVisible(len(target.levels) <= MOST_TO_BREAK_TIES)
        self.even.setVisible(bool(goal.matrix))
        changed = bool(goal.matrix or goal.tie_order)
        self.fold.setVisible(has_matrix or changed or table.is_homework)
        self.fold.set_title(("Costs and ties" if has_matrix else "Ties") + ": changed" * changed)
        before, self._shown = self._shown, (target, goal)
        if before is None or before[0] is not target or before[1] != goal:
            self._show_values(target, goal, has_matrix, is_new=before is None or before[0] is not target)

    def _show_values(self, target: Field, goal: Goal, has_matrix: bool, is_new: bool) -> None:
        self._complain("")
        if is_new or not self.miss_cost.hasFocus():  # or the cursor would jump while the user types
            self.miss_cost.set_value(goal.miss_cost)
        self.tie.set_choices(dict(zip(target.words[:MOST_TO_BREAK_TIES], target.levels, strict=False)))
        self.tie.set_value(goal.tie_order[0] if goal.tie_order else None)
        if has_matrix:
            self._fill_matrix(target, goal)

    def _fill_matrix(self, target: Field, goal: Goal) -> None:
        matrix, count = self.matrix, len(target.levels)
        costs = {(actual, answer): cost for actual, answer, cost in goal.matrix}
        with QSignalBlocker(matrix):
            matrix.setRowCount(count)
            matrix.setColumnCount(count)
            matrix.setVerticalHeaderLabels([clipped(word, 8) for word in target.words])
            matrix.setHorizontalHeaderLabels([clipped(word, 6) for word in target.words])
            for down, actual in enumerate(target.levels):
                for across, answer in enumerate(target.levels):
                    if (item := matrix.item(down, across)) is None:
                        matrix.setItem(down, across, item := QTableWidgetItem())
                    item.setText("" if down == across else number_text(costs.get((actual, answer), 1)))
                    item.setTextAlignment(RIGHT)
                    item.setToolTip(
                        plain_tip(f"Answering “{target.words[across]}” for “{target.words[down]}”")
                    )
                    if down == across:
                        item.setFlags(Qt.ItemFlag.NoItemFlags)
        frame = matrix.horizontalHeader().sizeHint().height() + 4
        scroll_bar = matrix.horizontalScrollBar().sizeHint().height() * (count > COLUMNS_IN_VIEW)
        matrix.setFixedHeight(min(count, ROWS_IN_VIEW) * matrix.rowHeight(0) + frame + scroll_bar)

    def _complain(self, problem: str, about_miss: bool = False) -> None:
        self.complaint.say(problem)
        theme.set_role(self.miss_cost, "invalid" if about_miss else "")

    def _take_miss_cost(self) -> None:
        try:
            self._choose(miss_cost=self.miss_cost.value())
        except UserError as error:
            self._complain(str(error), about_miss=True)

    def _take_cost(self, item: QTableWidgetItem) -> None:
        assert self._shown is not None
        target, goal = self._shown
        mistake = target.levels[item.row()], target.levels[item.column()]
        costs = {(actual, answer): cost for actual, answer, cost in goal.matrix}
        try:
            typed = read_number("A cost", item.text())
            costs[mistake] = 1.0 if math.isnan(typed) else typed
            self._choose(
                matrix=tuple((*pair, cost) for pair, cost in costs.items() if cost != 1), miss_cost=1.0
            )
        except UserError as error:
            self._complain(str(error))
        self._fill_matrix(*self._shown)

    def _take_tie(self) -> None:
        self._choose(tie_order=(self.tie.value(),) if self.tie.currentIndex() else ())

    def _choose(self, **changes: object) -> None:
        settings = self._workspace.settings
        goal = replace(settings.goal, **changes)  # type: ignore[arg-type]
        goal.check()
        self._complain("")
        if goal != settings.goal:
            self._workspace.choose(replace(settings, goal=goal))
            self.show_state()
            self.edited.emit()


class ClassWeights(QWidget):
    changed = Signal(object)  # the Settings, with other weights

    def __init__(self) -> None:
        super().__init__()
        self._settings = Settings()
        self._target: Field | None = None
        self.kind = ChoiceBox({kind: kind for kind in (EQUAL, BALANCED, CUSTOM)})
        self.kind.setAccessibleName("Class weights")
        self.setToolTip(
            plain_tip(
                "Make mistakes on some classes cost more. Balanced gives every class the same total weight, "
                "which helps rare ones. (scikit-learn's class_weight)"
            )
        )
        self.weights = QTableWidget(0, 2)
        self.weights.setAccessibleName("The weight of each class")
        style_table(self.weights)
        self.weights.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.weights.verticalHeader().hide()
        header = self.weights.horizontalHeader()
        header.hide()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, 64)
        self.complaint = Label(role="danger", wrap=True)
        self.complaint.hide()
        self.setLayout(column(row((Label("Class weights"), 1), self.kind), self.weights, self.complaint))
        self.kind.edited.connect(self._choose_kind)
        self.weights.itemChanged.connect(self._weigh)

    def show_values(self, settings: Settings, target: Field) -> None:
        unchanged = target is self._target and settings.class_weights == self._settings.class_weights
        self._settings, self._target = settings, target
        kind = BALANCED if settings.balance_classes else CUSTOM if settings.class_weights else EQUAL
        self.kind.set_value(kind)
        self.weights.setVisible(kind == CUSTOM)
        if kind == CUSTOM and not unchanged:
            self._list_classes(target)

    def _list_classes(self, target: Field) -> None:
        weights = dict(self._settings.class_weights)
        with QSignalBlocker(self.weights):
            self.weights.setRowCount(len(target.levels))
            for code, (level, word) in enumerate(zip(target.levels, target.words, strict=True)):
                name = QTableWidgetItem(theme.swatch(class_colour(code)), word)
                name.setFlags(Qt.ItemFlag.ItemIsEnabled)
                weight = QTableWidgetItem(number_text(weights.get(level, 1)))
                weight.setTextAlignment(RIGHT)
                self.weights.setItem(code, 0, name)
                self.weights.setItem(code, 1, weight)
        self.weights.setFixedHeight(min(len(target.levels), ROWS_IN_VIEW) * self.weights.rowHeight(0) + 4)

    def _choose_kind(self) -> None:
        kind = self.kind.value()
        even = tuple((level, 1.0) for level in self._target.levels) if self._target else ()
        weights = (self._settings.class_weights or even) if kind == CUSTOM else ()
        self.complaint.hide()
        self.changed.emit(replace(self._settings, balance_classes=kind == BALANCED, class_weights=weights))

    def _weigh(self, item: QTableWidgetItem) -> None:
        assert self._target is not None
        level, weights = self._target.levels[item.row()], dict(self._settings.class_weights)
        try:
            typed = read_number(f"The weight of “{level}”", item.text())
            weight = 1.0 if math.isnan(typed) else typed
            settings = replace(self._settings, class_weights=tuple((weights | {level: weight}).items()))
            check_settings(settings)
        except UserError as error:
            weight, settings = weights.get(level, 1.0), self._settings
            self.complaint.setText(f"{error} It is still {number_text(weight)}.")
        self.complaint.setVisible(settings is self._settings)
        with QSignalBlocker(self.weights):
            item.setText(number_text(weight))
        self._settings = settings
        self.changed.emit(settings)
